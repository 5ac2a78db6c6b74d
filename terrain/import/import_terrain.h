// Turns elevation files, and any files of features, into a world.
//
//   ASSIGN_OR_RETURN(ImportedTerrain terrain, ImportTerrain({.files = {"N42E001.hgt.zip"}}));
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "terrain/frames/georeference.h"
#include "terrain/import/features/defaults.h"
#include "terrain/import/features/feature_report.h"
#include "terrain/import/features/feature_source.h"

namespace ridgeline {

class World;

// Told the step under way, and how much of it is done, from 0 to 1.
using Progress = std::function<void(const std::string& step, double fraction)>;

// In degrees, a west that is east of the east goes across the date line.
struct Bounds {
  double west = 0;
  double south = 0;
  double east = 0;
  double north = 0;
  std::string crs;  // by default, the first file's
};

struct ImportOptions {
  // Any rasters that GDAL reads, or folders or archives of them. Where they overlap the finer wins,
  // and then the earlier.
  std::vector<std::string> files;
  // In place of what the files say, if they say anything.
  std::string crs;
  std::optional<double> metres_per_height_unit;
  std::optional<VerticalDatum> height_datum;
  std::optional<double> cell_size_m;
  std::optional<Bounds> bounds;
  bool fill_voids = false;
  bool finds_sea = true;
  std::optional<double> sea_level_m;  // Voids and low ground that join the edge are then sea.
  // Class rasters, or folders or archives of them, and what their values mean, as in
  // "41=forest,11=water". By default they are those of ESA WorldCover.
  std::vector<std::string> land_cover;
  std::string land_cover_classes;

  std::vector<FeatureSource> features;
  FeatureDefaults defaults;
  // The heights are those of a surface model, so footprints add nothing to them.
  bool terrain_has_buildings = false;
  Progress progress = [](const std::string& /*step*/, double /*fraction*/) {};
};

// How far the served ground lies from the files' heights, taken at every source post.
struct ResamplingError {
  double rms_m = 0;
  double max_m = 0;
  int64_t lost_posts = 0;  // known in the files, but so near a void that they are now in it
};

// How the heights' datum came to be known.
enum class DatumSource : uint8_t { kAssumed, kFile, kFlag };

struct ImportReport {
  std::optional<ResamplingError> resampling;  // unset if posts are used as they are
  bool from_database = false;                 // which keeps none of the rest
  DatumSource datum_source = DatumSource::kAssumed;
  int64_t filled_voids = 0;
  double like_sea_m2 = 0;  // if no sea was found: low ground and voids that join the edge
  std::vector<std::pair<std::string, double>> land_cover_m2;  // by kind
  std::vector<FeatureReport> features;                        // by file
  std::vector<std::string> warnings;
};

struct ImportedTerrain {
  std::shared_ptr<const World> world;
  ImportReport report;
};

// An error is one line that names the file and the cause.
absl::StatusOr<ImportedTerrain> ImportTerrain(const ImportOptions& options);

// A few lines for people: extent, spacing, datum, voids, sea, resampling, memory and features.
std::vector<std::string> Summarise(const ImportedTerrain& terrain);

}  // namespace ridgeline
