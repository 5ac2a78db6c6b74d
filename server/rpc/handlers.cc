#include "server/rpc/handlers.h"

#include <optional>
#include <utility>

#include "server/rpc/conversion.h"
#include "terrain/io/extents.h"

namespace ridgeline {
namespace {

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
  info.set_min_elevation_m(ground.lowest_m());
  info.set_max_elevation_m(ground.highest_m());
  info.set_void_posts(world.void_posts());
  info.set_memory_bytes(world.bytes());
  return info;
}

size_t Count(const ElevationAnswer& answer) { return answer.statuses.size(); }
size_t Count(const SightAnswer& answer) { return answer.statuses.size(); }
size_t Count(const MatrixAnswer& answer) {
  return answer.observer_statuses.size() * answer.target_statuses.size();
}

}  // namespace

Handlers::Handlers(Engine& engine)
    : engine_(engine),
      coordinate_systems_(engine.world().georeference()),
      terrain_info_(DescribeTerrain(engine.world())) {}

template <typename Request, typename Response>
void Handlers::Ask(const Request& request, Response& response, const CallControl& control,
                   const Finish& finish) {
  const absl::StatusOr<FrameSpec> spec = ToSpec(request.frame());
  if (!spec.ok()) return finish(spec.status(), 0);
  const auto checked = ToQuery(request);
  if (!checked.ok()) return finish(checked.status(), 0);

  auto start = [this, query = *checked, &response, control, finish](Frame frame) mutable {
    query.frame = std::move(frame);
    engine_.Start(query, control, [this, &response, finish](const auto& answer) {
      if (!answer.ok()) return finish(answer.status(), 0);
      response.set_terrain_hash(engine_.world().content_hash());
      Write(*answer, response);
      finish(absl::OkStatus(), Count(*answer));
    });
  };
  if (std::optional<Frame> frame = coordinate_systems_.Find(*spec)) return start(*std::move(frame));
  // The first use of a CRS searches PROJ's database, which is too slow for this thread.
  engine_.Defer(request.ByteSizeLong(), control,
                [this, spec = *spec, start, finish](const absl::Status& admitted) mutable {
                  const absl::StatusOr<Frame> frame =
                      admitted.ok() ? coordinate_systems_.Resolve(spec) : admitted;
                  if (!frame.ok()) return finish(frame.status(), 0);
                  start(*frame);
                });
}

void Handlers::Handle(const v1::GetInfoRequest& /*request*/, v1::GetInfoResponse& response,
                      const CallControl& /*control*/, const Finish& finish) {
  response.set_terrain_hash(engine_.world().content_hash());
  response.set_server_version(RIDGELINE_VERSION);
  *response.mutable_terrain() = terrain_info_;
  const CullerInfo culler = engine_.culler();
  response.mutable_culler()->set_kind(Name(culler.kind));
  response.mutable_culler()->set_hardware(culler.hardware);
  response.mutable_culler()->set_renderer(culler.renderer);
  response.mutable_culler()->set_reason(culler.reason);
  v1::Limits& limits = *response.mutable_limits();
  limits.set_max_message_bytes(kMaxMessageBytes);
  limits.set_max_items(kMaxItems);
  limits.set_max_matrix_pairs(kMaxMatrixPairs);
  limits.set_max_stream_requests_in_flight(kMaxStreamRequestsInFlight);
  response.set_threads(engine_.threads());
  finish(absl::OkStatus(), 0);
}

void Handlers::Handle(const v1::GetElevationRequest& request, v1::GetElevationResponse& response,
                      const CallControl& control, const Finish& finish) {
  Ask(request, response, control, finish);
}

void Handlers::Handle(const v1::CheckSightRequest& request, v1::CheckSightResponse& response,
                      const CallControl& control, const Finish& finish) {
  Ask(request, response, control, finish);
}

void Handlers::Handle(const v1::CheckSightMatrixRequest& request,
                      v1::CheckSightMatrixResponse& response, const CallControl& control,
                      const Finish& finish) {
  Ask(request, response, control, finish);
}

}  // namespace ridgeline
