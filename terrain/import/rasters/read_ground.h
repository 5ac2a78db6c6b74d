// Reads rasters into the sheets of a ground.
#pragma once

#include <vector>

#include "terrain/ground/ground.h"
#include "terrain/import/rasters/working_frame.h"

namespace ridgeline {

inline constexpr double kMaxPosts = 16e9;

// Refuses what could not be held, unless a Spill will hold it.
absl::Status CheckMemory(const char* what, double bytes);

// What would pass a limit, or not fit in memory, is refused before anything is read.
absl::StatusOr<Ground> ReadGround(const std::vector<Mosaic>& mosaics, const WorkingFrame& frame,
                                  const ImportOptions& options, ImportReport& report);

}  // namespace ridgeline
