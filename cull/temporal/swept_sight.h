// A SweptSight is the thin triangle that a sight line sweeps while one end, its apex, stands still
// and the other goes along a short straight path.
#pragma once

#include "cull/allowed_proofs.h"
#include "terrain/sight_line.h"
#include "terrain/world.h"

namespace ridgeline {

struct SweptSight {
  // On a sheet that is not aligned, a path that follows the ground may be this far from straight.
  static constexpr double kMaxBendM = 2.5e-4;

  Vector3 apex;
  // The path's ends, which are over one triangle of the ground.
  Vector3 first;
  Vector3 last;
};

// Whether every line of the sweep is visible, provided that a culler proves the first and the
// last clear: unlike a visible line, one so proved never dips into the ground. False means only
// that no proof was found.
bool IsClearInside(const World& world, const SweptSight& swept, Curvature curvature,
                   const AllowedProofs& proofs);

}  // namespace ridgeline
