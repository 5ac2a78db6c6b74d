// Where a segment is over pixels of one kind of land cover.
#pragma once

#include "cpu_exact/plan_crossing.h"
#include "terrain/features/land_cover.h"

namespace ridgeline {

// Within an interval of the line. Each pixel is grown by `reach_m` on every side, corners and all.
Intervals OverCover(const LandCover& cover, Cover kind, const PlanLine& line,
                    const Interval& interval, double reach_m);

}  // namespace ridgeline
