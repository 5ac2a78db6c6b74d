// Reads class rasters, such as ESA WorldCover, as land cover.
#pragma once

#include <vector>

#include "terrain/features/feature_draft.h"
#include "terrain/features/land_cover.h"
#include "terrain/ground/ground.h"
#include "terrain/import/rasters/working_frame.h"

namespace ridgeline {

struct ImportedCover {
  LandCover cover;
  std::vector<FeatureDraft> drafts;  // one for each kind that occurs, but for open ground
};

// Only the pixels that are near the terrain are read.
absl::StatusOr<ImportedCover> ReadCover(const Ground& ground, const WorkingFrame& frame,
                                        const ImportOptions& options, ImportReport& report);

}  // namespace ridgeline
