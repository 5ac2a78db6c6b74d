#include "server/app/source_flags.h"

#include <CLI/CLI.hpp>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/quoted.h"

namespace ridgeline {
namespace {

std::map<std::string, double> Units() {
  return {{"m", 1}, {"ft", 0.3048}, {"us-ft", 1200.0 / 3937}};
}

std::map<std::string, VerticalDatum> Datums() {
  return {{"egm96", VerticalDatum::kEgm96},
          {"egm2008", VerticalDatum::kEgm2008},
          {"ellipsoid", VerticalDatum::kEllipsoid},
          {"local", VerticalDatum::kLocal}};
}

void SetBounds(const std::string& text, Bounds& bounds) {
  const std::vector<std::string> parts = absl::StrSplit(text, ',');
  if (parts.size() != 4 || !absl::SimpleAtod(parts[0], &bounds.west) ||
      !absl::SimpleAtod(parts[1], &bounds.south) || !absl::SimpleAtod(parts[2], &bounds.east) ||
      !absl::SimpleAtod(parts[3], &bounds.north)) {
    throw CLI::ValidationError("--bounds", Quoted(text) + " is not WEST,SOUTH,EAST,NORTH");
  }
}

void SetSeaLevel(const std::string& text, ImportOptions& options) {
  constexpr double kMaxM = 1e5;
  options.finds_sea = text != "none";
  if (options.finds_sea && (!absl::SimpleAtod(text, &options.sea_level_m.emplace()) ||
                            !(std::abs(*options.sea_level_m) < kMaxM))) {
    throw CLI::ValidationError("--sea-level",
                               Quoted(text) + " is neither a height in metres nor none");
  }
}

void AddTerrainFlags(CLI::App& app, ImportOptions& options) {
  app.option_defaults()->group(kTerrainGroup);
  app.add_option("--terrain", options.files,
                 "Elevation rasters, or folders or archives of them, joined into one surface")
      ->type_name("FILE");
  app.add_option("--terrain-crs", options.crs, "Their CRS, if they lack one or it is wrong")
      ->type_name("EPSG:N");

  app.add_option_function<std::string>(
         "--height-unit",
         [&options](const std::string& unit) { options.metres_per_height_unit = Units().at(unit); },
         "The unit of their heights, if they lack one or it is wrong")
      ->check(CLI::IsMember(Units()))
      ->type_name("UNIT");
  app.add_option_function<std::string>(
         "--height-datum",
         [&options](const std::string& datum) { options.height_datum = Datums().at(datum); },
         "What their heights are above, if they do not say or are wrong")
      ->check(CLI::IsMember(Datums()))
      ->type_name("DATUM");
  app.add_option("--cell-size", options.cell_size_m, "Resample to posts this many metres apart")
      ->type_name("M");
  const auto bounds = [&options]() -> Bounds& {
    return options.bounds.has_value() ? *options.bounds : options.bounds.emplace();
  };
  CLI::Option* box =
      app.add_option_function<std::string>(
             "--bounds", [bounds](const std::string& text) { SetBounds(text, bounds()); },
             "Load only this part")
          ->type_name("WEST,SOUTH,EAST,NORTH");
  app.add_option_function<std::string>(
         "--bounds-crs", [bounds](const std::string& crs) { bounds().crs = crs; },
         "Its CRS, if that is not the first file's")
      ->type_name("EPSG:N")
      ->needs(box);
  app.add_flag("--fill-voids", options.fill_voids, "Interpolate missing heights");
  app.add_option_function<std::string>(
         "--sea-level", [&options](const std::string& text) { SetSeaLevel(text, options); },
         "Voids and ground up to this height are sea where they join the edge; or there is none")
      ->type_name("M|none");
  app.add_option(
         "--land-cover", options.land_cover,
         "Class rasters, or folders or archives of them, that give forest, water and slow ground")
      ->type_name("FILE");
  app.add_option(
         "--land-cover-classes", options.land_cover_classes,
         "What their values mean, if they are not ESA WorldCover's, as in 41=forest,11=water")
      ->type_name("VALUE=KIND,...");
  app.add_flag("--terrain-has-buildings", options.terrain_has_buildings,
               "They are a surface model, so footprints are not stacked on them");
}

Vector3 ParsePlace(const std::string& text) {
  const std::vector<std::string> parts = absl::StrSplit(text, ',');
  Vector3 place;
  if (parts.size() < 2 || parts.size() > 3 || !absl::SimpleAtod(parts[0], &place.x) ||
      !absl::SimpleAtod(parts[1], &place.y) ||
      (parts.size() == 3 && !absl::SimpleAtod(parts[2], &place.z))) {
    throw CLI::ValidationError("--place", "\"" + text + "\" is not X,Y or X,Y,Z");
  }
  return place;
}

// These act as they are met, since their place on the command line says which files they are for.
void AddFeatureFlags(CLI::App& app, ImportOptions& options) {
  app.option_defaults()->group(kFeatureGroup);
  struct LastFeatures {
    size_t first = 0;
    std::set<std::string> flags;
  };
  const auto last = std::make_shared<LastFeatures>();
  app.add_option_function<std::vector<std::string>>(
         "--features",
         [&options, last](const std::vector<std::string>& paths) {
           *last = {options.features.size()};
           for (const std::string& path : paths) options.features.push_back({path});
         },
         "OpenStreetMap, GeoJSON, Shapefile, GeoPackage, glTF, OBJ or CityJSON")
      ->type_name("FILE")
      ->trigger_on_parse();
  app.add_option_function<std::string>(
         "--default",
         [&options](const std::string& assignment) {
           const absl::Status set = options.defaults.Set(assignment);
           if (!set.ok()) throw CLI::ValidationError("--default", std::string(set.message()));
         },
         "What to take where a file gives no value, as in building.height=12")
      ->type_name("NAME=VALUE")
      ->trigger_on_parse();

  app.option_defaults()->group(kFileGroup);
  const auto add = [&]<typename Value>(const char* name, const char* type, const char* help,
                                       void (*set)(FeatureSource&, const Value&)) {
    const auto apply = [&options, last, name, set](const Value& value) {
      if (options.features.empty())
        throw CLI::ValidationError(name, "must follow the --features FILE that it is for");
      if (!last->flags.insert(name).second && std::string_view(name) != "--skip-parts") {
        throw CLI::ValidationError(
            name, "is given twice for one --features; name the file again for each");
      }
      for (FeatureSource& source : std::span(options.features).subspan(last->first))
        set(source, value);
    };
    return app.add_option_function<Value>(name, apply, help)->type_name(type)->trigger_on_parse();
  };
  using Source = FeatureSource;
  using Text = const std::string&;
  add(
      "--features-crs", "EPSG:N", "Their CRS, if they lack one or it is wrong",
      +[](Source& to, Text crs) { to.crs = crs; });
  add(
      "--feature-class", "CLASS", "What everything in them is, whatever its tags",
      +[](Source& to, Text name) {
        to.feature_class =
            static_cast<FeatureClass>(std::ranges::find(kClassNames, name) - kClassNames.begin());
      })
      ->check(CLI::IsMember(std::vector<std::string>(kClassNames.begin() + kFirstFeatureClass,
                                                     kClassNames.begin() + kImportedClasses)));
  add("--layer", "NAME", "The one layer to read", +[](Source& to, Text name) { to.layer = name; });
  add(
      "--height-attribute", "NAME", "Holds heights above the ground",
      +[](Source& to, Text name) { to.height_attribute = name; });
  add(
      "--id-attribute", "NAME", "Holds ids",
      +[](Source& to, Text name) { to.id_attribute = name; });
  add(
      "--surface-raster", "FILE", "Take missing heights from this surface model",
      +[](Source& to, Text path) { to.surface_raster = path; });
  add(
      "--canopy-raster", "FILE", "Or from this raster of heights above the ground",
      +[](Source& to, Text path) { to.canopy_raster = path; });
  add(
      "--features-height-unit", "UNIT", "Of bare numbers in that attribute, and of those rasters",
      +[](Source& to, Text unit) { to.metres_per_height_unit = Units().at(unit); })
      ->check(CLI::IsMember(Units()));
  add(
      "--place", "X,Y[,Z]", "Where a mesh's origin goes; Z is above the ground",
      +[](Source& to, Text place) { to.place = ParsePlace(place); });
  add(
      "--heading", "DEGREES", "Turns a placed mesh clockwise",
      +[](Source& to, const double& degrees) { to.heading_deg = degrees; });
  add(
      "--scale", "M", "Metres in a mesh's unit",
      +[](Source& to, const double& scale) { to.scale = scale; });
  add(
      "--up", "AXIS", "Which of a mesh's axes is up",
      +[](Source& to, Text axis) { to.up_axis = axis.front(); })
      ->check(CLI::IsMember({"y", "z"}));
  add(
      "--skip-parts", "TEXT", "Leave out a mesh's parts whose names hold this, such as door",
      +[](Source& to, Text word) { to.skipped_parts.push_back(word); });
}

}  // namespace

void AddSourceFlags(CLI::App& app, WorldSource& source) {
  app.option_defaults()->group(kWholeWorldGroup);
  CLI::Option* demo = app.add_flag("--demo", source.demo, "A generated world");
  CLI::Option* database =
      app.add_option("--database", source.database, "A file from ridgeline-import")
          ->type_name("FILE");
  const size_t first = app.get_options().size();
  AddTerrainFlags(app, source.files);
  AddFeatureFlags(app, source.files);
  // CLI11's own `excludes` would list every pair in the help.
  app.callback([&app, demo, database, first, end = app.get_options().size()] {
    const std::vector<CLI::Option*> options = app.get_options();
    for (const CLI::Option* whole : {demo, database}) {
      for (const CLI::Option* other : std::span(options).first(end).subspan(first - 1)) {
        if (whole != other && *whole && *other)
          throw CLI::ExcludesError(whole->get_name(), other->get_name());
      }
    }
  });
}

}  // namespace ridgeline
