#include "cpu_exact/feature_lookup.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace ridgeline {
namespace {

bool IsNear(const Area& area, const Vector3& a, const Vector3& b, double reach_m) {
  const std::vector<Vector3>& corners = area.corners;
  if (corners.size() == 1) return DistanceToSegment(corners[0], a, b) <= reach_m;
  for (size_t i = 1; i < corners.size(); ++i) {
    if (DistanceBetweenSegments(corners[i - 1], corners[i], a, b) <= reach_m) return true;
  }
  return area.is_ring() && Encloses(corners, a);
}

bool Meets(const World& world, const Area& area, const Aabb& box, BvhItem item) {
  const FeatureSet& set = world.features();
  const Feature& feature = set[item.index];
  if (feature.is_land_cover()) return false;
  if (feature.shape == Shape::kLine || feature.shape == Shape::kCircle) {
    return IsNear(area, set.vertices[item.vertex], set.vertices[item.vertex + 1],
                  area.reach_m + feature.width_m / 2);
  }
  bool meets = Encloses(set, world.index(), feature, area.corners.front());
  const auto may_meet = [&](const Aabb& part) { return !meets && part.MeetsInPlan(box); };
  world.index().ForEachEdge(set, feature, may_meet, [&](const Vector3& a, const Vector3& b) {
    if (may_meet(AabbOf({{a, b}}))) meets = IsNear(area, a, b, area.reach_m);
  });
  return meets;
}

// A mesh's outline is convex, and so takes in yards that its triangles do not cover.
bool AnyTriangleCovers(const World& world, uint32_t feature, const Vector3& point) {
  bool covers = false;
  for (const Bvh* tree : {&world.index().opaque, &world.index().glass}) {
    tree->SearchInPlan({point, point}, [&](BvhItem item) {
      const Triangle& triangle = world.features().triangles[item.index];
      if (covers || triangle.feature != feature) return;
      const auto [a, b, c] = world.features().CornersOf(triangle);
      covers = Encloses({{a, b, c, a}}, point);
    });
  }
  return covers;
}

bool Covers(const World& world, BvhItem item, const Vector3& point) {
  const FeatureSet& set = world.features();
  const Feature& feature = set[item.index];
  if (feature.has(Feature::kUnderground | Feature::kGate)) return false;
  if (feature.substance == Substance::kFoliage && feature.extinction_per_m == 0) return false;
  if (feature.is_land_cover()) return set.land_cover.IsAt(feature.cover(), point);
  if (feature.shape == Shape::kMesh) return AnyTriangleCovers(world, item.index, point);
  if (feature.shape == Shape::kPolygon) return Encloses(set, world.index(), feature, point);
  return DistanceToSegment(point, set.vertices[item.vertex], set.vertices[item.vertex + 1]) <=
         feature.width_m / 2;
}

}  // namespace

std::vector<uint32_t> FeaturesIn(const World& world, const Area& area, ClassMask classes) {
  const Aabb box = AabbOf(area.corners).GrownInPlan(area.reach_m);
  std::vector<uint32_t> found;
  world.index().plans.SearchInPlan(box, [&](BvhItem item) {
    if ((MaskOf(world.features()[item.index].feature_class) & classes) != 0 &&
        (found.empty() || found.back() != item.index) && Meets(world, area, box, item)) {
      found.push_back(item.index);
    }
  });
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

uint32_t SurfaceAt(const World& world, const Vector3& point) {
  using enum FeatureClass;
  static constexpr std::array kOrder{kBuilding, kObstacle, kWall, kFence,  kBridge,
                                     kRoad,     kWater,    kTree, kForest, kGround};
  // What a map says comes before land cover.
  std::tuple best(true, kOrder.end(), kNoFeature);
  world.index().plans.SearchInPlan({point, point}, [&](BvhItem item) {
    const Feature& feature = world.features()[item.index];
    const std::tuple rank(feature.is_land_cover(), std::ranges::find(kOrder, feature.feature_class),
                          item.index);
    if (std::get<1>(rank) != kOrder.end() && rank < best && Covers(world, item, point)) best = rank;
  });
  return std::get<2>(best);
}

}  // namespace ridgeline
