#include "server/rpc/answer.h"
#include "server/rpc/reply_fields.h"
#include "server/rpc/request_fields.h"

namespace ridgeline {
namespace {

absl::StatusOr<ElevationQuery> ToQuery(const v1::GetElevationRequest& request) {
  ElevationQuery query{.points = View(request.points()),
                       .want_normals = request.want_normals(),
                       .want_surfaces = request.want_surfaces(),
                       .want_files = request.want_files()};
  ASSIGN_OR_RETURN(query.frame, ToFrame(request.frame()));
  return query;
}

size_t Write(const World& world, const ElevationAnswer& answer,
             v1::GetElevationResponse& response) {
  WriteStatuses(answer.statuses, response.mutable_statuses());
  WriteColumn(answer.elevations_m, response.mutable_elevations_m());
  if (answer.normals.size() > 0) WritePoints(answer.normals.view(), response.mutable_normals());
  WriteIds(world, answer.surfaces, response.mutable_surface_classes(),
           response.mutable_surface_feature_ids());
  for (const std::string_view file : answer.files) response.add_files(file.data(), file.size());
  return answer.statuses.size();
}

}  // namespace

void Handle(const v1::GetElevationRequest& request, v1::GetElevationResponse& response,
            const Call& call, const Respond& respond) {
  Answer(ToQuery(request), Write, response, call, respond);
}

}  // namespace ridgeline
