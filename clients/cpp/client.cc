#include "ridgeline/client.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "clients/cpp/connection.h"
#include "clients/cpp/splitting.h"

namespace ridgeline {
namespace {

using Stub = v1::TerrainService::Stub;

// Of an entity with every column.
constexpr uint64_t kMaxBytesPerItem = 160;

template <typename Request, typename Response>
absl::StatusOr<Response> Send(const Connection& connection,
                              grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                           Response*),
                              const Request& request, Deadline deadline) {
  for (int attempt = 1;; ++attempt) {
    grpc::ClientContext context;
    const std::string request_id = connection.Configure(context, deadline);
    Response response;
    const grpc::Status status = (connection.stub().*method)(&context, request, &response);
    if (status.ok()) return connection.Vet(std::move(response));
    const bool grpc_has_retried = !WasCutShort(context) && !connection.options().wait_for_server;
    if (grpc_has_retried || !connection.PauseToRetry(attempt, status, deadline))
      return connection.Explain(status, request_id);
  }
}

absl::StatusOr<v1::GetInfoResponse> AskForInfo(const Connection& connection, Deadline deadline) {
  auto info = Send(connection, &Stub::GetInfo, v1::GetInfoRequest(), deadline);
  if (info.ok()) connection.NoteMessageLimit(info->limits().max_message_bytes());
  return info;
}

// gRPC refuses an oversized message before the server can mark it as not to be retried, and so it
// would be sent again and again. The limit is asked for afresh before any refusal.
template <typename Request, typename Response>
absl::StatusOr<Response> Call(const Connection& connection,
                              grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                           Response*),
                              const Request& request, Deadline deadline) {
  if (const size_t bytes = request.ByteSizeLong(); !connection.IsKnownToFit(bytes)) {
    const absl::StatusOr<v1::GetInfoResponse> info = AskForInfo(connection.InScene(""), deadline);
    if (!info.ok()) return info.status();
    if (const uint64_t limit = info->limits().max_message_bytes(); bytes > limit) {
      return absl::ResourceExhaustedError(
          absl::StrCat("a message of ", bytes, " bytes is over the ", limit,
                       " that the server takes (max_message_bytes); split it"));
    }
  }
  absl::StatusOr<Response> response = Send(connection, method, request, deadline);
  // The server has been restarted with a lower limit.
  if (absl::StartsWith(response.status().message(), "Received message larger than max"))
    connection.NoteMessageLimit(0);
  return response;
}

// For a call in several parts, which is made again if a reload falls between them.
template <typename Attempt>
auto OnOneTerrain(const Connection& connection, Attempt attempt) {
  auto response = attempt();
  for (int i = 1; i < connection.options().max_attempts && absl::IsAborted(response.status()); ++i)
    response = attempt();
  return response;
}

template <typename Request, typename Open>
auto CallOnStream(const std::shared_ptr<const Connection>& connection, Open open,
                  const Request& request, Deadline deadline) {
  return OnOneTerrain(*connection, [&] {
    const auto stream = open(connection, deadline);
    const absl::Status sent = stream->Send(request);
    return sent.ok() ? stream->Receive() : sent;
  });
}

// Asks for `items` in messages of `most`. `cut(first, part)` puts the columns from `first` on in a
// copy of the request.
template <typename Request, typename Response, typename Cut>
absl::StatusOr<Response> CallInParts(const Connection& connection,
                                     grpc::Status (Stub::*method)(grpc::ClientContext*,
                                                                  const Request&, Response*),
                                     const Request& request, int items, int most,
                                     const absl::Status& columns_fit, Cut cut) {
  const Deadline deadline = connection.NextDeadline();
  if (items <= most) return Call(connection, method, request, deadline);
  if (!columns_fit.ok()) return columns_fit;
  return OnOneTerrain(connection, [&]() -> absl::StatusOr<Response> {
    Request part = request;
    Response response;
    for (int first = 0; first < items; first += most) {
      cut(first, part);
      if (absl::Status added = Append(Call(connection, method, part, deadline), response);
          !added.ok())
        return added;
    }
    return response;
  });
}

// The targets in a block of a matrix: whole bytes of a row, or else an even share of one byte.
int BlockTargets(const ClientOptions& options) {
  const int most = std::min(options.max_items_per_message, options.max_pairs_per_message);
  return most >= 8 ? most / 8 * 8 : static_cast<int>(std::bit_floor(static_cast<unsigned>(most)));
}

// Copies a block of the matrix to its place in the whole, after the blocks to its left.
void PasteBlock(const v1::CheckSightMatrixResponse& block, size_t first_observer,
                size_t first_target, v1::CheckSightMatrixResponse& whole) {
  const auto paste = [&](const std::string& bits, std::string& into) {
    for (size_t row = 0; row * block.row_bytes() < bits.size(); ++row) {
      const size_t at = (first_observer + row) * whole.row_bytes() + first_target / 8;
      if (first_target % 8 == 0) {
        into.replace(at, block.row_bytes(), bits, row * block.row_bytes(), block.row_bytes());
      } else {
        into[at] = static_cast<char>(into[at] | bits[row] << first_target % 8);
      }
    }
  };
  paste(block.visible(), *whole.mutable_visible());
  paste(block.no_data(), *whole.mutable_no_data());
  if (first_target == 0) whole.mutable_observer_statuses()->MergeFrom(block.observer_statuses());
  if (first_observer == 0) whole.mutable_target_statuses()->MergeFrom(block.target_statuses());
  // Blocks come in the order of their pairs: whole rows, or else parts of one.
  whole.mutable_statuses()->MergeFrom(block.statuses());
  whole.mutable_hit_classes()->MergeFrom(block.hit_classes());
  whole.mutable_hit_feature_ids()->MergeFrom(block.hit_feature_ids());
  whole.mutable_transmittances()->MergeFrom(block.transmittances());
  whole.set_terrain_hash(block.terrain_hash());
  whole.set_edit_number(block.edit_number());
}

}  // namespace

Client::Client(ClientOptions options)
    : connection_(std::make_shared<Connection>(std::move(options))) {}

Client Client::InScene(const std::string& name) const {
  Client copy = *this;
  copy.connection_ = std::make_shared<Connection>(connection_->InScene(name));
  return copy;
}

absl::StatusOr<Client> Client::WithinServerLimits() const {
  const absl::StatusOr<v1::GetInfoResponse> info = GetInfo();
  if (!info.ok()) return info.status();
  const v1::Limits& limits = info->limits();
  // Half, since the server counts a matrix's observers and targets together.
  const uint64_t items =
      std::min(limits.max_items() / 2, limits.max_message_bytes() / kMaxBytesPerItem);
  Client copy = *this;
  copy.connection_ =
      std::make_shared<Connection>(connection_->Within(items, limits.max_matrix_pairs()));
  return copy;
}

absl::StatusOr<v1::GetInfoResponse> Client::GetInfo() const {
  return AskForInfo(*connection_, connection_->NextDeadline());
}

absl::StatusOr<v1::GetElevationResponse> Client::GetElevation(
    const v1::GetElevationRequest& request) const {
  const int points = request.points().x_size();
  const int most = connection_->options().max_items_per_message;
  return CallInParts(*connection_, &Stub::GetElevation, request, points, most,
                     CheckColumns(request.points(), points, /*needs_z=*/false),
                     [&](int first, v1::GetElevationRequest& part) {
                       CopySlice(request.points(), first, most, *part.mutable_points());
                     });
}

absl::StatusOr<v1::CheckSightResponse> Client::CheckSight(
    const v1::CheckSightRequest& request) const {
  const Deadline deadline = connection_->NextDeadline();
  if (request.observers().x_size() <= connection_->options().max_items_per_message) {
    return Call(*connection_, &Stub::CheckSight, request, deadline);
  }
  return CallOnStream(connection_, StreamSight, request, deadline);
}

absl::StatusOr<v1::CheckSightMatrixResponse> Client::CheckSightMatrix(
    const v1::CheckSightMatrixRequest& request) const {
  const Deadline deadline = connection_->NextDeadline();
  const ClientOptions& options = connection_->options();
  const int observers = request.observers().x_size();
  const int targets = request.targets().x_size();
  const int block_targets = BlockTargets(options);
  const int block_pairs = request.want_details() ? block_targets : options.max_pairs_per_message;
  const int block_observers = std::clamp(block_pairs / std::clamp(targets, 1, block_targets), 1,
                                         options.max_items_per_message);
  if (observers <= block_observers && targets <= block_targets) {
    return Call(*connection_, &Stub::CheckSightMatrix, request, deadline);
  }

  for (const v1::Points* points : {&request.observers(), &request.targets()}) {
    if (absl::Status whole = CheckColumns(*points, points->x_size()); !whole.ok()) return whole;
  }
  if (request.views_size() > 1 && request.views_size() != observers)
    return absl::InvalidArgumentError("there must be one view for all observers, or one for each");
  return OnOneTerrain(*connection_, [&]() -> absl::StatusOr<v1::CheckSightMatrixResponse> {
    v1::CheckSightMatrixRequest part = request;
    v1::CheckSightMatrixResponse response;
    response.set_row_bytes((targets + 7) / 8);
    response.mutable_visible()->resize(static_cast<size_t>(observers) * response.row_bytes());
    if (request.want_no_data()) response.mutable_no_data()->resize(response.visible().size());
    // With no points on one side there is still one block, for the other side's statuses.
    for (int observer = 0; observer < std::max(observers, 1); observer += block_observers) {
      CopySlice(request.observers(), observer, block_observers, *part.mutable_observers());
      if (request.views_size() > 1)
        CopySlice(request.views(), observer, block_observers, *part.mutable_views());
      for (int target = 0; target < std::max(targets, 1); target += block_targets) {
        CopySlice(request.targets(), target, block_targets, *part.mutable_targets());
        const auto block = Call(*connection_, &Stub::CheckSightMatrix, part, deadline);
        if (!block.ok()) return block.status();
        if (absl::Status same = CheckSameTerrain(response.terrain_hash(), *block); !same.ok())
          return same;
        PasteBlock(*block, observer, target, response);
      }
    }
    return response;
  });
}

absl::StatusOr<v1::CastRaysResponse> Client::CastRays(const v1::CastRaysRequest& request) const {
  const int rays = request.origins().x_size();
  const int most = connection_->options().max_items_per_message;
  absl::Status fit = CheckColumns(request.origins(), rays);
  if (request.azimuths_deg_size() != rays || request.elevations_deg_size() != rays ||
      request.ranges_m_size() != rays) {
    fit = absl::InvalidArgumentError("a ray needs one origin, azimuth, elevation and range");
  }
  return CallInParts(*connection_, &Stub::CastRays, request, rays, most, fit,
                     [&](int first, v1::CastRaysRequest& part) {
                       CopySlice(request.origins(), first, most, *part.mutable_origins());
                       CopySlice(request.azimuths_deg(), first, most, *part.mutable_azimuths_deg());
                       CopySlice(request.elevations_deg(), first, most,
                                 *part.mutable_elevations_deg());
                       CopySlice(request.ranges_m(), first, most, *part.mutable_ranges_m());
                     });
}

absl::StatusOr<v1::GetProfileResponse> Client::GetProfile(
    const v1::GetProfileRequest& request) const {
  const int lines = request.observers().x_size();
  const auto most = static_cast<int>(std::max<uint32_t>(
      connection_->options().max_items_per_message / std::max(request.samples(), 1U), 1));
  absl::Status fit = CheckColumns(request.observers(), lines);
  fit.Update(CheckColumns(request.targets(), lines));
  return CallInParts(*connection_, &Stub::GetProfile, request, lines, most, fit,
                     [&](int first, v1::GetProfileRequest& part) {
                       CopySlice(request.observers(), first, most, *part.mutable_observers());
                       CopySlice(request.targets(), first, most, *part.mutable_targets());
                     });
}

absl::StatusOr<v1::ConvertPointsResponse> Client::ConvertPoints(
    const v1::ConvertPointsRequest& request) const {
  const int points = request.points().x_size();
  const int most = connection_->options().max_items_per_message;
  return CallInParts(*connection_, &Stub::ConvertPoints, request, points, most,
                     CheckColumns(request.points(), points),
                     [&](int first, v1::ConvertPointsRequest& part) {
                       CopySlice(request.points(), first, most, *part.mutable_points());
                     });
}

absl::StatusOr<v1::CostRoutesResponse> Client::CostRoutes(
    const v1::CostRoutesRequest& request) const {
  const Deadline deadline = connection_->NextDeadline();
  if (std::max(request.routes().points().x_size(), request.routes().point_counts_size()) <=
      connection_->options().max_items_per_message) {
    return Call(*connection_, &Stub::CostRoutes, request, deadline);
  }
  return CallOnStream(connection_, StreamRouteCosts, request, deadline);
}

absl::StatusOr<v1::PlanRoutesResponse> Client::PlanRoutes(
    const v1::PlanRoutesRequest& request) const {
  const Deadline deadline = connection_->NextDeadline();
  return OnOneTerrain(*connection_, [&]() -> absl::StatusOr<v1::PlanRoutesResponse> {
    v1::PlanRoutesResponse response;
    absl::Status status =
        Split(request, connection_->options().max_items_per_message,
              [&](const v1::PlanRoutesRequest& part) {
                return Append(Call(*connection_, &Stub::PlanRoutes, part, deadline), response);
              });
    if (!status.ok()) return status;
    return response;
  });
}

absl::StatusOr<v1::DetectCollisionsResponse> Client::DetectCollisions(
    const v1::DetectCollisionsRequest& request) const {
  const Deadline deadline = connection_->NextDeadline();
  if (request.entities().start().positions().x_size() <=
      connection_->options().max_items_per_message) {
    return Call(*connection_, &Stub::DetectCollisions, request, deadline);
  }
  return CallOnStream(connection_, StreamCollisions, request, deadline);
}

absl::StatusOr<v1::ListFeaturesResponse> Client::ListFeatures(
    const v1::ListFeaturesRequest& request) const {
  return Call(*connection_, &Stub::ListFeatures, request, connection_->NextDeadline());
}

absl::Status Client::StreamViewshed(
    const v1::StreamViewshedRequest& request,
    const std::function<void(const v1::StreamViewshedResponse&)>& take) const {
  const Deadline deadline = connection_->NextDeadline();
  std::string terrain_hash;
  uint64_t edit_number = 0;
  size_t taken = 0;
  for (int attempt = 1;; ++attempt) {
    grpc::ClientContext context;
    const std::string request_id = connection_->Configure(context, deadline);
    const auto tiles = connection_->stub().StreamViewshed(&context, request);
    const absl::Cleanup cancel = [&context] { context.TryCancel(); };  // In case `take` throws.
    size_t read = 0;
    for (v1::StreamViewshedResponse tile; tiles->Read(&tile); ++read) {
      absl::Status sound = connection_->CheckTerrain(tile.terrain_hash());
      sound.Update(CheckSameTerrain(terrain_hash, tile));
      if (std::exchange(edit_number, tile.edit_number()) != tile.edit_number() && taken > 0)
        sound.Update(
            absl::AbortedError("the connection was lost, and the scene has been edited since"));
      if (!sound.ok()) return sound;
      terrain_hash = tile.terrain_hash();
      if (read < taken) continue;  // It came before the connection was lost.
      take(tile);
      ++taken;
    }
    const grpc::Status status = tiles->Finish();
    if (status.ok()) return absl::OkStatus();
    const bool grpc_has_retried = read == 0 && !connection_->options().wait_for_server;
    if (grpc_has_retried || !connection_->PauseToRetry(attempt, status, deadline))
      return connection_->Explain(status, request_id);
  }
}

std::unique_ptr<SightStream> Client::OpenSightStream() const {
  return StreamSight(connection_, std::nullopt);
}

std::unique_ptr<RouteCostStream> Client::OpenRouteCostStream() const {
  return StreamRouteCosts(connection_, std::nullopt);
}

std::unique_ptr<CollisionStream> Client::OpenCollisionStream() const {
  return StreamCollisions(connection_, std::nullopt);
}

}  // namespace ridgeline
