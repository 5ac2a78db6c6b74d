// RasterFile: one elevation file: where its pixels are, and its heights in metres.
#pragma once

#include <ogr_spatialref.h>

#include <Eigen/Geometry>
#include <cmath>
#include <string>

#include "absl/status/statusor.h"
#include "base/grid.h"
#include "terrain/import/import_terrain.h"

namespace ridgeline {

// The pixels that are to be read, which may be only some of the file's.
struct RasterFile {
  // From the first of `pixels`, every `step`th up to the last.
  RasterFile Part(const Eigen::AlignedBox2i& pixels, int step = 1) const;
  // Without its folder, which is no business of a client's.
  std::string name() const;
  float HeightOf(double value) const {
    return static_cast<float>(value * metres_per_value + offset_m);
  }

  std::string path;
  Eigen::Vector2i first_in_file = Eigen::Vector2i::Zero();
  int stride = 1;
  int columns = 0;
  int rows = 0;
  Eigen::Affine2d pixel_to_crs;  // (0, 0) is the centre of the first pixel
  OGRSpatialReference crs;       // horizontal; empty for local metres
  VerticalDatum datum = VerticalDatum::kEgm96;
  DatumSource datum_source = DatumSource::kAssumed;
  bool zeros_are_sea = false;  // by its format's specification
  bool has_whole_values = false;
  double metres_per_value = 1;
  double offset_m = 0;
};

// Orders rasters by their pixels' sizes. Those within a percent of each other count as equal, so
// that the order given decides.
inline double Coarseness(double pixel_m, double first_pixel_m) {
  return std::round(50 * std::log(pixel_m / first_pixel_m));
}

// Reads the header only.
absl::StatusOr<RasterFile> InspectRaster(const std::string& path, const ImportOptions& options,
                                         ImportReport& report);

// Writes the file's known values into `heights` from (column, row) on, wherever that is still void.
absl::Status ReadValues(const RasterFile& file, int column, int row, Grid<float>& heights,
                        const Progress& progress);
// The same, less any that cannot be heights.
absl::Status ReadHeights(const RasterFile& file, int column, int row, Grid<float>& heights,
                         const Progress& progress, ImportReport& report);

}  // namespace ridgeline
