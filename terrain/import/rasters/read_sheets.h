// Reads a mosaic's heights onto its sheets, post for post.
#pragma once

#include <vector>

#include "terrain/import/rasters/sheet_plan.h"

namespace ridgeline {

absl::StatusOr<std::vector<Sheet>> ReadSheets(const Mosaic& mosaic,
                                              const std::vector<SheetPlan>& plans,
                                              const Progress& progress, ImportReport& report);

// Gives each ring its neighbours' posts, so that triangles run across the seams. It is needed again
// whenever posts are altered.
void JoinSheets(Ground& ground);

}  // namespace ridgeline
