// A SightLine is a line of sight in the working frame, bent by the planet's curvature.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <tuple>

#include "geometry/plan.h"
#include "terrain/sight_options.h"

namespace ridgeline {

// The ground or a solid blocks a line that passes more than 1 mm into it. The extra nanometre keeps
// a depth written in decimal as exactly 1 mm on the touching side.
inline constexpr double kTouchDepthM = 1e-3 + 1e-9;

inline constexpr int kMaxSampleSteps = 32'767;

// The equal steps into which sampled sight cuts a line, or 0 if sight is exact. Cullers and testers
// must agree on it to the last bit, so both pass the ends in the working frame.
inline int SampleSteps(const Vector3& from, const Vector3& to, const SightOptions& options) {
  if (!options.sample_spacing_m.has_value()) return 0;
  const double spacing_m = *options.sample_spacing_m;
  const double steps = std::ceil(Length({to.x - from.x, to.y - from.y, 0}) / spacing_m - 1e-9);
  return steps > 1 ? static_cast<int>(std::min<double>(steps, kMaxSampleSteps)) : 1;
}

// A line whose ends are both on the terrain and not below the ground.
struct SightLine {
  Vector3 At(double t) const { return Between(from, to, t) - Vector3{0, 0, sag_m * t * (1 - t)}; }
  // Along its chord.
  double length_m() const {
    // Beside such a rise, whose square may overflow, no distance in plan shows.
    return std::abs(to.z - from.z) > 1e100 ? std::abs(to.z - from.z) : Length(to - from);
  }
  // Testers work on a line with its ends in a fixed order, so that swapping them changes no
  // arithmetic. This is whether that order is the reverse of its own.
  bool is_backward() const {
    return std::tuple(to.x, to.y, to.z) < std::tuple(from.x, from.y, from.z);
  }
  SightLine InOrder() const { return is_backward() ? SightLine{to, from, sag_m} : *this; }

  Vector3 from;
  Vector3 to;
  // At fraction t the line sinks by sag_m · t · (1 − t).
  double sag_m = 0;
};

inline SightLine LineBetween(const Vector3& from, const Vector3& to, Curvature curvature) {
  return {from, to, curvature.Sag(PlanDot(to - from, to - from))};
}

}  // namespace ridgeline
