#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/address.h"
#include "server/monitoring/metrics.h"
#include "server/pipeline/engine.h"
#include "server/planning/planner.h"
#include "server/rpc/scene_limits.h"

namespace ridgeline {

struct RpcLimits {
  size_t stream_bytes = size_t{1} << 30;  // that all streams may hold, unanswered or unread
  PlannerLimits planner;
  SceneLimits scenes;
};

// Serves ridgeline.v1 with the standard health and reflection services, until it is destroyed.
// Calls under way then get a few seconds to finish.
class RpcServer {
 public:
  static absl::StatusOr<std::unique_ptr<RpcServer>> Start(const Address& address, Engine& engine,
                                                          Metrics& metrics,
                                                          const RpcLimits& limits = {});
  virtual ~RpcServer() = default;

  // With the port that was chosen, if 0 was asked for.
  virtual const Address& address() const = 0;
};

}  // namespace ridgeline
