// A MeshSlice is the part of a mesh's triangle that is in a ground mover's way.
#pragma once

#include "absl/container/inlined_vector.h"
#include "terrain/world.h"

namespace ridgeline {

using MeshSlice = absl::InlinedVector<Vector3, 7>;

// What a mover on the ground would strike of a mesh's triangle: the part from above its step to its
// head, as a closed convex ring in plan. An upright triangle's has no area. Empty if there is none.
MeshSlice SliceOf(const World& world, const Triangle& triangle, double height_m);

// The same, between two of its corners' own heights.
MeshSlice SliceBetween(const std::array<Vector3, 3>& corners, double low_m, double high_m);

// Rules out, box by box, the triangles near some area that have no slice, such as upper storeys.
class SliceBand {
 public:
  SliceBand(const World& world, const Aabb& area, double height_m);

  // Takes a box of a tree of triangles.
  bool RulesOut(const PackedAabb& box) const {
    return (box.low[2] > band_.high.z || box.high[2] < band_.low.z) && box.low[0] >= band_.low.x &&
           box.high[0] <= band_.high.x && box.low[1] >= band_.low.y && box.high[1] <= band_.high.y;
  }

 private:
  Aabb band_;  // from the trees' origin
};

}  // namespace ridgeline
