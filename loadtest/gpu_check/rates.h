// What one run on a card must tell of its speed.
#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "gpu_kernels/gpu_culler.h"
#include "terrain/world.h"

namespace ridgeline {

struct RateSettings {
  GpuOptions gpu;
  size_t largest_batch = 0;
  double seconds = 0;  // for each rate
  uint64_t seed = 0;
};

// Each kernel's rate, the transfers', the best size of batch, and the whole pipeline beside the
// CPU.
absl::Status PrintRates(const World& world, const RateSettings& settings);

}  // namespace ridgeline
