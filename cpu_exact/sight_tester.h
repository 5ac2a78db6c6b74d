// The exact sight test, in double precision. It is the authority that cullers must agree with.
#pragma once

#include "terrain/sight.h"
#include "terrain/world.h"

namespace ridgeline {

struct SightResult {
  SightStatus status = SightStatus::kVisible;  // or kBlocked, or kNoData
  // If blocked: the fraction of the line at which its first blocking stretch enters the ground.
  double hit_fraction = 0;
};

// Swapping the line's ends never changes the status.
SightResult TestSight(const World& world, const SightLine& line);

}  // namespace ridgeline
