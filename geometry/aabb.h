// An Aabb is an axis-aligned bounding box.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "geometry/vector3.h"

namespace ridgeline {

// It is empty until it has been extended.
struct Aabb {
  Vector3 low{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  Vector3 high{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};

  void Extend(const Vector3& point) {
    low = {std::min(low.x, point.x), std::min(low.y, point.y), std::min(low.z, point.z)};
    high = {std::max(high.x, point.x), std::max(high.y, point.y), std::max(high.z, point.z)};
  }
  Aabb GrownInPlan(double reach) const {
    return {low - Vector3{reach, reach}, high + Vector3{reach, reach}};
  }
  // In plan. It is empty if they do not meet.
  Aabb Within(const Aabb& other) const {
    return {{std::max(low.x, other.low.x), std::max(low.y, other.low.y)},
            {std::min(high.x, other.high.x), std::min(high.y, other.high.y)}};
  }
  // The nearest point in plan, at the same height.
  Vector3 Clamp(const Vector3& point) const {
    return {std::clamp(point.x, low.x, high.x), std::clamp(point.y, low.y, high.y), point.z};
  }
  // False for NaN.
  bool HoldsInPlan(const Vector3& point) const { return MeetsInPlan({point, point}); }
  bool MeetsInPlan(const Aabb& other) const {
    return low.x <= other.high.x && other.low.x <= high.x && low.y <= other.high.y &&
           other.low.y <= high.y;
  }
  // Anticlockwise.
  std::vector<Vector3> Ring() const {
    return {{low.x, low.y}, {high.x, low.y}, {high.x, high.y}, {low.x, high.y}, {low.x, low.y}};
  }
};

inline Aabb AabbOf(std::span<const Vector3> points) {
  Aabb box;
  for (const Vector3& point : points) box.Extend(point);
  return box;
}

}  // namespace ridgeline
