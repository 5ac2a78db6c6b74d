#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "terrain/features.h"
#include "terrain/io/features/site.h"
#include "terrain/io/import_terrain.h"

namespace ridgeline {

// What can be told before the terrain is loaded: whether the file is there, and its options fit it.
absl::Status CheckSource(const FeatureSource& source);

// Adds a report for each file.
absl::StatusOr<FeatureSet> ImportFeatures(const Site& site,
                                          const std::vector<FeatureSource>& sources,
                                          const Progress& progress, ImportReport& report);

}  // namespace ridgeline
