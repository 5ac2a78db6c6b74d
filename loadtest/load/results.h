// Results: what a load test found.
#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "loadtest/load/histogram.h"

namespace ridgeline::load {

struct Tally {
  void Add(const absl::Status& status, double ms, uint64_t its_queries, bool differs) {
    ++calls;
    mismatches += differs ? 1 : 0;
    // A call that timed out took at least that long, but a refusal would flatter the figures.
    (status.ok() || absl::IsDeadlineExceeded(status) ? latency : failure_latency).Add(ms);
    if (status.ok()) {
      queries += its_queries;
    } else {
      ++errors;
      ++errors_by_code[absl::StatusCodeToString(status.code())];
    }
  }

  uint64_t calls = 0;
  uint64_t errors = 0;
  uint64_t queries = 0;     // that were answered
  uint64_t mismatches = 0;  // replies unlike an earlier one to the same request on the same terrain
  std::map<std::string, uint64_t> errors_by_code;
  Histogram latency;
  Histogram failure_latency;
};

// The calls that ended in about one second.
struct Moment {
  double time_s = 0;
  double answered_per_s = 0;
  double errors_per_s = 0;
  uint64_t errors = 0;
  double p50_ms = NAN;
  double p99_ms = NAN;
  double server_bytes = NAN;
  double tick_p50_ms = NAN;  // of an exercise
};

// Medians over the second twentieth of a run and over its last: in a soak, a minute each.
struct Wear {
  double early = NAN;
  double late = NAN;
};
Wear WearOf(const std::vector<Moment>& timeline, double Moment::* figure);

// One run at one rate, or at one number of calls in flight.
struct Step {
  double PerSecond(uint64_t count) const { return static_cast<double>(count) / elapsed_s; }
  double answered_per_s() const { return PerSecond(total.calls - total.errors); }

  std::optional<double> rate;
  int concurrency = 0;
  std::optional<double> speed;  // of a replay, in place of those; it may be infinite
  double elapsed_s = 0;         // over which the calls ended
  Tally total;
  std::map<std::string, Tally> workloads;
  Histogram send_lag;                               // how far behind its schedule the tester was
  std::map<std::string, std::string> first_errors;  // by code
  std::set<std::string> terrain_hashes;
  std::vector<Moment> timeline;
  std::vector<std::string> missed;  // thresholds, in words
};

// How a replay's answers compare with the recording's.
struct ReplayCheck {
  uint64_t compared = 0;
  std::vector<std::string> differences;  // the first few, in words
  std::vector<std::string> notes;        // of what the recording lacks
};

struct Results {
  const Step& headline() const { return steps[headline_step]; }

  std::string server;
  std::string server_details;
  std::string workload;
  uint64_t seed = 0;
  int connections = 0;
  std::vector<Step> steps;
  size_t headline_step = 0;
  bool is_sweep = false;
  bool is_soak = false;
  std::optional<double> highest_rate;  // of a sweep, that met every threshold
  std::optional<ReplayCheck> replay;
  std::vector<std::string> missed;
};

// Three significant digits or more, with no exponent; a dash for NaN.
std::string Figure(double number);
// As in "at 500 calls/s".
std::string Pace(const Step& step);

// A sentence each. None unless it was a replay.
std::vector<std::string> ReplayFindings(const Results& results);

std::string AsText(const Results& results);
// One object, on one line.
std::string AsJson(const Results& results);
// One file, with no script and nothing to fetch. The JSON is hidden in it, after kJsonInHtml.
inline constexpr std::string_view kJsonInHtml = "<pre id=\"results\" hidden>";
std::string AsHtml(const Results& results);

}  // namespace ridgeline::load
