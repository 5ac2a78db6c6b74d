// The Planner plans routes on threads of its own, which give way to the pool's. Each search that is
// under way has a thread, and they share the time in slices, so a short route never waits for a
// long one.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <thread>
#include <vector>

#include "base/mutex.h"
#include "engine/limits.h"
#include "engine/planning/plans.h"
#include "engine/planning/time_slices.h"

namespace ridgeline {

class Planner {
 public:
  // `threads` searches run at any instant. When it is destroyed, it finishes every admitted request
  // first.
  Planner(int threads, const Limits& limits);

  ~Planner();

  size_t unfinished_requests() const;

  // Never blocks.
  void Start(const QueryContext& context, const PlanQuery& query, Done<PlanAnswer> done);

 private:
  struct Call;
  // It lasts while the client has a request.
  struct Lane {
    std::deque<std::shared_ptr<Call>> waiting;
    size_t unfinished = 0;
    int working = 0;
    uint64_t last_turn = 0;
    double route_s = 0;  // of late
  };

  absl::Status CheckRoom(ClientId client) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Whose next route should begin. Null if none may.
  std::shared_ptr<Call> NextCall() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void AddThreadIfNeeded() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Work(const std::stop_token& stop);
  void Sweep(const std::stop_token& stop);
  // Returns true if that was the last of the call's work.
  bool Record(Call& call, size_t route, absl::StatusOr<PlannedRoute> planned, double seconds)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Retire(const Call& call) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const int threads_per_client_;
  const Limits limits_;
  const int niceness_;
  TimeSlices slices_;

  mutable Mutex mutex_;
  std::condition_variable_any changed_;
  std::map<ClientId, Lane> lanes_ ABSL_GUARDED_BY(mutex_);
  size_t unfinished_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t turns_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t busy_threads_ ABSL_GUARDED_BY(mutex_) = 0;
  std::jthread sweeper_;
  std::vector<std::jthread> threads_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace ridgeline
