#include "engine/planning/plans.h"

#include "base/status_macros.h"
#include "engine/checks.h"
#include "engine/planning/planner.h"
#include "engine/route/validate.h"

#include <algorithm>

namespace ridgeline {

absl::Status Validate(const QueryContext& context, PlanQuery& query) {
  RETURN_IF_ERROR(ValidateTravel(context, query.frame, query.options));
  if (!query.waypoints.way_ids.empty()) {
    return absl::InvalidArgumentError(
        "waypoints have no legs to name ways for; name each point's in points.way_ids, or use "
        "CostRoutes");
  }
  // On a copy, since their heights tell a bridge from what is under it, and a floor from the
  // ground.
  Polylines waypoints = query.waypoints;
  RETURN_IF_ERROR(
      ValidateRoutes(context, query.frame, query.options.mover, waypoints, "waypoints"));

  SearchOptions& search = query.search;
  const bool flies = query.options.mover.flight.has_value();
  const bool is_agile = query.options.mover.flight.value_or(Flight()).is_agile();
  const bool has_penalties = query.options.threats.observers.size() > 0 ||
                             std::ranges::any_of(query.options.areas, [](const AreaOptions& area) {
                               return area.penalty_s_per_m.has_value();
                             });
  search.mode = search.mode.value_or(flies && is_agile && !has_penalties ? PlanMode::kMinLink
                                                                         : PlanMode::kCrossCountry);
  if (flies && search.mode == PlanMode::kNetwork)
    return absl::InvalidArgumentError("a flyer's mode must be cross-country, min-link or direct");
  if (!is_agile && search.mode == PlanMode::kMinLink)
    return absl::InvalidArgumentError(
        "limits on a flyer's climb and turn need the cross-country mode");
  if (search.mode != PlanMode::kNetwork && search.waterways)
    return absl::InvalidArgumentError("waterways need the network mode");
  if (flies && search.max_snap_m.has_value())
    return absl::InvalidArgumentError("max_snap_m is for a mover on the ground or on water");
  RETURN_IF_ERROR(CheckRange("cell_size_m", search.cell_size_m, 0.1, 1e5));
  return CheckDistance("max_snap_m", search.max_snap_m);
}

void Run(const QueryContext& context, const PlanQuery& query, Done<PlanAnswer> done) {
  context.planner->Start(context, query, std::move(done));
}

}  // namespace ridgeline
