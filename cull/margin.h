// How far a culler's clearance may be from the true one. A culler proves a line clear only where
// its clearance exceeds the margin, and blocked only where it is under minus the margin.
//
// For a line whose longer grid axis measures `length` cells, with its ends lifted, the margin in
// levels is
//
//   fixed + per_cell · length + per_level · (|from.z| + |to.z| + sag) / min(length, 1)
//         + per_sag · sag / max(length, 1)² + stray
//
// `stray` is for a sheet that bends the line, and is derived in sight/cull_input.cc.
//
// For a line that is `reach` cells of the edge map long, an edge may be out of place by
//
//   edge_fixed + edge_per_cell · reach
//
// of those cells. margin.cc derives each coefficient. The SIMD and GLSL kernels share them.
#pragma once

#include <vector>

#include "terrain/world.h"

namespace ridgeline {

struct CullMargin {
  // Times the margin, for heights over solids: turning levels into metres rounds a few times more.
  static constexpr float kAmongSolids = 1.5F;

  static CullMargin For(const World& world);

  struct OverGround {
    float fixed = 0;
    float per_cell = 0;
    float per_level = 0;
    float per_sag = 0;
  };
  std::vector<OverGround> sheets;
  float edge_fixed = 0;
  float edge_per_cell = 0;
};

}  // namespace ridgeline
