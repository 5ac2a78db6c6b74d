// The conservative, 16-bit picture of the ground that cullers prove things against.
//
// Heights are in "levels": equal steps up from the lowest post. Sixteen bits halve the cache
// misses, and let one 32-bit load fetch two posts, or a ceiling with its floor.
#pragma once

#include <cstddef>
#include <cstdint>

#include "terrain/grid.h"
#include "terrain/ground.h"

namespace ridgeline {

// Marks a void post and its eight neighbours. A culler's positions are a little off, so it may
// trust a post only if all the cells round it are known.
inline constexpr uint16_t kUnknownLevel = 0xFFFF;

// Bounds on the rounded posts of a square. Neither holds if the ceiling is kUnknownLevel.
struct LevelRange {
  uint16_t floor = 0;
  uint16_t ceiling = 0;
};

// Overlapping squares, so that one look-up bounds any stretch of line that is at most `span_cells`
// long on each axis: take the entry at (least u, least v) >> stride_bits.
struct WindowMap {
  int span_cells = 0;
  int stride_bits = 0;
  Grid<LevelRange> ranges;

  const LevelRange& At(int least_column, int least_row) const {
    return ranges(least_column >> stride_bits, least_row >> stride_bits);
  }
};

class BoundMaps {
 public:
  static constexpr int kFineSpanCells = 8;
  static constexpr int kFineStrideBits = 2;
  static constexpr int kCoarseSpanCells = 64;
  static constexpr int kCoarseStrideBits = 3;

  explicit BoundMaps(const Ground& ground);

  double levels_per_m() const { return levels_per_m_; }
  double ToLevels(double height_m) const { return (height_m - base_m_) * levels_per_m_; }

  // Each post's nearest level, by grid coordinates. Two spare rows and columns let a kernel read
  // past the last cell without a test.
  const Grid<uint16_t>& posts() const { return posts_; }
  const WindowMap& fine() const { return fine_; }
  const WindowMap& coarse() const { return coarse_; }
  // The highest level anywhere; kUnknownLevel if there is a void.
  uint16_t ceiling() const { return ceiling_; }
  // No known post differs from the next in its row or column by more levels than this.
  double steepest_step() const { return steepest_step_; }

  size_t bytes() const { return posts_.bytes() + fine_.ranges.bytes() + coarse_.ranges.bytes(); }

 private:
  double base_m_;
  double levels_per_m_;
  double steepest_step_;
  Grid<uint16_t> posts_;
  WindowMap fine_;
  WindowMap coarse_;
  uint16_t ceiling_;
};

}  // namespace ridgeline
