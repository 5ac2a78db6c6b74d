// Reads a mosaic's heights onto its sheets, post for post.
#pragma once

#include <vector>

#include "terrain/import/rasters/sheet_plan.h"

namespace ridgeline {

absl::StatusOr<std::vector<Sheet>> ReadSheets(const Mosaic& mosaic,
                                              const std::vector<SheetPlan>& plans,
                                              const Progress& progress, ImportReport& report);

}  // namespace ridgeline
