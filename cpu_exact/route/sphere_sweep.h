// SphereSweep: when a sphere that moves in a straight line first touches something.
#pragma once

#include <array>

#include "terrain/ground/ground.h"

namespace ridgeline {

struct SphereSweep {
  Vector3 At(double t) const { return from + t * step; }

  Vector3 from;
  Vector3 step;
  double radius_m;
};

// These give a fraction of the step within `during`, or +∞ for no touch.
double FirstTouch(const SphereSweep& sweep, const std::array<Vector3, 3>& triangle,
                  Interval during);
// A sphere that starts under the ground touches it. Voids are not touched.
double FirstTouch(const SphereSweep& sweep, const Ground& ground, Interval during);

}  // namespace ridgeline
