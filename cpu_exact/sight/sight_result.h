// A SightResult is what the exact test finds of one line.
#pragma once

#include <cmath>
#include <cstdint>

#include "terrain/features/features.h"
#include "terrain/sight_line.h"

namespace ridgeline {

// Where a line's first blocking interval begins.
struct Hit {
  double fraction = 0;  // of the line, from the observer
  uint32_t feature = kNoFeature;
  // Of the surface, facing out. NaN if the line starts inside a solid.
  Vector3 normal{NAN, NAN, NAN};
};

// The fraction of a line, from the observer, that is proved to be over known ground.
struct HeadStart {
  double fraction = 0;
  bool ends_at_hit = false;  // whether the ground blocks the line from exactly there
  // Of the triangle that it then hits; NaN if that is so near an edge that it may be either's.
  double rise_per_u = NAN;
  double rise_per_v = NAN;
};

struct SightResult {
  SightStatus status = SightStatus::kVisible;  // or kBlocked, or kNoData
  Hit hit;                                     // if blocked
  // The middle of the line's first piece over a void; +∞ if it meets none before known ground
  // blocks it.
  double void_fraction = HUGE_VAL;
};

}  // namespace ridgeline
