#include "engine/planning/search/search_ends.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/status_macros.h"
#include "terrain/ground/ground.h"

namespace ridgeline {
namespace {

// For each metre that a way is further off than the nearest: enough that it is taken only in need.
constexpr double kSnapSecondsPerM = 1000;
constexpr size_t kMaxSnaps = 32;

Vector3 InPlan(const Vector3& point) { return {point.x, point.y}; }

// The nearest point of each open way within reach, nearest first.
std::vector<WayPoint> WaysNear(const Roadmap& roadmap, const Evaluator& evaluator,
                               const Vector3& point, double within_m) {
  const World& world = evaluator.world();
  const bool waterways = roadmap.follows_water();
  const auto order = [](const WayPoint& at) { return std::tuple(at.away_m, at.segment); };
  std::map<uint32_t, WayPoint> of_way;
  world.index().plans.SearchInPlan(Aabb{point, point}.GrownInPlan(within_m), [&](BvhItem item) {
    if (!IsOpenWay(world, evaluator.mover(), waterways, item)) return;
    const WayPoint own = NearestOnSegment(world.features(), item, point);

    WayPoint& nearest = of_way[item.index];
    if (world.ground().Covers(own.place) && order(own) < order(nearest)) nearest = own;
  });
  std::vector<WayPoint> points;
  for (const auto& [way, nearest] : of_way) {
    if (nearest.away_m != HUGE_VAL) points.push_back(nearest);
  }
  std::ranges::sort(points, {}, order);
  return points;
}

absl::StatusOr<std::vector<Node>> NodesBeside(Roadmap& roadmap, const FeatureSet& set,
                                              const Terminus& end, int cells) {
  if (!end.on_way.has_value()) return roadmap.NodesNear(end.place, cells);
  const FeatureEdge feature_edge = EdgeAt(set, *end.on_way, roadmap.longest_edge_m());
  std::vector<Node> nodes;
  for (const FeaturePoint* feature_point : {&feature_edge.from, &feature_edge.to}) {
    ASSIGN_OR_RETURN(const std::optional<Node> node, roadmap.NodeOf(*feature_point));
    if (node.has_value()) nodes.push_back(*node);
  }
  return nodes;
}

uint32_t WayOf(const Terminus& end) {
  return end.on_way.has_value() ? end.on_way->segment.index : kNoFeature;
}

absl::StatusOr<std::vector<Gate>> KeepPassable(Evaluator& evaluator, std::vector<Gate> gates) {
  std::vector<Leg> legs(gates.size());
  std::ranges::transform(gates, legs.begin(), &Gate::leg);
  ASSIGN_OR_RETURN(const std::vector<LegCost> costs, evaluator.Cost(legs));
  for (size_t i = 0; i < gates.size(); ++i) {
    gates[i].cost_s += costs[i].cost_s();
    gates[i].time_s = costs[i].effort.time_s;
  }
  std::erase_if(gates, [](const Gate& gate) { return gate.cost_s == HUGE_VAL; });
  return gates;
}

absl::StatusOr<std::optional<SearchEnds>> Join(Roadmap& roadmap, Evaluator& evaluator,
                                               const std::vector<Terminus>& starts,
                                               const std::vector<Terminus>& goals) {
  if (starts.empty() || goals.empty()) return std::nullopt;
  const World& world = evaluator.world();
  const auto with_height = [&world](const Terminus& end) {
    const bool is_on_deck =
        end.on_way.has_value() && world.features()[WayOf(end)].footing == Footing::kDeck;
    return end.place +
           Vector3{0, 0,
                   is_on_deck ? end.on_way->place.z : world.ground().HeightNearest(end.place)};
  };
  SearchEnds ends{with_height(starts.front()), with_height(goals.front())};
  ends.start_way = WayOf(starts.front());
  ends.goal_way = WayOf(goals.front());
  ASSIGN_OR_RETURN(ends.entries, GatesOf(roadmap, evaluator, starts, /*is_start=*/true));
  ASSIGN_OR_RETURN(ends.exits, GatesOf(roadmap, evaluator, goals, /*is_start=*/false));

  ASSIGN_OR_RETURN(const std::optional<Gate> direct, DirectBetween(evaluator, starts, goals));
  if (!direct.has_value()) return ends;
  ends.direct = direct->leg;
  ends.direct_cost_s = direct->cost_s;
  return ends;
}

}  // namespace

// A point is on a bridge, and not under it, if its height says so or the ground is impassable.
absl::StatusOr<std::vector<Terminus>> StayAt(const Roadmap& roadmap, Evaluator& evaluator,
                                             const Waypoint& waypoint) {
  const Vector3& point = waypoint.place;
  ASSIGN_OR_RETURN(const std::vector<LegCost> stay, evaluator.Cost({{Leg{point, point}}}));
  const bool is_raised = IsOnDeck(evaluator.world().features(), {point, point, waypoint.floor});
  const bool stands = stay[0].is_passable() && !is_raised;
  std::vector<Terminus> ends;
  if (stands) ends.push_back({point});
  for (const WayPoint& at : WaysNear(roadmap, evaluator, point, 0)) {
    const Feature& way = evaluator.world().features()[at.segment.index];
    const bool is_level_with_it =
        waypoint.floor == kNoFeature
            ? way.footing != Footing::kDeck || (!stands && !way.has(Feature::kUnderground))
            : !is_raised && way.footing != Footing::kDeck;
    if (at.away_m <= way.width_m / 2 + kWaySlackM &&
        (at.segment.index == waypoint.floor || is_level_with_it))
      ends.push_back({point, at});
  }
  return ends;
}

std::vector<Terminus> Snap(const Roadmap& roadmap, const Evaluator& evaluator,
                           const Snapping& end) {
  // Someone above a tunnel does not mean the tunnel, unless they are on its very line.
  const auto is_buried = [&](const WayPoint& at) {
    return at.away_m > kWaySlackM &&
           evaluator.world().features()[at.segment.index].has(Feature::kUnderground);
  };
  // Most ends are by a way, and none that is over twice as far as the nearest counts.
  constexpr double kFirstLookM = 32;
  std::vector<WayPoint> near;
  for (const double look_m : {std::min(kFirstLookM, end.within_m), end.within_m}) {
    near = WaysNear(roadmap, evaluator, end.point, look_m);
    std::erase_if(near, [&](const WayPoint& at) {
      return at.away_m > end.within_m + kWaySlackM ||
             (end.only_way != kNoFeature && at.segment.index != end.only_way);
    });
    const auto first = std::ranges::find_if_not(near, is_buried);
    if (first != near.end() && 2 * first->away_m + kWaySlackM < look_m) break;
  }
  if (!std::ranges::all_of(near, is_buried)) std::erase_if(near, is_buried);
  std::vector<Terminus> ends;
  for (const WayPoint& at : near) {
    if (at.away_m > 2 * near.front().away_m + kWaySlackM || ends.size() == kMaxSnaps) break;
    if (std::ranges::count(end.shunned_ways, at.segment.index) > 0) continue;
    ends.push_back({InPlan(at.place), at, kSnapSecondsPerM * (at.away_m - near.front().away_m)});
  }
  return ends;
}

absl::StatusOr<std::vector<Gate>> GatesOf(Roadmap& roadmap, Evaluator& evaluator,
                                          const std::vector<Terminus>& ends, bool is_start,
                                          int cells) {
  std::vector<Gate> gates;
  for (const Terminus& end : ends) {
    ASSIGN_OR_RETURN(const std::vector<Node> nodes,
                     NodesBeside(roadmap, evaluator.world().features(), end, cells));
    for (const Node node : nodes) {
      Leg leg{end.place, InPlan(roadmap.PlaceOf(node)), WayOf(end)};
      if (!is_start) std::swap(leg.from, leg.to);
      gates.push_back({node, leg, end.surcharge_s});
    }
  }
  return KeepPassable(evaluator, std::move(gates));
}

absl::StatusOr<std::optional<Gate>> DirectBetween(Evaluator& evaluator,
                                                  const std::vector<Terminus>& starts,
                                                  const std::vector<Terminus>& goals) {
  std::vector<Gate> directs;
  for (const Terminus& start : starts) {
    for (const Terminus& goal : goals) {
      if (start.on_way.has_value() != goal.on_way.has_value()) continue;
      if (start.on_way.has_value() && start.on_way->segment != goal.on_way->segment) continue;
      directs.push_back(
          {0, {start.place, goal.place, WayOf(start)}, start.surcharge_s + goal.surcharge_s});
    }
  }
  ASSIGN_OR_RETURN(directs, KeepPassable(evaluator, std::move(directs)));
  if (directs.empty()) return std::nullopt;
  return std::ranges::min(directs, {}, &Gate::cost_s);
}

absl::StatusOr<std::optional<SearchEnds>> JoinAcrossCountry(Roadmap& roadmap, Evaluator& evaluator,
                                                            const Waypoint& start,
                                                            const Waypoint& goal) {
  ASSIGN_OR_RETURN(const std::vector<Terminus> starts, StayAt(roadmap, evaluator, start));
  ASSIGN_OR_RETURN(const std::vector<Terminus> goals, StayAt(roadmap, evaluator, goal));
  return Join(roadmap, evaluator, starts, goals);
}

absl::StatusOr<std::optional<SearchEnds>> SnapToWays(Roadmap& roadmap, Evaluator& evaluator,
                                                     const Snapping& start, const Snapping& goal) {
  return Join(roadmap, evaluator, Snap(roadmap, evaluator, start), Snap(roadmap, evaluator, goal));
}

bool HasWayNear(const Roadmap& roadmap, const Evaluator& evaluator, const Snapping& end) {
  return !Snap(roadmap, evaluator, end).empty();
}

}  // namespace ridgeline
