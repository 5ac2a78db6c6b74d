// The exact sight test against solid features and opaque triangles.
#pragma once

#include <optional>

#include "cpu_exact/sight/sight_result.h"
#include "cull/sight/solid_panorama.h"
#include "terrain/world.h"

namespace ridgeline {

// The first solid or opaque triangle of `classes` that blocks the line, `within` a fraction of it.
// Without `first` it is any one, and has no normal. Swapping the ends never changes whether there
// is one. A panorama from the line's observer saves searching the trees.
std::optional<Hit> FindSolid(const World& world, const SightLine& line, ClassMask classes,
                             bool first, double within, const SolidPanorama* panorama = nullptr);

}  // namespace ridgeline
