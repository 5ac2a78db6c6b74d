// The search for a walker's way over a mesh's floors, stairs and ramps.
#pragma once

#include "engine/planning/evaluator.h"
#include "engine/planning/waypoints.h"

namespace ridgeline {

inline bool IsIndoors(const FeatureSet& set, const Waypoint& waypoint) {
  return waypoint.floor < set.size() && set[waypoint.floor].shape == Shape::kMesh;
}

// From a waypoint that is indoors to `other`, if that is in the same mesh; or else to where the
// walker is on the ground, on the way toward it. Empty if there is none.
absl::StatusOr<Route> SearchIndoors(Evaluator& evaluator, const Waypoint& from,
                                    const Waypoint& other);

}  // namespace ridgeline
