#include "engine/planning/waypoints.h"

#include <algorithm>

#include "base/status_macros.h"
#include "cpu_exact/placement.h"
#include "cpu_exact/plan_crossing.h"
#include "cpu_exact/roadway.h"
#include "cpu_exact/route/floors.h"
#include "cpu_exact/sight/solid_tester.h"
#include "engine/planning/search/feature_edges.h"
#include "engine/route/route_legs.h"

namespace ridgeline {
namespace {

// What is lower than this over the ground is furniture, and not a floor.
constexpr double kMinStoreyM = 2;
// A point that is meant to be on a floor may be given a little under it.
constexpr double kFloorSlackM = 0.1;
constexpr double kFirstReachM = 8;
// Outlines that are drawn for other cells differ by less.
constexpr double kRimM = 1;

void StandOnFloor(const World& world, const Vector3& point, bool above_ground, const Mover& mover,
                  Waypoint& waypoint) {
  const PlacedPoint placed = Place(world, point, above_ground);
  const auto [x, y, z] = placed.point;
  const double lowest_m = world.ground().HeightAt(point) + kMinStoreyM;
  if (placed.status != PointStatus::kOk || !(z > lowest_m)) return;
  const SightLine down{{x, y, z + kFloorSlackM}, {x, y, lowest_m}};
  const std::optional<Hit> floor =
      FindSolid(world, down, MaskOf(FeatureClass::kBuilding) | MaskOf(FeatureClass::kBridge),
                /*first=*/true, 1);
  if (!floor.has_value() || (MaskOf(world.features().ClassOf(floor->feature)) & mover.classes) == 0)
    return;
  waypoint.floor = floor->feature;
  if (world.features()[floor->feature].shape == Shape::kMesh)
    waypoint.place.z = Floor::Near(floor->feature, down.At(floor->fraction).z).near_m;
}

// One that names a square, or a road that the mover does not use, is simply on the ground.
void StandOnWay(const World& world, std::string_view id, const Mover& mover, Waypoint& waypoint) {
  const std::optional<WayPoint> on = FindRoadway(world, id, waypoint.place);
  waypoint.floor = on.has_value() ? on->segment.index : kUnknownWay;
  if (!on.has_value()) return;
  const Feature& way = world.features()[waypoint.floor];
  if (way.shape == Shape::kMesh) {
    waypoint.place.z = Floor::Near(waypoint.floor, on->place.z).near_m;
  } else if (way.footing != Footing::kDeck &&
             (way.shape != Shape::kLine ||
              !SurfaceOfWay(world.features(), waypoint.floor, mover).has_value())) {
    waypoint.floor = kNoFeature;
  } else if (on->away_m > way.width_m / 2) {
    waypoint.place = {on->place.x, on->place.y};
  }
}

}  // namespace

std::vector<Waypoint> PlaceWaypoints(const World& world, const PointColumns& points,
                                     const Frame& frame, const Mover& mover) {
  std::vector<Waypoint> waypoints;
  for (const Vector3& place : ToLegEnds(world, points, frame, mover)) waypoints.push_back({place});
  if (mover.flight.has_value()) return waypoints;
  const Points working = frame.ToWorking(points);
  for (size_t i = 0; i < waypoints.size(); ++i) {
    if (!points.WayOf(i).empty() && waypoints[i].place.is_finite()) {
      StandOnWay(world, points.WayOf(i), mover, waypoints[i]);
    } else if (!points.z.empty() && !mover.floats) {
      StandOnFloor(world, working.view()[i], frame.above_ground(), mover, waypoints[i]);
    }
  }
  return waypoints;
}

// It is on the outline of some obstacle, or on a way.
absl::StatusOr<std::optional<Vector3>> NearestFooting(
    Evaluator& evaluator, const Vector3& point, double within_m,
    std::span<const std::vector<Vector3>> shunned) {
  std::vector<Vector3> places{point};
  for (double reach_m = 0;; reach_m = std::min(std::max(2 * reach_m, kFirstReachM), within_m)) {
    if (reach_m > 0) {
      const EdgeSearch search{Aabb{point, point}.GrownInPlan(reach_m), reach_m / kFirstReachM,
                              evaluator.RoomBeside(0) / (4 * sizeof(FeatureEdge))};
      std::vector<FeatureEdge> feature_edges;
      FindWayEdges(evaluator.world(), evaluator.mover(), evaluator.mover().floats, search,
                   feature_edges);
      FindOutlineEdges(evaluator.world(), evaluator.travel(), search, feature_edges);
      RETURN_IF_ERROR(evaluator.CheckMemory(feature_edges.size() * 4 * sizeof(FeatureEdge)));
      for (const auto& [from, to, way] : feature_edges) {
        const Vector3 offset = OffsetFromSegment(point, from.place, to.place);
        if (PlanLength(offset) <= reach_m)
          places.push_back({point.x - offset.x, point.y - offset.y});
      }
    }
    std::erase_if(places, [&](const Vector3& place) {
      return std::ranges::any_of(
          shunned, [&](Path ring) { return !OverRing({place, place}, ring, kRimM).empty(); });
    });
    RETURN_IF_ERROR(evaluator.KeepPassable(places, [](const Vector3& place) { return place; }));
    if (!places.empty())
      return std::ranges::min(places, {},
                              [&](const Vector3& at) { return PlanLength(at - point); });
    if (reach_m == within_m) return std::nullopt;
  }
}

}  // namespace ridgeline
