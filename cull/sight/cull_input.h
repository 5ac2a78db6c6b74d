// Rounds sight lines into the 32-bit columns that cullers take.
#pragma once

#include "cull/sight/sight_batch.h"
#include "terrain/frames/frame.h"
#include "terrain/sight_line.h"
#include "terrain/world.h"

namespace ridgeline {

// Sight lines in the working frame.
struct LineColumns {
  PointColumns from;
  PointColumns to;
  bool above_ground = true;
  Curvature curvature;
  SightOptions options;
  bool wants_hits = false;
};

// Appends one line to `batch` for each of `lines`. Those with an end that is not finite, is off the
// terrain or has a negative height above it are withdrawn, so that the exact stage sees them.
void AppendLines(const World& world, const LineColumns& lines, SightBatch& batch);

}  // namespace ridgeline
