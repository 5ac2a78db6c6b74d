// The Culler that runs as OpenGL compute shaders.
#pragma once

#include <limits>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"

#include "cull/culler.h"
#include "cull/margin.h"
#include "terrain/world.h"

namespace ridgeline {

struct GpuOptions {
  std::optional<int> device;              // as numbered by ListGpuDevices; by default the best
  bool debug = false;                     // treat the driver's complaints as failures
  size_t ground_bytes = size_t{1} << 30;  // the most of the bound maps that it holds
  int max_texture_side = std::numeric_limits<int>::max();  // if less than the device's own limit
};

// Uploads the world's maps and builds the kernels. `world` must outlive it. The culler owns a GL
// context: but for Pack and Unpack, use and destroy it on the thread that made it, and keep no
// second one there.
absl::StatusOr<std::unique_ptr<Culler>> MakeGpuCuller(const World& world, const CullMargin& margin,
                                                      const GpuOptions& options = {});

}  // namespace ridgeline
