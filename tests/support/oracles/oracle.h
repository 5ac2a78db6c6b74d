// A second opinion on sight, written from docs/geometry.md and sharing no code with the product.
// It walks nothing: it clips the line against each triangle in turn, in long double and in metres.
#pragma once

#include <optional>

#include "terrain/sight_line.h"
#include "tests/support/worlds.h"

namespace ridgeline {

struct OracleLine {
  Vector3 from;
  Vector3 to;
  bool above_ground = false;
  double refraction = 1;  // a flat earth
};

struct OracleAnswer {
  SightStatus status = SightStatus::kVisible;
  double least_clearance_m = HUGE_VAL;  // over known ground, if the ends are on the terrain
  std::optional<double> hit_fraction;   // if blocked, and beyond doubt
};

// Empty if the status depends on the last digits, as for a line exactly 1 mm deep.
std::optional<OracleAnswer> AskOracle(const Terrain& terrain, const OracleLine& line);

// NaN over a void.
double OracleHeight(const Terrain& terrain, double x, double y);

}  // namespace ridgeline
