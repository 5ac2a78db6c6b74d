#include "server/rpc/methods.h"
#include "server/rpc/reply_fields.h"
#include "terrain/features/sea.h"

namespace ridgeline {
namespace {

// The message's fields have the limits' own names.
void Describe(const Limits& limits, v1::Limits& message) {
  using Field = google::protobuf::FieldDescriptor;
  const google::protobuf::Reflection& fields = *v1::Limits::GetReflection();
  ForEachLimit([&](const auto& limit) {
    const Field* field = v1::Limits::descriptor()->FindFieldByName(limit.name);
    const auto value = limits.*limit.value;
    if constexpr (std::is_floating_point_v<decltype(value)>) {
      fields.SetDouble(&message, field, value);
    } else if (field->cpp_type() == Field::CPPTYPE_UINT32) {
      fields.SetUInt32(&message, field, value);
    } else {
      fields.SetUInt64(&message, field, value);
    }
  });
}

void WriteExtent(const Extent& extent, v1::Extent& message) {
  message.set_crs_name(extent.crs_name);
  message.set_crs_wkt(extent.crs_wkt);
  message.set_epsg(extent.epsg);
  message.set_min_x(extent.min_x);
  message.set_min_y(extent.min_y);
  message.set_max_x(extent.max_x);
  message.set_max_y(extent.max_y);
}

v1::TerrainInfo DescribeTerrain(const World& world) {
  v1::TerrainInfo info;
  const WorldExtents extents = ExtentsOf(world);
  WriteExtent(extents.source, *info.mutable_source_extent());
  WriteExtent(extents.working, *info.mutable_working_extent());
  if (extents.longitude_latitude.has_value()) {
    WriteExtent(*extents.longitude_latitude, *info.mutable_lon_lat_extent());
  }
  const Ground& ground = world.ground();
  info.set_columns(ground.columns());
  info.set_rows(ground.rows());
  info.set_spacing_x_m(ground.layout().spacing_x_m);
  info.set_spacing_y_m(ground.layout().spacing_y_m);
  info.set_first_post_x_m(ground.layout().west_m);
  info.set_first_post_y_m(ground.layout().north_m);
  for (const Sheet& sheet : ground.sheets()) {
    v1::SheetInfo& own = *info.add_sheets();
    own.set_columns(sheet.columns());
    own.set_rows(sheet.rows());
    own.set_spacing_x_m(sheet.map().layout().spacing_x_m);
    own.set_spacing_y_m(sheet.map().layout().spacing_y_m);
    for (const std::string_view file : sheet.FileNames()) own.add_files(file.data(), file.size());
    own.set_resampled(!sheet.covers_all());
  }
  info.set_min_elevation_m(ground.lowest_m());
  info.set_max_elevation_m(ground.highest_m());
  if (const std::optional<double> level_m = SeaLevelOf(world)) info.set_sea_level_m(*level_m);
  info.set_void_posts(world.void_posts());
  info.set_memory_bytes(world.bytes());
  for (size_t of = 0; of < kImportedClasses; ++of) {
    if (world.census().features[of] == 0) continue;
    v1::FeatureCount& count = *info.add_features();
    count.set_feature_class(ToWire(static_cast<FeatureClass>(of)));
    count.set_count(world.census().features[of]);
  }
  return info;
}

}  // namespace

ServedTerrain::ServedTerrain(std::shared_ptr<Engine> loaded)
    : engine(std::move(loaded)), info(DescribeTerrain(engine->world())) {}

void Handle(const v1::GetInfoRequest& /*request*/, v1::GetInfoResponse& response, const Call& call,
            const Respond& respond) {
  const Engine& engine = call.engine();
  response.set_terrain_hash(engine.world().content_hash());
  response.set_server_version(RIDGELINE_VERSION);
  *response.mutable_terrain() = call.terrain->info;
  const CullerInfo culler = engine.culler();
  response.mutable_culler()->set_kind(Name(culler.kind));
  response.mutable_culler()->set_hardware(culler.hardware);
  response.mutable_culler()->set_renderer(culler.renderer);
  response.mutable_culler()->set_reason(culler.reason);
  Describe(engine.limits(), *response.mutable_limits());
  response.set_threads(engine.threads());
  respond(absl::OkStatus(), 0);
}

}  // namespace ridgeline
