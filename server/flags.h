#pragma once

#include <string>
#include <variant>

#include "gpu_kernels/gpu_culler.h"
#include "server/pipeline/engine.h"
#include "terrain/io/import_terrain.h"

namespace ridgeline {

struct ServerFlags {
  bool demo = false;
  ImportOptions terrain;
  std::string listen = "127.0.0.1:50051";
  std::string metrics = "127.0.0.1:9464";
  CullerMode culler = CullerMode::kAuto;
  GpuOptions gpu;
  int threads = AvailableCores();
};

// Or the exit status, if the command line has been answered or refused already.
std::variant<ServerFlags, int> ParseFlags(int argc, char** argv);

}  // namespace ridgeline
