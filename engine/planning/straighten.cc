#include "engine/planning/straighten.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "base/status_macros.h"

namespace ridgeline {
namespace {

// The most legs that one shortcut replaces in a pass. Later passes join the shortcuts.
constexpr size_t kLongestShortcut = 12;
// So that of two routes that differ only by rounding, the one with fewer legs wins.
constexpr double kSecondsForABend = 1e-7;

struct Shortcuts {
  std::vector<Leg> legs;
  std::vector<std::pair<size_t, size_t>> ends;  // points of the route, in order of the first
};

// The route's own legs are among them.
Shortcuts ShortcutsOf(const FeatureSet& set, const Route& route) {
  Shortcuts shortcuts;
  for (size_t from = 0; from < route.size(); ++from) {
    uint32_t way = route[from].way;
    for (size_t to = from + 1; to <= std::min(from + kLongestShortcut, route.size()); ++to) {
      if (to > from + 1 && (route[to - 1].way != way || !IsOnDeck(set, route[from])))
        way = kNoFeature;
      if (way == kNoFeature && !(IsOnGround(set, route, from) && IsOnGround(set, route, to)))
        continue;
      shortcuts.legs.push_back({route[from].from, route[to - 1].to, way});
      shortcuts.ends.emplace_back(from, to);
    }
  }
  return shortcuts;
}

absl::StatusOr<Route> TakeBestShortcuts(Evaluator& evaluator, const Route& route, Aim aim,
                                        const Leg* before) {
  const double radius_m = evaluator.mover().flight.value_or(Flight()).turn_radius_m;
  const Shortcuts shortcuts = ShortcutsOf(evaluator.world().features(), route);
  ASSIGN_OR_RETURN(const std::vector<LegCost> costs, evaluator.Cost(shortcuts.legs));
  struct Arrival {
    std::pair<double, double> score{HUGE_VAL, HUGE_VAL};  // legs, if they count, and then cost
    size_t shortcut = 0;
  };
  std::vector<Arrival> best(route.size() + 1);
  best[0].score = {0, 0};
  for (size_t i = 0; i < costs.size(); ++i) {
    if (!costs[i].is_passable()) continue;
    const auto [from, to] = shortcuts.ends[i];
    const Leg* last = from == 0 ? before : &shortcuts.legs[best[from].shortcut];
    if (last != nullptr && !CanTurn(*last, shortcuts.legs[i], radius_m)) continue;
    const std::pair score(best[from].score.first + (aim == Aim::kFewestLegs ? 1 : 0),
                          best[from].score.second + costs[i].cost_s() + kSecondsForABend);
    if (score < best[to].score) best[to] = {score, i};
  }
  if (best.back().score.first == HUGE_VAL) return route;
  Route straighter;
  for (size_t point = route.size(); point > 0; point = shortcuts.ends[best[point].shortcut].first) {
    straighter.push_back(shortcuts.legs[best[point].shortcut]);
  }
  std::ranges::reverse(straighter);
  return straighter;
}

}  // namespace

bool IsOnGround(const FeatureSet& set, std::span<const Leg> route, size_t point) {
  return (point > 0 && !IsOnDeck(set, route[point - 1])) ||
         (point < route.size() && !IsOnDeck(set, route[point]));
}

Route JoinStraightLegs(const Route& route) {
  constexpr double kRoundingM = 1e-7;
  Route joined;
  for (const Leg& leg : route) {
    if (leg.from == leg.to) continue;
    if (!joined.empty() && leg.way != kNoFeature && joined.back().way == leg.way &&
        DistanceToSegment(leg.from, joined.back().from, leg.to) < kRoundingM) {
      joined.back().to = leg.to;
    } else {
      joined.push_back(leg);
    }
  }
  if (joined.empty() && !route.empty()) joined.push_back(route.front());
  return joined;
}

absl::StatusOr<Route> EaseBends(Evaluator& evaluator, Route route, const Route& rough) {
  // Enough for a walker at five poses a second.
  constexpr double kEaseM = 0.1;
  const auto cost_s = [&](const Route& legs) -> absl::StatusOr<double> {
    ASSIGN_OR_RETURN(const std::vector<LegCost> costs, evaluator.Cost(legs));
    return std::accumulate(costs.begin(), costs.end(), 0.0,
                           [](double sum, const LegCost& cost) { return sum + cost.cost_s(); });
  };
  const auto toward = [](const Vector3& from, const Vector3& to) {
    return kEaseM * PlanDirection(to - from);
  };
  Route cuts;
  for (size_t i = 1; i < route.size(); ++i) {
    const Vector3& bend = route[i].from;
    cuts.push_back(
        {bend + 2 * toward(bend, route[i - 1].from), bend + 2 * toward(bend, route[i].to)});
  }
  ASSIGN_OR_RETURN(const std::vector<LegCost> cut_costs, evaluator.Cost(cuts));
  std::optional<double> spare_s;
  for (size_t i = 1; i < route.size(); ++i) {
    if (cut_costs[i - 1].is_passable() || route[i - 1].way != kNoFeature ||
        route[i].way != kNoFeature)
      continue;
    if (!spare_s.has_value()) {
      ASSIGN_OR_RETURN(const double rough_s, cost_s(rough));
      ASSIGN_OR_RETURN(const double own_s, cost_s(route));
      spare_s = rough_s - own_s;
    }
    const Vector3 bend =
        route[i].from + toward(Between(cuts[i - 1].from, cuts[i - 1].to, 0.5), route[i].from);
    const Route eased{{route[i - 1].from, bend}, {bend, route[i].to}};
    ASSIGN_OR_RETURN(const double before_s, cost_s({route[i - 1], route[i]}));
    ASSIGN_OR_RETURN(const double after_s, cost_s(eased));
    if (!(after_s - before_s <= *spare_s)) continue;
    *spare_s -= after_s - before_s;
    std::ranges::copy(eased, route.begin() + static_cast<ptrdiff_t>(i) - 1);
  }
  return route;
}

absl::StatusOr<Route> Straighten(Evaluator& evaluator, Route route, Aim aim, const Leg* before) {
  for (size_t legs = SIZE_MAX; route.size() > 1 && route.size() < legs;) {
    legs = route.size();
    ASSIGN_OR_RETURN(route, TakeBestShortcuts(evaluator, route, aim, before));
  }
  return route;
}

}  // namespace ridgeline
