// Sight over bare ground. Swapping a line's ends never changes its status. Hits have no normal.
#pragma once

#include "cpu_exact/sight/sight_result.h"
#include "terrain/world.h"

namespace ridgeline {

SightResult TestGround(const World& world, const SightLine& line);
// The same, with less to do.
SightResult FinishGround(const World& world, const SightLine& line, HeadStart proved);

// Looks only at the ends of `steps` equal steps. The hit is where the line enters the ground in the
// step before the first of them that is buried.
SightResult SampleGround(const World& world, const SightLine& line, int steps, bool find_hit);

}  // namespace ridgeline
