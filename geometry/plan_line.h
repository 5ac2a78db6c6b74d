// A PlanLine is a segment seen from above, with its own axes: along it, and to its left.
#pragma once

#include <algorithm>
#include <cmath>

#include "geometry/bvh.h"
#include "geometry/plan.h"

namespace ridgeline {

struct PlanLine {
  // Keeps divisions finite for a line that is vertical, or is a point.
  static constexpr double kMinLengthM = 1e-12;

  PlanLine(const Vector3& start, const Vector3& end)
      : from(start),
        step(end - start),
        ahead(PlanDirection(step)),
        plan_length_m(std::max(PlanLength(step), kMinLengthM)) {}

  // Metres ahead of the start, and to the left of the line.
  double Along(const Vector3& point) const { return PlanDot(point - from, ahead); }
  double Aside(const Vector3& point) const { return PlanCross(ahead, point - from); }

  // As a tree's search takes it: 0 for a box that may come within `reach_m`, and otherwise +∞.
  auto Nearness(const Bvh& tree, double reach_m) const {
    return [this, reach_m, middle = from + 0.5 * step - tree.origin()](const PackedAabb& box) {
      const Vector3 low{box.low[0], box.low[1]};
      const Vector3 half = 0.5 * (Vector3{box.high[0], box.high[1]} - low);
      const Vector3 away = low + half - middle;
      const bool meets = std::abs(away.x) <= half.x + std::abs(step.x) / 2 + reach_m &&
                         std::abs(away.y) <= half.y + std::abs(step.y) / 2 + reach_m &&
                         std::abs(PlanCross(ahead, away)) <=
                             std::abs(ahead.y) * half.x + std::abs(ahead.x) * half.y + reach_m;
      return meets ? 0 : HUGE_VAL;
    };
  }

  // Calls `visit(item)` for each item whose box may come within `reach_m` of the segment.
  template <typename Visit>
  void SearchBeside(const Bvh& tree, double reach_m, Visit visit) const {
    tree.Search(Nearness(tree, reach_m), [&](BvhItem item) {
      visit(item);
      return HUGE_VAL;
    });
  }
  // Whether there is any such item.
  bool IsBeside(const Bvh& tree, double reach_m, Bvh::Scope scope = Bvh::Scope::kAll) const {
    bool is_beside = false;
    tree.Search(
        Nearness(tree, reach_m),
        [&](BvhItem /*item*/) {
          is_beside = true;
          return -HUGE_VAL;
        },
        scope);
    return is_beside;
  }

  Vector3 from;
  Vector3 step;
  Vector3 ahead;  // a unit vector
  double plan_length_m;
};

}  // namespace ridgeline
