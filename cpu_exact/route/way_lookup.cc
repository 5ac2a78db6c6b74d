#include "cpu_exact/route/way_lookup.h"

#include <algorithm>

#include "terrain/features/volume.h"
#include "terrain/ground/ground.h"

namespace ridgeline {

WayPoint NearestOnSegment(const FeatureSet& set, BvhItem segment, const Vector3& point) {
  const Vector3& a = set.vertices[segment.vertex];
  const Vector3& b = set.vertices[segment.vertex + 1];
  const double fraction = FractionNearest(point, a, b);
  const Vector3 place = fraction <= 0 ? a : fraction >= 1 ? b : Between(a, b, fraction);
  return {place, segment, PlanLength(point - place)};
}

WayPoint NearestOnWay(const FeatureSet& set, uint32_t way, const Vector3& point) {
  WayPoint nearest;
  ForEachItem(set, way, [&](BvhItem segment) {
    const WayPoint own = NearestOnSegment(set, segment, point);
    if (own.away_m < nearest.away_m) nearest = own;
  });
  return nearest;
}

bool HasVertexAt(const FeatureSet& set, const Feature& feature, const Vector3& place,
                 double within_m) {
  const auto is_there = [&](const Vector3& vertex) {
    return PlanDot(vertex - place, vertex - place) <= within_m * within_m;
  };
  return std::ranges::any_of(set.PathsOf(feature), [&](const PathRange& path) {
    return std::ranges::any_of(set.VerticesOf(path), is_there);
  });
}

// Where the map joins two ways they are joined, whatever the ground's heights make of it.
bool LegsJoin(const World& world, const Leg& leg, const Leg& next) {
  const FeatureSet& set = world.features();
  if (leg.way == next.way || (!IsOnDeck(set, leg) && !IsOnDeck(set, next))) return true;
  const Vector3& joint = next.from;
  const auto height_m = [&](const Leg& own) {
    return IsOnDeck(set, own) ? NearestOnWay(set, own.way, joint).place.z
                              : world.ground().HeightNearest(joint);
  };
  if (!(std::abs(height_m(leg) - height_m(next)) > kDeckStepM)) return true;
  const auto is_mapped_there = [&](const Leg& own) {
    if (IsOnDeck(set, own)) return HasVertexAt(set, set[own.way], joint, kWaySlackM);
    bool has_road = false;
    world.index().plans.SearchInPlan(Aabb{joint, joint}.GrownInPlan(kWaySlackM), [&](BvhItem item) {
      const Feature& way = set[item.index];
      has_road = has_road || (way.shape == Shape::kLine && way.footing == Footing::kDraped &&
                              HasVertexAt(set, way, joint, kWaySlackM));
    });
    return has_road;
  };
  return is_mapped_there(leg) && is_mapped_there(next);
}

uint32_t FindWay(const World& world, std::string_view id, const Vector3& point) {
  if (id.empty()) return kNoFeature;
  const FeatureSet& set = world.features();
  uint32_t found = kUnknownWay;
  world.index().plans.SearchInPlan(Aabb{point, point}.GrownInPlan(kWaySlackM), [&](BvhItem item) {
    if (set.TextOf(set[item.index]).id == id) found = item.index;
  });
  return found;
}

}  // namespace ridgeline
