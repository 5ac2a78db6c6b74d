#include "terrain/import/rasters/lattice.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "base/status_macros.h"

namespace ridgeline {
namespace {

using Eigen::Vector2d;

constexpr double kMaxPixelsReadWhole = 1 << 26;
// Towards a pole a degree of longitude shrinks to nothing, and the posts must not follow it there.
constexpr double kMaxUnequalPixelSides = 8;
// A projected edge is curved. Chords this short stray from it by less than the outline is grown, so
// a point on a tile's very edge is inside.
constexpr int kOutlineChordPixels = 16;
constexpr double kOutlineGrowthPixels = 0.01;

// In the working frame, as (x, y) in place of (u, v).
Outline OutlineOf(const Mosaic::Tile& tile, const PixelMap& to_working) {
  const double growth = 0.5 + (to_working.is_affine() ? kRimCells : kOutlineGrowthPixels);
  const Vector2d low = tile.pixels.min().cast<double>().array() - growth;
  const Vector2d high = tile.pixels.max().cast<double>().array() + growth;
  const std::array<Vector2d, 5> corners{low, {high.x(), low.y()}, high, {low.x(), high.y()}, low};
  Outline outline;
  for (size_t side = 0; side < 4; ++side) {
    const Vector2d along = corners[side + 1] - corners[side];
    const int chords =
        to_working.is_affine() ? 1 : 1 + static_cast<int>(along.norm() / kOutlineChordPixels);
    for (int chord = 0; chord < chords; ++chord) {
      const Vector2d point = to_working(corners[side] + along * chord / chords);
      outline.push_back({point.x(), point.y()});
    }
  }
  return outline;
}

absl::StatusOr<Lattice::Source> Survey(const Mosaic& mosaic, const OGRSpatialReference& working) {
  ASSIGN_OR_RETURN(const PixelMap to_working, MapFrom(mosaic, {working}));
  double shortest = HUGE_VAL;
  double longest = 0;
  for (const Vector2d& pixel : CornersEdgesAndCentre(LastPixel(mosaic))) {
    for (const Vector2d& half : {Vector2d(0.5, 0), Vector2d(0, 0.5)}) {
      const double side = (to_working(pixel + half) - to_working(pixel - half)).norm();
      shortest = std::min(shortest, side);
      longest = std::max(longest, side);
    }
  }
  Lattice::Source source{.pixel_m = std::max(shortest, longest / kMaxUnequalPixelSides),
                         .longest_pixel_m = longest};
  for (const Mosaic::Tile& tile : mosaic.tiles()) {
    source.outlines.push_back(OutlineOf(tile, to_working));
    source.names.push_back(tile.file.name());
    const auto is_lost = [](const GridPoint& point) { return !std::isfinite(point.u + point.v); };
    if (std::ranges::any_of(source.outlines.back(), is_lost)) return NotOnEarth(mosaic);
  }
  return source;
}

// Shifts the lattice by whole cells until it just covers the outlines, and converts those
// to grid coordinates.
absl::Status FitGrid(Lattice& lattice) {
  const Eigen::Affine2d to_grid = lattice.grid().to_crs.inverse();
  Eigen::AlignedBox2d box;
  for (const Lattice::Source& source : lattice.sources) {
    for (const Outline& outline : source.outlines) {
      for (const GridPoint& point : outline) box.extend(to_grid * Vector2d(point.u, point.v));
    }
  }
  // A post reaches half a cell.
  const double reach = 0.5 + 2 * kRimCells;
  const Vector2d first = (box.min().array() + reach).floor();
  const Vector2d size = (box.max().array() - reach).ceil() - first.array() + 1;
  if (size.maxCoeff() > kMaxPostsPerSide || (size.array() + 4).prod() > kMaxSheetPosts) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "the terrain would be %.0f x %.0f posts, over the limit of %d a side and %d in all; load "
        "a part with --bounds, or coarsen it with --cell-size",
        size.x(), size.y(), kMaxPostsPerSide, kMaxSheetPosts));
  }
  lattice.columns = std::max(1, static_cast<int>(size.x()));
  lattice.rows = std::max(1, static_cast<int>(size.y()));
  lattice.layout.west_m += (first.x() - 1) * lattice.layout.spacing_x_m;
  lattice.layout.north_m -= (first.y() - 1) * lattice.layout.spacing_y_m;
  for (Lattice::Source& source : lattice.sources) {
    for (Outline& outline : source.outlines) {
      for (GridPoint& point : outline) {
        const Vector2d grid = to_grid * Vector2d(point.u, point.v) - first + Vector2d::Ones();
        point = {grid.x(), grid.y()};
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

Plane Lattice::grid() const {
  return {crs, Eigen::Translation2d(layout.west_m, layout.north_m) *
                   Eigen::Scaling(layout.spacing_x_m, -layout.spacing_y_m) *
                   Eigen::Translation2d(-1, -1)};
}

absl::StatusOr<Lattice> Lattice::Over(const std::vector<Mosaic>& mosaics,
                                      const OGRSpatialReference& crs,
                                      std::optional<double> cell_size_m) {
  Lattice lattice{crs};
  for (const Mosaic& mosaic : mosaics) {
    ASSIGN_OR_RETURN(lattice.sources.emplace_back(), Survey(mosaic, crs));
  }
  const double finest_m = std::ranges::min_element(lattice.sources, {}, &Source::pixel_m)->pixel_m;
  const double spacing_m = cell_size_m.value_or(RoundDownToThreeDigits(finest_m));
  lattice.layout = {0, 0, spacing_m, spacing_m};
  RETURN_IF_ERROR(FitGrid(lattice));
  if (cell_size_m.has_value() && std::max(lattice.columns, lattice.rows) < 3) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "a cell size of %g m would leave next to nothing of the terrain", *cell_size_m));
  }
  return lattice;
}

void Lattice::Thin(std::vector<Mosaic>& mosaics, ImportReport& report) {
  for (size_t i = 0; i < mosaics.size(); ++i) {
    const double pixels_in_cell = layout.spacing_x_m / sources[i].longest_pixel_m;
    const auto stride = static_cast<int>(pixels_in_cell / 2 + 1e-6);
    if (stride < 2 ||
        static_cast<double>(mosaics[i].columns()) * mosaics[i].rows() <= kMaxPixelsReadWhole)
      continue;
    std::vector<RasterFile> parts;
    for (const auto& [file, pixels] : mosaics[i].tiles()) {
      // Counted through the whole mosaic, so that its tiles still share a lattice.
      const Eigen::Vector2i first =
          pixels.min().unaryExpr([stride](int at) { return (stride - at % stride) % stride; });
      const Eigen::AlignedBox2i kept(first, pixels.sizes());
      if (!kept.isEmpty()) parts.push_back(file.Part(kept, stride));
    }
    std::vector<Mosaic> thinned = Mosaic::Group(parts);
    if (thinned.size() != 1) continue;
    mosaics[i] = std::move(thinned.front());
    sources[i].stride = stride;
    report.warnings.push_back(absl::StrFormat(
        "%s: for this cell size only one pixel in %d is read each way, and the resampling error is "
        "measured at those",
        parts.front().path, stride));
  }
}

}  // namespace ridgeline
