#include "server/rpc/handlers.h"

#include <optional>
#include <utility>

#include "server/rpc/replies.h"
#include "server/rpc/requests.h"

namespace ridgeline {

Handlers::Handlers(Engine& engine, const PlannerLimits& planner_limits)
    : engine_(engine),
      coordinate_systems_(engine.world().georeference()),
      terrain_info_(DescribeTerrain(engine.world())),
      planner_(engine, planner_limits) {}

template <typename Request, typename Then>
void Handlers::FindFrame(const Request& request, const v1::Frame& frame, const CallControl& control,
                         Then then) {
  const absl::StatusOr<FrameSpec> spec = ToSpec(frame);
  if (!spec.ok()) return then(spec.status());
  if (std::optional<Frame> known = coordinate_systems_.Find(*spec)) return then(*std::move(known));
  // The first use of a CRS searches PROJ's database, which is too slow for this thread.
  engine_.Defer(request.ByteSizeLong(), control,
                [this, spec = *spec, then = std::move(then)](const absl::Status& admitted) mutable {
                  then(admitted.ok() ? coordinate_systems_.Resolve(spec) : admitted);
                });
}

template <typename Request, typename Query, typename Then>
void Handlers::WithFrame(const Request& request, absl::StatusOr<Query> query,
                         const CallControl& control, Then then) {
  if (!query.ok()) return then(query);
  FindFrame(
      request, request.frame(), control,
      [query = std::move(query), then = std::move(then)](absl::StatusOr<Frame> frame) mutable {
        if (!frame.ok()) return then(frame.status());
        query->frame = *std::move(frame);
        then(query);
      });
}

template <typename Query, typename Response>
void Handlers::Answer(const Query& query, Response& response, const CallControl& control,
                      const Finish& finish) {
  auto reply = [this, &response, finish](const auto& answer) {
    if (!answer.ok()) return finish(answer.status(), 0);
    if constexpr (std::is_base_of_v<google::protobuf::Message, Response>) {
      response.set_terrain_hash(engine_.world().content_hash());
    }
    finish(absl::OkStatus(), Write(engine_.world(), *answer, response));
  };
  if constexpr (std::is_same_v<Query, PlanQuery>) {
    planner_.Start(query, control, std::move(reply));
  } else {
    engine_.Start(query, control, std::move(reply));
  }
}

template <typename Request, typename Query, typename Response>
void Handlers::Ask(const Request& request, absl::StatusOr<Query> query, Response& response,
                   const CallControl& control, const Finish& finish) {
  WithFrame(request, std::move(query), control,
            [this, &response, control, finish](const absl::StatusOr<Query>& framed) {
              if (!framed.ok()) return finish(framed.status(), 0);
              Answer(*framed, response, control, finish);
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
  limits.set_max_viewshed_cells(kMaxViewshedCells);
  limits.set_max_crossings(kMaxCrossings);
  limits.set_max_search_bytes(planner_.limits().search_bytes);
  limits.set_max_entities(kMaxEntities);
  limits.set_max_contacts(kMaxContacts);
  limits.set_max_neighbour_pairs(kMaxNeighbourPairs);
  response.set_threads(engine_.threads());
  finish(absl::OkStatus(), 0);
}

void Handlers::Handle(const v1::GetElevationRequest& request, v1::GetElevationResponse& response,
                      const CallControl& control, const Finish& finish) {
  Ask(request, ToQuery(request), response, control, finish);
}

void Handlers::Handle(const v1::CheckSightRequest& request, v1::CheckSightResponse& response,
                      const CallControl& control, const Finish& finish) {
  Ask(request, ToQuery(request), response, control, finish);
}

void Handlers::Handle(const v1::CheckSightMatrixRequest& request,
                      v1::CheckSightMatrixResponse& response, const CallControl& control,
                      const Finish& finish) {
  Ask(request, ToQuery(request), response, control, finish);
}

void Handlers::Handle(const v1::CastRaysRequest& request, v1::CastRaysResponse& response,
                      const CallControl& control, const Finish& finish) {
  Ask(request, ToQuery(request), response, control, finish);
}

void Handlers::Handle(const v1::GetProfileRequest& request, v1::GetProfileResponse& response,
                      const CallControl& control, const Finish& finish) {
  Ask(request, ToQuery(request), response, control, finish);
}

void Handlers::Handle(const v1::ListFeaturesRequest& request, v1::ListFeaturesResponse& response,
                      const CallControl& control, const Finish& finish) {
  Ask(request, ToQuery(request, engine_.world()), response, control, finish);
}

void Handlers::Handle(const v1::ConvertPointsRequest& request, v1::ConvertPointsResponse& response,
                      const CallControl& control, const Finish& finish) {
  FindFrame(request, request.target_frame(), control,
            [this, &request, &response, control, finish](const absl::StatusOr<Frame>& target) {
              absl::StatusOr<ConversionQuery> query =
                  target.ok() ? ToQuery(request) : target.status();
              if (query.ok()) query->target = *target;
              Ask(request, std::move(query), response, control, finish);
            });
}

void Handlers::Handle(const v1::CostRoutesRequest& request, v1::CostRoutesResponse& response,
                      const CallControl& control, const Finish& finish) {
  Ask(request, ToQuery(request), response, control, finish);
}

void Handlers::Handle(const v1::PlanRoutesRequest& request, v1::PlanRoutesResponse& response,
                      const CallControl& control, const Finish& finish) {
  Ask(request, ToQuery(request), response, control, finish);
}

void Handlers::Handle(const v1::DetectCollisionsRequest& request,
                      v1::DetectCollisionsResponse& response, const CallControl& control,
                      const Finish& finish) {
  Ask(request, ToQuery(request), response, control, finish);
}

void Handlers::Handle(const v1::DetectCollisionsRequest& request,
                      std::vector<v1::DetectCollisionsResponse>& responses,
                      const CallControl& control, const Finish& finish) {
  Ask(request, ToQuery(request), responses, control, finish);
}

void Handlers::Plan(const v1::StreamViewshedRequest& request, const CallControl& control,
                    const Done<ViewshedPlan>& done) {
  WithFrame(request, ToQuery(request), control,
            [this, done](const absl::StatusOr<ViewshedQuery>& query) {
              done(query.ok() ? PlanViewshed(engine_.world(), *query) : query.status());
            });
}

void Handlers::Handle(const ViewshedTileQuery& query, v1::StreamViewshedResponse& response,
                      const CallControl& control, const Finish& finish) {
  if (query.tile == 0)
    *response.mutable_grid() = DescribeGrid(query.plan, terrain_info_.working_extent());
  Answer(query, response, control, finish);
}

}  // namespace ridgeline
