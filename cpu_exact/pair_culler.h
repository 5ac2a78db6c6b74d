#pragma once

#include "terrain/pair_batch.h"
#include "terrain/stencil_map.h"

namespace ridgeline {

// Pairs each probe with every item that it touches, and a few that it only comes near.
void CullPairs(const StencilMap& map, PairBatch& batch);

}  // namespace ridgeline
