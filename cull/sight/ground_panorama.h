// A GroundPanorama gives every line from one eye its head start, for a look-up. It is for a
// scanning sensor, whose thousands of rays would each read the same ground.
//
// Round the eye are four faces, one for each way along the grid's axes, each of many sectors.
// Rows of posts cut a face in strips. For each strip and sector there is a climb, in levels a cell,
// above which a line passes over that strip and all before it.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <optional>

#include "base/array.h"
#include "terrain/ground/ground.h"
#include "terrain/sight_line.h"

namespace ridgeline {

class GroundPanorama {
 public:
  // What it may hold, for each of the lines that it is made for.
  static constexpr size_t kBytesPerLine = 40;

  // For lines of up to `reach_m` in plan. Empty if so few would not repay it, or the eye is not
  // plainly over known ground.
  static std::optional<GroundPanorama> Of(const Ground& ground, const Vector3& eye, double reach_m,
                                          Curvature curvature, size_t lines);

  // The fraction of such a line that is over known ground.
  double HeadStartOf(const SightLine& line) const {
    const Vector3 step = line.to - line.from;
    const double du = step.x * east_.u + step.y * north_.u;
    const double dv = step.x * east_.v + step.y * north_.v;
    const bool along_v = std::abs(du) < std::abs(dv);
    const double major = along_v ? dv : du;
    if (std::abs(major) < 1'000 * kHairCells) return 0;
    const double per_run = 1 / std::abs(major);
    const int face = 2 * static_cast<int>(along_v) + static_cast<int>(major < 0);
    const int sector =
        std::min(static_cast<int>(PositionOf((along_v ? du : dv) * per_run)), kSectors - 1);
    const float* climbs = &climbs_[face * kSectors + sector];
    const double climb = (step.z - line.sag_m) * levels_per_m_ * per_run;
    if (climb > climbs[(strips_ - 1) * kStride]) return 1;
    if (!(climb > climbs[0])) return 0;
    size_t passed = 0;  // the last strip that it passes over
    // Most lines that meet the ground do so close by, and so do the lines beside them.
    const size_t near = std::min(kNearStrips, strips_ - 1);
    for (size_t span = climb > climbs[near * kStride] ? strips_ - 1 : near; span > 1;
         span -= span / 2)
      passed += climb > climbs[(passed + span / 2) * kStride] ? span / 2 : 0;
    return std::min((first_rows_[face] + static_cast<double>(passed)) * per_run, 1.0);
  }

 private:
  static constexpr int kSectors = 128;  // in a face
  static constexpr size_t kNearStrips = 4;
  // Not a power of two, which would put all of a sector in one set of the cache.
  static constexpr size_t kStride = 4 * kSectors + 16;

  // Nothing is drawn this near to the eye, so nothing is proved of a line that ends near there.
  static constexpr double kHairCells = 1e-7;

  class Face;

  // In sectors, for a line that goes so many cells across its face for each along it.
  static double PositionOf(double aside) { return (aside + 1) * (kSectors / 2.0); }

  GridPoint east_, north_;  // what a metre adds, at the eye
  double levels_per_m_ = 0;
  size_t strips_ = 0;
  std::array<double, 4> first_rows_{};  // in cells from the eye, by face
  Array<float> climbs_;                 // by strip, face and sector
};

}  // namespace ridgeline
