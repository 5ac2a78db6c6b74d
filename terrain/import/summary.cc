// The report that people read when a terrain has loaded.
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "terrain/features/sea.h"
#include "terrain/frames/extents.h"
#include "terrain/frames/gdal_support.h"
#include "terrain/frames/planet.h"
#include "terrain/import/import_terrain.h"
#include "terrain/import/rasters/height_datum.h"
#include "terrain/world.h"

namespace ridgeline {
namespace {

constexpr double kBytesPerMegabyte = 1e6;

std::string DescribeSea(const World& world, const ImportReport& report) {
  constexpr double kM2PerKm2 = 1e6;
  if (const std::optional<double> level_m = SeaLevelOf(world))
    return absl::StrFormat("at %g m", *level_m);
  if (report.like_sea_m2 == 0) return "none";
  return absl::StrFormat(
      "none; %.1f km2 at the edge is void or at most 0 m high, and --sea-level 0 makes it sea",
      report.like_sea_m2 / kM2PerKm2);
}

std::string DescribeCover(const ImportReport& report) {
  if (report.from_database) return "as imported";
  return absl::StrJoin(report.land_cover_m2, ", ", [](std::string* text, const auto& kind) {
    absl::StrAppendFormat(text, "%s %.1f km2", kind.first, kind.second / 1e6);
  });
}

std::string DescribePosts(const Sheet& sheet) {
  const PostLayout& layout = sheet.map().layout();
  // A spacing that varies over the sheet deserves no more digits.
  const int digits = sheet.map().is_aligned() ? 6 : 4;
  return absl::StrFormat("%.*g x %.*g m, %d x %d posts", digits, layout.spacing_x_m, digits,
                         layout.spacing_y_m, sheet.columns(), sheet.rows());
}

std::vector<std::string> DescribeSheets(const World& world) {
  constexpr size_t kMaxListed = 12;
  const std::vector<Sheet>& sheets = world.ground().sheets();
  const std::string frame =
      NameOf(ParseCrs(world.georeference().working_crs).value_or(OGRSpatialReference()));
  if (sheets.size() == 1)
    return {absl::StrCat("spacing     ", DescribePosts(sheets[0]), " in ", frame)};
  std::vector<std::string> lines{
      absl::StrCat("spacing     ", sheets.size(), " sheets, finest first, in ", frame)};
  for (const Sheet& sheet : std::span(sheets).first(std::min(sheets.size(), kMaxListed))) {
    const std::vector<std::string_view> files = sheet.FileNames();
    lines.push_back(absl::StrCat(
        "  ", DescribePosts(sheet), " from ", files.empty() ? "" : std::string(files.front()),
        files.size() > 1 ? absl::StrCat(" and ", files.size() - 1, " more") : ""));
  }
  if (sheets.size() > kMaxListed)
    lines.push_back(absl::StrCat("  and ", sheets.size() - kMaxListed, " more"));
  return lines;
}

}  // namespace

std::vector<std::string> Summarise(const ImportedTerrain& terrain) {
  const World& world = *terrain.world;
  const Ground& ground = world.ground();
  const ImportReport& report = terrain.report;
  const Extent source = SourceExtentOf(world);
  std::string voids = absl::StrFormat("%d of %d posts", world.void_posts(), world.covered_posts());
  if (report.filled_voids > 0) {
    absl::StrAppend(&voids, ", after filling ", report.filled_voids);
  } else if (world.void_posts() > 0) {
    absl::StrAppend(&voids, "; --fill-voids interpolates them");
  }
  std::string resampling = report.from_database ? "as imported" : "none";
  if (const auto& error = report.resampling) {
    resampling =
        absl::StrFormat("height error %.2f m RMS, %.2f m at most", error->rms_m, error->max_m);
    if (error->lost_posts > 0)
      absl::StrAppend(&resampling, "; known posts lost to voids: ", error->lost_posts);
  }
  std::vector<std::string> lines{
      absl::StrFormat("extent      x %.9g to %.9g, y %.9g to %.9g in %s", source.min_x,
                      source.max_x, source.min_y, source.max_y, source.crs_name),
      absl::StrFormat("heights     %.1f to %.1f m", ground.lowest_m(), ground.highest_m()),
      "datum       " + DescribeDatum(world.georeference().datum, report),
      "voids       " + voids,
      "sea         " + DescribeSea(world, report),
      "resampling  " + resampling,
      absl::StrFormat(
          "memory      %.1f MB%s", static_cast<double>(world.bytes()) / kBytesPerMegabyte,
          world.is_paged() ? " in all, of which the ground is read as it is needed" : ""),
      absl::StrFormat("hash        %s", world.content_hash()),
      "features    " + DescribeCounts(world.census().features)};
  const std::vector<std::string> sheets = DescribeSheets(world);
  lines.insert(lines.begin() + 1, sheets.begin(), sheets.end());
  if (const Planet planet = PlanetOf(world.georeference().working_crs); !planet.is_earth()) {
    lines.insert(lines.begin(),
                 absl::StrFormat("body        not the earth: radius %.0f m, and no refraction",
                                 planet.radius_m));
  }
  if (!world.features().land_cover.rasters.empty())
    lines.insert(lines.end() - 1, "land cover  " + DescribeCover(report));
  for (const FeatureReport& file : report.features) {
    for (const std::string& line : file.Summary()) lines.push_back("  " + line);
  }
  return lines;
}

}  // namespace ridgeline
