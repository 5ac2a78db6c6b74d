#include "cpu_exact/roadway.h"

#include <algorithm>

#include "cpu_exact/plan_crossing.h"
#include "cpu_exact/route/floors.h"
#include "terrain/features/volume.h"
#include "terrain/ground/walk.h"

namespace ridgeline {
namespace {

bool IsWay(const Feature& feature) {
  using enum FeatureClass;
  constexpr ClassMask kWays = MaskOf(kRoad) | MaskOf(kBridge) | MaskOf(kTunnel) | MaskOf(kWater);
  return (MaskOf(feature.feature_class) & kWays) != 0 &&
         (feature.shape == Shape::kLine || feature.shape == Shape::kPolygon);
}

// A void does not cut a way, which runs straight between its nearest known vertices.
double HeightOverVoid(const World& world, const WayPoint& at) {
  const FeatureSet& set = world.features();
  const PathRange path = PathOf(set, at.segment);
  const auto known = [&](int64_t vertex, int step) {
    double away_m = 0;
    for (Vector3 last = at.place;
         vertex >= path.first_vertex && vertex < path.first_vertex + path.vertices;
         vertex += step) {
      away_m += PlanLength(set.vertices[vertex] - last);
      last = set.vertices[vertex];
      if (const double height_m = world.ground().HeightNearest(last); !std::isnan(height_m))
        return std::pair(height_m, away_m);
    }
    return std::pair<double, double>(NAN, NAN);
  };
  const auto [behind_m, back_m] = known(at.segment.vertex, -1);
  const auto [ahead_m, on_m] = known(at.segment.vertex + 1, 1);
  const double between_m = std::lerp(behind_m, ahead_m, back_m / (back_m + on_m));
  return std::isnan(between_m) ? std::fmax(behind_m, ahead_m) : between_m;
}

}  // namespace

std::optional<WayPoint> FindRoadway(const World& world, std::string_view id, const Vector3& point) {
  const FeatureSet& set = world.features();
  WayPoint nearest;
  world.index().plans.SearchInPlan(Aabb{point, point}.GrownInPlan(kShoulderM), [&](BvhItem item) {
    const Feature& way = set[item.index];
    if (!IsWay(way) || set.TextOf(way).id != id) return;
    if (way.shape == Shape::kPolygon) {
      if (!OverPolygon(world, {point, point}, way, kShoulderM).empty()) nearest = {point, item, 0};
      return;
    }
    const WayPoint own = NearestOnSegment(set, item, point);
    if (own.away_m <= way.width_m / 2 + kShoulderM &&
        std::tie(own.away_m, item) < std::tie(nearest.away_m, nearest.segment))
      nearest = own;
  });
  if (nearest.away_m != HUGE_VAL) {
    nearest.place.z = RoadwayHeight(world, nearest);
    return nearest;
  }
  const std::optional<Floor> floor = FindFloor(world, id, point);
  if (!floor.has_value()) return std::nullopt;
  const double height_m = HeightOf(world, *floor, point);
  return WayPoint{
      {point.x, point.y, std::isnan(height_m) ? floor->near_m : height_m}, {floor->mesh}, 0};
}

double RoadwayHeight(const World& world, const WayPoint& at) {
  const Feature& way = world.features()[at.segment.index];
  if (way.footing == Footing::kDeck) return at.place.z;
  const double ground_m = world.ground().HeightNearest(at.place);
  return std::isnan(ground_m) && way.shape == Shape::kLine ? HeightOverVoid(world, at) : ground_m;
}

double FloorHeight(const World& world, std::string_view id, const Vector3& point) {
  if (id.empty()) return world.ground().HeightAt(point);
  const std::optional<WayPoint> on = FindRoadway(world, id, point);
  return on.has_value() ? on->place.z : NAN;
}

double FirstCut(const World& world, uint32_t way, const Vector3& from, const Vector3& to) {
  // Traffic gets over less.
  constexpr double kCutM = 0.5;
  const FeatureSet& set = world.features();
  double first = HUGE_VAL;
  if (!world.ground().is_patched() || !set.IsImported(way) ||
      set.ClassOf(way) != FeatureClass::kRoad)
    return first;
  WalkSegment(world.ground(), from, to, {}, [&](const GroundPiece& piece) {
    // Just inside the piece, since the ground may step at its ends.
    const auto shift_m = [&](double share) {
      const Vector3 at = Between(from, to, std::lerp(piece.begin, piece.end, share));
      return world.ground().HeightNearest(at) - world.imported_ground().HeightNearest(at);
    };
    const double begin_m = shift_m(1e-9);
    const double end_m = shift_m(1 - 1e-9);
    if (std::abs(begin_m) > kCutM) {
      first = std::min(first, piece.begin);
    } else if (std::abs(end_m) > kCutM) {
      first =
          std::min(first, std::lerp(piece.begin, piece.end,
                                    (std::copysign(kCutM, end_m) - begin_m) / (end_m - begin_m)));
    }
  });
  return first;
}

}  // namespace ridgeline
