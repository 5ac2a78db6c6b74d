#include "terrain/ground/bound_maps.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>
#include <vector>

#include "base/spill.h"

namespace ridgeline {
namespace {

// Finer levels would gain nothing under the 1 mm touching rule, and flat ground has no range.
constexpr double kMaxLevelsPerMetre = 1024;

double SteepestStepMetres(const Grid<float>& posts) {
  double steepest = 0;
  for (int row = 1; row < posts.rows(); ++row) {
    for (int column = 1; column < posts.columns(); ++column) {
      const double height = posts(column, row);
      // std::max keeps its first argument when the second is NaN, which passes over voids.
      steepest = std::max(steepest, std::abs(height - posts(column - 1, row)));
      steepest = std::max(steepest, std::abs(height - posts(column, row - 1)));
    }
  }
  return steepest;
}

// Of a height that is not under the base.
uint16_t LevelOf(float height_m, const LevelScale& scale) {
  // NOLINTNEXTLINE(*-roundings)
  return static_cast<uint16_t>((height_m - scale.base_m) * scale.levels_per_m + 0.5);
}

Grid<uint16_t> RoundPosts(const Grid<float>& heights, const LevelScale& scale,
                          std::span<const CellBlock> doubted) {
  const int columns = heights.columns();
  const int rows = heights.rows();
  Grid<uint16_t> levels(columns + BoundMaps::kSparePosts, rows + BoundMaps::kSparePosts);
  const auto doubt = [&](int column, int row) { levels(column, row) |= scale.doubt_bits; };
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      const float height_m = heights(column, row);
      levels(column, row) |= std::isnan(height_m) ? kUnknownLevel : LevelOf(height_m, scale);
      if (!std::isnan(height_m)) continue;
      CellBlock{{std::max(column - 1, 0), std::max(row - 1, 0)}, {column, row}}.ForEachPost(doubt);
    }
  }
  for (const CellBlock& block : doubted) {
    block.ForEachPost([&](int column, int row) {
      if (column == block.first[0]) Spill::KeepUp();
      doubt(column, row);
    });
  }
  for (int row = 0; row < levels.rows(); ++row) {
    Spill::KeepUp();
    for (int column = row < rows ? columns : 0; column < levels.columns(); ++column)
      levels(column, row) = levels(std::min(column, columns - 1), std::min(row, rows - 1));
  }
  return levels;
}

LevelRange RangeOf(uint16_t level) { return {level, level}; }
LevelRange RangeOf(LevelRange range) { return range; }
LevelRange Union(LevelRange a, LevelRange b) {
  return {std::min(a.floor, b.floor), std::max(a.ceiling, b.ceiling)};
}

// Entry (i, j) covers `side` × `side` entries of `source`, from (i, j) * stride.
template <typename T>
Grid<LevelRange> SlideWindow(const Grid<T>& source, int stride, int side, uint32_t doubt_bits) {
  Grid<LevelRange> windows((source.columns() + stride - 1) / stride,
                           (source.rows() + stride - 1) / stride);
  std::vector<LevelRange> band(source.columns());
  for (int j = 0; j < windows.rows(); ++j) {
    std::ranges::fill(band, LevelRange{kUnknownLevel, 0});
    for (int row = j * stride; row < std::min(j * stride + side, source.rows()); ++row) {
      for (int column = 0; column < source.columns(); ++column) {
        band[column] = Union(band[column], RangeOf(source(column, row)));
      }
    }
    for (int i = 0; i < windows.columns(); ++i) {
      LevelRange range{kUnknownLevel, 0};
      for (int column = i * stride; column < std::min(i * stride + side, source.columns());
           ++column) {
        range = Union(range, band[column]);
      }
      windows(i, j) = {range.floor, range.ceiling < doubt_bits ? range.ceiling : kUnknownLevel};
    }
  }
  return windows;
}

// An interval may start anywhere within a stride, so a window covers a stride more than the span.
constexpr int kFineStride = 1 << BoundMaps::kFineStrideBits;
constexpr int kFineSideCells = BoundMaps::kFineSpanCells + kFineStride;
constexpr int kCoarseStride = 1 << BoundMaps::kCoarseStrideBits;
constexpr int kCoarseSideCells = BoundMaps::kCoarseSpanCells + kCoarseStride;

// The windows that SlideWindow would make differently, had these blocks of its source changed.
StaleBlocks WindowsOver(const StaleBlocks& changed, int stride, int side) {
  StaleBlocks windows;
  changed.ForEach([&](const GridBlock& block) {
    windows.Add({std::max(block.west - side + stride, 0) / stride,
                 std::max(block.north - side + stride, 0) / stride, block.east / stride,
                 block.south / stride});
  });
  return windows;
}

// Over a square of `source`, from every `step`th entry.
template <typename T>
LevelRange RangeOver(const PagedGrid<T>& source, int west, int north, int side, int step) {
  LevelRange range{kUnknownLevel, 0};
  for (int row = north; row < north + side; row += step) {
    for (int column = west; column < west + side; column += step) {
      range = Union(range, RangeOf(source(std::min(column, source.columns() - 1),
                                          std::min(row, source.rows() - 1))));
    }
  }
  return range;
}

}  // namespace

BoundMaps::BoundMaps(const Heights& heights, std::span<const CellBlock> doubted) {
  if (!TryExactScale(heights, 1) &&
      (heights.step_m == 1 || !TryExactScale(heights, heights.step_m))) {
    const double range_m = double{heights.highest_m} - heights.lowest_m;
    SetScale(heights.lowest_m, std::fmin((kUnknownLevel - 2) / range_m, kMaxLevelsPerMetre),
             kUnknownLevel);
  }
  scale_.steepest_step = SteepestStepMetres(heights.posts) * levels_per_m();
  Grid<uint16_t> posts = RoundPosts(heights.posts, scale_, doubted);
  Grid<LevelRange> fine = SlideWindow(posts, kFineStride, kFineSideCells + 1, doubt_bits());
  Grid<LevelRange> coarse =
      SlideWindow(fine, kCoarseStride / kFineStride,
                  (kCoarseSideCells - kFineSideCells) / kFineStride + 1, doubt_bits());
  scale_.ceiling = std::ranges::max(coarse.values(), {}, &LevelRange::ceiling).ceiling;
  posts_ = PagedGrid(std::move(posts));
  fine_.ranges = PagedGrid(std::move(fine));
  coarse_.ranges = PagedGrid(std::move(coarse));
}

void BoundMaps::Patch(const StaleBlocks& moved, absl::FunctionRef<float(int, int)> height_m) {
  const int last_column = posts_.columns() - kSparePosts - 1;
  const int last_row = posts_.rows() - kSparePosts - 1;
  StaleBlocks with_spares;
  moved.ForEach([&](GridBlock block) {
    if (block.east == last_column) block.east += kSparePosts;
    if (block.south == last_row) block.south += kSparePosts;
    with_spares.Add(block);
  });
  posts_.Overlay(with_spares, [&](int column, int row) -> uint16_t {
    column = std::min(column, last_column);
    row = std::min(row, last_row);
    const double own_m = height_m(column, row);
    GridBlock{column - 1, row - 1, column + 1, row + 1}
        .Within({0, 0, last_column, last_row})
        .ForEach([&](int u, int v) {
          if ((u == column) == (v == row)) return;
          scale_.steepest_step =
              std::fmax(scale_.steepest_step, std::abs(height_m(u, v) - own_m) * levels_per_m());
        });
    if (const uint16_t imported = posts_.Stored(column, row); imported >= doubt_bits())
      return imported;
    const double level = std::floor(ToLevels(own_m) + 0.5);
    const uint16_t kept =
        level >= 1 && level < doubt_bits() ? static_cast<uint16_t>(level) : kUnknownLevel;
    scale_.ceiling = std::max<uint32_t>(scale_.ceiling, kept);
    return kept;
  });
  PatchWindows(with_spares);
}

void BoundMaps::PatchWindows(const StaleBlocks& moved) {
  const StaleBlocks fine = WindowsOver(moved, kFineStride, kFineSideCells + 1);
  fine_.ranges.Overlay(fine, [&](int i, int j) {
    const auto [floor, ceiling] =
        RangeOver(posts_, i * kFineStride, j * kFineStride, kFineSideCells + 1, 1);
    return LevelRange{floor, ceiling < doubt_bits() ? ceiling : kUnknownLevel};
  });
  constexpr int kStride = kCoarseStride / kFineStride;
  constexpr int kSide = (kCoarseSideCells - kFineSideCells) / kFineStride + 1;
  // Fine windows that are this far apart just touch.
  constexpr int kStep = kFineSideCells / kFineStride;
  static_assert((kSide - 1) % kStep == 0);
  coarse_.ranges.Overlay(WindowsOver(fine, kStride, kSide), [&](int i, int j) {
    return RangeOver(fine_.ranges, i * kStride, j * kStride, kSide, kStep);
  });
}

size_t BoundMaps::patched_bytes() const {
  if (!is_patched()) return 0;
  return posts_.overlay()->bytes() + fine_.ranges.overlay()->bytes() +
         coarse_.ranges.overlay()->bytes();
}

void BoundMaps::SetScale(float lowest_m, double levels_per_m, uint32_t doubt_bits) {
  metres_per_level_ = 1 / levels_per_m;
  scale_ = {.base_m = (std::isnan(lowest_m) ? 0 : lowest_m) - metres_per_level_,
            .levels_per_m = levels_per_m,
            .doubt_bits = doubt_bits};
}

// A step is as many levels as fit, since the cullers' margin grows with the size of a level.
bool BoundMaps::TryExactScale(const Heights& heights, double step_m) {
  constexpr double kMaxLevels = LevelScale::kExactDoubtBits - 4;
  const double range_m = std::fmax(double{heights.highest_m} - heights.lowest_m, 0);
  double levels_per_m = 1 / step_m;
  if (!(range_m * levels_per_m <= kMaxLevels)) return false;
  while (2 * levels_per_m <= std::min(kMaxLevels / range_m, kMaxLevelsPerMetre)) levels_per_m *= 2;
  SetScale(heights.lowest_m, levels_per_m, LevelScale::kExactDoubtBits);
  // Other steps than a metre were rounded when they became floats.
  const float slack_m =
      step_m == 1 ? 0
                  : 0x1p-22F * std::max(std::abs(heights.lowest_m), std::abs(heights.highest_m));
  return std::ranges::all_of(heights.posts.values(), [&](float height_m) {
    return std::isnan(height_m) ||
           std::abs(HeightOf(LevelOf(height_m, scale_)) - height_m) <= slack_m;
  });
}

// As many as a positive int32_t leaves, and few enough for a fraction to be exact as a float.
int FractionBits(const BoundMaps& bounds) {
  const auto side =
      static_cast<uint32_t>(std::max(bounds.posts().columns(), bounds.posts().rows()));
  return std::min(20, 31 - static_cast<int>(std::bit_width(side)));
}

}  // namespace ridgeline
