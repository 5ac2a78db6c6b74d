// Horizons: what the ground near each of some points is sure to hide from it. In a matrix, the
// horizons of a pair's two ends prove most pairs blocked, for far less than it takes to make lines
// of them.
//
// Round a point are four faces, one for each way along the grid's axes, of 16 sectors each. Every
// line through a sector crosses the same intervals of a few rows of posts, so it is blocked if it
// climbs less steeply than to the lowest ground in one of them. Curvature only sinks it further.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/array.h"
#include "terrain/ground/sheet.h"

namespace ridgeline {

class Horizons {
 public:
  static constexpr int kSectors = 16;
  static constexpr int kFaces = 4;
  // Ring r is for lines of over 8 · 2^r cells, and rests on rows that are nearer than that.
  static constexpr int kRings = 4;

  static constexpr int kSlopes = kRings * kFaces * kSectors;

  static size_t BytesFor(size_t points, bool surveys);

  // Unless it `surveys`, these points can be hidden but hide nothing.
  Horizons(const Sheet& sheet, size_t points, bool surveys);

  // At once for different points. Each is on the terrain, with an absolute height. One that is
  // never set, or is not on the sheet, is in no hidden pair.
  void Set(size_t i, const Vector3& working);

  // Writes the numbers of those of others [first, end) that are not proved hidden from point `own`,
  // in order, and returns how many. There must be room for them all.
  size_t FindUnhidden(size_t own, const Horizons& others, size_t first, size_t end,
                      int32_t* unhidden) const;

  // For the kernel.
  struct Columns {
    const int32_t* u;  // in fixed point, as in a SightBatch
    const int32_t* v;
    const float* z;       // in levels
    const float* slopes;  // in levels a cell: by point, ring, face and sector
    int32_t stride;       // from one point's slopes to the next's
  };

 private:
  Columns columns() const { return {u_.data(), v_.data(), z_.data(), &slopes_[0], stride_}; }

  const Sheet& sheet_;
  const int fraction_bits_;
  const int32_t stride_;
  std::vector<int32_t> u_, v_;
  std::vector<float> z_;
  Array<float> slopes_;
};

}  // namespace ridgeline
