// A Mosaic is the tiles of one lattice, as one raster.
#pragma once

#include <Eigen/Geometry>
#include <array>
#include <limits>
#include <vector>

#include "absl/status/status.h"
#include "base/grid.h"
#include "terrain/frames/pixel_map.h"
#include "terrain/import/rasters/raster_file.h"

namespace ridgeline {

// During import, a height that no file speaks for, as opposed to one that a file says is a void.
inline constexpr float kUncovered = std::numeric_limits<float>::infinity();

// Files whose pixels lie on one lattice, so that triangles and interpolation run across their
// seams.
class Mosaic {
 public:
  struct Tile {
    RasterFile file;
    Eigen::AlignedBox2i pixels;  // first and last, in the mosaic
  };

  // One mosaic for each lattice, in the order of their first files.
  static std::vector<Mosaic> Group(const std::vector<RasterFile>& files);

  const std::vector<Tile>& tiles() const { return tiles_; }
  const OGRSpatialReference& crs() const { return tiles_.front().file.crs; }
  Eigen::Affine2d pixel_to_crs() const;
  int columns() const { return extent_.sizes().x() + 1; }
  int rows() const { return extent_.sizes().y() + 1; }

  // For resampling, as are the functions after this one, which need it to have succeeded.
  absl::Status Read(const ImportOptions& options, ImportReport& report);

  const Grid<float>& heights() const { return heights_; }
  bool Covers(int column, int row) const;
  // A pixel that no tile covers takes the edge height of the nearest tile within `reach` pixels.
  float HeightAt(int column, int row, int reach) const;
  // Bilinear, in pixel coordinates; void, or else uncovered, if any pixel that has a say is.
  float Interpolate(double x, double y, int reach) const;

 private:
  static constexpr int kBlockSide = 256;

  bool Adopt(const RasterFile& file);
  void IndexTiles();
  // In order, and among them all that are within `reach` of the pixel.
  const std::vector<Eigen::AlignedBox2i>& TilesNear(const Eigen::Vector2i& pixel, int reach) const;

  std::vector<Tile> tiles_;
  Eigen::AlignedBox2i extent_;
  Grid<float> heights_;
  // Otherwise each pixel of the sea among a thousand tiles would look at them all.
  std::vector<Eigen::AlignedBox2i> all_tiles_;
  std::vector<std::vector<Eigen::AlignedBox2i>> tiles_by_block_;
};

Eigen::Vector2d LastPixel(const Mosaic& mosaic);
Plane PixelsOf(const Mosaic& mosaic);
// An error names the mosaic's first file.
absl::StatusOr<PixelMap> MapFrom(const Mosaic& mosaic, const Plane& to);
absl::Status NotOnEarth(const Mosaic& mosaic);
// Of the box from (0, 0) to `size`.
std::array<Eigen::Vector2d, 9> CornersEdgesAndCentre(const Eigen::Vector2d& size);

}  // namespace ridgeline
