// A WorkingFrame is the flat, metric CRS in which the files are served.
#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "terrain/import/rasters/mosaic.h"

namespace ridgeline {

struct WorkingFrame {
  OGRSpatialReference crs;  // empty for local metres
  // The first file's CRS, if that is the same but perhaps for its unit.
  std::optional<OGRSpatialReference> own_crs;
};

// Refuses a terrain on which no frame keeps lengths true to 0.5%.
absl::StatusOr<WorkingFrame> ChooseWorkingFrame(const std::vector<Mosaic>& mosaics);

}  // namespace ridgeline
