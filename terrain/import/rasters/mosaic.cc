#include "terrain/import/rasters/mosaic.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "terrain/ground/ground.h"
#include "terrain/import/input_file.h"

namespace ridgeline {
namespace {

// Headers round their corners and pixel sizes; a thousandth of a pixel is no misplacement.
constexpr double kLatticeTolerancePixels = 1e-3;
constexpr double kFarthestPixels = 1e8;  // well within an int
// A weight this small is rounding, and must not let a void spread to the post beside it.
constexpr double kNoWeight = 1e-6;

}  // namespace

std::vector<Mosaic> Mosaic::Group(const std::vector<RasterFile>& files) {
  std::vector<Mosaic> mosaics;
  for (const RasterFile& file : files) {
    if (!std::ranges::any_of(mosaics, [&file](Mosaic& mosaic) { return mosaic.Adopt(file); })) {
      mosaics.emplace_back().Adopt(file);
    }
  }
  for (Mosaic& mosaic : mosaics) {
    const Eigen::Vector2i shift = -mosaic.extent_.min();
    for (Tile& tile : mosaic.tiles_) tile.pixels.translate(shift);
    mosaic.extent_.translate(shift);
  }
  return mosaics;
}

bool Mosaic::Adopt(const RasterFile& file) {
  const Eigen::Vector2i last(file.columns - 1, file.rows - 1);
  Eigen::Vector2i first = Eigen::Vector2i::Zero();
  if (!tiles_.empty()) {
    const RasterFile& anchor = tiles_.front().file;
    if (!file.crs.IsEmpty() && file.crs.IsSame(&anchor.crs) == 0) return false;
    Eigen::Affine2d to_crs = file.pixel_to_crs;
    if (file.crs.IsGeographic() != 0) {
      // Tiles on both sides of the date line are neighbours.
      const double turn = 2 * std::numbers::pi / file.crs.GetAngularUnits();
      const double apart = to_crs.translation().x() - anchor.pixel_to_crs.translation().x();
      to_crs.translation().x() -= turn * std::round(apart / turn);
    }
    const Eigen::Affine2d to_anchor = anchor.pixel_to_crs.inverse() * to_crs;
    const Eigen::Vector2d offset = to_anchor.translation().array().round();
    const Eigen::Matrix2d interval = to_anchor.linear() - Eigen::Matrix2d::Identity();
    const double misfit = (to_anchor.translation() - offset).norm() +
                          (interval.cwiseAbs() * Eigen::Vector2d(file.columns, file.rows)).norm();
    if (misfit > kLatticeTolerancePixels || offset.norm() > kFarthestPixels) return false;
    first = offset.cast<int>();
  }
  tiles_.push_back({file, {first, first + last}});
  extent_.extend(tiles_.back().pixels);
  return true;
}

Eigen::Affine2d Mosaic::pixel_to_crs() const {
  const Tile& anchor = tiles_.front();
  return anchor.file.pixel_to_crs * Eigen::Translation2d(-anchor.pixels.min().cast<double>());
}

absl::Status Mosaic::Read(const ImportOptions& options, ImportReport& report) {
  IndexTiles();
  heights_ = Grid<float>(columns(), rows(), kVoid);
  for (const Tile& tile : tiles_) {
    RETURN_IF_ERROR(ReadHeights(tile.file, tile.pixels.min().x(), tile.pixels.min().y(), heights_,
                                options.progress, report));
  }
  return absl::OkStatus();
}

void Mosaic::IndexTiles() {
  const Eigen::Vector2i last = extent_.max() / kBlockSide;
  tiles_by_block_.resize(static_cast<size_t>(last.x() + 1) * (last.y() + 1));
  for (const Tile& tile : tiles_) {
    all_tiles_.push_back(tile.pixels);
    const Eigen::Vector2i low = (tile.pixels.min().array() / kBlockSide - 1).max(0);
    const Eigen::Vector2i high = (tile.pixels.max().array() / kBlockSide + 1).min(last.array());
    for (int y = low.y(); y <= high.y(); ++y) {
      for (int x = low.x(); x <= high.x(); ++x)
        tiles_by_block_[static_cast<size_t>(y) * (last.x() + 1) + x].push_back(tile.pixels);
    }
  }
}

const std::vector<Eigen::AlignedBox2i>& Mosaic::TilesNear(const Eigen::Vector2i& pixel,
                                                          int reach) const {
  if (reach > kBlockSide) return all_tiles_;
  const Eigen::Vector2i block = pixel.cwiseMax(0).cwiseMin(extent_.max()) / kBlockSide;
  return tiles_by_block_[static_cast<size_t>(block.y()) * (extent_.max().x() / kBlockSide + 1) +
                         block.x()];
}

bool Mosaic::Covers(int column, int row) const {
  const Eigen::Vector2i pixel(column, row);
  return std::ranges::any_of(TilesNear(pixel, 0),
                             [&](const Eigen::AlignedBox2i& tile) { return tile.contains(pixel); });
}

float Mosaic::HeightAt(int column, int row, int reach) const {
  const Eigen::Vector2i pixel(column, row);
  float height = extent_.contains(pixel) ? heights_(column, row) : kVoid;
  if (!std::isnan(height)) return height;
  height = kUncovered;
  int least_distance = 2 * reach + 1;
  for (const Eigen::AlignedBox2i& tile : TilesNear(pixel, reach)) {
    const Eigen::Vector2i nearest = pixel.cwiseMax(tile.min()).cwiseMin(tile.max());
    const Eigen::Vector2i apart = (nearest - pixel).cwiseAbs();
    if (apart.maxCoeff() > reach || apart.sum() >= least_distance) continue;
    least_distance = apart.sum();
    height = heights_(nearest.x(), nearest.y());
  }
  return height;
}

float Mosaic::Interpolate(double x, double y, int reach) const {
  if (!(x > -reach - 1 && x < columns() + reach && y > -reach - 1 && y < rows() + reach))
    return kUncovered;
  const int column = static_cast<int>(std::floor(x + kNoWeight));
  const int row = static_cast<int>(std::floor(y + kNoWeight));
  const auto blend = [](double weight, auto height_at) -> double {
    const double first = height_at(0);
    if (weight < kNoWeight) return first;
    const double second = height_at(1);
    // A sum is void if either is, and otherwise uncovered if either is.
    return std::isfinite(first + second) ? first + weight * (second - first) : first + second;
  };
  return static_cast<float>(blend(y - row, [&](int south) {
    return blend(x - column, [&](int east) { return HeightAt(column + east, row + south, reach); });
  }));
}

std::array<Eigen::Vector2d, 9> CornersEdgesAndCentre(const Eigen::Vector2d& size) {
  std::array<Eigen::Vector2d, 9> points;
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      points[row * 3 + column] = size.cwiseProduct(Eigen::Vector2d(column, row)) / 2;
    }
  }
  return points;
}

Eigen::Vector2d LastPixel(const Mosaic& mosaic) {
  return {mosaic.columns() - 1, mosaic.rows() - 1};
}

Plane PixelsOf(const Mosaic& mosaic) {
  return {mosaic.crs(), mosaic.pixel_to_crs(), LastPixel(mosaic) / 2};
}

absl::Status NotOnEarth(const Mosaic& mosaic) {
  return absl::InvalidArgumentError(absl::StrCat(
      mosaic.tiles().front().file.path, ": its extent cannot be mapped from ", NameOf(mosaic.crs()),
      " to one flat frame; check the CRS (--terrain-crs), or load a part with --bounds"));
}

absl::StatusOr<PixelMap> MapFrom(const Mosaic& mosaic, const Plane& to) {
  absl::StatusOr<PixelMap> map = PixelMap::Between(PixelsOf(mosaic), to);
  if (!map.ok()) return Refuse(mosaic.tiles().front().file.path, map.status().message());
  return map;
}

}  // namespace ridgeline
