#include "terrain/import/rasters/resample.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/status_macros.h"

namespace ridgeline {
namespace {

// The posts within two cells of the outlines, in grid coordinates.
Eigen::AlignedBox2i PostsNear(const std::vector<Outline>& outlines, const Grid<float>& heights) {
  Eigen::AlignedBox2i box;
  for (const Outline& outline : outlines) {
    for (const GridPoint& point : outline) {
      const Eigen::Vector2i post(static_cast<int>(point.u), static_cast<int>(point.v));
      box.extend(post - Eigen::Vector2i(2, 2)).extend(post + Eigen::Vector2i(3, 3));
    }
  }
  return box.clamp(
      {Eigen::Vector2i(1, 1), Eigen::Vector2i(heights.columns() - 2, heights.rows() - 2)});
}

// Every file paints its part in one pass before any file starts the next, so that no file's
// extended edge covers another's heights or voids.
enum class Pass : uint8_t { kAmongPixels, kOuterHalfPixel, kBeyondOutline };

void Paint(const Mosaic& mosaic, const PixelMap& to_pixels, const Eigen::AlignedBox2i& posts,
           Pass pass, int reach, Grid<float>& heights, const Progress& progress) {
  const auto is_open = [pass](float height) {
    return pass == Pass::kBeyondOutline ? height == kUncovered : !std::isfinite(height);
  };
  std::vector<double> x(posts.sizes().x() + 1);
  std::vector<double> y(x.size());
  for (int v = posts.min().y(); v <= posts.max().y(); ++v) {
    progress("resampling", (static_cast<int>(pass) + static_cast<double>(v) / heights.rows()) / 3);
    to_pixels.MapRow(posts.min().x(), v, x, y);
    float* row = &heights(posts.min().x(), v);
    for (size_t i = 0; i < x.size(); ++i) {
      if (!is_open(row[i])) continue;
      const float height = mosaic.Interpolate(x[i], y[i], pass == Pass::kAmongPixels ? 0 : reach);
      if (height == kUncovered) continue;
      if (pass == Pass::kOuterHalfPixel &&
          !mosaic.Covers(static_cast<int>(std::lround(x[i])), static_cast<int>(std::lround(y[i]))))
        continue;
      row[i] = height;
    }
  }
}

std::vector<size_t> FinestFirst(const Lattice& lattice) {
  std::vector<size_t> order(lattice.sources.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) {
    return std::pair(Coarseness(lattice.sources[i].pixel_m, lattice.sources[0].pixel_m), i);
  });
  return order;
}

absl::Status PaintAll(const std::vector<Mosaic>& mosaics, const Lattice& lattice,
                      Grid<float>& heights, const Progress& progress) {
  for (const Pass pass : {Pass::kAmongPixels, Pass::kOuterHalfPixel, Pass::kBeyondOutline}) {
    for (const size_t i : FinestFirst(lattice)) {
      ASSIGN_OR_RETURN(const PixelMap to_pixels,
                       PixelMap::Between(lattice.grid(), PixelsOf(mosaics[i])));
      const Lattice::Source& source = lattice.sources[i];
      // A triangle under the outline may have a post a whole diagonal beyond it.
      const double diagonal_m = std::hypot(lattice.layout.spacing_x_m, lattice.layout.spacing_y_m);
      // The last pixel that thinning keeps may be nearly a whole one short of the outline.
      const int reach = static_cast<int>(
          std::ceil(diagonal_m / (source.pixel_m * source.stride) + (source.stride > 1 ? 1 : 0.6)));
      Paint(mosaics[i], to_pixels, PostsNear(source.outlines, heights), pass, reach, heights,
            progress);
    }
  }
  return absl::OkStatus();
}

// The edge heights of two files must not meet across the gap between them.
void OpenGaps(Sheet& sheet) {
  constexpr int kReach = 4;
  const auto covers = [&sheet](int column, int row) {
    const GridPoint post{1.0 * column, 1.0 * row};
    return sheet.Spans(post) && sheet.Covers(post);
  };
  const auto is_covered_towards = [&](int column, int row, int east, int south) {
    for (int step = 1; step <= kReach; ++step) {
      if (covers(column + step * east, row + step * south)) return true;
    }
    return false;
  };
  sheet.Alter([&](Grid<float>& posts) {
    for (int row = 1; row <= sheet.rows(); ++row) {
      for (int column = 1; column <= sheet.columns(); ++column) {
        if (std::isnan(posts(column, row)) || covers(column, row)) continue;
        if ((is_covered_towards(column, row, 1, 0) && is_covered_towards(column, row, -1, 0)) ||
            (is_covered_towards(column, row, 0, 1) && is_covered_towards(column, row, 0, -1))) {
          posts(column, row) = kVoid;
        }
      }
    }
    Sheet::RepeatEdges(posts);
  });
}

absl::StatusOr<ResamplingError> MeasureError(const std::vector<Mosaic>& mosaics,
                                             const Lattice& lattice, const Sheet& sheet,
                                             const Progress& progress) {
  double sum_of_squares = 0;
  double compared = 0;
  double worst = 0;
  int64_t lost = 0;
  for (const Mosaic& mosaic : mosaics) {
    ASSIGN_OR_RETURN(const PixelMap to_grid, PixelMap::Between(PixelsOf(mosaic), lattice.grid()));
    std::vector<double> u(mosaic.columns());
    std::vector<double> v(u.size());
    for (int row = 0; row < mosaic.rows(); ++row) {
      progress("measuring the resampling error", static_cast<double>(row) / mosaic.rows());
      to_grid.MapRow(0, row, u, v);
      for (int column = 0; column < mosaic.columns(); ++column) {
        if (!sheet.Spans({u[column], v[column]})) continue;
        const double error =
            std::abs(sheet.HeightAt(u[column], v[column]) - mosaic.heights()(column, row));
        if (std::isnan(error) && !std::isnan(mosaic.heights()(column, row))) ++lost;
        if (std::isnan(error)) continue;
        sum_of_squares += error * error;
        compared += 1;
        worst = std::max(worst, error);
      }
    }
  }
  return ResamplingError{std::sqrt(sum_of_squares / std::max(compared, 1.0)), worst, lost};
}

}  // namespace

absl::StatusOr<Sheet> Resample(std::vector<Mosaic> mosaics, const Lattice& lattice,
                               const ImportOptions& options, ImportReport& report) {
  for (Mosaic& mosaic : mosaics) RETURN_IF_ERROR(mosaic.Read(options, report));
  Grid<float> posts(lattice.columns + 2, lattice.rows + 2, kUncovered);
  RETURN_IF_ERROR(PaintAll(mosaics, lattice, posts, options.progress));
  std::ranges::replace(posts.values(), kUncovered, kVoid);
  Sheet::RepeatEdges(posts);
  Provenance provenance{.ends_at_outlines = true};
  for (const size_t i : FinestFirst(lattice)) {
    for (const Mosaic::Tile& tile : mosaics[i].tiles())
      provenance.zeros_are_sea |= tile.file.zeros_are_sea;
    const std::vector<Outline>& outlines = lattice.sources[i].outlines;
    for (size_t tile = 0; tile < outlines.size(); ++tile)
      provenance.files.push_back({lattice.sources[i].names[tile], outlines[tile]});
  }
  const bool may_have_gaps = provenance.files.size() > 1;
  Sheet sheet(SheetMap(lattice.layout, lattice.columns, lattice.rows), std::move(posts),
              std::move(provenance));
  if (may_have_gaps) OpenGaps(sheet);
  ASSIGN_OR_RETURN(report.resampling, MeasureError(mosaics, lattice, sheet, options.progress));
  return sheet;
}

}  // namespace ridgeline
