// Site: the terrain that features are being imported to.
#pragma once

#include <ogr_spatialref.h>

#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "terrain/frames/gdal_support.h"
#include "terrain/ground/ground.h"
#include "terrain/import/features/defaults.h"
#include "terrain/import/features/feature_source.h"

namespace ridgeline {

struct Site {
  // For a transformation that has the working frame at that end.
  Place Centre(Place::In end) const {
    const Vector3 centre = Between(ground.box().low, ground.box().high, 0.5);
    return {end, centre.x, centre.y};
  }

  const Ground& ground;
  // Both are empty for local metres.
  OGRSpatialReference source_crs;
  OGRSpatialReference working_crs;
  FeatureDefaults defaults;
  bool terrain_has_buildings = false;
  std::optional<double> metres_per_height_unit;  // if the user gave the terrain one
};

// Takes positions in plan from one CRS to another.
class Reprojection {
 public:
  // Changes nothing if either is empty. Any datum shift must hold at `place`.
  static absl::StatusOr<Reprojection> Between(const OGRSpatialReference& from,
                                              const OGRSpatialReference& to, const Place& place);
  // To the working frame from the CRS that the user names, or else the file's `own`, or else the
  // terrain's.
  static absl::StatusOr<Reprojection> ToSite(const Site& site, const FeatureSource& source,
                                             OGRSpatialReference own);

  // Returns whether every point has an image.
  bool Apply(std::span<Vector3> points) const;
  // Of x and y before the change, or 1 if they are angles.
  double metres_per_unit() const { return metres_per_unit_; }

 private:
  Transform transform_;
  double metres_per_unit_ = 1;
};

}  // namespace ridgeline
