#pragma once

#include <vector>

#include "terrain/world.h"

namespace ridgeline {

// What a mover on the ground would strike of a mesh's triangle: the part from above its step to its
// head, as an anticlockwise ring in plan. An upright triangle's has no area. Empty if there is
// none.
std::vector<Vector3> SliceOf(const World& world, const Triangle& triangle, double height_m);

}  // namespace ridgeline
