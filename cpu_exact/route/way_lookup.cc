#include "cpu_exact/route/way_lookup.h"

#include <algorithm>

#include "cpu_exact/route/floors.h"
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

PathRange PathOf(const FeatureSet& set, BvhItem segment) {
  return *std::ranges::find_if(set.PathsOf(set[segment.index]), [&](const PathRange& path) {
    return segment.vertex - path.first_vertex < path.vertices;
  });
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
  if (IsIndoors(set, leg) || IsIndoors(set, next)) {
    const auto floor_m = [&](const Leg& own) {
      return IsIndoors(set, own) ? HeightOf(world, FloorOf(own), next.from)
                                 : world.ground().HeightNearest(next.from);
    };
    return !(std::abs(floor_m(leg) - floor_m(next)) > kSillM);
  }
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

void NameWay(const World& world, std::string_view id, Leg& leg) {
  if (id.empty()) return;
  const FeatureSet& set = world.features();
  leg.way = kUnknownWay;
  world.index().plans.SearchInPlan(Aabb{leg.from, leg.from}.GrownInPlan(kWaySlackM),
                                   [&](BvhItem item) {
                                     const Feature& way = set[item.index];
                                     if (way.shape != Shape::kMesh && set.TextOf(way).id == id)
                                       leg.way = item.index;
                                   });
  if (leg.way != kUnknownWay) return;
  if (const std::optional<Floor> floor = FindFloor(world, id, leg.from))
    leg = LegOn(*floor, leg.from, leg.to);
}

std::string WayIdOf(const FeatureSet& set, const Leg& leg) {
  if (leg.way >= set.size()) return "";
  return IsIndoors(set, leg) ? IdOf(set, FloorOf(leg)) : std::string(set.TextOf(set[leg.way]).id);
}

}  // namespace ridgeline
