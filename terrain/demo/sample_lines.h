// Seeded, realistic sight lines for start-up measurements, self-checks and benchmarks.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "terrain/frames/frame.h"
#include "terrain/world.h"

namespace ridgeline {

struct LineShape {
  const char* name;
  double from_height_m;  // above the ground
  double to_height_m;
  double range_m;  // the far end is uniform in a disc of this radius
};

inline constexpr LineShape kGroundLines{"los-ground", 2, 2, 5'000};
inline constexpr LineShape kAirLines{"los-air", 150, 2, 10'000};
inline constexpr LineShape kHighLines{"los-high", 500, 500, 20'000};
inline constexpr std::array kLineShapes{kGroundLines, kAirLines, kHighLines};

// In the working frame, with absolute heights. Over a void, z is NaN.
struct LineSample {
  Points from;
  Points to;
};

// They start within a square of `side_cells` in the middle of the largest sheet.
LineSample SampleLines(const World& world, const LineShape& shape, size_t count, uint64_t seed,
                       double side_cells = HUGE_VAL);

// Points `height_m` above the ground in a square at the terrain's centre, cut to fit it.
Points SamplePoints(const World& world, double side_m, double height_m, size_t count,
                    uint64_t seed);

}  // namespace ridgeline
