// Finds features by where they are in plan.
#pragma once

#include <cstdint>
#include <vector>

#include "terrain/world.h"

namespace ridgeline {

// The features of `classes` that meet the area, in order.
std::vector<uint32_t> FeaturesIn(const World& world, const Area& area, ClassMask classes);

// What covers the ground at a point, or kNoFeature. Where several do, a building comes first, and
// then an obstacle, wall, fence, bridge, road, water, tree and forest. Smoke, gates, wires and
// what is underground cover nothing.
uint32_t SurfaceAt(const World& world, const Vector3& point);

}  // namespace ridgeline
