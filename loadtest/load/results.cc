#include "loadtest/load/results.h"

#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

#include <algorithm>

namespace ridgeline::load {
namespace {

using Json = nlohmann::ordered_json;

// NaN is written as null.
double Rounded(double number) { return std::round(number * 1e3) / 1e3; }

Json Describe(const Tally& tally, const Step& step) {
  return {{"calls", tally.calls},
          {"errors", tally.errors},
          {"errors_by_code", tally.errors_by_code},
          {"mismatches", tally.mismatches},
          {"calls_per_s", Rounded(step.PerSecond(tally.calls - tally.errors))},
          {"queries_per_s", Rounded(step.PerSecond(tally.queries))},
          {"p50_ms", Rounded(tally.latency.Quantile(0.5))},
          {"p90_ms", Rounded(tally.latency.Quantile(0.9))},
          {"p99_ms", Rounded(tally.latency.Quantile(0.99))},
          {"p999_ms", Rounded(tally.latency.Quantile(0.999))},
          {"max_ms", Rounded(tally.latency.Quantile(1))},
          {"error_p99_ms", Rounded(tally.failure_latency.Quantile(0.99))}};
}

Json Describe(const Step& step) {
  Json json = Describe(step.total, step);
  json["rate"] = Rounded(step.rate.value_or(NAN));
  json["concurrency"] =
      step.rate.has_value() || step.speed.has_value() ? Json() : Json(step.concurrency);
  json["duration_s"] = Rounded(step.elapsed_s);
  json["send_lag_p99_ms"] = Rounded(step.send_lag.Quantile(0.99));
  json["first_errors"] = step.first_errors;
  json["terrain_hashes"] = step.terrain_hashes;
  json["missed"] = step.missed;
  for (const auto& [name, tally] : step.workloads) json["workloads"][name] = Describe(tally, step);
  json["timeline"] = Json::array();
  for (const Moment& moment : step.timeline) {
    json["timeline"].push_back({{"time_s", Rounded(moment.time_s)},
                                {"calls_per_s", Rounded(moment.answered_per_s)},
                                {"errors_per_s", Rounded(moment.errors_per_s)},
                                {"errors", moment.errors},
                                {"p50_ms", Rounded(moment.p50_ms)},
                                {"p99_ms", Rounded(moment.p99_ms)},
                                {"server_bytes", moment.server_bytes},
                                {"tick_p50_ms", Rounded(moment.tick_p50_ms)}});
  }
  return json;
}

std::string Row(const std::string& label, const Tally& tally, const Step& step) {
  return absl::StrFormat("%-22s %9d %8d %9s %11s %9s %9s %9s\n", label, tally.calls, tally.errors,
                         Figure(step.PerSecond(tally.calls - tally.errors)),
                         Figure(step.PerSecond(tally.queries)), Figure(tally.latency.Quantile(0.5)),
                         Figure(tally.latency.Quantile(0.99)), Figure(tally.latency.Quantile(1)));
}

}  // namespace

std::string Figure(double number) {
  if (std::isnan(number)) return "-";
  const double size = std::abs(number);
  return absl::StrFormat("%.*f",
                         size >= 100 || size == 0 ? 0
                         : size >= 10             ? 1
                         : size >= 1              ? 2
                                                  : 3,
                         number);
}

Wear WearOf(const std::vector<Moment>& timeline, double Moment::* figure) {
  const size_t part = std::max<size_t>(timeline.size() / 20, 1);
  if (timeline.size() < 3 * part) return {};
  const auto median = [&](size_t first) {
    std::vector<double> values;
    for (size_t i = first; i < first + part; ++i) {
      if (!std::isnan(timeline[i].*figure)) values.push_back(timeline[i].*figure);
    }
    std::ranges::sort(values);
    return values.empty() ? NAN : values[values.size() / 2];
  };
  return {median(part), median(timeline.size() - part)};
}

std::string Pace(const Step& step) {
  if (step.speed.has_value())
    return std::isinf(*step.speed) ? "at full speed" : absl::StrCat("at speed ", *step.speed);
  return step.rate.has_value() ? absl::StrCat("at ", Figure(*step.rate), " calls/s")
                               : absl::StrCat("with ", step.concurrency, " in flight");
}

std::vector<std::string> ReplayFindings(const Results& results) {
  if (!results.replay.has_value()) return {};
  const Tally& total = results.headline().total;
  std::vector<std::string> findings = results.replay->notes;
  findings.push_back(absl::StrCat(results.replay->compared, " of ", total.calls,
                                  " answers could be compared with the recording's, and ",
                                  total.mismatches, " differed."));
  for (const std::string& difference : results.replay->differences) findings.push_back(difference);
  return findings;
}

std::string AsText(const Results& results) {
  std::string text =
      absl::StrFormat("%s on %s (%s)\n\n%-22s %9s %8s %9s %11s %9s %9s %9s\n", results.workload,
                      results.server, results.server_details, "", "calls", "errors", "calls/s",
                      "queries/s", "p50 ms", "p99 ms", "max ms");
  std::string notes;
  for (const Step& step : results.steps) {
    text += Row(Pace(step), step.total, step);
    if (step.workloads.size() > 1 && &step == &results.headline()) {
      for (const auto& [name, tally] : step.workloads) text += Row("  " + name, tally, step);
    }
    for (const auto& [code, count] : step.total.errors_by_code) {
      absl::StrAppend(&notes, Pace(step), ", ", count, " ", code,
                      ", as in: ", step.first_errors.at(code), "\n");
    }
    if (step.terrain_hashes.size() > 1) {
      absl::StrAppend(&notes, Pace(step), ", replies came from ", step.terrain_hashes.size(),
                      " terrains\n");
    }
    if (const double lag_ms = step.send_lag.Quantile(0.99);
        lag_ms > 10 && lag_ms > step.total.latency.Quantile(0.99) / 2) {
      absl::StrAppend(&notes, Pace(step), ", the tester itself sent up to ", Figure(lag_ms),
                      " ms late, which the times include\n");
    }
  }
  if (results.is_soak) {
    const Wear tick = WearOf(results.headline().timeline, &Moment::tick_p50_ms);
    const Wear memory = WearOf(results.headline().timeline, &Moment::server_bytes);
    absl::StrAppend(
        &notes, "From the second twentieth to the last, a tick went from ", Figure(tick.early),
        " to ", Figure(tick.late), " ms",
        std::isnan(memory.late)
            ? ". Give --metrics to follow the server's memory too.\n"
            : absl::StrCat(", and the server's memory from ", Figure(memory.early / 1e6), " to ",
                           Figure(memory.late / 1e6), " MB.\n"));
  }
  if (results.highest_rate.has_value()) {
    absl::StrAppend(&notes, "The highest rate within the thresholds is ",
                    Figure(*results.highest_rate), " calls/s.\n");
  }
  for (const std::string& finding : ReplayFindings(results)) absl::StrAppend(&notes, finding, "\n");
  return notes.empty() ? text : text + "\n" + notes;
}

std::string AsJson(const Results& results) {
  Json json{{"server", results.server},
            {"workload", results.workload},
            {"seed", results.seed},
            {"connections", results.connections}};
  json.update(Describe(results.headline()));
  json["missed"] = results.missed;
  if (results.is_sweep) json["highest_rate"] = Rounded(results.highest_rate.value_or(NAN));
  for (const auto& [name, figure] :
       {std::pair("tick_p50_ms", &Moment::tick_p50_ms), {"server_bytes", &Moment::server_bytes}}) {
    const auto [early, late] = WearOf(results.headline().timeline, figure);
    if (results.is_soak) json["soak"][name] = {{"early", Rounded(early)}, {"late", Rounded(late)}};
  }
  if (results.replay.has_value()) {
    json["replay"] = {{"speed", *results.headline().speed},
                      {"compared", results.replay->compared},
                      {"differences", results.replay->differences},
                      {"notes", results.replay->notes}};
  }
  if (results.steps.size() > 1) {
    for (const Step& step : results.steps) json["steps"].push_back(Describe(step));
  }
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace ridgeline::load
