// The real service, in this process, on a free loopback port.
#pragma once

#include <memory>
#include <string>

#include "ridgeline/client.h"
#include "server/transport/rpc_server.h"
#include "tests/support/serving/scrapes.h"
#include "tests/support/waiting.h"
#include "tests/support/worlds.h"

namespace ridgeline {

struct Served {
  explicit Served(const std::shared_ptr<const World>& world, CullerMode mode = CullerMode::kCpu,
                  PipelineOptions options = {.threads = 1}, CullerFactory gpu = nullptr) {
    engine_options = {mode, gpu ? std::move(gpu) : RealGpu(world), std::move(options)};
    Start(world, {.limits = engine_options.pipeline.limits});
  }

  std::shared_ptr<Engine> MakeEngine(const std::shared_ptr<const World>& world,
                                     EngineOptions options) const {
    options.pipeline.on_batch = [this](const BatchReport& batch) { metrics->Record(batch); };
    return Must(Engine::Create(world, std::move(options)));
  }
  void Restart(RpcOptions options) {
    Start(std::shared_ptr(engine->shared_world()), std::move(options));
  }
  void Start(const std::shared_ptr<const World>& world, RpcOptions options) {
    rpc = nullptr;
    engine_options.pipeline.limits = options.limits;
    engine_options.pipeline.memory = options.memory;
    engine = MakeEngine(world, engine_options);
    options.drain_s = 0.5;
    rpc = Must(RpcServer::Start(options, *metrics));
    rpc->Serve(engine);
  }

  std::string address() const { return rpc->address().ToString(); }
  Client Connect(ClientOptions options = {}) const {
    options.address = address();
    return Client(options);
  }
  std::string Scrape() const { return metrics->Render(rpc->Describe()); }
  double Metric(const std::string& series) const { return ValueOf(series, Scrape()); }

  std::unique_ptr<Metrics> metrics = Metrics::Create();
  EngineOptions engine_options;
  std::shared_ptr<Engine> engine;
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
