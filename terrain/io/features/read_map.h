#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "terrain/feature_builder.h"
#include "terrain/io/features/feature_report.h"
#include "terrain/io/features/feature_source.h"
#include "terrain/io/features/site.h"

namespace ridgeline {

// The features of a map that are on the site: valid, in its working frame, and with their heights.
absl::StatusOr<std::vector<FeatureDraft>> ReadMap(const Site& site, const FeatureSource& source,
                                                  FeatureReport& report);

// For a draft in the working frame: repairs a polygon. False, and counted, if nothing is left of
// it or it is off the terrain.
bool FitToSite(const Site& site, FeatureDraft& draft, FeatureReport& report);

}  // namespace ridgeline
