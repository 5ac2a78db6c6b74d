// Turns files of maps and meshes into a world's features.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "terrain/features/features.h"
#include "terrain/import/features/site.h"
#include "terrain/import/import_terrain.h"
#include "terrain/import/maps/read_map.h"

namespace ridgeline {

// What can be told before the terrain is loaded: whether the file is there, and its options fit it.
absl::Status CheckSource(const FeatureSource& source);

// A map and a report for each file. That of a mesh is empty.
absl::StatusOr<std::vector<Map>> ReadMaps(const Site& site, const ImportOptions& options,
                                          ImportReport& report);

// Once the ground is final: the sea, and then the features of those maps and of any meshes.
absl::StatusOr<FeatureSet> StandFeatures(const Site& site, const ImportOptions& options,
                                         std::vector<FeatureDraft> from_rasters,
                                         std::vector<Map> maps, ImportReport& report);

}  // namespace ridgeline
