#include "cpu_exact/collision/convex_parts.h"

#include <algorithm>
#include <utility>

namespace ridgeline {
namespace {

// An edge that strays no further than this from a cut lies along it.
constexpr double kAlongM = 1e-8;

// What is left of an edge. The solid is to its left.
struct Edge {
  Vector3 from;
  Vector3 to;
  Vector3 ahead;  // of the whole edge, since a short rest would not give it precisely
};
using Edges = absl::InlinedVector<Edge, 12>;

// The edges are those that cross it.
struct Region {
  ConvexPlan plan;
  Edges edges;
};

Region LeftOfCut(const Region& region, const Vector3& on_line, const Vector3& ahead) {
  Region left{CutTo(region.plan, on_line, ahead)};
  for (Edge edge : region.edges) {
    const double from_m = PlanCross(ahead, edge.from - on_line);
    const double to_m = PlanCross(ahead, edge.to - on_line);
    if (std::max(from_m, to_m) <= kAlongM) continue;
    if (std::min(from_m, to_m) < 0) {
      (from_m < 0 ? edge.from : edge.to) = Between(edge.from, edge.to, from_m / (from_m - to_m));
    }
    left.edges.push_back(edge);
  }
  return left;
}

// Empty for a sliver, whose middle might be on either side of an edge.
std::optional<Vector3> MiddleOf(const ConvexPlan& plan) {
  if (plan.size() < 3) return std::nullopt;
  Vector3 sum;
  double twice_area = 0;
  for (size_t i = 2; i < plan.size(); ++i) {
    const double part = PlanCross(plan[i - 1] - plan[0], plan[i] - plan[0]);
    sum = sum + part * (plan[0] + plan[i - 1] + plan[i]);
    twice_area += part;
  }
  const Box box = BoxOf(plan);
  if (twice_area <= 10 * kAlongM * PlanLength(box.high - box.low)) return std::nullopt;
  return (1 / (3 * twice_area)) * sum;
}

}  // namespace

ConvexPlan CutTo(const ConvexPlan& plan, const Vector3& on_line, const Vector3& ahead) {
  ConvexPlan left;
  for (size_t i = 0; i < plan.size(); ++i) {
    const Vector3& from = plan[i];
    const Vector3& to = plan[i + 1 == plan.size() ? 0 : i + 1];
    const double from_m = PlanCross(ahead, from - on_line);
    const double to_m = PlanCross(ahead, to - on_line);
    if (from_m >= 0) left.push_back(from);
    if (from_m * to_m < 0) left.push_back(Between(from, to, from_m / (from_m - to_m)));
  }
  return left;
}

void ForEachConvexPart(const World& world, const Feature& polygon, const PieceSearch& search,
                       double beyond_m, absl::FunctionRef<void(const ConvexPlan&)> take) {
  const FeatureSet& set = world.features();
  const Vector3 origin{search.origin.x, search.origin.y};
  const Vector3& centre = search.body.centre;
  const Box near = search.Bounds();
  const Box window = near.GrownInPlan(beyond_m);
  const Box working_window{window.low + origin, window.high + origin};

  absl::InlinedVector<Region, 4> pending(1);
  bool is_near = false;
  world.index().ForEachEdge(
      set, polygon, [&](const Box& run) { return run.MeetsInPlan(working_window); },
      [&](const Vector3& a, const Vector3& b) {
        const Vector3 from{a.x - origin.x, a.y - origin.y};
        const Vector3 to{b.x - origin.x, b.y - origin.y};
        const Box own = BoxOf({{from, to}});
        if (from == to || !own.MeetsInPlan(window)) return;
        const Vector3 ahead = PlanDirection(to - from);
        pending[0].edges.push_back({from, to, ahead});
        is_near = is_near || (own.MeetsInPlan(near) && !search.StaysBefore(LeftOf(-1 * ahead), to));
      });
  const auto encloses = [&](const Vector3& point) {
    return Encloses(set, world.index(), polygon, point + origin);
  };
  if (!is_near && !encloses(centre)) return;

  pending[0].plan = PlanOf(window);
  while (!pending.empty() && search.until >= 0) {
    const Region region = std::move(pending.back());
    pending.pop_back();
    if (region.edges.empty()) {
      const std::optional<Vector3> middle = MiddleOf(region.plan);
      if (middle.has_value() && encloses(*middle)) take(region.plan);
      continue;
    }
    const Edge& cut = *std::ranges::min_element(region.edges, {}, [&](const Edge& edge) {
      const Vector3 offset = OffsetFromSegment(centre, edge.from, edge.to);
      return PlanDot(offset, offset);
    });
    for (const Vector3& ahead : {-1 * cut.ahead, cut.ahead}) {
      if (search.StaysBefore(LeftOf(-1 * ahead), cut.from)) continue;
      Region side = LeftOfCut(region, cut.from, ahead);
      if (side.plan.size() >= 3) pending.push_back(std::move(side));
    }
  }
}

}  // namespace ridgeline
