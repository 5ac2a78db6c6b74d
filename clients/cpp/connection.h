// What the client's calls and streams share. Not for users of the library.
#pragma once

#include <grpcpp/client_context.h>

#include <chrono>
#include <memory>
#include <optional>

#include "absl/status/status.h"
#include "clients/cpp/client.h"
#include "ridgeline/v1/service.grpc.pb.h"

namespace ridgeline {

using Deadline = std::chrono::system_clock::time_point;

class Connection {
 public:
  explicit Connection(ClientOptions options);

  Connection InScene(const std::string& name) const;

  const ClientOptions& options() const { return options_; }
  v1::TerrainService::Stub& stub() const { return *stub_; }
  Deadline NextDeadline() const { return std::chrono::system_clock::now() + options_.timeout; }

  void Configure(grpc::ClientContext& context, std::optional<Deadline> deadline) const;
  // Adds the address to errors that are about reaching it.
  absl::Status Explain(const grpc::Status& status) const;

 private:
  ClientOptions options_;
  std::shared_ptr<v1::TerrainService::Stub> stub_;
};

// A stream with a deadline ends then, however it is being used.
std::unique_ptr<SightStream> StreamSight(std::shared_ptr<const Connection> connection,
                                         std::optional<Deadline> deadline);
std::unique_ptr<RouteCostStream> StreamRouteCosts(std::shared_ptr<const Connection> connection,
                                                  std::optional<Deadline> deadline);
std::unique_ptr<CollisionStream> StreamCollisions(std::shared_ptr<const Connection> connection,
                                                  std::optional<Deadline> deadline);

}  // namespace ridgeline
