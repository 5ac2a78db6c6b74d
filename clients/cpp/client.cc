#include "clients/cpp/client.h"

#include <algorithm>
#include <utility>

#include "clients/cpp/connection.h"
#include "clients/cpp/splitting.h"

namespace ridgeline {
namespace {

using Stub = v1::TerrainService::Stub;

template <typename Request, typename Response>
absl::StatusOr<Response> Call(const Connection& connection,
                              grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                           Response*),
                              const Request& request, Deadline deadline) {
  grpc::ClientContext context;
  connection.Configure(context, deadline);
  Response response;
  const grpc::Status status = (connection.stub().*method)(&context, request, &response);
  if (!status.ok()) return connection.Explain(status);
  return response;
}

// Copies a block of the matrix, whose first target starts a byte, to its place in the whole.
void PasteBlock(const v1::CheckSightMatrixResponse& block, size_t first_observer,
                size_t first_target, v1::CheckSightMatrixResponse& whole) {
  const auto paste = [&](const std::string& bits, std::string& into) {
    for (size_t row = 0; row * block.row_bytes() < bits.size(); ++row) {
      into.replace((first_observer + row) * whole.row_bytes() + first_target / 8, block.row_bytes(),
                   bits, row * block.row_bytes(), block.row_bytes());
    }
  };
  paste(block.visible(), *whole.mutable_visible());
  paste(block.no_data(), *whole.mutable_no_data());
  if (first_target == 0) whole.mutable_observer_statuses()->MergeFrom(block.observer_statuses());
  if (first_observer == 0) whole.mutable_target_statuses()->MergeFrom(block.target_statuses());
  whole.set_terrain_hash(block.terrain_hash());
}

}  // namespace

Client::Client(ClientOptions options)
    : connection_(std::make_shared<Connection>(std::move(options))) {}

absl::StatusOr<v1::GetInfoResponse> Client::GetInfo() const {
  return Call(*connection_, &Stub::GetInfo, v1::GetInfoRequest(), connection_->NextDeadline());
}

absl::StatusOr<v1::GetElevationResponse> Client::GetElevation(
    const v1::GetElevationRequest& request) const {
  const Deadline deadline = connection_->NextDeadline();
  const int points = request.points().x_size();
  const int most = connection_->options().max_items_per_message;
  if (points <= most) return Call(*connection_, &Stub::GetElevation, request, deadline);

  if (absl::Status whole = CheckColumns(request.points(), points, /*needs_z=*/false); !whole.ok())
    return whole;
  v1::GetElevationRequest part;
  *part.mutable_frame() = request.frame();
  part.set_want_normals(request.want_normals());
  v1::GetElevationResponse response;
  for (int first = 0; first < points; first += most) {
    CopySlice(request.points(), first, most, *part.mutable_points());
    const auto reply = Call(*connection_, &Stub::GetElevation, part, deadline);
    if (!reply.ok()) return reply.status();
    response.MergeFrom(*reply);
  }
  return response;
}

absl::StatusOr<v1::CheckSightResponse> Client::CheckSight(
    const v1::CheckSightRequest& request) const {
  const Deadline deadline = connection_->NextDeadline();
  if (request.observers().x_size() <= connection_->options().max_items_per_message) {
    return Call(*connection_, &Stub::CheckSight, request, deadline);
  }
  const std::unique_ptr<SightStream> stream = OpenStream(connection_, deadline);
  if (absl::Status sent = stream->Send(request); !sent.ok()) return sent;
  return stream->Receive();
}

absl::StatusOr<v1::CheckSightMatrixResponse> Client::CheckSightMatrix(
    const v1::CheckSightMatrixRequest& request) const {
  const Deadline deadline = connection_->NextDeadline();
  const ClientOptions& options = connection_->options();
  const int observers = request.observers().x_size();
  const int targets = request.targets().x_size();
  const int block_targets = std::max(options.max_items_per_message / 8 * 8, 8);
  const int block_observers =
      std::clamp(options.max_pairs_per_message / std::clamp(targets, 1, block_targets), 1,
                 options.max_items_per_message);
  if (observers <= block_observers && targets <= block_targets) {
    return Call(*connection_, &Stub::CheckSightMatrix, request, deadline);
  }

  for (const v1::Points* points : {&request.observers(), &request.targets()}) {
    if (absl::Status whole = CheckColumns(*points, points->x_size()); !whole.ok()) return whole;
  }
  v1::CheckSightMatrixRequest part = request;
  v1::CheckSightMatrixResponse response;
  response.set_row_bytes((targets + 7) / 8);
  response.mutable_visible()->resize(static_cast<size_t>(observers) * response.row_bytes());
  if (request.want_no_data()) response.mutable_no_data()->resize(response.visible().size());
  // With no points on one side there is still one block, for the other side's statuses.
  for (int observer = 0; observer < std::max(observers, 1); observer += block_observers) {
    CopySlice(request.observers(), observer, block_observers, *part.mutable_observers());
    for (int target = 0; target < std::max(targets, 1); target += block_targets) {
      CopySlice(request.targets(), target, block_targets, *part.mutable_targets());
      const auto block = Call(*connection_, &Stub::CheckSightMatrix, part, deadline);
      if (!block.ok()) return block.status();
      PasteBlock(*block, observer, target, response);
    }
  }
  return response;
}

std::unique_ptr<SightStream> Client::OpenSightStream() const {
  return OpenStream(connection_, std::nullopt);
}

}  // namespace ridgeline
