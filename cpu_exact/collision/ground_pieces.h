// The ground as convex pieces: under each of its faces, a solid column.
#pragma once

#include <algorithm>

#include "cpu_exact/collision/piece_search.h"
#include "terrain/ground/walk.h"
#include "terrain/world.h"

namespace ridgeline {

// Earlier and nearer ones tend to come first.
void ForEachGroundPiece(const World& world, const PieceSearch& search, TakePiece take);

}  // namespace ridgeline
