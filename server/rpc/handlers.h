#pragma once

#include <functional>

#include "absl/status/status.h"
#include "ridgeline/v1/service.pb.h"
#include "server/pipeline/engine.h"
#include "terrain/io/coordinate_systems.h"

namespace ridgeline {

// Answers the API's messages, whatever carried them here. No handler blocks: each calls `finish`
// exactly once, on any thread, and needs its request and response to last until then.
class Handlers {
 public:
  // Told the outcome, and how many queries were answered.
  using Finish = std::function<void(const absl::Status&, size_t queries)>;

  explicit Handlers(Engine& engine);

  void Handle(const v1::GetInfoRequest& request, v1::GetInfoResponse& response,
              const CallControl& control, const Finish& finish);
  void Handle(const v1::GetElevationRequest& request, v1::GetElevationResponse& response,
              const CallControl& control, const Finish& finish);
  void Handle(const v1::CheckSightRequest& request, v1::CheckSightResponse& response,
              const CallControl& control, const Finish& finish);
  void Handle(const v1::CheckSightMatrixRequest& request, v1::CheckSightMatrixResponse& response,
              const CallControl& control, const Finish& finish);

 private:
  template <typename Request, typename Response>
  void Ask(const Request& request, Response& response, const CallControl& control,
           const Finish& finish);

  Engine& engine_;
  CoordinateSystems coordinate_systems_;
  const v1::TerrainInfo terrain_info_;
};

}  // namespace ridgeline
