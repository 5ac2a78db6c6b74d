// Sight over rasters in degrees as a simulator would find it: along the geodesic, over the files'
// own triangles. It shares no frame or map with the engine.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/grid.h"
#include "terrain/sight_line.h"

namespace ridgeline {

// Points are longitudes, latitudes, and heights above the ground.
class GeodesicOracle {
 public:
  // North-up rasters in WGS 84. Where they overlap, the first counts.
  explicit GeodesicOracle(const std::vector<std::string>& files);

  // Every `stride`th post that is known, with its height.
  std::vector<Vector3> Posts(int stride) const;
  // NaN over a void, and beyond the posts.
  double HeightAt(double longitude, double latitude) const;
  // Without refraction. Empty if it meets a void, or is too close to call.
  std::optional<SightStatus> Sight(const Vector3& from, const Vector3& to) const;

  static double Distance(const Vector3& from, const Vector3& to);

 private:
  struct Raster {
    std::array<double, 6> geotransform;
    Grid<float> heights;
  };
  std::vector<Raster> rasters_;
};

}  // namespace ridgeline
