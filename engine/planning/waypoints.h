// Where a route's waypoints really are: on which level, and on what ground that will bear the
// mover.
#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/planning/evaluator.h"

namespace ridgeline {

struct Waypoint {
  Vector3 place;  // as a leg's end
  // The way that it names, which may be kUnknownWay; or the bridge or building that it stands on,
  // well above the ground; or else kNoFeature.
  uint32_t floor = kNoFeature;
};

std::vector<Waypoint> PlaceWaypoints(const World& world, const PointColumns& points,
                                     const Frame& frame, const Mover& mover);

// The nearest place within a distance at which a mover on the ground can be, outside the `shunned`
// rings.
absl::StatusOr<std::optional<Vector3>> NearestFooting(
    Evaluator& evaluator, const Vector3& point, double within_m,
    std::span<const std::vector<Vector3>> shunned);

}  // namespace ridgeline
