// Keeps culling sound among a scene's own solids, of which the kernels know nothing.
#pragma once

#include "cull/sight/sight_batch.h"

namespace ridgeline {

// Makes undecided each culled line that an added or removed solid may have changed.
void ReopenEditedLines(SightBatch& batch);

}  // namespace ridgeline
