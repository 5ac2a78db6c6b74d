// The search for the flight of least time and penalty, within a flyer's limits on climb and turn.
#pragma once

#include "engine/planning/evaluator.h"

namespace ridgeline {

// Empty if it finds none in cells of that size. `before` is the leg that leads to the start, or
// null.
absl::StatusOr<Route> FindCheapestFlight(Evaluator& evaluator, const Leg* before,
                                         const Vector3& start, const Vector3& goal, double cell_m);

}  // namespace ridgeline
