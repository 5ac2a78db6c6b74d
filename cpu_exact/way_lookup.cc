#include "cpu_exact/way_lookup.h"

#include <algorithm>

#include "terrain/volume.h"

namespace ridgeline {

WayPoint NearestOnSegment(const FeatureSet& set, TreeItem segment, const Vector3& point) {
  const Vector3& a = set.vertices[segment.vertex];
  const Vector3& b = set.vertices[segment.vertex + 1];
  const double fraction = FractionNearest(point, a, b);
  const Vector3 place = fraction <= 0 ? a : fraction >= 1 ? b : Between(a, b, fraction);
  return {place, segment, PlanLength(point - place)};
}

WayPoint NearestOnWay(const FeatureSet& set, uint32_t way, const Vector3& point) {
  WayPoint nearest;
  ForEachItem(set, way, [&](TreeItem segment) {
    const WayPoint own = NearestOnSegment(set, segment, point);
    if (own.away_m < nearest.away_m) nearest = own;
  });
  return nearest;
}

uint32_t FindWay(const World& world, std::string_view id, const Vector3& point) {
  if (id.empty()) return kNoFeature;
  const FeatureSet& set = world.features();
  uint32_t found = kUnknownWay;
  world.index().plans.SearchInPlan(Box{point, point}.GrownInPlan(kWaySlackM), [&](TreeItem item) {
    if (set.TextOf(set[item.index]).id == id) found = item.index;
  });
  return found;
}

}  // namespace ridgeline
