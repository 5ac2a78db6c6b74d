// A world's solids as a physics engine takes them: convex hulls where they are convex, and
// otherwise triangles. It shares no geometry with the exact testers.
#pragma once

#include <cstdint>
#include <vector>

#include "terrain/world.h"

namespace ridgeline {

// Round ends stray from their arcs by at most this.
inline constexpr double kFacetErrorM = 0.01;

struct SolidMesh {
  uint32_t feature;
  bool is_convex;
  std::vector<Vector3> points;  // a hull's corners, or three for each triangle
};

std::vector<SolidMesh> MeshSolids(const World& world);

}  // namespace ridgeline
