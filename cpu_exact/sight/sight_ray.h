// SightRay: a sight line in the working frame, for tests against features. Its ends are put in a
// fixed order, so that swapping them changes no arithmetic. Fractions count in that order.
#pragma once

#include <algorithm>
#include <array>

#include "cpu_exact/plan_crossing.h"
#include "geometry/bvh.h"
#include "terrain/ground/ground.h"
#include "terrain/sight_line.h"

namespace ridgeline {

struct SightRay : PlanLine {
  explicit SightRay(const SightLine& sight)
      : PlanLine(sight.InOrder().from, sight.InOrder().to),
        backward(sight.is_backward()),
        line(sight.InOrder()),
        length_m(std::max(Length(step), kMinLengthM)) {}

  Vector3 At(double t) const { return from + t * step - Vector3{0, 0, line.sag_m * t * (1 - t)}; }
  // Turns either way of counting into the other.
  double FromObserver(double t) const { return backward ? 1 - t : t; }
  double NearEnd(const Interval& interval) const {
    return backward ? interval.end : interval.begin;
  }

  // How far the line has sunk when it is level with `point`.
  double SagBeside(const Vector3& point) const {
    const double t = Along(point) / plan_length_m;
    return line.sag_m * t * (1 - t);
  }

  // Three axes at right angles: to the line's left, over it and along it.
  std::array<Vector3, 3> Axes() const {
    const Vector3 forward = step == Vector3{} ? ahead : Normalised(step);
    return {LeftOf(ahead), Cross(forward, LeftOf(ahead)), forward};
  }

  // Calls `visit(item)` for the items whose boxes the line may meet, from the observer's end. It
  // returns the fraction from there beyond which the search may stop.
  template <typename Visit>
  void Search(const Bvh& tree, Visit visit, bool at_any_height = false) const {
    if (tree.empty()) return;
    const Vector3 offset = from - tree.origin();
    const std::array start{offset.x, offset.y, offset.z};
    const auto invert = [](double value) { return std::abs(value) < 1e-30 ? 1e30 : 1 / value; };
    const std::array per_step{invert(step.x), invert(step.y), invert(step.z)};
    // The line is never above its chord, nor more than this below it.
    const std::array raise{0.0, 0.0, line.sag_m / 4};
    const int axes = at_any_height ? 2 : 3;
    tree.Search(
        [&](const PackedAabb& box) {
          Interval inside;
          for (int axis = 0; axis < axes; ++axis) {
            const double low = (box.low[axis] - start[axis]) * per_step[axis];
            const double high = (box.high[axis] + raise[axis] - start[axis]) * per_step[axis];
            inside = inside.Within({std::min(low, high), std::max(low, high)});
          }
          return inside.empty() ? HUGE_VAL : FromObserver(NearEnd(inside));
        },
        visit);
  }

  bool backward;
  SightLine line;
  double length_m;
};

}  // namespace ridgeline
