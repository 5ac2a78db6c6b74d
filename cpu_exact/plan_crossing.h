// Where a segment is over a shape, as seen from above.
#pragma once

#include <algorithm>
#include <cmath>

#include "absl/container/inlined_vector.h"
#include "geometry/interval.h"
#include "geometry/plan_line.h"
#include "terrain/world.h"

namespace ridgeline {

// In order, apart from one another, and within the line.
using Intervals = absl::InlinedVector<Interval, 6>;

// Takes one that begins no earlier than the last.
void Append(const Interval& interval, Intervals& intervals);
// Sorts any intervals, and joins those that meet.
void Unite(Intervals& intervals);
Intervals Intersect(const Intervals& a, const Intervals& b);
Intervals Subtract(const Intervals& a, const Intervals& b);

// Where the line, run on both ways, is within `radius_m` of a segment.
Interval WhereNear(const PlanLine& line, const Vector3& from, const Vector3& to, double radius_m);

// Where the line is over a shape that has been grown by `reach_m`, or shrunk if that is negative.
// A mesh's shape is its outline. A ring may also be a segment there and back, or a point twice.
Intervals OverPolygon(const World& world, const PlanLine& line, const Feature& polygon,
                      double reach_m);
Intervals OverRing(const PlanLine& line, Path ring, double reach_m);
Intervals OverItem(const World& world, const PlanLine& line, BvhItem item, double reach_m);

}  // namespace ridgeline
