#include "engine/planning/route_finder.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "absl/cleanup/cleanup.h"
#include "base/status_macros.h"
#include "cpu_exact/route/leg_ends.h"
#include "cpu_exact/route/way_lookup.h"
#include "engine/planning/roadmap_plans.h"
#include "engine/planning/search/a_star.h"
#include "engine/planning/search/cheapest_flight.h"
#include "engine/planning/search/flight_search.h"
#include "engine/planning/search/indoor_search.h"
#include "engine/planning/search/min_link.h"
#include "engine/planning/search/turn_search.h"
#include "engine/planning/straighten.h"
#include "engine/route/route_legs.h"

namespace ridgeline {
namespace {

// Between ends that are this many cells apart, a search is guided by an overview.
constexpr double kFewestCellsForOverview = 512;
// A flyer that is shut in is searched for in finer cells, as long as that is cheap.
constexpr uint64_t kMaxNodesToRefine = 10'000;

}  // namespace

absl::StatusOr<PlannedRoute> RouteFinder::Plan(const PointColumns& waypoints) {
  const std::vector<Waypoint> ends =
      PlaceWaypoints(world_, waypoints, query_.frame, query_.options.mover);
  // What earlier routes left behind must not be why this one runs out of memory.
  for (bool is_fresh = cost_model_ == nullptr;; is_fresh = true) {
    if (is_fresh) RETURN_IF_ERROR(StartAfresh());
    evaluator_->BeginRoute(query_.search.max_nodes, max_bytes_);
    absl::StatusOr<PlannedRoute> planned = TryToPlan(ends);
    if (!Evaluator::IsOverBudget(planned.status())) return planned;
    roadmap_.reset();  // It may be part way through a tile.
    if (is_fresh || evaluator_->nodes() == query_.search.max_nodes) {
      return PlannedRoute{.cost = {RouteStatus::kBudgetExhausted}, .nodes = evaluator_->nodes()};
    }
  }
}

absl::Status RouteFinder::StartAfresh() {
  roadmap_.reset();
  ASSIGN_OR_RETURN(cost_model_, CostModel::Create(world_, query_.options, query_.frame));
  cost_model_->set_spare_m(kSpareM);
  evaluator_.emplace(context_, *cost_model_, pause_);
  return absl::OkStatus();
}

absl::StatusOr<PlannedRoute> RouteFinder::TryToPlan(std::vector<Waypoint> waypoints) {
  PlannedRoute planned;
  RouteStatus status = waypoints.size() < 2 ? RouteStatus::kInvalid : RouteStatus::kOk;
  for (const Waypoint& point : waypoints)
    status = std::min(status, StatusOfEnds(world_, {point.place, point.place}));
  if (status != RouteStatus::kOk) return PlannedRoute{{status}};

  Route route;
  if (AreGrounded(waypoints, planned)) {
    ASSIGN_OR_RETURN(route, query_.search.mode == PlanMode::kNetwork
                                ? AlongWays(waypoints, planned)
                                : SnappedInTurn(waypoints, planned));
  }
  planned.nodes = evaluator_->nodes();
  if (!route.empty()) {
    RETURN_IF_ERROR(Describe(route, planned));
    return planned;
  }
  for (size_t i = 0; i < waypoints.size() && planned.cost.cause == Cause::kNone; ++i) {
    ASSIGN_OR_RETURN(planned.cost, FaultOf(waypoints[i]));
    if (planned.cost.cause != Cause::kNone) planned.cost.leg = i;
  }
  // A void round a waypoint, like one under it, may hide a way through.
  planned.cost.status =
      planned.cost.cause == Cause::kVoid ? RouteStatus::kNoData : RouteStatus::kNoRoute;
  ConvertObstructions(query_.frame, {&planned.cost, 1});
  return planned;
}

bool RouteFinder::AreGrounded(const std::vector<Waypoint>& waypoints, PlannedRoute& planned) const {
  const Mover& mover = query_.options.mover;
  for (uint32_t i = 0; i < waypoints.size(); ++i) {
    const auto& [place, floor] = waypoints[i];
    const FeatureSet& set = world_.features();
    const bool searches_floors = mover.walks() && query_.search.mode != PlanMode::kNetwork &&
                                 query_.search.mode != PlanMode::kDirect;
    if (IsOnRoadmap(set, mover, waypoints[i]) || (IsIndoors(set, waypoints[i]) && searches_floors))
      continue;
    planned.cost = {.cause = floor == kUnknownWay                    ? Cause::kOffWay
                             : set[floor].has(Feature::kUnderground) ? Cause::kClosedWay
                                                                     : Cause::kUpperFloor,
                    .feature = floor == kUnknownWay ? kNoFeature : floor,
                    .leg = i,
                    .place = PlaceOnLeg(world_, mover, {place, place}, 0)};
    return false;
  }
  return true;
}

// The nearest footing may be in a closed courtyard, and the next nearest is then tried.
absl::StatusOr<Route> RouteFinder::SnappedInTurn(std::vector<Waypoint>& waypoints,
                                                 PlannedRoute& planned) {
  constexpr size_t kMaxCourtyards = 8;
  if (!query_.search.max_snap_m.has_value()) return InTurn(waypoints, planned);
  enclosure_ = {};
  const std::vector<Waypoint> asked = waypoints;
  for (std::vector<std::vector<Vector3>> courtyards;;) {
    planned.snap_m = NAN;
    const std::vector<Waypoint> last = waypoints;
    for (size_t i = 0; i < asked.size(); ++i) {
      if (asked[i].floor != kNoFeature) continue;
      ASSIGN_OR_RETURN(
          const std::optional<Vector3> footing,
          NearestFooting(*evaluator_, asked[i].place, *query_.search.max_snap_m, courtyards));
      waypoints[i].place = footing.value_or(waypoints[i].place);
      planned.snap_m = std::fmax(planned.snap_m, PlanLength(waypoints[i].place - asked[i].place));
    }
    if (!courtyards.empty() &&
        std::ranges::equal(last, waypoints, {}, &Waypoint::place, &Waypoint::place))
      return Route();
    planned.cost = {};
    ASSIGN_OR_RETURN(Route route, InTurn(waypoints, planned));
    if (!route.empty() || planned.cost.cause == Cause::kNone || enclosure_.places.empty() ||
        courtyards.size() == kMaxCourtyards) {
      return route;
    }
    courtyards.push_back(ConvexHull(std::exchange(enclosure_.places, {})));
  }
}

absl::StatusOr<RouteCost> RouteFinder::FaultOf(const Waypoint& waypoint) {
  const Leg stay{waypoint.place, waypoint.place, waypoint.floor};
  if (query_.search.mode != PlanMode::kNetwork) {
    ASSIGN_OR_RETURN(const std::vector<LegCost> costs,
                     evaluator_->Cost({{stay}}, /*in_full=*/true));
    const RouteCost cost = SumLegs(world_, query_.options.mover, {{stay}}, costs);
    return RouteCost{.cause = cost.cause, .feature = cost.feature, .place = cost.place};
  }
  if (HasWayNear(*roadmap_, *evaluator_, SnappingOf(query_.search, waypoint))) return RouteCost();
  return RouteCost{.cause = Cause::kNoWayNear,
                   .place = PlaceOnLeg(world_, query_.options.mover, stay, 0)};
}

absl::StatusOr<Route> RouteFinder::InTurn(const std::vector<Waypoint>& waypoints,
                                          PlannedRoute& planned) {
  Route route;
  for (size_t i = 1; i < waypoints.size(); ++i) {
    const Waypoint& start = waypoints[i - 1];
    const Waypoint& goal = waypoints[i];
    Route part{{start.place, goal.place, start.floor == goal.floor ? start.floor : kNoFeature}};
    if (query_.search.mode != PlanMode::kDirect) {
      ASSIGN_OR_RETURN(part, DoorToDoor(route, start, goal, planned));
    }
    if (part.empty()) {
      planned.cost.leg += i - 1;
      return part;
    }
    route.insert(route.end(), part.begin(), part.end());
  }
  return route;
}

absl::StatusOr<Route> RouteFinder::DoorToDoor(const Route& before, Waypoint start, Waypoint goal,
                                              PlannedRoute& planned) {
  const FeatureSet& set = world_.features();
  if (IsIndoors(set, start) && start.floor == goal.floor) {
    ASSIGN_OR_RETURN(Route within, SearchIndoors(*evaluator_, start, goal));
    if (!within.empty()) return within;
  }
  std::array<Route, 2> ways_out;
  for (const uint32_t i : {0, 1}) {
    Waypoint& end = i == 0 ? start : goal;
    if (!IsIndoors(set, end)) continue;
    const Vector3& toward = (i == 0 ? goal : start).place;
    ASSIGN_OR_RETURN(ways_out[i], SearchIndoors(*evaluator_, end, {{toward.x, toward.y}}));
    if (ways_out[i].empty()) {
      planned.cost = {
          .cause = Cause::kUpperFloor, .feature = end.floor, .leg = i, .place = end.place};
      return Route();
    }
    end = {{ways_out[i].back().to.x, ways_out[i].back().to.y}};
  }
  const bool flies = query_.options.mover.flight.has_value();
  ASSIGN_OR_RETURN(Route route, query_.search.mode == PlanMode::kMinLink
                                    ? FewestLinks(before, start, goal, planned)
                                : flies ? FlyCheapest(before, start, goal, planned)
                                        : CrossCountry(before, start, goal, planned));
  if (route.empty()) return route;
  route.insert(route.begin(), ways_out[0].begin(), ways_out[0].end());
  for (const Leg& leg : ways_out[1] | std::views::reverse)
    route.push_back({leg.to, leg.from, leg.way});
  return route;
}

absl::StatusOr<Route> RouteFinder::HeedTurns(const Route& before, Route part,
                                             const SearchEnds& ends, PlannedRoute& planned) {
  if (world_.features().rules.turns.empty()) return part;
  TurnWatch arrival(world_.features(), query_.options.mover.access);
  for (const Leg& leg : before) arrival.Take(leg);
  TurnWatch turns = arrival;
  const auto banned =
      std::ranges::find_if_not(part, [&](const Leg& leg) { return turns.Take(leg); });
  if (banned == part.end()) return part;
  ASSIGN_OR_RETURN(Route lawful, FindCheapestLawful(*roadmap_, *evaluator_, ends, arrival));
  if (!lawful.empty()) return JoinStraightLegs(lawful);
  // Had it been far from both ends, there would have been another way round.
  const bool is_at_goal =
      PlanLength(banned->from - ends.goal) < PlanLength(banned->from - ends.start);
  planned.cost = {.cause = Cause::kBannedTurn,
                  .feature = banned->way,
                  .leg = is_at_goal ? 1U : 0U,
                  .place = PlaceOnLeg(world_, query_.options.mover, *banned, 0)};
  return lawful;
}

RoadmapPlan RouteFinder::CellsFor(const Vector3& start, const Vector3& goal) const {
  return RoutingCells(world_, query_.search, start, AabbOf({{start, goal}}));
}

Roadmap& RouteFinder::RoadmapOf(const RoadmapPlan& plan) {
  if (!roadmap_.has_value() || roadmap_->plan() != plan) roadmap_.emplace(*evaluator_, plan);
  return *roadmap_;
}

absl::StatusOr<Route> RouteFinder::CrossCountry(const Route& before, const Waypoint& start,
                                                const Waypoint& goal, PlannedRoute& planned) {
  Roadmap& roadmap = RoadmapOf(CellsFor(start.place, goal.place));
  planned.cell_size_m =
      std::fmax(planned.cell_size_m, std::max(roadmap.plan().cell_x_m, roadmap.plan().cell_y_m));
  ASSIGN_OR_RETURN(const std::optional<SearchEnds> ends,
                   JoinAcrossCountry(roadmap, *evaluator_, start, goal));
  if (!ends.has_value()) return Route();
  std::optional<Overview> overview;
  if (!query_.search.thorough && query_.search.max_nodes > 0 && !ends->entries.empty() &&
      !ends->exits.empty() &&
      PlanLength(goal.place - start.place) >= kFewestCellsForOverview * roadmap.plan().cell_x_m) {
    overview.emplace(world_, query_.options.mover, start.place, goal.place);
    RETURN_IF_ERROR(overview->MarkThreats(*evaluator_));
  }
  ASSIGN_OR_RETURN(Route route, FindCheapest(roadmap, *evaluator_, *ends, enclosure_,
                                             overview ? &*overview : nullptr));
  if (route.empty()) {
    ASSIGN_OR_RETURN(planned.cost,
                     FindWall(*evaluator_, enclosure_, (enclosure_.is_goal ? start : goal).place));
    return route;
  }
  // Straightening cuts most corners across the ground, and so leaves few turns to heed.
  const auto smooth = [this](const Route& rough) -> absl::StatusOr<Route> {
    ASSIGN_OR_RETURN(Route straight, Straighten(*evaluator_, rough, Aim::kMinCost));
    return EaseBends(*evaluator_, std::move(straight), rough);
  };
  ASSIGN_OR_RETURN(route, smooth(JoinStraightLegs(route)));
  ASSIGN_OR_RETURN(const Route lawful, HeedTurns(before, route, *ends, planned));
  if (lawful == route) return route;
  return smooth(lawful);
}

absl::StatusOr<Route> RouteFinder::FewestLinks(const Route& before, const Waypoint& start,
                                               const Waypoint& goal, PlannedRoute& planned) {
  Route route{{start.place, goal.place}};
  ASSIGN_OR_RETURN(const std::vector<LegCost> direct, evaluator_->Cost(route));
  if (direct[0].is_passable() && start.floor == kNoFeature && goal.floor == kNoFeature)
    return route;
  ASSIGN_OR_RETURN(route, query_.options.mover.flight.has_value()
                              ? Fly(start.place, goal.place, planned)
                              : CrossCountry(before, start, goal, planned));
  return ReduceLinks(*evaluator_, std::move(route));
}

absl::StatusOr<Route> RouteFinder::FlyCheapest(const Route& before, const Waypoint& start,
                                               const Waypoint& goal, PlannedRoute& planned) {
  // Each has several heights, and perhaps sixteen headings.
  constexpr double kMostCellsApart = 128;
  constexpr double kFewestCellsApart = 32;
  std::vector<Vector3> ends{start.place, goal.place};
  RETURN_IF_ERROR(evaluator_->KeepPassable(ends, [](const Vector3& end) { return end; }));
  if (ends.size() < 2) return Route();
  const Flight flight = query_.options.mover.flight.value_or(Flight());
  const double apart_m = Length(goal.place - start.place);
  const double usual_m =
      std::max(std::clamp(CellsFor(start.place, goal.place).cell_x_m, apart_m / kMostCellsApart,
                          apart_m / kFewestCellsApart),
               1.0);
  // Over less, it could not turn from one of the lattice's headings to the next.
  planned.cell_size_m =
      std::max(query_.search.cell_size_m.value_or(usual_m), flight.turn_radius_m / 2);
  const Leg* last = before.empty() ? nullptr : &before.back();
  ASSIGN_OR_RETURN(Route route, FindCheapestFlight(*evaluator_, last, start.place, goal.place,
                                                   planned.cell_size_m));
  // That search finds narrower openings.
  if (route.empty() && flight.is_agile()) return FewestLinks(before, start, goal, planned);
  return Straighten(*evaluator_, std::move(route), Aim::kMinCost, last);
}

absl::StatusOr<Route> RouteFinder::Fly(const Vector3& start, const Vector3& goal,
                                       PlannedRoute& planned) {
  std::vector<Vector3> ends{start, goal};
  RETURN_IF_ERROR(evaluator_->KeepPassable(ends, [](const Vector3& end) { return end; }));
  if (ends.size() < 2) return Route();
  ASSIGN_OR_RETURN(Route route, GuessFlight(*evaluator_, start, goal));
  const RoadmapPlan cells = CellsFor(start, goal);
  const double finest_m =
      query_.search.cell_size_m.value_or(std::max(query_.options.mover.width_m / 2, 0.1));
  Enclosure enclosure;
  for (double cell_m = std::max(cells.cell_x_m, finest_m); route.empty(); cell_m /= 2) {
    const uint64_t before = evaluator_->nodes();
    ASSIGN_OR_RETURN(route, SearchAirspace(*evaluator_, start, goal, cell_m, enclosure));
    planned.cell_size_m = cell_m;
    if (cell_m / 2 < finest_m || evaluator_->nodes() - before > kMaxNodesToRefine) break;
  }
  if (route.empty()) {
    ASSIGN_OR_RETURN(planned.cost,
                     FindWall(*evaluator_, enclosure, enclosure.is_goal ? start : goal));
  }
  return route;
}

absl::Status RouteFinder::Describe(const Route& route, PlannedRoute& planned) {
  cost_model_->set_spare_m(0);
  const absl::Cleanup restore = [this] { cost_model_->set_spare_m(kSpareM); };
  ASSIGN_OR_RETURN(const std::vector<LegCost> costs, evaluator_->Cost(route, /*in_full=*/true));
  const Mover& mover = query_.options.mover;
  planned.cost = SumLegs(world_, mover, route, costs);
  planned.times_s = TimesAlong(planned.cost, costs);
  planned.points.Add(PlaceOnLeg(world_, mover, route.front(), 0));
  for (const Leg& leg : route) {
    planned.points.Add(PlaceOnLeg(world_, mover, leg, 1));
    planned.ways.push_back(leg.way);
    planned.way_ids.push_back(WayIdOf(world_.features(), leg));
  }
  query_.frame.FromWorking(planned.points);
  ConvertObstructions(query_.frame, {&planned.cost, 1});
  return absl::OkStatus();
}

}  // namespace ridgeline
