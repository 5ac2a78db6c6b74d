// Connection: what the client's calls and streams share. Not for users of the library.
#pragma once

#include <grpcpp/client_context.h>
#include <grpcpp/completion_queue.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "base/mutex.h"
#include "ridgeline/client.h"
#include "ridgeline/v1/service.grpc.pb.h"

namespace ridgeline {

using Deadline = std::chrono::system_clock::time_point;

// The same error, with the id that RequestIdOf gives. The id may be empty.
absl::Status OfRequest(absl::Status error, const std::string& request_id);
// Whether the server or the way to it was lost, or it was busy.
bool MayPass(const grpc::Status& status);
// Whether a unary call that failed had begun to be answered, after which gRPC does not retry.
bool WasCutShort(const grpc::ClientContext& context);
// Ends a call and waits for its operations, after which what they work on may be destroyed.
void CancelAndDrain(grpc::ClientContext& context, grpc::CompletionQueue& queue);

class Connection {
 public:
  explicit Connection(ClientOptions options);

  Connection InScene(const std::string& name) const;
  // The server takes its calls for those of the client with this `ridgeline-client`.
  Connection As(const std::string& client) const;
  // Its messages hold no more than these, nor more than they did.
  Connection Within(uint64_t items, uint64_t pairs) const;

  const ClientOptions& options() const { return options_; }
  const std::shared_ptr<grpc::ChannelInterface>& channel() const { return shared_->channel; }
  v1::TerrainService::Stub& stub() const { return *shared_->stub; }
  Deadline NextDeadline() const { return std::chrono::system_clock::now() + options_.timeout; }

  // Returns the call's request id.
  std::string Configure(grpc::ClientContext& context, std::optional<Deadline> deadline) const;
  // Adds the address to errors that are about reaching it.
  absl::Status Explain(const grpc::Status& status, const std::string& request_id) const;
  // For what gRPC's policy does not cover. Returns false, at once, if there is to be no retry.
  bool PauseToRetry(int attempts, const grpc::Status& status, Deadline deadline) const;

  // By the server's limit, as it was last noted. 0 forgets it.
  bool IsKnownToFit(uint64_t message_bytes) const;
  void NoteMessageLimit(uint64_t bytes) const { shared_->max_message_bytes = bytes; }

  // Takes every reply's hash.
  absl::Status CheckTerrain(const std::string& hash) const;
  template <typename Response>
  absl::StatusOr<Response> Vet(Response response) const {
    if (absl::Status same = CheckTerrain(response.terrain_hash()); !same.ok()) return same;
    return response;
  }

 private:
  // With the copies that InScene and Within make.
  struct Shared {
    absl::Status setup;
    std::string authorization;
    std::shared_ptr<grpc::ChannelInterface> channel;
    std::unique_ptr<v1::TerrainService::Stub> stub;
    std::atomic<uint64_t> max_message_bytes = 0;

    Mutex mutex;
    std::vector<std::string> terrains ABSL_GUARDED_BY(mutex);  // that have been seen
  };

  absl::Status Describe(const grpc::Status& status) const;
  std::string WhyNotConnected() const;

  ClientOptions options_;
  std::string client_;
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

// A stream with a deadline ends then, however it is being used.
std::unique_ptr<SightStream> StreamSight(std::shared_ptr<const Connection> connection,
                                         std::optional<Deadline> deadline);
std::unique_ptr<RouteCostStream> StreamRouteCosts(std::shared_ptr<const Connection> connection,
                                                  std::optional<Deadline> deadline);
std::unique_ptr<CollisionStream> StreamCollisions(std::shared_ptr<const Connection> connection,
                                                  std::optional<Deadline> deadline);

}  // namespace ridgeline
