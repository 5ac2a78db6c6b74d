#include "server/planning/route_finder.h"

#include <algorithm>
#include <cmath>

#include "absl/cleanup/cleanup.h"
#include "cpu_exact/leg_ends.h"
#include "server/pipeline/route_legs.h"
#include "server/planning/a_star.h"
#include "server/planning/flight_search.h"
#include "server/planning/min_link.h"
#include "server/planning/search_ends.h"
#include "server/planning/straighten.h"
#include "terrain/status_macros.h"

namespace ridgeline {
namespace {

constexpr double kSpareM = 5e-4;
// Default cells are doubled until the ends are no more than this many apart.
constexpr double kMostCellsApart = 1024;
// Between ends that are this many cells apart, a search is guided by an overview.
constexpr double kFewestCellsForOverview = 512;
// A network has no cells; this only sets the size of its tiles.
constexpr double kNetworkCellM = 64;
constexpr int kMostResnaps = 16;
// A flyer that is shut in is searched for in finer cells, as long as that is cheap.
constexpr uint64_t kMostNodesToRefine = 10'000;

}  // namespace

absl::StatusOr<PlannedRoute> RouteFinder::Plan(const PointColumns& waypoints) {
  const std::vector<Vector3> ends =
      ToLegEnds(world_, waypoints, query_.frame, query_.options.mover);
  // What earlier routes left behind must not be why this one runs out of memory.
  for (bool is_fresh = trip_ == nullptr;; is_fresh = true) {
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
  ASSIGN_OR_RETURN(trip_, Trip::Create(world_, query_.options, query_.frame));
  trip_->set_spare_m(kSpareM);
  evaluator_.emplace(engine_, *trip_, control_);
  return absl::OkStatus();
}

absl::StatusOr<PlannedRoute> RouteFinder::TryToPlan(const std::vector<Vector3>& waypoints) {
  PlannedRoute planned;
  RouteStatus status = waypoints.size() < 2 ? RouteStatus::kInvalid : RouteStatus::kOk;
  for (const Vector3& point : waypoints)
    status = std::min(status, StatusOfEnds(world_, {point, point}));
  if (status != RouteStatus::kOk) return PlannedRoute{{status}};

  ASSIGN_OR_RETURN(const Route route, query_.search.mode == PlanMode::kNetwork
                                          ? AlongWays(waypoints, planned)
                                          : InTurn(waypoints, planned));
  planned.nodes = evaluator_->nodes();
  if (!route.empty()) {
    ASSIGN_OR_RETURN(planned.cost, CostOf(route));
    Describe(route, planned);
    return planned;
  }
  for (size_t i = 0; i < waypoints.size() && planned.cost.cause == Cause::kNone; ++i) {
    ASSIGN_OR_RETURN(planned.cost, FaultOf(waypoints[i]));
    if (planned.cost.cause != Cause::kNone) planned.cost.leg = i;
  }
  planned.cost.status =
      planned.cost.cause == Cause::kVoid ? RouteStatus::kNoData : RouteStatus::kNoRoute;
  ConvertObstructions(query_.frame, {&planned.cost, 1});
  return planned;
}

absl::StatusOr<RouteCost> RouteFinder::FaultOf(const Vector3& waypoint) {
  const Leg stay{waypoint, waypoint};
  if (query_.search.mode != PlanMode::kNetwork) {
    ASSIGN_OR_RETURN(const RouteCost cost, CostOf({stay}));
    return RouteCost{.cause = cost.cause, .feature = cost.feature, .place = cost.place};
  }
  if (HasWayNear(*roadmap_, *evaluator_, {waypoint, query_.search.max_snap_m})) return RouteCost();
  return RouteCost{.cause = Cause::kNoWayNear,
                   .place = PlaceOnLeg(world_, query_.options.mover, stay, 0)};
}

absl::StatusOr<Route> RouteFinder::InTurn(const std::vector<Vector3>& waypoints,
                                          PlannedRoute& planned) {
  Route route;
  for (size_t i = 1; i < waypoints.size(); ++i) {
    Route part{{waypoints[i - 1], waypoints[i]}};
    if (query_.search.mode != PlanMode::kDirect) {
      ASSIGN_OR_RETURN(part, query_.search.mode == PlanMode::kMinLink
                                 ? FewestLinks(waypoints[i - 1], waypoints[i], planned)
                                 : CrossCountry(waypoints[i - 1], waypoints[i], planned));
    }
    if (part.empty()) return part;
    route.insert(route.end(), part.begin(), part.end());
  }
  return route;
}

RoadmapPlan RouteFinder::CellsFor(const Vector3& start, const Vector3& goal) const {
  if (const std::optional<double> cell_m = query_.search.cell_size_m) {
    return {.cell_x_m = *cell_m, .cell_y_m = *cell_m};
  }
  const PostLayout& posts = world_.ground().layout();
  RoadmapPlan plan{.cell_x_m = posts.spacing_x_m, .cell_y_m = posts.spacing_y_m};
  while (PlanLength(goal - start) > kMostCellsApart * std::min(plan.cell_x_m, plan.cell_y_m)) {
    plan.cell_x_m *= 2;
    plan.cell_y_m *= 2;
  }
  return plan;
}

Roadmap& RouteFinder::RoadmapOf(const RoadmapPlan& plan) {
  if (!roadmap_.has_value() || roadmap_->plan() != plan) roadmap_.emplace(*evaluator_, plan);
  return *roadmap_;
}

absl::StatusOr<Route> RouteFinder::CrossCountry(const Vector3& start, const Vector3& goal,
                                                PlannedRoute& planned) {
  Roadmap& roadmap = RoadmapOf(CellsFor(start, goal));
  planned.cell_size_m =
      std::fmax(planned.cell_size_m, std::max(roadmap.plan().cell_x_m, roadmap.plan().cell_y_m));
  ASSIGN_OR_RETURN(const SearchEnds ends, JoinAcrossCountry(roadmap, *evaluator_, start, goal));
  std::optional<Overview> overview;
  if (!query_.search.thorough && query_.search.max_nodes > 0 && !ends.entries.empty() &&
      !ends.exits.empty() &&
      PlanLength(goal - start) >= kFewestCellsForOverview * roadmap.plan().cell_x_m) {
    overview.emplace(world_, query_.options.mover, start, goal);
  }
  ASSIGN_OR_RETURN(const Route route,
                   FindCheapest(roadmap, *evaluator_, ends, overview ? &*overview : nullptr));
  return Straighten(*evaluator_, JoinStraightLegs(route), Aim::kLeastCost);
}

// If the way that a waypoint was snapped to leads no further, it is snapped again without it.
absl::StatusOr<Route> RouteFinder::AlongWays(const std::vector<Vector3>& waypoints,
                                             PlannedRoute& planned) {
  const SearchOptions& search = query_.search;
  Roadmap& roadmap =
      RoadmapOf({search.waterways ? RoadmapPlan::Parts::kWaterways : RoadmapPlan::Parts::kRoads,
                 kNetworkCellM, kNetworkCellM});
  std::vector<Route> parts;
  std::vector<std::vector<uint32_t>> dead_ends(waypoints.size());
  for (int retries = 0; parts.size() + 1 < waypoints.size();) {
    const size_t next = parts.size() + 1;
    const Snapping start = parts.empty()
                               ? Snapping{waypoints[0], search.max_snap_m}
                               : Snapping{parts.back().back().to, 0, parts.back().back().way};
    ASSIGN_OR_RETURN(const SearchEnds ends,
                     SnapToWays(roadmap, *evaluator_, start,
                                {waypoints[next], search.max_snap_m, kNoFeature, dead_ends[next]}));
    ASSIGN_OR_RETURN(Route part, FindCheapest(roadmap, *evaluator_, ends));
    if (!part.empty()) {
      parts.push_back(JoinStraightLegs(part));
      continue;
    }
    if (parts.empty() || ++retries > kMostResnaps) return part;
    dead_ends[next - 1].push_back(start.only_way);
    parts.pop_back();
  }
  Route route;
  planned.snap_m = PlanLength(parts[0][0].from - waypoints[0]);
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) parts[i].front().from = route.back().to;
    route.insert(route.end(), parts[i].begin(), parts[i].end());
    planned.snap_m = std::max(planned.snap_m, PlanLength(route.back().to - waypoints[i + 1]));
  }
  return route;
}

absl::StatusOr<Route> RouteFinder::FewestLinks(const Vector3& start, const Vector3& goal,
                                               PlannedRoute& planned) {
  Route route{{start, goal}};
  ASSIGN_OR_RETURN(const std::vector<LegCost> direct, evaluator_->Cost(route));
  if (direct[0].is_passable()) return route;
  ASSIGN_OR_RETURN(route, query_.options.mover.flight.has_value()
                              ? Fly(start, goal, planned)
                              : CrossCountry(start, goal, planned));
  return ReduceLinks(*evaluator_, std::move(route));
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
  for (double cell_m = std::max(cells.cell_x_m, finest_m); route.empty(); cell_m /= 2) {
    const uint64_t before = evaluator_->nodes();
    ASSIGN_OR_RETURN(route, SearchAirspace(*evaluator_, start, goal, cell_m));
    planned.cell_size_m = cell_m;
    if (cell_m / 2 < finest_m || evaluator_->nodes() - before > kMostNodesToRefine) break;
  }
  return route;
}

absl::StatusOr<RouteCost> RouteFinder::CostOf(const Route& route) {
  trip_->set_spare_m(0);
  const absl::Cleanup restore = [this] { trip_->set_spare_m(kSpareM); };
  ASSIGN_OR_RETURN(const std::vector<LegCost> costs, evaluator_->Cost(route, /*in_full=*/true));
  return SumLegs(world_, query_.options.mover, route, costs);
}

void RouteFinder::Describe(const Route& route, PlannedRoute& planned) const {
  const World& world = world_;
  planned.points.Add(PlaceOnLeg(world, query_.options.mover, route.front(), 0));
  for (const Leg& leg : route) {
    planned.points.Add(PlaceOnLeg(world, query_.options.mover, leg, 1));
    planned.ways.push_back(leg.way);
  }
  query_.frame.FromWorking(planned.points, 0, planned.points.size());
  ConvertObstructions(query_.frame, {&planned.cost, 1});
}

}  // namespace ridgeline
