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
#include "loadtest/load/scoreboard.h"

namespace ridgeline::load {

// Throws if one cannot be made.
std::vector<Connection> Connect(const ClientOptions& options, int connections);

class Driver {
 public:
  // When `interrupted` is set, a run stops sending.
  Driver(std::vector<Connection> connections, const std::vector<Workload>& workloads,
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
  void CheckTimeouts(const std::stop_token& stop);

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
  bool has_rate_ ABSL_GUARDED_BY(mutex_) = false;
  Scoreboard* scores_ ABSL_GUARDED_BY(mutex_) = nullptr;  // during a run

  // By workload and connection. Last, since they call back until they are destroyed.
  std::vector<std::vector<std::unique_ptr<Caller>>> callers_;
};

}  // namespace ridgeline::load
