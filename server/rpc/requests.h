// Checks the wire's requests, and turns them into the engine's queries.
#pragma once

#include <cstddef>
#include <string>

#include "absl/status/statusor.h"
#include "ridgeline/v1/service.pb.h"
#include "server/pipeline/collision_query.h"
#include "server/pipeline/queries.h"
#include "server/pipeline/viewshed.h"
#include "server/planning/plan_query.h"
#include "terrain/io/coordinate_systems.h"

namespace ridgeline {

// A full request of lines is 48 MiB, so it meets the limit on items, whose error is the clearer.
inline constexpr size_t kMaxMessageBytes = size_t{64} << 20;
inline constexpr size_t kMaxItems = size_t{1} << 20;
inline constexpr size_t kMaxMatrixPairs = size_t{1} << 28;
inline constexpr size_t kMaxStreamRequestsInFlight = 16;

absl::StatusOr<FrameSpec> ToSpec(const v1::Frame& frame);

// These check the request and view its columns. They leave the query's frame to the caller.
absl::StatusOr<ElevationQuery> ToQuery(const v1::GetElevationRequest& request);
absl::StatusOr<SightQuery> ToQuery(const v1::CheckSightRequest& request);
absl::StatusOr<MatrixQuery> ToQuery(const v1::CheckSightMatrixRequest& request);
absl::StatusOr<RayQuery> ToQuery(const v1::CastRaysRequest& request);
absl::StatusOr<ProfileQuery> ToQuery(const v1::GetProfileRequest& request);
absl::StatusOr<ViewshedQuery> ToQuery(const v1::StreamViewshedRequest& request);
absl::StatusOr<FeatureQuery> ToQuery(const v1::ListFeaturesRequest& request, const World& world);
absl::StatusOr<ConversionQuery> ToQuery(const v1::ConvertPointsRequest& request);
absl::StatusOr<CostQuery> ToQuery(const v1::CostRoutesRequest& request);
absl::StatusOr<PlanQuery> ToQuery(const v1::PlanRoutesRequest& request);
absl::StatusOr<CollisionQuery> ToQuery(const v1::DetectCollisionsRequest& request);
absl::StatusOr<CollisionQuery> ToQuery(const v1::CollisionOptions& options);

// Adds the next message of a streamed request to those before it.
absl::Status Join(v1::DetectCollisionsRequest& whole, const v1::DetectCollisionsRequest& part);

// It names the world, since the next page may be asked of another server.
std::string PageToken(const World& world, uint32_t next_feature);

}  // namespace ridgeline
