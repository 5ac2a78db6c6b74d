// BoundMaps: the conservative, 16-bit picture of one sheet that cullers prove things against.
//
// Heights are in "levels": equal steps up from just under the lowest post, so that none is 0.
// Sixteen bits halve the cache misses, and let one 32-bit load fetch two posts, or a ceiling with
// its floor. Where the heights are whole numbers the levels hold them exactly, and are all that the
// sheet keeps.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "base/paged_grid.h"
#include "terrain/ground/grid_point.h"

namespace ridgeline {

// A void, or a window of which nothing is known.
inline constexpr uint16_t kUnknownLevel = 0xFFFF;

// Bounds on the rounded posts of a square. Neither holds if the ceiling is kUnknownLevel.
struct alignas(4) LevelRange {
  uint16_t floor = 0;
  uint16_t ceiling = 0;
};

// Overlapping squares, so that one look-up bounds any interval of line that is at most `span_cells`
// long on each axis: take the entry at (least u, least v) >> stride_bits.
struct WindowMap {
  LevelRange At(int least_column, int least_row) const {
    return ranges(least_column >> stride_bits, least_row >> stride_bits);
  }

  int span_cells = 0;
  int stride_bits = 0;
  PagedGrid<LevelRange> ranges;
};

// Its members are stored in database files as they are.
struct LevelScale {
  static constexpr uint32_t kExactDoubtBits = 0x8000;

  double base_m = 0;
  double levels_per_m = 1;
  // No known post differs from the next in its row or column by more levels than this.
  double steepest_step = 0;
  // Set in each post that nothing may be proved on, so only lesser levels are to be trusted. Exact
  // levels give up just their top bit for it.
  uint32_t doubt_bits = kUnknownLevel;
  // The highest level anywhere; kUnknownLevel if any is in doubt.
  uint32_t ceiling = 0;
};

class BoundMaps {
 public:
  static constexpr int kFineSpanCells = 8;
  static constexpr int kFineStrideBits = 2;
  static constexpr int kCoarseSpanCells = 64;
  static constexpr int kCoarseStrideBits = 3;
  static constexpr int kSparePosts = 2;

  struct Heights {
    const Grid<float>& posts;  // NaN for a void
    float lowest_m;
    float highest_m;
    double step_m;  // of which they may all be multiples, if they are not of a metre
  };

  BoundMaps() = default;
  // In doubt are the voids, their eight neighbours, since a culler's positions are a little off,
  // and the corners of `doubted`.
  BoundMaps(const Heights& heights, std::span<const CellBlock> doubted);

  // For a copy, whose sheet's posts have been moved in these blocks. One that has left the range of
  // the levels is in doubt.
  void Patch(const StaleBlocks& moved, absl::FunctionRef<float(int column, int row)> height_m);
  bool is_patched() const { return posts_.overlay() != nullptr; }

  double base_m() const { return scale_.base_m; }
  double levels_per_m() const { return scale_.levels_per_m; }
  double steepest_step() const { return scale_.steepest_step; }
  uint16_t doubt_bits() const { return scale_.doubt_bits; }
  uint16_t ceiling() const { return scale_.ceiling; }
  double ToLevels(double height_m) const { return (height_m - base_m()) * levels_per_m(); }

  // Of the posts as they were imported.
  bool is_exact() const { return scale_.doubt_bits == LevelScale::kExactDoubtBits; }
  // The height of a post that is no void, if it is.
  float HeightOf(uint16_t level) const {
    return static_cast<float>(base_m() + (level % LevelScale::kExactDoubtBits) * metres_per_level_);
  }

  // Each post's nearest level, by grid coordinates. Spare rows and columns let a kernel read past
  // the last cell without a test.
  const PagedGrid<uint16_t>& posts() const { return posts_; }
  const WindowMap& fine() const { return fine_; }
  const WindowMap& coarse() const { return coarse_; }
  size_t bytes() const { return posts_.bytes() + fine_.ranges.bytes() + coarse_.ranges.bytes(); }

  size_t patched_bytes() const;

  template <typename Self, typename Visit>
  static void ForEachMember(Self& self, Visit&& visit) {
    visit("scale", self.scale_);
    visit("posts", self.posts_);
    visit("fine", self.fine_.ranges);
    visit("coarse", self.coarse_.ranges);
  }

 private:
  friend StoredParts;

  void PatchWindows(const StaleBlocks& moved);
  bool TryExactScale(const Heights& heights, double step_m);
  void SetScale(float lowest_m, double levels_per_m, uint32_t doubt_bits);

  LevelScale scale_;
  double metres_per_level_ = 1;
  PagedGrid<uint16_t> posts_;
  WindowMap fine_{kFineSpanCells, kFineStrideBits};
  WindowMap coarse_{kCoarseSpanCells, kCoarseStrideBits};
};

// Cullers take grid coordinates in fixed point, which unlike floats are as precise far from the
// origin as near it. This is how many of their bits are fraction.
int FractionBits(const BoundMaps& bounds);

}  // namespace ridgeline
