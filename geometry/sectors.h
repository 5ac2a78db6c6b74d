// Sectors of the directions in plan. They go round anticlockwise but are not of one width, which
// saves an arctangent.
#pragma once

#include <cmath>

#include "geometry/vector3.h"

namespace ridgeline {

inline constexpr int kBearingSectors = 1'024;

inline int SectorOf(const Vector3& direction) {
  const double slant = direction.x / (std::abs(direction.x) + std::abs(direction.y) + 1e-300);
  return static_cast<int>((2 + std::copysign(1 + slant, -direction.y)) * kBearingSectors / 4) %
         kBearingSectors;
}

// Calls `visit(sector)` for those from one direction to another that is under half a turn
// anticlockwise of it, and for one more on each side.
template <typename Visit>
void ForEachSector(const Vector3& from, const Vector3& to, Visit visit) {
  const int first = SectorOf(from) + kBearingSectors - 1;
  const int count = (SectorOf(to) + 2 * kBearingSectors - first) % kBearingSectors + 2;
  for (int sector = first; sector < first + count; ++sector) visit(sector % kBearingSectors);
}

}  // namespace ridgeline
