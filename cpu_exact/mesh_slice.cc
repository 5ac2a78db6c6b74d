#include "cpu_exact/mesh_slice.h"

#include <algorithm>
#include <utility>

#include "terrain/ground_walk.h"

namespace ridgeline {
namespace {

// Floors and sills that are lower than this are stepped over.
constexpr double kStepM = 0.5;

}  // namespace

std::vector<Vector3> SliceOf(const World& world, const Triangle& triangle, double height_m) {
  std::array corners = world.features().CornersOf(triangle);
  for (Vector3& corner : corners) corner.z -= GroundNearest(world.ground(), corner);
  std::vector<Vector3> points;
  for (size_t i = 0; i < corners.size(); ++i) {
    const Vector3& a = corners[i];
    const Vector3& b = corners[(i + 1) % corners.size()];
    // Where the ground is not known, neither is the height above it, and so all of it counts.
    const Stretch part =
        std::isnan(a.z + b.z)
            ? Stretch{}
            : WhereBetween(a.z, b.z - a.z, std::min(kStepM, height_m / 2), height_m).Within({});
    if (part.empty()) continue;
    points.push_back(Between(a, b, part.begin));
    points.push_back(Between(a, b, part.end));
  }
  return points.empty() ? points : ConvexHull(std::move(points));
}

}  // namespace ridgeline
