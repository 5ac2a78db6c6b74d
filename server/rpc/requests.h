// Between the wire's messages and the engine's queries and answers.
#pragma once

#include <cstddef>

#include "absl/status/statusor.h"
#include "ridgeline/v1/sight.pb.h"
#include "ridgeline/v1/terrain.pb.h"
#include "server/pipeline/queries.h"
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

void Write(const ElevationAnswer& answer, v1::GetElevationResponse& response);
void Write(const SightAnswer& answer, v1::CheckSightResponse& response);
void Write(const MatrixAnswer& answer, v1::CheckSightMatrixResponse& response);

}  // namespace ridgeline
