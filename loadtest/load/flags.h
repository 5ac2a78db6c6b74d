// Flags are ridgeline-load's command line.
#pragma once

#include <CLI/App.hpp>
#include <optional>
#include <string>
#include <vector>

#include "loadtest/load/campaign.h"
#include "loadtest/load/workloads.h"
#include "loadtest/replay/stage.h"

namespace ridgeline::load {

struct Flags {
  ClientOptions client;
  std::string workload;
  WorkloadOptions requests;
  Campaign campaign;
  std::string recording;
  ReplayOptions replay;
  std::vector<std::string> compared;
  std::optional<double> max_slowdown;
  int connections = 4;
  double timeout_s = 10;
  uint64_t seed = 1;
  bool retries = false;
  bool json = false;
  bool quiet = false;
  std::string report;
  std::string metrics;
};

void AddFlags(CLI::App& app, Flags& flags);

}  // namespace ridgeline::load
