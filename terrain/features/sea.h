// The sea. Its surface is part of the ground, whose posts there are all at its level, so sight,
// rays and bodies need no case for it. Its extent is polygons of water that come first among a
// world's features, a tile each.
#pragma once

#include <cstdint>
#include <optional>

#include "terrain/world.h"

namespace ridgeline {

// More than the rounding of heights, and of outlines that have been joined.
inline constexpr double kSeaSlackM = 0.01;

inline std::optional<double> SeaLevelOf(const World& world) {
  const FeatureSet& set = world.features();
  if (set.size() == 0 || !set[0].has(Feature::kSea)) return std::nullopt;
  return set[0].top_m;
}

// The sea's feature at a point of the ground's surface, its shore included; or else kNoFeature.
uint32_t SeaAt(const World& world, const Vector3& point);

}  // namespace ridgeline
