// Reads and writes the fields that CostRoutes and PlanRoutes both have.
#pragma once

#include "absl/status/statusor.h"
#include "engine/route/costs.h"
#include "ridgeline/v1/service.pb.h"

namespace ridgeline {

absl::StatusOr<TravelOptions> ToOptions(const v1::TravelOptions& message);
absl::StatusOr<std::optional<PlanMode>> ToMode(v1::PlanMode mode);
Polylines View(const v1::Routes& routes);

void AddCost(const World& world, const RouteCost& route, v1::RouteCosts& costs);

}  // namespace ridgeline
