// A Driver paces calls, and counts how they end.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <tuple>
#include <vector>

#include "base/mutex.h"
#include "loadtest/load/callers.h"
#include "loadtest/load/campaign.h"

namespace ridgeline::load {

class Driver {
 public:
  // Once a second, on a thread of its own. It may fill in the server's memory.
  using Watcher = std::function<void(Moment&, size_t in_flight)>;

  // Throws if a connection cannot be made. When `interrupted` is set, a run stops sending.
  Driver(const ClientOptions& options, int connections, const std::vector<Workload>& workloads,
         const std::atomic<bool>& interrupted);

  ~Driver();

  Step Run(const Pacing& pacing, const Watcher& watcher);

 private:
  using Lock = std::unique_lock<std::mutex>;

  Order NextOrder(Clock::time_point due) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Send(Order order, Lock& lock) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Hear(const Order& order, const Outcome& outcome);
  void Count(const Order& order, const Outcome& outcome) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Pace(const Pacing& pacing);
  void Watch(const std::stop_token& stop, const Watcher& watcher);

  const std::vector<Workload>& workloads_;
  const std::atomic<bool>& interrupted_;
  std::vector<Connection> connections_;

  Mutex mutex_;
  std::condition_variable changed_;
  // For each workload.
  std::vector<double> credits_ ABSL_GUARDED_BY(mutex_);
  std::vector<size_t> orders_made_ ABSL_GUARDED_BY(mutex_);
  std::vector<size_t> sends_ ABSL_GUARDED_BY(mutex_);
  std::map<std::tuple<size_t, size_t, std::string>, uint64_t> digests_ ABSL_GUARDED_BY(mutex_);
  std::multimap<Clock::time_point, Order> delayed_ ABSL_GUARDED_BY(mutex_);
  Clock::time_point start_ ABSL_GUARDED_BY(mutex_);
  Clock::time_point end_ ABSL_GUARDED_BY(mutex_);
  int sending_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t in_flight_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t ended_in_time_ ABSL_GUARDED_BY(mutex_) = 0;
  bool is_full_ ABSL_GUARDED_BY(mutex_) = false;
  Step step_ ABSL_GUARDED_BY(mutex_);
  Tally recent_ ABSL_GUARDED_BY(mutex_);
  Histogram recent_ticks_ ABSL_GUARDED_BY(mutex_);

  // By workload and connection. Last, since they call back until they are destroyed.
  std::vector<std::vector<std::unique_ptr<Caller>>> callers_;
};

}  // namespace ridgeline::load
