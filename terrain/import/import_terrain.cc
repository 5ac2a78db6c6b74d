#include "terrain/import/import_terrain.h"

#include <cmath>
#include <iterator>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "terrain/features/sea.h"
#include "terrain/frames/gdal_support.h"
#include "terrain/frames/planet.h"
#include "terrain/import/features/import_features.h"
#include "terrain/import/rasters/cropping.h"
#include "terrain/import/rasters/false_heights.h"
#include "terrain/import/rasters/fill_voids.h"
#include "terrain/import/rasters/height_datum.h"
#include "terrain/import/rasters/mapped_water.h"
#include "terrain/import/rasters/mosaic.h"
#include "terrain/import/rasters/read_cover.h"
#include "terrain/import/rasters/read_ground.h"
#include "terrain/import/rasters/read_sheets.h"
#include "terrain/import/rasters/tile_folder.h"
#include "terrain/import/rasters/working_frame.h"
#include "terrain/import/sea/find_sea.h"
#include "terrain/world.h"

namespace ridgeline {
namespace {

absl::StatusOr<std::vector<RasterFile>> Inspect(const ImportOptions& options,
                                                ImportReport& report) {
  if (options.files.empty()) return absl::InvalidArgumentError("no terrain file was named");
  std::vector<RasterFile> files;
  for (const std::string& path : options.files) {
    ASSIGN_OR_RETURN(const std::vector<RasterFile> own, InspectFileOrFolder(path, options, report));
    files.insert(files.end(), own.begin(), own.end());
  }
  const RasterFile& first = files.front();
  for (const RasterFile& file : files) {
    if (file.crs.IsEmpty() != first.crs.IsEmpty()) {
      return absl::InvalidArgumentError(absl::StrCat(
          first.crs.IsEmpty() ? first.path : file.path,
          ": has no CRS, and another terrain file has one; --terrain-crs names one for all"));
    }
  }
  RETURN_IF_ERROR(CheckDatumsAgree(files, report));
  return files;
}

absl::Status CheckOptions(const ImportOptions& options) {
  if (options.cell_size_m.has_value() &&
      !(std::isfinite(*options.cell_size_m) && *options.cell_size_m > 0)) {
    return absl::InvalidArgumentError("the cell size must be a positive number of metres");
  }
  if (!std::isfinite(options.sea_level_m.value_or(0)))
    return absl::InvalidArgumentError("the sea's level must be a number of metres");
  if (!std::isnormal(options.metres_per_height_unit.value_or(1)))
    return absl::InvalidArgumentError("the unit of height must be a number of metres, and not 0");
  for (const FeatureSource& source : options.features) RETURN_IF_ERROR(CheckSource(source));
  return absl::OkStatus();
}

SeaSigns SignsOfSea(const ImportOptions& options, const std::vector<RasterFile>& files,
                    const std::vector<Map>& maps, std::vector<Grid<bool>> filled) {
  const VerticalDatum datum = files.front().datum;
  SeaSigns signs{
      .level_m = options.sea_level_m,
      .is_datum_sea_level = datum == VerticalDatum::kEgm96 || datum == VerticalDatum::kEgm2008,
      .filled = std::move(filled)};
  for (const Map& map : maps)
    signs.coastlines.insert(signs.coastlines.end(), map.coastlines.begin(), map.coastlines.end());
  return signs;
}

}  // namespace

absl::StatusOr<ImportedTerrain> ImportTerrain(const ImportOptions& options) {
  RETURN_IF_ERROR(CheckOptions(options));
  const GdalMessages quiet;
  ImportReport report;
  ASSIGN_OR_RETURN(std::vector<RasterFile> files, Inspect(options, report));
  // Positions default to its CRS, even if the bounds leave it out.
  const OGRSpatialReference source_crs = files.front().crs;
  if (options.bounds.has_value()) {
    ASSIGN_OR_RETURN(files, CropTo(*options.bounds, files));
  }
  report.datum_source = files.front().datum_source;
  const std::vector<Mosaic> mosaics = Mosaic::Group(files);
  ASSIGN_OR_RETURN(const WorkingFrame frame, ChooseWorkingFrame(mosaics));
  ASSIGN_OR_RETURN(Ground ground, ReadGround(mosaics, frame, options, report));
  if (std::isnan(ground.lowest_m())) {
    return absl::InvalidArgumentError(
        absl::StrCat(absl::StrJoin(options.files, ", "), ": every height is a void"));
  }
  if (ground.highest_m() > kHighestOnEarthM && !frame.crs.IsEmpty() &&
      PlanetOf(frame.crs).is_earth()) {
    report.warnings.push_back(absl::StrFormat(
        "the ground reaches %.0f m, above any on earth; if it is in feet, give --height-unit",
        ground.highest_m()));
  }
  std::vector<Grid<bool>> filled;
  if (options.fill_voids) {
    ASSIGN_OR_RETURN(filled, FillVoids(ground, options.progress, report));
    JoinSheets(ground);
  }

  ASSIGN_OR_RETURN(ImportedCover cover, ReadCover(ground, frame, options, report));
  const Site site{ground,
                  source_crs,
                  frame.crs,
                  options.defaults,
                  options.terrain_has_buildings,
                  options.metres_per_height_unit};
  ASSIGN_OR_RETURN(std::vector<Map> maps, ReadMaps(site, options, report));
  std::vector<FeatureDraft> from_rasters;
  if (options.finds_sea) {
    options.progress("finding the sea", 0);
    from_rasters = FindSea(SignsOfSea(options, files, maps, std::move(filled)), ground, report);
    if (!from_rasters.empty()) JoinSheets(ground);
  }
  std::ranges::move(cover.drafts, std::back_inserter(from_rasters));
  ASSIGN_OR_RETURN(FeatureSet features,
                   StandFeatures(site, options, std::move(from_rasters), std::move(maps), report));

  features.land_cover = std::move(cover.cover);
  YieldToMappedWater(features);
  options.progress("building the indexes", 0);
  Georeference georeference{ToWkt(source_crs), ToWkt(frame.crs), files.front().datum};
  return ImportedTerrain{
      std::make_shared<World>(std::move(ground), std::move(georeference), std::move(features)),
      std::move(report)};
}

}  // namespace ridgeline
