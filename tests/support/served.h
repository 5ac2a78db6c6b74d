#pragma once

#include <memory>
#include <string>

#include "clients/cpp/client.h"
#include "server/rpc/rpc_server.h"
#include "tests/support/worlds.h"

namespace ridgeline {

// The real service, in this process, on a free loopback port.
struct Served {
  explicit Served(const std::shared_ptr<const World>& world, CullerMode mode = CullerMode::kCpu,
                  PipelineOptions options = {.threads = 1}, CullerFactory gpu = nullptr) {
    options.on_batch = [this](const BatchReport& batch) { metrics->Record(batch); };
    engine = Must(
        Engine::Create(world, {mode, gpu ? std::move(gpu) : RealGpu(world), std::move(options)}));
    rpc = Must(RpcServer::Start({"127.0.0.1", 0}, *engine, *metrics));
  }

  std::string address() const { return rpc->address().ToString(); }
  Client Connect(ClientOptions options = {}) const {
    options.address = address();
    return Client(options);
  }
  std::string Scrape() const { return metrics->Render(*engine); }

  std::unique_ptr<Metrics> metrics = Metrics::Create();
  std::unique_ptr<Engine> engine;
  std::unique_ptr<RpcServer> rpc;
};

inline v1::Points AsMessage(const PointColumns& points) {
  v1::Points message;
  message.mutable_x()->Assign(points.x.begin(), points.x.end());
  message.mutable_y()->Assign(points.y.begin(), points.y.end());
  message.mutable_z()->Assign(points.z.begin(), points.z.end());
  return message;
}

inline v1::CheckSightRequest AsRequest(const LineSample& lines) {
  v1::CheckSightRequest request;
  request.mutable_frame()->set_heights(v1::HEIGHT_REFERENCE_ABSOLUTE);
  *request.mutable_observers() = AsMessage(lines.from.view());
  *request.mutable_targets() = AsMessage(lines.to.view());
  return request;
}

}  // namespace ridgeline
