// An RpcServer is the gRPC front end of an engine.
#pragma once

#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "base/process/address.h"
#include "engine/engine.h"
#include "engine/limits.h"
#include "server/access/access.h"
#include "server/monitoring/metrics.h"
#include "server/recording/recorder.h"

namespace ridgeline {

class Dispatcher;

// The health service's name for "a new client can connect". Its other names mean "ready".
inline constexpr const char* kLivenessService = "liveness";

struct RpcOptions {
  Address address{"127.0.0.1", 0};
  Limits limits;
  // The same as its engines'.
  std::shared_ptr<MemoryBudget> memory = std::make_shared<MemoryBudget>();
  std::shared_ptr<Gatekeeper> access = std::make_shared<Gatekeeper>();
  std::shared_ptr<Recorder> recorder = std::make_shared<Recorder>();
  // The health service alone, open to all, for probes that cannot present credentials.
  std::optional<Address> health_address;
  double drain_s = 10;
};

// Serves ridgeline.v1 with the standard health and reflection services, until it is destroyed.
// Scenes then end at once, other streams when they are idle, and other calls get `drain_s` to
// finish.
class RpcServer {
 public:
  // It is live, but not ready until it has an engine.
  static absl::StatusOr<std::unique_ptr<RpcServer>> Start(const RpcOptions& options,
                                                          Metrics& metrics);
  virtual ~RpcServer() = default;

  // With the ports that were chosen, if 0 was asked for.
  virtual const Address& address() const = 0;
  virtual const std::optional<Address>& health_address() const = 0;

  // Each takes the place of the last for new calls.
  virtual void Serve(std::shared_ptr<Engine> engine) = 0;
  virtual void FreeUnusedTerrains() = 0;
  // It stops being ready, so that balancers look elsewhere, but goes on answering.
  virtual void Withdraw() = 0;
  // As the destructor, but it may still be described, meanwhile and afterwards.
  virtual void Drain() = 0;

  virtual ServerState Describe() const = 0;
  // For calls that come by another way.
  virtual Dispatcher& dispatcher() = 0;
};

}  // namespace ridgeline
