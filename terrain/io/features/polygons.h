// The polygon operations that import takes from GEOS.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "terrain/feature_builder.h"

namespace ridgeline {

// Each outline is followed by its holes.
using Rings = std::vector<DraftPath>;

enum class Validity : uint8_t { kValid, kRepaired, kNoArea };

// A ring that crosses itself keeps all its lobes, and outlines that overlap are joined.
Validity MakeValid(Rings& rings);

// The share of a valid polygon's area that other valid polygons cover.
double ShareCovered(const Rings& polygon, const std::vector<const Rings*>& others);

// Cuts a flat face in space, with any holes, into triangles that face the same way and have its
// corners. A face with no area gives none.
std::vector<std::array<Vector3, 3>> Triangulate(const Rings& face);

}  // namespace ridgeline
