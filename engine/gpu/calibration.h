// Races the two cullers at start-up, to find the batches that the GPU is quicker for.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "engine/scheduler/pipeline.h"
#include "terrain/world.h"

namespace ridgeline {

// The whole pipeline's queries a second with each culler, for one size of request.
struct CullerRace {
  // So far behind that neither a larger batch nor another kernel will close the gap.
  bool is_rout() const { return gpu_per_s < cpu_per_s / 4; }

  size_t queries = 0;
  double cpu_per_s = 0;
  double gpu_per_s = 0;
};

// Times both cullers on the world's own ground, with several requests in flight: sight lines, words
// of a matrix, legs of routes or bodies, as the kernel serves. Going through the real pipeline
// charges the GPU for its transfers, and software rendering for the cores that it takes.
CullerRace RaceCullers(Pipeline& pipeline, const World& world, Kernel kernel, size_t queries);

// At several sizes, smallest first.
std::vector<CullerRace> RaceCullers(Pipeline& pipeline, const World& world, Kernel kernel);

// The size at and beyond which the GPU always won, or SIZE_MAX.
size_t BreakEven(std::span<const CullerRace> races);

}  // namespace ridgeline
