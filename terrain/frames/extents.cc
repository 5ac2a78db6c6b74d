#include "terrain/frames/extents.h"

#include <algorithm>
#include <vector>

#include "absl/strings/numbers.h"
#include "terrain/frames/gdal_support.h"
#include "terrain/frames/pixel_map.h"
#include "terrain/world.h"

namespace ridgeline {
namespace {

// Points all along the edges of the terrain, in the working frame.
std::vector<Eigen::Vector2d> BorderOf(const World& world) {
  constexpr int kSteps = 16;
  std::vector<Eigen::Vector2d> border;
  for (const Sheet& sheet : world.ground().sheets()) {
    const auto add = [&](const GridPoint& point) {
      const Vector3 working = sheet.map().ToWorking(point);
      border.emplace_back(working.x, working.y);
    };
    if (!sheet.covers_all()) {
      for (const Provenance::File& file : sheet.provenance().files)
        std::ranges::for_each(file.outline, add);
      continue;
    }
    for (int step = 0; step <= kSteps; ++step) {
      for (const int side : {0, 1}) {
        add({0.5 + sheet.columns() * (step / double{kSteps}), 0.5 + sheet.rows() * side});
        add({0.5 + sheet.columns() * side, 0.5 + sheet.rows() * (step / double{kSteps})});
      }
    }
  }
  return border;
}

std::optional<Extent> ExtentIn(const std::string& definition, const World& world) {
  const auto parse = [](const std::string& text) {
    return ParseCrs(text).value_or(OGRSpatialReference());
  };
  const std::vector<Eigen::Vector2d> border = BorderOf(world);
  Eigen::AlignedBox2d box;
  for (const Eigen::Vector2d& point : border) box.extend(point);
  const Plane working{.crs = parse(world.georeference().working_crs), .centre = box.center()};
  Plane target{parse(definition)};
  // The first map finds a longitude on the terrain, round which the second keeps the box whole.
  absl::StatusOr<PixelMap> map = PixelMap::Between(working, target);
  if (!map.ok()) return std::nullopt;
  target.centre = (*map)(box.center());
  map = PixelMap::Between(working, target);
  box.setEmpty();
  for (const Eigen::Vector2d& point : border) box.extend((*map)(point));

  Extent extent{NameOf(target.crs), ToWkt(target.crs), 0, box.min().x(), box.min().y(),
                box.max().x(),      box.max().y()};
  const char* code = target.crs.IsEmpty() ? nullptr : target.crs.GetAuthorityCode(nullptr);
  if (code == nullptr || std::string(target.crs.GetAuthorityName(nullptr)) != "EPSG" ||
      !absl::SimpleAtoi(code, &extent.epsg)) {
    extent.epsg = 0;
  }
  return extent;
}

}  // namespace

Extent SourceExtentOf(const World& world) {
  return ExtentIn(world.georeference().source_crs, world).value_or(Extent());
}

WorldExtents ExtentsOf(const World& world) {
  const Georeference& georeference = world.georeference();
  return {SourceExtentOf(world), ExtentIn(georeference.working_crs, world).value_or(Extent()),
          georeference.working_crs.empty() ? std::nullopt : ExtentIn("EPSG:4326", world)};
}

}  // namespace ridgeline
