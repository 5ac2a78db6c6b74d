// A Sheet is one rectangle of posts, kept as its files have them: a post at each pixel's centre,
// and two flat triangles a cell, split from its north-west to its south-east post.
//
// A ring of posts round the raster carries it through its outer half pixel, so no walk needs a
// special case there. They repeat the edge, or are the next tile's if that is on another sheet.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "terrain/ground/bound_maps.h"
#include "terrain/ground/data_extent.h"
#include "terrain/ground/sheet_map.h"

namespace ridgeline {

inline constexpr float kVoid = std::numeric_limits<float>::quiet_NaN();

// The cullers index a sheet's posts with 32-bit byte offsets, and keep their position error under a
// cell.
inline constexpr int kMaxPostsPerSide = 130'000;
inline constexpr int64_t kMaxSheetPosts = 1'000'000'000;

// The plane of one triangle. Its heights are NaN if the triangle is a void.
struct Facet {
  bool is_void() const { return std::isnan(rise_per_u + rise_per_v); }
  double HeightAt(double u, double v) const {
    return north_west_m + (u - column) * rise_per_u + (v - row) * rise_per_v;
  }
  // Upward, in the working frame. It takes what a metre east and a metre north add to u and v.
  Vector3 Normal(const std::array<GridPoint, 2>& steps) const {
    const auto fall = [this](const GridPoint& step) {
      return -(rise_per_u * step.u + rise_per_v * step.v);
    };
    return Normalised({fall(steps[0]), fall(steps[1]), 1});
  }

  int column = 0;
  int row = 0;
  double north_west_m = 0;
  double rise_per_u = 0;
  double rise_per_v = 0;
};

// Where a sheet's posts came from.
struct Provenance {
  struct File {
    std::string name;
    Outline outline;
  };

  // Where they overlap, the first counts.
  std::vector<File> files;
  // On the west, north, east and south: whether the ring holds posts of another tile.
  std::array<bool, 4> goes_on{};
  // Whether the files' outlines are the edge of the terrain, as they are if it was resampled.
  bool ends_at_outlines = false;
  // The rest are only for the import. What one unit of the files' values is worth, and whether
  // those are whole numbers.
  double step_m = 1;
  bool is_in_whole_steps = false;
  bool zeros_are_sea = false;  // as in SRTM and DTED
};

// Copies share their posts.
class Sheet {
 public:
  // `posts` holds metres, or kVoid, and has its ring.
  Sheet(SheetMap map, Grid<float> posts, Provenance provenance = {});
  // Fills the ring of such a grid with the posts beside it.
  static void RepeatEdges(Grid<float>& posts);

  // While it is being imported. `change(posts)` may set any of them.
  template <typename Change>
  void Alter(Change change) {
    change(heights_.unshared());
    TidyPosts();
  }
  // Ends the import, and builds the bound maps.
  void Seal(std::span<const CellBlock> doubted);
  bool is_sealed() const { return bounds_.posts().size() > 0; }
  // For a copy of a sealed sheet. `heights_m(block)` gives each block's new posts.
  void Patch(const StaleBlocks& blocks, absl::FunctionRef<Grid<float>(const GridBlock&)> heights_m);
  size_t patched_bytes() const {
    return patches_ == nullptr ? 0 : patches_->bytes() + bounds_.patched_bytes();
  }

  const SheetMap& map() const { return map_; }
  int columns() const { return map_.columns(); }
  int rows() const { return map_.rows(); }
  const Provenance& provenance() const { return *provenance_; }
  // Each once, in order.
  std::vector<std::string_view> FileNames() const;
  // Where its triangles are all between real posts.
  GridBox inside() const;
  // No post is outside this range.
  float lowest_m() const { return lowest_m_; }
  float highest_m() const { return highest_m_; }
  size_t bytes() const;

  // These take grid coordinates, so the ring is included.
  [[gnu::always_inline]] float PostAt(int column, int row) const {
    if (patches_ != nullptr) [[unlikely]] {
      if (const float* patched_m = patches_->Find(column, row)) return *patched_m;
    }
    return ImportedPostAt(column, row);
  }
  [[gnu::always_inline]] float ImportedPostAt(int column, int row) const {
    // A database holds 0 as −0.
    if (heights_.columns() > 0) return heights_.Stored(column, row) + 0.0F;
    const uint16_t level = bounds_.posts().Stored(column, row);
    return level == kUnknownLevel ? kVoid : bounds_.HeightOf(level);
  }

  // As PostAt for each of the block's posts, row by row, but a vector at a time.
  void ReadPosts(const CellBlock& block, double* heights_m) const;

  // For a loop that will soon want the cell under a point, which may be anywhere.
  [[gnu::always_inline]] void Prefetch(const GridPoint& point) const {
    if (!Spans(point)) return;
    if (heights_.columns() > 0)
      return heights_.Prefetch(static_cast<int>(point.u), static_cast<int>(point.v));
    bounds_.posts().Prefetch(static_cast<int>(point.u), static_cast<int>(point.v));
  }

  // A post that is trusted there is the ground, and no other sheet's.
  const BoundMaps& bounds() const { return bounds_; }

  // False for NaN. The functions below require a point for which this is true.
  bool Spans(const GridPoint& point) const { return spanned_.Holds(point); }
  // Whether the terrain reaches it.
  bool Covers(const GridPoint& point) const {
    return extent_ == nullptr || extent_->Contains(point.u, point.v);
  }
  bool covers_all() const { return extent_ == nullptr; }

  // The triangle under a point; on the rim of a void, the known one.
  Facet FacetAt(double u, double v) const {
    const int column = static_cast<int>(u);
    const int row = static_cast<int>(v);
    const Facet facet = FacetOf(column, row, u - column >= v - row);
    if (!facet.is_void()) [[likely]]
      return facet;
    // Member by member, so that the usual one need not go through memory to merge with this.
    const Facet known = KnownFacetBeside(u, v);
    return {known.column, known.row, known.north_west_m, known.rise_per_u, known.rise_per_v};
  }
  // NaN over a void.
  double HeightAt(double u, double v) const { return FacetAt(u, v).HeightAt(u, v); }
  // The name of the file that gave the ground there; empty if that is not known.
  std::string_view FileAt(const GridPoint& point) const;
  // The upward unit normal in the working frame.
  Vector3 NormalAt(double u, double v) const;

 private:
  friend StoredParts;

  Sheet(SheetMap map, Provenance provenance);
  void TidyPosts();

  [[gnu::always_inline]] Facet FacetOf(int column, int row, bool north_east_half) const {
    const double north_west = PostAt(column, row);
    const double south_east = PostAt(column + 1, row + 1);
    const double corner = north_east_half ? PostAt(column + 1, row) : PostAt(column, row + 1);
    const double to_corner = corner - north_west;
    const double from_corner = south_east - corner;
    return {column, row, north_west, north_east_half ? to_corner : from_corner,
            north_east_half ? from_corner : to_corner};
  }
  // Void if there is none.
  Facet KnownFacetBeside(double u, double v) const;

  SheetMap map_;
  GridBox spanned_;
  std::shared_ptr<const TileOverlay<float>> patches_;
  PagedGrid<float> heights_;  // empty if the levels are exact
  BoundMaps bounds_;
  std::shared_ptr<const Provenance> provenance_;
  std::shared_ptr<const DataExtent> extent_;
  float lowest_m_ = kVoid;
  float highest_m_ = kVoid;
};

}  // namespace ridgeline
