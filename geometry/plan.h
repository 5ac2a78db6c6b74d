// Geometry as seen from above: these functions ignore heights.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "geometry/aabb.h"
#include "geometry/vector3.h"

namespace ridgeline {

// A polyline, or a ring whose last vertex repeats its first.
using Path = std::span<const Vector3>;

inline double PlanDot(const Vector3& a, const Vector3& b) { return a.x * b.x + a.y * b.y; }
// Positive if `b` points to the left of `a`.
inline double PlanCross(const Vector3& a, const Vector3& b) { return a.x * b.y - a.y * b.x; }
inline double PlanLength(const Vector3& a) { return std::sqrt(PlanDot(a, a)); }
// East, for a vector with no length in plan.
inline Vector3 PlanDirection(const Vector3& a) {
  const double length = PlanLength(a);
  return length > 0 ? Vector3{a.x / length, a.y / length} : Vector3{1, 0};
}
inline Vector3 LeftOf(const Vector3& direction) { return {-direction.y, direction.x}; }

// The fraction of the way from `a` to `b` at which their line comes nearest to `point`.
inline double FractionNearest(const Vector3& point, const Vector3& a, const Vector3& b) {
  const double squared_length = PlanDot(b - a, b - a);
  return squared_length > 0 ? PlanDot(point - a, b - a) / squared_length : 0;
}
inline Vector3 OffsetFromSegment(const Vector3& point, const Vector3& a, const Vector3& b) {
  return (point - a) - std::clamp(FractionNearest(point, a, b), 0.0, 1.0) * (b - a);
}
inline double DistanceToSegment(const Vector3& point, const Vector3& a, const Vector3& b) {
  return PlanLength(OffsetFromSegment(point, a, b));
}
double DistanceBetweenSegments(const Vector3& a, const Vector3& b, const Vector3& c,
                               const Vector3& d);

// Whether the edge crosses the ray east from `point`. A ring encloses it if an odd number do.
inline bool CrossesEastOf(const Vector3& point, const Vector3& a, const Vector3& b) {
  return (a.y > point.y) != (b.y > point.y) &&
         point.x - a.x < (point.y - a.y) / (b.y - a.y) * (b.x - a.x);
}
bool Encloses(Path ring, const Vector3& point);
// Positive if the ring runs anticlockwise.
double SignedArea(Path ring);
double PathLength(Path path);
// An anticlockwise ring, at height 0. Points in one line give a ring with no area.
std::vector<Vector3> ConvexHull(std::vector<Vector3> points);

// All that is within `reach_m` of a point, of a segment, or of a closed ring and what it encloses.
struct Area {
  bool operator==(const Area&) const = default;
  // A segment has many corners too, where its frame bends it.
  bool is_ring() const { return corners.size() > 2 && corners.front() == corners.back(); }

  std::vector<Vector3> corners;
  double reach_m = 0;
};

}  // namespace ridgeline
