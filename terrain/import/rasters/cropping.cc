#include "terrain/import/rasters/cropping.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "terrain/frames/gdal_support.h"
#include "terrain/import/input_file.h"

namespace ridgeline {
namespace {

using Eigen::AlignedBox2d;
using Eigen::Vector2d;

constexpr int kPointsOnAnEdge = 64;

// 360 degrees, or else 0.
double TurnOf(const OGRSpatialReference& crs) {
  return crs.IsGeographic() != 0 ? 2 * std::numbers::pi / crs.GetAngularUnits() : 0;
}

AlignedBox2d BoxRound(const Eigen::Affine2d& map, const AlignedBox2d& box) {
  AlignedBox2d image;
  for (const auto corner : {AlignedBox2d::BottomLeft, AlignedBox2d::BottomRight,
                            AlignedBox2d::TopLeft, AlignedBox2d::TopRight}) {
    image.extend(map * box.corner(corner));
  }
  return image;
}

AlignedBox2d EdgesOf(const RasterFile& file) {
  return {Vector2d(-0.5, -0.5), Vector2d(file.columns - 0.5, file.rows - 0.5)};
}

// Empty if the bounds have no place in that CRS. Across the date line, x passes 180.
absl::StatusOr<AlignedBox2d> BoundsIn(const OGRSpatialReference& to, const Bounds& bounds,
                                      const OGRSpatialReference& from) {
  Bounds own = bounds;
  if (!to.IsEmpty() && to.IsSame(&from) == 0) {
    const double across = bounds.east < bounds.west ? TurnOf(from) : 0;
    const Place centre{Place::In::kSource, (bounds.west + bounds.east + across) / 2,
                       (bounds.south + bounds.north) / 2};
    ASSIGN_OR_RETURN(const Transform transform, MakeTransform(from, to, centre));
    if (transform->TransformBounds(bounds.west, bounds.south, bounds.east, bounds.north, &own.west,
                                   &own.south, &own.east, &own.north, kPointsOnAnEdge) == 0) {
      return AlignedBox2d();
    }
  }
  return AlignedBox2d(Vector2d(own.west, own.south),
                      Vector2d(own.east + (own.east < own.west ? TurnOf(to) : 0), own.north));
}

void AddPartsIn(const AlignedBox2d& box, const RasterFile& file, std::vector<RasterFile>& parts) {
  const double turn = TurnOf(file.crs);
  // A file may count longitudes from -180 or from 0, and the box may be at both of its ends.
  for (const double shift : turn > 0 ? std::vector{0.0, -turn, turn} : std::vector{0.0}) {
    const AlignedBox2d pixels =
        BoxRound(file.pixel_to_crs.inverse(), box.translated(Vector2d(shift, 0)));
    const AlignedBox2d inside = pixels.intersection(EdgesOf(file));
    // A tile that the box only touches adds nothing.
    if (!(inside.sizes().minCoeff() > 1e-6)) continue;
    const Eigen::Vector2i first = inside.min().array().floor().max(0).cast<int>();
    const Eigen::Vector2i last = inside.max().array().ceil().cast<int>();
    parts.push_back(
        file.Part({first, last.cwiseMin(Eigen::Vector2i(file.columns - 1, file.rows - 1))}));
  }
}

absl::StatusOr<OGRSpatialReference> CrsOf(const Bounds& bounds, const RasterFile& first) {
  if (!bounds.crs.empty() && first.crs.IsEmpty())
    return Refuse(first.path, "has no CRS, which --bounds-crs needs; --terrain-crs names one");
  ASSIGN_OR_RETURN(OGRSpatialReference crs, bounds.crs.empty() ? first.crs : ParseCrs(bounds.crs));
  if (std::isfinite(bounds.west + bounds.south + bounds.east + bounds.north) &&
      bounds.south < bounds.north &&
      // A box across the date line that goes most of the way round has its sides swapped.
      (bounds.west < bounds.east ||
       (TurnOf(crs) > 0 && bounds.west - bounds.east > TurnOf(crs) / 2))) {
    return crs;
  }
  return absl::InvalidArgumentError(
      "--bounds must be WEST,SOUTH,EAST,NORTH, with the west before the east and the south before "
      "the north");
}

}  // namespace

absl::StatusOr<std::vector<RasterFile>> CropTo(const Bounds& bounds,
                                               const std::vector<RasterFile>& files) {
  const RasterFile& first = files.front();
  ASSIGN_OR_RETURN(const OGRSpatialReference crs, CrsOf(bounds, first));
  std::vector<RasterFile> parts;
  AlignedBox2d box;
  AlignedBox2d extent;
  for (size_t i = 0; i < files.size(); ++i) {
    if (i == 0 || files[i].crs.IsSame(&files[i - 1].crs) == 0) {
      const absl::StatusOr<AlignedBox2d> own = BoundsIn(files[i].crs, bounds, crs);
      if (!own.ok()) return Refuse(files[i].path, "for --bounds, ", own.status().message());
      box = *own;
    }
    if (!box.isEmpty()) AddPartsIn(box, files[i], parts);
    if (first.crs.IsEmpty() || files[i].crs.IsSame(&first.crs) != 0)
      extent.extend(BoxRound(files[i].pixel_to_crs, EdgesOf(files[i])));
  }
  if (!parts.empty()) return parts;
  return absl::InvalidArgumentError(absl::StrFormat(
      "--bounds miss the terrain, which spans %.9g,%.9g,%.9g,%.9g in %s; longitudes or eastings "
      "come first, and --bounds-crs names another CRS",
      extent.min().x(), extent.min().y(), extent.max().x(), extent.max().y(), NameOf(first.crs)));
}

}  // namespace ridgeline
