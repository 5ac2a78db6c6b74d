// A second opinion on sight among features, written from docs/geometry.md. It uses no index and
// intersects nothing but planes: it asks how deep single points are in each feature in turn, and
// creeps along the line no faster than that depth could change.
#pragma once

#include <optional>

#include "terrain/features/features.h"
#include "tests/support/oracles/oracle.h"

namespace ridgeline {

struct TownAnswer {
  SightStatus status = SightStatus::kVisible;
  // If blocked, and beyond doubt.
  std::optional<double> hit_fraction;
  std::optional<uint32_t> feature;
};

// Empty if the status depends on the last digits.
std::optional<TownAnswer> AskOracle(const Terrain& terrain, const FeatureSet& features,
                                    const OracleLine& line, ClassMask classes);

// The sum of extinction along a line through foliage, from `steps` points on it.
double OracleOpticalDepth(const Terrain& terrain, const FeatureSet& features,
                          const OracleLine& line, int steps);

// The least height of `steps` points on a line over the ground or outside a solid volume.
double OracleClearance(const Terrain& terrain, const FeatureSet& features, const OracleLine& line,
                       int steps);

}  // namespace ridgeline
