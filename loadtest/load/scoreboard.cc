#include "loadtest/load/scoreboard.h"

#include <condition_variable>
#include <utility>

namespace ridgeline::load {

Scoreboard::Scoreboard(Watcher watcher, std::function<size_t()> in_flight)
    : watcher_(std::move(watcher)),
      in_flight_(std::move(in_flight)),
      thread_(std::bind_front(&Scoreboard::Watch, this)) {}

void Scoreboard::Add(const Score& score) {
  const MutexLock lock(mutex_);
  if (!score.terrain_hash.empty()) step_.terrain_hashes.insert(score.terrain_hash);
  if (!score.status.ok()) {
    step_.first_errors.try_emplace(absl::StatusCodeToString(score.status.code()),
                                   score.status.message());
  }
  for (Tally* tally :
       {&step_.total, &step_.workloads[score.workload], &open_.calls, &with_last_.calls})
    tally->Add(score.status, score.ms, score.queries, score.differs);
  if (score.is_tick && score.status.ok()) {
    open_.ticks.Add(score.ms);
    with_last_.ticks.Add(score.ms);
  }
  step_.elapsed_s = Now();
}

void Scoreboard::AddSendLag(double ms) {
  const MutexLock lock(mutex_);
  step_.send_lag.Add(ms);
}

Step Scoreboard::Finish() {
  thread_ = {};
  const MutexLock lock(mutex_);
  std::vector<Moment>& timeline = step_.timeline;
  const double now_s = Now();
  // A sliver at the end would show as a dip or a spike, so it joins the second before it.
  if (!timeline.empty() && now_s - open_.from_s < 0.5) {
    const double server_bytes = timeline.back().server_bytes;
    timeline.back() = MomentOf(with_last_, now_s);
    timeline.back().server_bytes = server_bytes;
  } else {
    timeline.push_back(MomentOf(open_, now_s));
    if (watcher_) watcher_(timeline.back(), 0);
  }
  return std::move(step_);
}

double Scoreboard::Now() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

Moment Scoreboard::MomentOf(const Interval& interval, double to_s) {
  const Tally& calls = interval.calls;
  const double span_s = to_s - interval.from_s;
  return {.time_s = to_s,
          .answered_per_s = static_cast<double>(calls.calls - calls.errors) / span_s,
          .errors_per_s = static_cast<double>(calls.errors) / span_s,
          .errors = calls.errors,
          .p50_ms = calls.latency.Quantile(0.5),
          .p99_ms = calls.latency.Quantile(0.99),
          .tick_p50_ms = interval.ticks.Quantile(0.5)};
}

void Scoreboard::Watch(const std::stop_token& stop) {
  std::condition_variable_any never;
  MutexLock lock(mutex_);
  for (;;) {
    const std::chrono::seconds next(static_cast<int64_t>(open_.from_s) + 1);
    never.wait_until(lock, stop, start_ + next, [] { return false; });
    if (stop.stop_requested()) return;
    with_last_ = std::exchange(open_, {Now()});
    Moment moment = MomentOf(with_last_, open_.from_s);
    lock.unlock();
    if (watcher_) watcher_(moment, in_flight_());
    lock.lock();
    step_.timeline.push_back(moment);
  }
}

}  // namespace ridgeline::load
