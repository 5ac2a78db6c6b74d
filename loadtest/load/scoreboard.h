// A Scoreboard counts how the calls of one run end, in all and second by second. Safe to share
// between threads.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <thread>

#include "base/mutex.h"
#include "loadtest/load/results.h"

namespace ridgeline::load {

struct Score {
  const std::string& workload;
  absl::Status status;
  double ms = 0;
  uint64_t queries = 0;
  std::string terrain_hash;
  bool differs = false;
  bool is_tick = false;
};

// Once a second, on a thread of its own. It may fill in the server's memory.
using Watcher = std::function<void(Moment&, size_t in_flight)>;

class Scoreboard {
 public:
  // The run begins now. `watcher` may be null.
  Scoreboard(Watcher watcher, std::function<size_t()> in_flight);

  void Add(const Score& score);
  void AddSendLag(double ms);
  // Its time is that to the last call's end.
  Step Finish();

 private:
  struct Interval {
    double from_s = 0;
    Tally calls;
    Histogram ticks;
  };

  double Now() const;
  static Moment MomentOf(const Interval& interval, double to_s);
  void Watch(const std::stop_token& stop);

  const Watcher watcher_;
  const std::function<size_t()> in_flight_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Mutex mutex_;
  Step step_ ABSL_GUARDED_BY(mutex_);
  Interval open_ ABSL_GUARDED_BY(mutex_);
  Interval with_last_ ABSL_GUARDED_BY(mutex_);  // that and the last moment's together
  std::jthread thread_;
};

}  // namespace ridgeline::load
