#include "cpu_exact/collision/convex_parts.h"

#include <algorithm>
#include <utility>
#include <vector>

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

// The edges are those that cross it.
struct Region {
  std::vector<Vector3> plan;
  std::vector<Edge> edges;
};

// A stack whose regions keep their memory from one polygon to the next.
class Regions {
 public:
  bool empty() const { return count_ == 0; }
  void Clear() { count_ = 0; }

  Region& Push() {
    if (count_ == regions_.size()) regions_.emplace_back();
    Region& region = regions_[count_++];
    region.plan.clear();
    region.edges.clear();
    return region;
  }
  // It lasts until the next is popped.
  const Region& Pop() {
    std::swap(popped_, regions_[--count_]);
    return popped_;
  }

 private:
  std::vector<Region> regions_;
  size_t count_ = 0;
  Region popped_;
};

void Cut(const Region& region, const Vector3& on_line, const Vector3& ahead, Region& left) {
  AppendLeftPart(region.plan, on_line, ahead, left.plan);
  if (left.plan.size() < 3) return;
  for (Edge edge : region.edges) {
    const double from_m = PlanCross(ahead, edge.from - on_line);
    const double to_m = PlanCross(ahead, edge.to - on_line);
    if (std::max(from_m, to_m) <= kAlongM) continue;
    if (std::min(from_m, to_m) < 0) {
      (from_m < 0 ? edge.from : edge.to) = Between(edge.from, edge.to, from_m / (from_m - to_m));
    }
    left.edges.push_back(edge);
  }
}

// Whether the body reaches the left of an edge's line, and whether the right.
std::pair<bool, bool> SidesReached(const PieceSearch& search, const Edge& edge) {
  const auto [least_m, most_m] = search.SpanAlong(LeftOf(edge.ahead));
  const double line_m = PlanDot(LeftOf(edge.ahead), edge.from);
  return {most_m >= line_m, least_m <= line_m};
}

// Empty for a sliver, whose middle might be on either side of an edge.
std::optional<Vector3> MiddleOf(Path plan) {
  if (plan.size() < 3) return std::nullopt;
  Vector3 sum;
  double twice_area = 0;
  for (size_t i = 2; i < plan.size(); ++i) {
    const double part = PlanCross(plan[i - 1] - plan[0], plan[i] - plan[0]);
    sum = sum + part * (plan[0] + plan[i - 1] + plan[i]);
    twice_area += part;
  }
  const Aabb box = AabbOf(plan);
  if (twice_area <= 10 * kAlongM * PlanLength(box.high - box.low)) return std::nullopt;
  return (1 / (3 * twice_area)) * sum;
}

}  // namespace

void ForEachConvexPart(const World& world, const Feature& polygon, const PieceSearch& search,
                       double beyond_m, absl::FunctionRef<void(Path)> take) {
  const FeatureSet& set = world.features();
  const Vector3 origin{search.origin.x, search.origin.y};
  const Vector3& centre = search.body.centre;
  const auto for_each_edge = [&](const Aabb& area, auto visit) {
    const Aabb working{area.low + origin, area.high + origin};
    world.index().ForEachEdge(
        set, polygon, [&](const Aabb& run) { return run.MeetsInPlan(working); },
        [&](const Vector3& a, const Vector3& b) {
          // One branch, since each of the four sides by itself is as good as random.
          const double apart_m = std::max(
              std::max(working.low.x - std::max(a.x, b.x), std::min(a.x, b.x) - working.high.x),
              std::max(working.low.y - std::max(a.y, b.y), std::min(a.y, b.y) - working.high.y));
          if (apart_m > 0 || PlanDot(b - a, b - a) == 0) return;
          visit(Edge{{a.x - origin.x, a.y - origin.y},
                     {b.x - origin.x, b.y - origin.y},
                     PlanDirection(b - a)});
        });
  };
  const auto encloses = [&](const Vector3& point) {
    return Encloses(set, world.index(), polygon, point + origin);
  };
  const Aabb near = search.Bounds();
  bool is_near = false;
  for_each_edge(near, [&](const Edge& edge) {
    is_near = is_near || SidesReached(search, edge) == std::pair(true, true);
  });
  const bool is_inside = encloses(centre);
  if (!is_near && !is_inside) return;

  // A body whose centre is outside a convex part gets out of it within its own radius.
  const Aabb window =
      near.GrownInPlan(is_inside ? beyond_m : std::min(beyond_m, Length(near.high - near.low) / 2));
  thread_local Regions pending;
  pending.Clear();
  Region& whole = pending.Push();
  for (const Vector3& corner : PlanOf(window)) whole.plan.push_back(corner);
  for_each_edge(window, [&](const Edge& edge) { whole.edges.push_back(edge); });
  while (!pending.empty()) {
    const Region& region = pending.Pop();
    if (!search.GoesOn(16 + 4 * region.edges.size())) return;
    if (region.edges.empty()) {
      const std::optional<Vector3> middle = MiddleOf(region.plan);
      if (middle.has_value() && encloses(*middle)) take(region.plan);
      continue;
    }
    const Edge& cut = *std::ranges::min_element(region.edges, {}, [&](const Edge& edge) {
      const Vector3 offset = OffsetFromSegment(centre, edge.from, edge.to);
      return PlanDot(offset, offset);
    });
    const auto [left, right] = SidesReached(search, cut);
    if (right) Cut(region, cut.from, -1 * cut.ahead, pending.Push());
    if (left) Cut(region, cut.from, cut.ahead, pending.Push());
  }
}

}  // namespace ridgeline
