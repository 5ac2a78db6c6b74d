// Keeps a sight question whose sensors each reach few of its targets. Nothing is stored for a pair
// that is not clear, and a tick tests those that are in range and have moved, or that an edit
// meets.
#pragma once

#include "engine/scene/sight/pair_list.h"
#include "engine/scene/sight/sight_state.h"

namespace ridgeline::scene {

// Of all pairs, about the share that are in range.
double ShareInRange(std::span<const Entity* const> observers,
                    std::span<const Entity* const> targets);

// Lists the pairs that are wrong in `state.clear`, which is sparse.
absl::Status RecheckNeighbours(const Tick& tick, const SightQuestion& question,
                               const SightState& state, PairList& wrong);

}  // namespace ridgeline::scene
