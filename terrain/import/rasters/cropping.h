// Chooses which of the files' pixels are read, before any is.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "terrain/import/rasters/raster_file.h"

namespace ridgeline {

// The parts of the files that cover the bounds, with a pixel to spare.
absl::StatusOr<std::vector<RasterFile>> CropTo(const Bounds& bounds,
                                               const std::vector<RasterFile>& files);

}  // namespace ridgeline
