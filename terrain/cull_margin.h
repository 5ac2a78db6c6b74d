#pragma once

#include "terrain/bound_maps.h"

namespace ridgeline {

// How far a culler's clearance may be from the true one. A culler proves a line clear only where
// its clearance exceeds the margin, and blocked only where it is under minus the margin.
//
// For a line whose longer grid axis measures `length` cells (at least 1; shorter lines are left
// undecided), with its ends lifted, the margin in levels is
//
//   fixed + per_cell · length + per_level · (|from.z| + |to.z| + sag) + per_sag · sag / length²
//
// cull_margin.cc derives each coefficient. The SIMD and GLSL kernels share them.
struct CullMargin {
  static CullMargin For(const BoundMaps& bounds);

  float fixed = 0;
  float per_cell = 0;
  float per_level = 0;
  float per_sag = 0;
};

}  // namespace ridgeline
