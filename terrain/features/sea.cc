#include "terrain/features/sea.h"

#include <algorithm>

namespace ridgeline {

uint32_t SeaAt(const World& world, const Vector3& point) {
  const std::optional<double> level_m = SeaLevelOf(world);
  if (!level_m.has_value() || std::abs(point.z - *level_m) > kSeaSlackM) return kNoFeature;
  const FeatureSet& set = world.features();
  const Aabb near = Aabb{point, point}.GrownInPlan(kSeaSlackM);
  uint32_t found = kNoFeature;
  world.index().plans.SearchInPlan(near, [&](BvhItem item) {
    const Feature& sea = set[item.index];
    if (!sea.has(Feature::kSea)) return;
    bool is_there = Encloses(set, world.index(), sea, point);
    world.index().ForEachEdge(
        set, sea, [&](const Aabb& run) { return !is_there && run.MeetsInPlan(near); },
        [&](const Vector3& a, const Vector3& b) {
          is_there = is_there || DistanceToSegment(point, a, b) <= kSeaSlackM;
        });
    if (is_there) found = std::min(found, item.index);
  });
  return found;
}

}  // namespace ridgeline
