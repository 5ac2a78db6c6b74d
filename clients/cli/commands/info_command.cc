#include <google/protobuf/util/json_util.h>

#include <iostream>

#include "absl/strings/str_format.h"
#include "clients/cli/commands.h"
#include "clients/cli/failure.h"
#include "clients/cli/words.h"

namespace ridgeline::cli {
namespace {

void PrintRow(const char* label, const std::string& text) {
  std::cout << absl::StrFormat("%-10s %s\n", label, text);
}

void PrintExtent(const char* label, const v1::Extent& extent) {
  PrintRow(label,
           absl::StrFormat("x %.9g to %.9g, y %.9g to %.9g in %s%s", extent.min_x(), extent.max_x(),
                           extent.min_y(), extent.max_y(), extent.crs_name(),
                           extent.epsg() == 0 ? "" : absl::StrCat(" (EPSG:", extent.epsg(), ")")));
}

void PrintJson(const v1::GetInfoResponse& info) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  std::string json;
  if (!google::protobuf::util::MessageToJsonString(info, &json, options).ok()) {
    throw Failure("the server's reply cannot be written as JSON");
  }
  std::cout << json;
}

}  // namespace

void RunInfo(const Arguments& arguments) {
  const v1::GetInfoResponse info = Require(Client(arguments.client).GetInfo());
  if (arguments.json) return PrintJson(info);

  const v1::TerrainInfo& terrain = info.terrain();
  const v1::CullerInfo& culler = info.culler();
  PrintRow("server", absl::StrFormat("Ridgeline %s at %s, %d thread%s", info.server_version(),
                                     arguments.client.address, info.threads(),
                                     info.threads() == 1 ? "" : "s"));
  PrintExtent("extent", terrain.source_extent());
  if (terrain.working_extent().crs_wkt() != terrain.source_extent().crs_wkt()) {
    PrintExtent("working", terrain.working_extent());
  }
  if (terrain.has_lon_lat_extent() &&
      terrain.lon_lat_extent().epsg() != terrain.source_extent().epsg()) {
    PrintExtent("lon/lat", terrain.lon_lat_extent());
  }
  for (const v1::SheetInfo& sheet : terrain.sheets()) {
    const bool is_only = terrain.sheets_size() == 1;
    std::string more = is_only ? absl::StrCat(terrain.void_posts(), " void")
                               : absl::StrCat("from ", sheet.files().empty() ? "" : sheet.files(0));
    if (!is_only && sheet.files_size() > 1)
      absl::StrAppend(&more, " and ", sheet.files_size() - 1, " more");
    PrintRow("posts",
             absl::StrFormat("%d x %d, %.4g x %.4g m apart, %s", sheet.columns(), sheet.rows(),
                             sheet.spacing_x_m(), sheet.spacing_y_m(), more));
  }
  if (terrain.sheets_size() != 1) PrintRow("voids", absl::StrCat(terrain.void_posts(), " posts"));
  PrintRow("heights",
           absl::StrFormat("%.1f to %.1f m", terrain.min_elevation_m(), terrain.max_elevation_m()));
  if (terrain.has_sea_level_m()) PrintRow("sea", absl::StrFormat("at %g m", terrain.sea_level_m()));
  std::string features;
  for (const v1::FeatureCount& of : terrain.features()) {
    absl::StrAppend(&features, features.empty() ? "" : ", ", of.count(), " ",
                    std::string(Word(of.feature_class())));
  }
  PrintRow("features", features.empty() ? "none" : features);
  PrintRow("memory", absl::StrFormat("%.1f MB", static_cast<double>(terrain.memory_bytes()) / 1e6));
  PrintRow("hash", info.terrain_hash());
  PrintRow("culler", absl::StrCat(culler.kind(), culler.hardware().empty() ? "" : " on ",
                                  culler.hardware(), " (", culler.reason(), ")"));
  PrintRow("renderer", culler.renderer().empty() ? "none opened" : culler.renderer());
}

}  // namespace ridgeline::cli
