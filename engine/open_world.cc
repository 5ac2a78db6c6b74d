#include "engine/open_world.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "terrain/demo/demo_world.h"
#include "terrain/store/database.h"

namespace ridgeline {
namespace {

bool ShapesAnImport(const ImportOptions& options) {
  return !options.crs.empty() || options.metres_per_height_unit || options.height_datum ||
         options.cell_size_m || options.bounds || options.fill_voids || !options.finds_sea ||
         options.sea_level_m || !options.features.empty() || !options.land_cover.empty() ||
         !options.land_cover_classes.empty() || options.terrain_has_buildings ||
         options.defaults.List() != FeatureDefaults().List();
}

}  // namespace

absl::StatusOr<ImportedTerrain> OpenWorld(const WorldSource& source) {
  const std::array given{source.demo, !source.database.empty(), !source.files.files.empty()};
  if (std::ranges::count(given, true) != 1)
    return absl::InvalidArgumentError("a world needs exactly one of demo, database and files");
  if (source.files.files.empty() && ShapesAnImport(source.files))
    return absl::InvalidArgumentError(
        "a demo or a database is whole, and takes no options for files");
  if (source.demo) return ImportedTerrain{MakeDemoWorld()};
  if (source.database.empty()) return ImportTerrain(source.files);

  Paging paging{.even_if_it_fits = source.maps_database};
  if (source.database_cache_mb.has_value()) paging.cache_bytes = *source.database_cache_mb << 20;
  ASSIGN_OR_RETURN(const OpenedDatabase database, OpenDatabase(source.database, paging));
  ImportReport report{.from_database = true};
  if (!database.rebuilt.empty()) {
    report.warnings.push_back(absl::StrCat(
        source.database, ": rebuilt the stale indexes ", absl::StrJoin(database.rebuilt, ", "),
        "; ridgeline-import --database saves them for a quicker start"));
  }
  return ImportedTerrain{database.world, report};
}

const FeatureSet& FeaturesOf(const World& world) { return world.features(); }

std::string_view FeatureId(const World& world, uint32_t feature) {
  const FeatureSet& set = world.features();
  return feature < set.size() ? set.TextOf(set[feature]).id : "";
}

}  // namespace ridgeline
