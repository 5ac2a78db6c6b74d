// Where the sea is, by the three signs that docs/terrain.md gives.
#pragma once

#include <optional>
#include <vector>

#include "terrain/features/feature_builder.h"
#include "terrain/ground/ground.h"
#include "terrain/import/import_terrain.h"

namespace ridgeline {

struct SeaSigns {
  std::vector<DraftPath> coastlines;
  std::optional<double> level_m;
  bool is_datum_sea_level = true;
  std::vector<Grid<bool>> filled;  // by sheet: the posts that were voids, if any were filled
};

// Levels the ground under the sea, and returns its features.
std::vector<FeatureDraft> FindSea(const SeaSigns& signs, Ground& ground, ImportReport& report);

}  // namespace ridgeline
