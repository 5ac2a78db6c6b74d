// The calls that tell of their progress, and then send their answer in parts.
#include <type_traits>

#include "absl/cleanup/cleanup.h"
#include "clients/cpp/connection.h"

namespace ridgeline {
namespace {

template <typename Response>
void JoinPart(Response& part, Response& whole) {
  // Merging joins columns, but would replace bytes.
  if constexpr (std::is_same_v<Response, v1::StreamCoverageResponse>) {
    whole.mutable_statuses()->append(part.statuses());
    part.clear_statuses();
  }
  whole.MergeFrom(part);
}

// One that is cut off starts again.
template <typename Request, typename Response>
absl::StatusOr<Response> CallAndJoin(const Connection& connection,
                                     std::unique_ptr<grpc::ClientReader<Response>> (
                                         v1::TerrainService::Stub::*method)(grpc::ClientContext*,
                                                                            const Request&),
                                     const Request& request,
                                     const Client::OnProgress& on_progress) {
  const Deadline deadline = connection.NextDeadline();
  for (int attempt = 1;; ++attempt) {
    grpc::ClientContext context;
    const std::string request_id = connection.Configure(context, deadline);
    const auto parts = (connection.stub().*method)(&context, request);
    const absl::Cleanup cancel = [&context] { context.TryCancel(); };
    Response whole;
    bool has_begun = false;
    for (Response part; parts->Read(&part); has_begun = true) {
      if (absl::Status same = connection.CheckTerrain(part.terrain_hash()); !same.ok()) return same;
      if (part.progress() < 1 && on_progress != nullptr && !on_progress(part.progress()))
        return absl::CancelledError("the call was cancelled");
      JoinPart(part, whole);
    }
    const grpc::Status status = parts->Finish();
    if (status.ok()) return whole;
    const bool grpc_has_retried = !has_begun && !connection.options().wait_for_server;
    if (grpc_has_retried || !connection.PauseToRetry(attempt, status, deadline))
      return connection.Explain(status, request_id);
  }
}

}  // namespace

absl::StatusOr<v1::StreamCoverageResponse> Client::Coverage(
    const v1::StreamCoverageRequest& request, const OnProgress& on_progress) const {
  return CallAndJoin(*connection_, &v1::TerrainService::Stub::StreamCoverage, request, on_progress);
}

absl::StatusOr<v1::StreamReachResponse> Client::Reach(const v1::StreamReachRequest& request,
                                                      const OnProgress& on_progress) const {
  return CallAndJoin(*connection_, &v1::TerrainService::Stub::StreamReach, request, on_progress);
}

absl::StatusOr<v1::StreamTravelTimesResponse> Client::TravelTimes(
    const v1::StreamTravelTimesRequest& request, const OnProgress& on_progress) const {
  return CallAndJoin(*connection_, &v1::TerrainService::Stub::StreamTravelTimes, request,
                     on_progress);
}

}  // namespace ridgeline
