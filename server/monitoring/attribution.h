// Attribution says who causes the load: it counts calls by client and ticks by scene, and logs
// those that are slow. Safe to share between threads.
#pragma once

#include <prometheus/metric_family.h>

#include <optional>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "server/monitoring/call_report.h"
#include "server/monitoring/name_table.h"

namespace ridgeline {

class Attribution {
 public:
  explicit Attribution(double slow_call_s) : slow_call_s_(slow_call_s) {}

  void Record(const std::string& method, const CallReport& call);
  void Record(const TickReport& tick);
  std::vector<prometheus::MetricFamily> Collect() const;

 private:
  using Clock = std::chrono::steady_clock;

  // A token bucket for each name, so that one client's flood neither fills the log nor hides
  // another's lines.
  class LogAllowance {
   public:
    // If a line may be written: how many were not, since the last.
    std::optional<uint64_t> Take(Clock::time_point now, Clock::duration interval, int burst);

   private:
    Clock::time_point spent_until_;
    uint64_t skipped_ = 0;
  };
  struct ClientRow {
    double calls = 0;
    double queries = 0;
    double work_s = 0;
    double refusals = 0;
    double deadlines = 0;
    double slow_calls = 0;
    LogAllowance log;
  };
  struct SceneRow {
    double ticks = 0;
    double late_ticks = 0;
    LogAllowance log;
  };

  const double slow_call_s_;
  mutable Mutex mutex_;
  NameTable<ClientRow> clients_ ABSL_GUARDED_BY(mutex_);
  NameTable<SceneRow> scenes_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace ridgeline
