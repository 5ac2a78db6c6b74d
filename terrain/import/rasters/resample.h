// Resampling, for --cell-size and for rasters that no sheet's map can follow, as at a pole.
#pragma once

#include <vector>

#include "terrain/import/rasters/lattice.h"

namespace ridgeline {

// Reads the mosaics, and notes the error in the report. Posts just beyond the files take their edge
// heights, so that the ground is known right up to the outlines.
absl::StatusOr<Sheet> Resample(std::vector<Mosaic> mosaics, const Lattice& lattice,
                               const ImportOptions& options, ImportReport& report);

}  // namespace ridgeline
