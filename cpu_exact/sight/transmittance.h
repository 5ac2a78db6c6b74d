// The light that a sight line loses to foliage, glass and the air.
#pragma once

#include "terrain/sight_line.h"
#include "terrain/world.h"

namespace ridgeline {

// The share of light that passes the air, and the foliage and glass of `classes`, by the
// Beer–Lambert law. Where those overlap, the densest counts. Solids are not looked at.
// A share that is under `floor` may be given as 0.
double Transmittance(const World& world, const SightLine& line, ClassMask classes,
                     double visibility_m, double floor = 0);

}  // namespace ridgeline
