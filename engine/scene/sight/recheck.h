// Finds the pairs of a sight question whose verdicts have run out, and judges them again.
//
// A pair with no mover keeps its verdict until an edit meets its line. Any other has an expiry, in
// its observer's queue if that moves and otherwise in its target's. A pair with a dirty end is left
// to the caller, and falls due at the next tick.
#pragma once

#include "engine/scene/sight/pair_list.h"
#include "engine/scene/sight/sight_state.h"

namespace ridgeline::scene {

// Lists the pairs that are wrong in `state.clear`, which is dense. After an error, no expiry holds.
absl::Status Recheck(const Tick& tick, const SightQuestion& question, SightState& state,
                     PairList& wrong);

}  // namespace ridgeline::scene
