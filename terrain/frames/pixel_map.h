// A PixelMap takes points between rasters and CRSs.
#pragma once

#include <ogr_spatialref.h>

#include <Eigen/Geometry>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "terrain/frames/gdal_support.h"

namespace ridgeline {

// Coordinates that are an affine step away from a CRS, such as a raster's pixels.
struct Plane {
  OGRSpatialReference crs;
  Eigen::Affine2d to_crs = Eigen::Affine2d::Identity();
  // A point in the middle of the area of interest; longitudes are wrapped to lie round it, and a
  // datum shift from this plane must hold there.
  std::optional<Eigen::Vector2d> centre;
};

void ApplyAffine(const Eigen::Affine2d& affine, std::span<double> x, std::span<double> y);

// Maps one plane to another. A point that has no image becomes NaN.
class PixelMap {
 public:
  static absl::StatusOr<PixelMap> Between(const Plane& from, const Plane& to);

  bool is_affine() const { return transform_ == nullptr; }
  Eigen::Vector2d operator()(Eigen::Vector2d point) const;
  void Map(std::span<double> x, std::span<double> y) const;

  // Maps (first_column + i, row) to (x[i], y[i]). Where that is right to a ten-thousandth of a
  // unit it interpolates, which is tens of times faster than projecting each point.
  void MapRow(int first_column, int row, std::span<double> x, std::span<double> y) const;

 private:
  PixelMap() = default;

  Eigen::Affine2d before_;
  Transform transform_;
  Eigen::Affine2d after_;
  double source_pole_ = HUGE_VAL;  // latitude, if the source is geographic
  double target_turn_ = 0;         // 360 degrees, if the target is geographic
  double target_longitude_ = 0;
};

}  // namespace ridgeline
