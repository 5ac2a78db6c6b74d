// A Client is thin: it speaks the API's own messages, and adds deadlines, retries, splitting
// and pipelining.
//
//   ridgeline::Client client({.address = "127.0.0.1:50051"});
//   ridgeline::v1::CheckSightRequest request;
//   ridgeline::AddPoint(*request.mutable_observers(), 1.52, 42.51, 2);
//   ridgeline::AddPoint(*request.mutable_targets(), 1.55, 42.54, 2);
//   absl::StatusOr<ridgeline::v1::CheckSightResponse> reply = client.CheckSight(request);
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "ridgeline/v1/service.pb.h"

namespace ridgeline {

inline void AddPoint(v1::Points& points, double x, double y, double z) {
  points.add_x(x);
  points.add_y(y);
  points.add_z(z);
}

struct ClientOptions {
  std::string address = "127.0.0.1:50051";
  // For a whole call, however many messages it takes; on a stream, for each Send and Receive.
  std::chrono::milliseconds timeout = std::chrono::minutes(1);
  // Wait out the timeout for a server that is not up yet, instead of failing at once.
  bool wait_for_server = false;
  // Larger requests are split. The defaults keep requests under gRPC's usual 4 MiB.
  int max_items_per_message = 16'384;
  int max_pairs_per_message = 8'388'608;
  // If it is not empty, calls see the edits of the scene that has this name.
  std::string scene;

  // With `tls` alone, the server's certificate is checked against the system's authorities. Any of
  // the next four implies it. A file that cannot be used is every call's error.
  bool tls = false;
  std::string tls_ca_file;
  std::string tls_certificate_file;  // for a server that wants the client's too
  std::string tls_key_file;
  std::string tls_server_name;  // if the certificate's is not the address's
  // A bearer token, or else a file whose first one is taken.
  std::string token;
  std::string token_file;

  // A query is sent again if the server could not be reached, was lost or was busy. From 1 to 5.
  int max_attempts = 5;
  // If it is not empty, a reply about any other terrain is FAILED_PRECONDITION.
  std::string terrain_hash;
  // Called, on any thread, for the first reply from each terrain after the first: the server has
  // reloaded, or its replicas differ. If it is null, a warning goes to standard error.
  std::function<void(const std::string& first_hash, const std::string& new_hash)> on_new_terrain;

  // What the server's metrics and log call this client. By default it is PROGRAM@HOST.
  std::string name;
  // If it is not null, it is called on the thread that begins each call, and gives its W3C
  // `traceparent`, or nothing.
  std::function<std::string()> traceparent;
};

// Of the call that gave this error, by which the server's log finds it. Empty if none was made.
std::string RequestIdOf(const absl::Status& error);

// Keeps several requests in flight on one thread. Replies come in the order of their requests.
//
//   stream->Send(first);
//   stream->Send(second);  // while the server works on the first
//   stream->Receive();     // the reply to the first
//
// If the connection is lost, it connects again and sends what had not been answered. After an
// error, replies that had arrived can still be received. Destroying it ends the call.
template <typename Request, typename Response>
class Stream {
 public:
  virtual ~Stream() = default;

  // Takes a request of any size, and does not wait for its answer.
  virtual absl::Status Send(const Request& request) = 0;
  virtual absl::StatusOr<Response> Receive() = 0;
  // Requests sent whose replies have not been taken.
  virtual size_t in_flight() const = 0;
};
using SightStream = Stream<v1::CheckSightRequest, v1::CheckSightResponse>;
using RouteCostStream = Stream<v1::CostRoutesRequest, v1::CostRoutesResponse>;
using CollisionStream = Stream<v1::DetectCollisionsRequest, v1::DetectCollisionsResponse>;

class Connection;
class LiveScene;  // in scene.h

// Takes requests of any size. Safe to share between threads; copies share one connection.
class Client {
 public:
  explicit Client(ClientOptions options = {});

  absl::StatusOr<v1::GetInfoResponse> GetInfo() const;
  absl::StatusOr<v1::GetElevationResponse> GetElevation(
      const v1::GetElevationRequest& request) const;
  absl::StatusOr<v1::CheckSightResponse> CheckSight(const v1::CheckSightRequest& request) const;
  absl::StatusOr<v1::CheckSightMatrixResponse> CheckSightMatrix(
      const v1::CheckSightMatrixRequest& request) const;
  absl::StatusOr<v1::CastRaysResponse> CastRays(const v1::CastRaysRequest& request) const;
  absl::StatusOr<v1::GetProfileResponse> GetProfile(const v1::GetProfileRequest& request) const;
  absl::StatusOr<v1::ConvertPointsResponse> ConvertPoints(
      const v1::ConvertPointsRequest& request) const;
  absl::StatusOr<v1::CostRoutesResponse> CostRoutes(const v1::CostRoutesRequest& request) const;
  absl::StatusOr<v1::PlanRoutesResponse> PlanRoutes(const v1::PlanRoutesRequest& request) const;
  absl::StatusOr<v1::DetectCollisionsResponse> DetectCollisions(
      const v1::DetectCollisionsRequest& request) const;
  // One page.
  absl::StatusOr<v1::ListFeaturesResponse> ListFeatures(
      const v1::ListFeaturesRequest& request) const;
  // Calls `take` with each tile as it comes.
  absl::Status StreamViewshed(
      const v1::StreamViewshedRequest& request,
      const std::function<void(const v1::StreamViewshedResponse&)>& take) const;
  // These three may take long. They tell `on_progress` what share is done, and join the answer's
  // parts. If it returns false, the call is cancelled.
  using OnProgress = std::function<bool(double share)>;
  absl::StatusOr<v1::StreamCoverageResponse> Coverage(
      const v1::StreamCoverageRequest& request, const OnProgress& on_progress = nullptr) const;
  absl::StatusOr<v1::StreamReachResponse> Reach(const v1::StreamReachRequest& request,
                                                const OnProgress& on_progress = nullptr) const;
  absl::StatusOr<v1::StreamTravelTimesResponse> TravelTimes(
      const v1::StreamTravelTimesRequest& request, const OnProgress& on_progress = nullptr) const;
  std::unique_ptr<SightStream> OpenSightStream() const;
  std::unique_ptr<RouteCostStream> OpenRouteCostStream() const;
  std::unique_ptr<CollisionStream> OpenCollisionStream() const;

  // The scene is made if need be. A member with no name gets a random one.
  absl::StatusOr<std::unique_ptr<LiveScene>> JoinScene(const std::string& name,
                                                       const v1::SceneJoin& join) const;
  // A client on the same connection, whose calls see that scene's edits.
  Client InScene(const std::string& name) const;
  // Asks the server for its limits. Returns a client on the same connection that splits requests
  // finely enough for them.
  absl::StatusOr<Client> WithinServerLimits() const;

 private:
  std::shared_ptr<const Connection> connection_;
};

// Reads one pair from a matrix's `visible` or `no_data`.
inline bool HasPair(const std::string& bits, size_t row_bytes, size_t observer, size_t target) {
  return (static_cast<unsigned char>(bits[observer * row_bytes + target / 8]) >> (target % 8) &
          1) != 0;
}

}  // namespace ridgeline
