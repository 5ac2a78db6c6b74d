#pragma once

#include <string>

#include "gpu_kernels/gpu_culler.h"
#include "server/pipeline/engine.h"
#include "server/planning/planner.h"
#include "server/program.h"
#include "server/rpc/scene_limits.h"

namespace ridgeline {

struct ServerFlags {
  WorldSource world;
  std::string listen = "127.0.0.1:50051";
  std::string metrics = "127.0.0.1:9464";
  CullerMode culler = CullerMode::kAuto;
  GpuOptions gpu;
  int threads = AvailableCores();
  size_t search_mib = PlannerLimits().search_bytes >> 20;
  SceneLimits scenes;
};

// All but those of the world.
void AddServerFlags(CLI::App& app, ServerFlags& flags);

}  // namespace ridgeline
