#include "cpu_exact/route/mesh_slice.h"

#include <algorithm>

#include "cpu_exact/route/floors.h"
#include "terrain/ground/ground_range.h"

namespace ridgeline {
namespace {

// Floors and sills that are lower than this are stepped over.
double StepOf(double height_m) { return std::min(kSillM, height_m / 2); }

}  // namespace

MeshSlice SliceOf(const World& world, const Triangle& triangle, double height_m) {
  std::array corners = world.features().CornersOf(triangle);
  for (Vector3& corner : corners) corner.z -= world.ground().HeightNearest(corner);
  return SliceBetween(corners, StepOf(height_m), height_m);
}

MeshSlice SliceBetween(const std::array<Vector3, 3>& corners, double low_m, double high_m) {
  MeshSlice points;
  for (size_t i = 0; i < corners.size(); ++i) {
    const Vector3& a = corners[i];
    const Vector3& b = corners[(i + 1) % corners.size()];
    // Where the ground is not known, neither is the height above it, and so all of it counts.
    const Interval part =
        std::isnan(a.z + b.z) ? Interval{} : WhereBetween(a.z, b.z - a.z, low_m, high_m).Within({});
    if (part.empty()) continue;
    points.push_back(Between(a, b, part.begin));
    points.push_back(Between(a, b, part.end));
  }
  if (!points.empty()) points.push_back(points.front());
  return points;
}

SliceBand::SliceBand(const World& world, const Aabb& area, double height_m) {
  constexpr double kMarginM = 1;
  constexpr int64_t kMaxPosts = 400;
  const Ground& ground = world.ground();
  const Aabb wider = area.GrownInPlan(kMarginM);
  const GroundRange range = PostsRound(ground, wider, kMaxPosts);
  if (range.empty() || range.has_void) return;
  const Vector3& origin = world.index().opaque.origin();
  band_ = {Vector3{wider.low.x, wider.low.y, range.lowest_m + StepOf(height_m)} - origin,
           Vector3{wider.high.x, wider.high.y, range.highest_m + height_m} - origin};
}

}  // namespace ridgeline
