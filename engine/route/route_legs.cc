#include "engine/route/route_legs.h"

#include <algorithm>

#include "cpu_exact/roadway.h"
#include "cpu_exact/route/floors.h"
#include "cpu_exact/route/turn_watch.h"
#include "cpu_exact/route/way_lookup.h"
#include "terrain/ground/ground.h"

namespace ridgeline {

std::vector<Vector3> ToLegEnds(const World& world, const PointColumns& points, const Frame& frame,
                               const Mover& mover) {
  const Points working = frame.ToWorking(points);
  std::vector<Vector3> ends(working.size());
  for (size_t i = 0; i < ends.size(); ++i) {
    Vector3& end = ends[i] = working.view()[i];
    if (!mover.flight.has_value()) {
      end.z = 0;
    } else if (frame.above_ground() && end.is_finite()) {
      // Over a void any height will do, since the leg is then kNoData.
      const double ground_m = points.WayOf(i).empty() ? world.ground().HeightNearest(end)
                                                      : FloorHeight(world, points.WayOf(i), end);
      end.z += std::isnan(ground_m) ? world.ground().highest_m() : ground_m;
    }
  }
  return ends;
}

Vector3 PlaceOnLeg(const World& world, const Mover& mover, const Leg& leg, double fraction) {
  Vector3 place = fraction == 1 ? leg.to : Between(leg.from, leg.to, fraction);
  if (mover.flight.has_value()) return place;
  const FeatureSet& set = world.features();
  place.z = IsOnDeck(set, leg) ? NearestOnWay(set, leg.way, place).place.z
                               : world.ground().HeightNearest(place);
  if (IsIndoors(set, leg)) {
    place.z = HeightOf(world, FloorOf(leg), place);
    if (std::isnan(place.z)) place.z = FloorOf(leg).near_m;
  }
  // As a feature's vertex does, so that it can still be converted.
  if (std::isnan(place.z)) place.z = world.ground().lowest_m();
  return place;
}

RouteCost SumLegs(const World& world, const Mover& mover, std::span<const Leg> legs,
                  std::span<const LegCost> costs) {
  if (legs.empty()) return {};
  RouteCost route{std::ranges::min(costs, {}, &LegCost::status).status};
  if (route.status < RouteStatus::kImpassable) return route;
  route.effort = {.max_grade = NAN};
  TurnWatch turns(world.features(), mover.access);
  for (size_t i = 0; i < legs.size(); ++i) {
    Obstruction stop = costs[i].obstruction;
    if (!turns.Take(legs[i])) {
      stop.KeepFirst({0, Cause::kBannedTurn, legs[i].way});
      route.status = RouteStatus::kImpassable;
    }
    if (i > 0 && mover.flight.has_value() &&
        !CanTurn(legs[i - 1], legs[i], mover.flight->turn_radius_m)) {
      stop.KeepFirst({0, Cause::kTooSharp});
      route.status = RouteStatus::kImpassable;
    }
    if (i > 0 && !LegsJoin(world, legs[i - 1], legs[i])) {
      stop = {0, Cause::kOffWay, legs[IsOnDeck(world.features(), legs[i]) ? i : i - 1].way};
      route.status = RouteStatus::kImpassable;
    }
    // Anything that is known to stop it comes before a void.
    if (stop.exists() && (route.cause == Cause::kNone ||
                          (route.cause == Cause::kVoid && stop.cause != Cause::kVoid))) {
      route.cause = stop.cause;
      route.feature = stop.feature;
      route.leg = i;
      route.distance_m = route.effort.length_m + stop.fraction * costs[i].effort.length_m;
      route.place = PlaceOnLeg(world, mover, legs[i], stop.fraction);
    }
    route.effort += costs[i].effort;
  }
  if (route.status != RouteStatus::kOk) {
    route.effort.time_s = route.effort.penalty_s = NAN;
    route.effort.exposed_m = route.effort.exposed_s = NAN;
  }
  return route;
}

std::vector<double> TimesAlong(const RouteCost& route, std::span<const LegCost> costs) {
  std::vector<double> times_s{route.status == RouteStatus::kOk ? 0 : NAN};
  for (const LegCost& cost : costs) times_s.push_back(times_s.back() + cost.effort.time_s);
  return times_s;
}

void ConvertObstructions(const Frame& frame, std::span<RouteCost> routes) {
  if (!frame.converts()) return;
  Points places;
  for (const RouteCost& route : routes) {
    if (route.cause != Cause::kNone) places.Add(route.place);
  }
  frame.FromWorking(places);
  size_t next = 0;
  for (RouteCost& route : routes) {
    if (route.cause != Cause::kNone) route.place = places.view()[next++];
  }
}

}  // namespace ridgeline
