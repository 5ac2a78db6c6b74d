// ConvexPlan: a convex polygon seen from above, and cuts of it. Corners keep their heights.
#pragma once

#include "absl/container/inlined_vector.h"
#include "geometry/aabb.h"
#include "geometry/plan.h"

namespace ridgeline {

// Anticlockwise, without its first corner again.
using ConvexPlan = absl::InlinedVector<Vector3, 12>;

inline ConvexPlan PlanOf(const Aabb& box) {
  return {{box.low.x, box.low.y},
          {box.high.x, box.low.y},
          {box.high.x, box.high.y},
          {box.low.x, box.high.y}};
}

// Appends the part where `side(corner)`, which is linear, is not negative (Sutherland and Hodgman).
template <typename Side, typename Plan>
void AppendPartWhere(Path plan, Side side, Plan& part) {
  if (plan.empty()) return;
  double from_side = side(plan[0]);
  for (size_t i = 0; i < plan.size(); ++i) {
    const Vector3& to = plan[i + 1 == plan.size() ? 0 : i + 1];
    const double to_side = side(to);
    if (from_side >= 0) part.push_back(plan[i]);
    if (from_side * to_side < 0)
      part.push_back(Between(plan[i], to, from_side / (from_side - to_side)));
    from_side = to_side;
  }
}

template <typename Plan>
void AppendLeftPart(Path plan, const Vector3& on_line, const Vector3& ahead, Plan& left) {
  AppendPartWhere(
      plan, [&](const Vector3& corner) { return PlanCross(ahead, corner - on_line); }, left);
}

// The part that is to the left of a line.
inline ConvexPlan CutTo(const ConvexPlan& plan, const Vector3& on_line, const Vector3& ahead) {
  ConvexPlan left;
  AppendLeftPart(plan, on_line, ahead, left);
  return left;
}

// The part that is inside another.
inline ConvexPlan CutTo(ConvexPlan plan, Path other) {
  for (size_t i = 0; i < other.size() && !plan.empty(); ++i)
    plan = CutTo(plan, other[i], other[(i + 1) % other.size()] - other[i]);
  return plan;
}

inline double AreaOf(const ConvexPlan& plan) {
  double twice = 0;
  for (size_t i = 2; i < plan.size(); ++i)
    twice += PlanCross(plan[i - 1] - plan[0], plan[i] - plan[0]);
  return twice / 2;
}

}  // namespace ridgeline
