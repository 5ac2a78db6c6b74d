#include "tests/support/oracles/geodesic_oracle.h"

#include <gdal_priv.h>
#include <geodesic.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace ridgeline {
namespace {

geod_geodesicline GeodesicBetween(const Vector3& from, const Vector3& to) {
  geod_geodesic earth{};
  geod_init(&earth, 6'378'137, 1 / 298.257'223'563);
  geod_geodesicline line{};
  geod_inverseline(&line, &earth, from.y, from.x, to.y, to.x, 0);
  return line;
}

}  // namespace

GeodesicOracle::GeodesicOracle(const std::vector<std::string>& files) {
  GDALAllRegister();
  for (const std::string& file : files) {
    const GDALDatasetUniquePtr dataset(GDALDataset::Open(file.c_str(), GDAL_OF_RASTER));
    const int columns = dataset->GetRasterXSize();
    const int rows = dataset->GetRasterYSize();
    Raster raster{{}, Grid<float>(columns, rows)};
    GDALRasterBand& band = *dataset->GetRasterBand(1);
    if (dataset->GetGeoTransform(raster.geotransform.data()) != CE_None ||
        band.RasterIO(GF_Read, 0, 0, columns, rows, &raster.heights(0, 0), columns, rows,
                      GDT_Float32, 0, 0, nullptr) != CE_None)
      throw std::runtime_error("cannot read " + file);
    std::replace_if(
        &raster.heights(0, 0), &raster.heights(0, 0) + raster.heights.values().size(),
        [](float height) { return height < -30'000; }, NAN);
    rasters_.push_back(std::move(raster));
  }
}

std::vector<Vector3> GeodesicOracle::Posts(int stride) const {
  std::vector<Vector3> posts;
  for (const auto& [geo, heights] : rasters_) {
    for (int at = 0; at < heights.columns() * heights.rows(); at += stride) {
      const auto [row, column] = std::div(at, heights.columns());
      if (std::isnan(heights(column, row))) continue;
      posts.push_back({std::remainder(geo[0] + (column + 0.5) * geo[1], 360),
                       geo[3] + (row + 0.5) * geo[5], heights(column, row)});
    }
  }
  return posts;
}

double GeodesicOracle::HeightAt(double longitude, double latitude) const {
  for (const auto& [geo, heights] : rasters_) {
    const double u = std::remainder(longitude - geo[0], 360) / geo[1] - 0.5;
    const double v = (latitude - geo[3]) / geo[5] - 0.5;
    if (std::min(u, v) < 0 || u >= heights.columns() - 1 || v >= heights.rows() - 1) continue;
    const int column = static_cast<int>(u);
    const int row = static_cast<int>(v);
    const double east = u - column;
    const double south = v - row;
    return (1 - std::max(east, south)) * heights(column, row) +
           std::min(east, south) * heights(column + 1, row + 1) +
           std::abs(east - south) *
               (east >= south ? heights(column + 1, row) : heights(column, row + 1));
  }
  return NAN;
}

std::optional<SightStatus> GeodesicOracle::Sight(const Vector3& from, const Vector3& to) const {
  constexpr double kStepM = 0.5;
  constexpr double kDoubtM = 0.5;
  constexpr double kEarthRadiusM = 6'371'000;
  const geod_geodesicline line = GeodesicBetween(from, to);
  const double start_m = from.z + HeightAt(from.x, from.y);
  const double end_m = to.z + HeightAt(to.x, to.y);
  double least_m = HUGE_VAL;
  for (int step = 0; step * kStepM < line.s13; ++step) {
    const double along_m = step * kStepM;
    double latitude = 0;
    double longitude = 0;
    geod_position(&line, along_m, &latitude, &longitude, nullptr);
    const double clearance_m = std::lerp(start_m, end_m, along_m / line.s13) -
                               along_m * (line.s13 - along_m) / (2 * kEarthRadiusM) -
                               HeightAt(longitude, latitude);
    if (std::isnan(clearance_m)) return std::nullopt;
    if (clearance_m < -0.05) return SightStatus::kBlocked;
    least_m = std::min(least_m, clearance_m);
  }
  return least_m < kDoubtM ? std::nullopt : std::optional(SightStatus::kVisible);
}

double GeodesicOracle::Distance(const Vector3& from, const Vector3& to) {
  return GeodesicBetween(from, to).s13;
}

}  // namespace ridgeline
