// TimeSlices lets only so many searches run at once, and makes them take turns. The next to run is
// of the client that has had the least time, and of its searches the one that has.
#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <vector>

#include "base/mutex.h"
#include "engine/query.h"

namespace ridgeline {

class TimeSlices {
 public:
  using Clock = std::chrono::steady_clock;

  // One search's place, on its own thread. Making it waits for its first turn. One that is no
  // longer wanted waits for none.
  class Runner {
   public:
    Runner(TimeSlices& slices, CallControl control);
    Runner(const Runner&) = delete;
    Runner& operator=(const Runner&) = delete;
    ~Runner();

    // Once it has had its slice, this waits for its next.
    void Pause();

   private:
    friend TimeSlices;

    void Await(MutexLock& lock) ABSL_EXCLUSIVE_LOCKS_REQUIRED(slices_.mutex_);
    void EndTurn() ABSL_EXCLUSIVE_LOCKS_REQUIRED(slices_.mutex_);

    TimeSlices& slices_;
    const CallControl control_;
    Clock::time_point began_;
    // Under the lock.
    Clock::duration served_{};
    bool may_run_ = false;
    std::condition_variable woken_;
  };

  explicit TimeSlices(int at_once) : free_(at_once) {}

 private:
  // It lasts while the client has a runner.
  struct Share {
    Clock::duration served{};
    int runners = 0;
  };

  void WakeNext() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Mutex mutex_;
  int free_ ABSL_GUARDED_BY(mutex_);
  std::map<ClientId, Share> shares_ ABSL_GUARDED_BY(mutex_);
  std::vector<Runner*> waiting_ ABSL_GUARDED_BY(mutex_);
  Clock::duration served_ ABSL_GUARDED_BY(mutex_){};  // where a newcomer starts from
};

}  // namespace ridgeline
