// Smooths a route that a search has found.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "engine/planning/evaluator.h"

namespace ridgeline {

enum class Aim : uint8_t { kMinCost, kFewestLegs };

// Drops legs that have no length, and joins those that go straight on along one way.
Route JoinStraightLegs(const Route& route);

// Takes shortcuts at any angle. With kMinCost, the route then costs no more than it did. A flyer
// must be able to turn onto it from the leg `before`.
absl::StatusOr<Route> Straighten(Evaluator& evaluator, Route route, Aim aim,
                                 const Leg* before = nullptr);

// Moves a little further out each bend that hugs an obstacle, since a body is swept straight from
// pose to pose and so cuts the corner. The route then costs no more than `rough` does.
absl::StatusOr<Route> EaseBends(Evaluator& evaluator, Route route, const Route& rough);

// Whether a leg on the ground may begin or end at this point of the route, as it may not on a deck.
bool IsOnGround(const FeatureSet& set, std::span<const Leg> route, size_t point);

}  // namespace ridgeline
