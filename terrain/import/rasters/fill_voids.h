// What --fill-voids does.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "terrain/ground/ground.h"
#include "terrain/import/import_terrain.h"

namespace ridgeline {

// Interpolates each void post from the known ones round it, unless a coarser sheet lies under it.
// Returns, for each sheet, which posts it filled, and counts them in the report.
absl::StatusOr<std::vector<Grid<bool>>> FillVoids(Ground& ground, const Progress& progress,
                                                  ImportReport& report);

}  // namespace ridgeline
