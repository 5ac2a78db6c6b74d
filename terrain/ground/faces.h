// WalkFaces goes down through blocks of cells to the flat faces of the ground under an area.
#pragma once

#include <array>
#include <utility>

#include "absl/functional/function_ref.h"
#include "geometry/convex_plan.h"
#include "terrain/ground/ground.h"

namespace ridgeline {

// A known triangle, or a convex part of it that the terrain reaches and no finer sheet hides.
struct GroundFace {
  Vector3 Up() const {
    return Normalised(Cross(triangle[1] - triangle[0], triangle[2] - triangle[0]));
  }
  double HeightAt(const Vector3& point, const Vector3& up) const {
    return triangle[0].z - PlanDot(up, point - triangle[0]) / up.z;
  }

  std::array<Vector3, 3> triangle;
  Path corners;  // anticlockwise
};

// Given a box that reaches down from over some ground. Lesser ranks are visited first, and those
// that begin with +∞ not at all.
using RankBox = absl::FunctionRef<std::pair<double, double>(const Aabb&)>;

// `area`, boxes and faces all count from `origin`. Faces that are wholly under the area's floor are
// left out, and some that are beside the area may not be.
void WalkFaces(const Ground& ground, const Aabb& area, const Vector3& origin, RankBox rank,
               absl::FunctionRef<void(const GroundFace&)> visit);

}  // namespace ridgeline
