// The poses of a mover along routes, at even steps of time and at each one's end.
#pragma once

#include <optional>
#include <vector>

#include "cpu_exact/route/track.h"
#include "engine/route/costs.h"

namespace ridgeline {

// A mover with no length of its own has its kind's usual one.
Chassis ChassisOf(const Mover& mover);

// A height that is not known stays so, and does not cost a point its place.
void FromWorking(const Frame& frame, Points& positions, std::span<Attitude> attitudes);

// There is a track for each route that is kOk.
void FindPoses(const QueryContext& context, const CostQuery& query,
               std::vector<std::optional<Track>> tracks, Done<RoutePoses> done);

}  // namespace ridgeline
