// Campaign: which runs to make, and whether they were good enough.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "loadtest/load/results.h"

namespace ridgeline::load {

struct Pacing {
  double duration_s = 0;
  // With a rate, calls go on schedule however the server is doing. Without, each waits for the
  // last.
  std::optional<double> rate;
  int in_flight = 1;  // with a rate, the most
  bool is_trial = false;
};

struct Thresholds {
  std::optional<double> p50_ms;
  std::optional<double> p99_ms;
  std::optional<double> error_share;
  std::optional<double> queries_per_s;
};

struct Campaign {
  double duration_s = 10;  // of each run
  std::vector<double> rates;
  std::optional<int> concurrency;
  int least_concurrency = 4;
  int max_in_flight = 10'000;
  bool sweeps = false;
  bool is_soak = false;
  Thresholds thresholds;
};

// It returns nothing once the test has been interrupted.
using Runner = std::function<std::optional<Step>(const Pacing&)>;

// Fills in the steps of `results`, and what follows from them.
void Conduct(const Campaign& campaign, const Runner& run, Results& results);

}  // namespace ridgeline::load
