#include "server/monitoring/attribution.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/process/log.h"
#include "engine/scheduler/admission.h"

namespace ridgeline {
namespace {

// So that a flood of refusals, which take no work, still earns a name.
constexpr double kSecondsOfACall = 2e-5;

// The log gives a fraction only three digits.
double Milliseconds(double seconds) {
  return seconds < 0.1 ? std::round(seconds * 1e5) / 100 : std::round(seconds * 1e3);
}

void AddTimes(double elapsed_s, const WorkMeter& work, uint64_t skipped, LogFields& fields) {
  constexpr std::array kKeys{"queue_ms", "prepare_ms", "cull_ms", "exact_ms", "search_ms"};
  fields.emplace_back("ms", Milliseconds(elapsed_s));
  for (size_t stage = 0; stage < kKeys.size(); ++stage)
    fields.emplace_back(kKeys[stage], Milliseconds(work.seconds(static_cast<WorkStage>(stage))));
  if (skipped > 0) fields.emplace_back("skipped", skipped);
}

void LogSlowCall(const std::string& method, const CallReport& call, uint64_t skipped) {
  const Caller& caller = call.caller;
  LogFields fields{{"client", caller.client},
                   {"peer", caller.peer},
                   {"method", method},
                   {"code", absl::StatusCodeToString(call.status.code())},
                   {"request_id", caller.request_id}};
  if (!caller.trace_id.empty())
    fields.insert(fields.end(), {{"trace_id", caller.trace_id}, {"parent_id", caller.parent_id}});
  if (!caller.scene.empty()) fields.emplace_back("scene", caller.scene);
  fields.insert(fields.end(), {{"queries", call.queries},
                               {"request_bytes", call.request_bytes},
                               {"reply_bytes", call.reply_bytes}});
  AddTimes(call.elapsed.count(), *call.work, skipped, fields);
  LogWarning("slow call", fields);
}

template <typename Row>
prometheus::MetricFamily Column(const NameTable<Row>& table, const char* label, double Row::* count,
                                const char* name, const char* help) {
  prometheus::MetricFamily family{name, help, prometheus::MetricType::Counter};
  table.ForEach([&](const std::string& value, const Row& row) {
    prometheus::ClientMetric& series = family.metric.emplace_back();
    series.label = {{label, value}};
    series.counter.value = row.*count;
  });
  return family;
}

}  // namespace

std::optional<uint64_t> Attribution::LogAllowance::Take(Clock::time_point now,
                                                        Clock::duration interval, int burst) {
  const Clock::time_point until = std::max(spent_until_, now) + interval;
  if (until > now + burst * interval) {
    ++skipped_;
    return std::nullopt;
  }
  spent_until_ = until;
  return std::exchange(skipped_, 0);
}

void Attribution::Record(const std::string& method, const CallReport& call) {
  const double work_s = call.work == nullptr ? 0 : call.work->work_s();
  const bool is_refused = BusyLimit(call.status).has_value();
  const bool timed_out = absl::IsDeadlineExceeded(call.status);
  const bool is_slow = call.work != nullptr && !is_refused && call.elapsed.count() >= slow_call_s_;
  const Clock::time_point now = Clock::now();

  MutexLock lock(mutex_);
  ClientRow& row = clients_.Find(call.caller.name, work_s + kSecondsOfACall, now);
  ++row.calls;
  row.queries += static_cast<double>(call.queries);
  row.work_s += work_s;
  row.refusals += is_refused ? 1 : 0;
  row.deadlines += timed_out ? 1 : 0;
  row.slow_calls += is_slow ? 1 : 0;
  // A client that has timed out will look for its request's id, however short its patience.
  if (!is_slow && !(timed_out && call.work != nullptr)) return;
  const std::optional<uint64_t> skipped = row.log.Take(now, std::chrono::seconds(1), 100);
  lock.unlock();
  if (skipped.has_value()) LogSlowCall(method, call, *skipped);
}

void Attribution::Record(const TickReport& tick) {
  const double work_s = tick.work.work_s();
  const Clock::time_point now = Clock::now();

  MutexLock lock(mutex_);
  clients_.Find("scene:" + tick.scene, work_s, now).work_s += work_s;
  SceneRow& row = scenes_.Find(tick.scene, work_s, now);
  ++row.ticks;
  if (!tick.is_late()) return;
  ++row.late_ticks;
  const std::optional<uint64_t> skipped = row.log.Take(now, std::chrono::seconds(10), 1);
  lock.unlock();
  if (!skipped.has_value()) return;
  LogFields fields{{"scene", tick.scene},
                   {"entities", tick.entities},
                   {"pairs_tested", tick.tested},
                   {"step_ms", Milliseconds(tick.covered_s)}};
  AddTimes(tick.elapsed.count(), tick.work, *skipped, fields);
  LogWarning("late tick", fields);
}

std::vector<prometheus::MetricFamily> Attribution::Collect() const {
  const MutexLock lock(mutex_);
  return {Column(clients_, "client", &ClientRow::calls, "ridgeline_client_calls_total",
                 "Unary calls and streamed requests."),
          Column(clients_, "client", &ClientRow::queries, "ridgeline_client_queries_total",
                 "Points, lines, pairs, routes and entities answered."),
          Column(clients_, "client", &ClientRow::work_s, "ridgeline_client_work_seconds_total",
                 "The workers' time. Its rate is the number of cores that a client keeps busy."),
          Column(clients_, "client", &ClientRow::refusals, "ridgeline_client_refusals_total",
                 "Calls refused because the server was busy."),
          Column(clients_, "client", &ClientRow::deadlines,
                 "ridgeline_client_deadlines_exceeded_total", "Calls whose deadlines passed."),
          Column(clients_, "client", &ClientRow::slow_calls, "ridgeline_client_slow_calls_total",
                 "Calls that took slow_call_ms or more."),
          Column(scenes_, "scene", &SceneRow::ticks, "ridgeline_scene_ticks_total", "Ticks."),
          Column(scenes_, "scene", &SceneRow::late_ticks, "ridgeline_scene_late_ticks_total",
                 "Ticks that took longer than the time that they covered.")};
}

}  // namespace ridgeline
