#include "server/rpc/rpc_server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>

#include <chrono>
#include <mutex>

#include "grpc/health/v1/health.pb.h"
#include "ridgeline/v1/service.grpc.pb.h"
#include "server/rpc/handlers.h"
#include "server/rpc/reactors.h"
#include "server/rpc/scene_reactor.h"
#include "server/rpc/viewshed_reactor.h"

namespace ridgeline {
namespace {

constexpr std::chrono::seconds kDrainTime{5};

class Service final : public v1::TerrainService::CallbackService {
 public:
  Service(Engine& engine, Metrics& metrics, const RpcLimits& limits)
      : handlers_(engine, metrics, limits.planner, limits.scenes),
        stream_budget_(limits.stream_bytes),
        info_(metrics.ForMethod("GetInfo")),
        elevation_(metrics.ForMethod("GetElevation")),
        sight_(metrics.ForMethod("CheckSight")),
        sight_stream_(metrics.ForMethod("StreamSight")),
        matrix_(metrics.ForMethod("CheckSightMatrix")),
        rays_(metrics.ForMethod("CastRays")),
        profile_(metrics.ForMethod("GetProfile")),
        viewshed_(metrics.ForMethod("StreamViewshed")),
        features_(metrics.ForMethod("ListFeatures")),
        conversion_(metrics.ForMethod("ConvertPoints")),
        costs_(metrics.ForMethod("CostRoutes")),
        plans_(metrics.ForMethod("PlanRoutes")),
        cost_stream_(metrics.ForMethod("StreamRouteCosts")),
        collisions_(metrics.ForMethod("DetectCollisions")),
        collision_stream_(metrics.ForMethod("StreamCollisions")) {}

  grpc::ServerUnaryReactor* GetInfo(grpc::CallbackServerContext* context,
                                    const v1::GetInfoRequest* request,
                                    v1::GetInfoResponse* response) override {
    return new UnaryReactor(handlers_, info_, *context, *request, *response);
  }

  grpc::ServerUnaryReactor* GetElevation(grpc::CallbackServerContext* context,
                                         const v1::GetElevationRequest* request,
                                         v1::GetElevationResponse* response) override {
    return new UnaryReactor(handlers_, elevation_, *context, *request, *response);
  }

  grpc::ServerUnaryReactor* CheckSight(grpc::CallbackServerContext* context,
                                       const v1::CheckSightRequest* request,
                                       v1::CheckSightResponse* response) override {
    return new UnaryReactor(handlers_, sight_, *context, *request, *response);
  }

  grpc::ServerBidiReactor<v1::CheckSightRequest, v1::CheckSightResponse>* StreamSight(
      grpc::CallbackServerContext* context) override {
    return StreamReactor<v1::CheckSightRequest, v1::CheckSightResponse>::Start(
        handlers_, stream_budget_, sight_stream_, *context);
  }

  grpc::ServerUnaryReactor* CheckSightMatrix(grpc::CallbackServerContext* context,
                                             const v1::CheckSightMatrixRequest* request,
                                             v1::CheckSightMatrixResponse* response) override {
    return new UnaryReactor(handlers_, matrix_, *context, *request, *response);
  }

  grpc::ServerUnaryReactor* CastRays(grpc::CallbackServerContext* context,
                                     const v1::CastRaysRequest* request,
                                     v1::CastRaysResponse* response) override {
    return new UnaryReactor(handlers_, rays_, *context, *request, *response);
  }

  grpc::ServerUnaryReactor* GetProfile(grpc::CallbackServerContext* context,
                                       const v1::GetProfileRequest* request,
                                       v1::GetProfileResponse* response) override {
    return new UnaryReactor(handlers_, profile_, *context, *request, *response);
  }

  grpc::ServerWriteReactor<v1::StreamViewshedResponse>* StreamViewshed(
      grpc::CallbackServerContext* context, const v1::StreamViewshedRequest* request) override {
    return ViewshedReactor::Start(handlers_, stream_budget_, viewshed_, *context, *request);
  }

  grpc::ServerUnaryReactor* ListFeatures(grpc::CallbackServerContext* context,
                                         const v1::ListFeaturesRequest* request,
                                         v1::ListFeaturesResponse* response) override {
    return new UnaryReactor(handlers_, features_, *context, *request, *response);
  }

  grpc::ServerUnaryReactor* ConvertPoints(grpc::CallbackServerContext* context,
                                          const v1::ConvertPointsRequest* request,
                                          v1::ConvertPointsResponse* response) override {
    return new UnaryReactor(handlers_, conversion_, *context, *request, *response);
  }

  grpc::ServerUnaryReactor* CostRoutes(grpc::CallbackServerContext* context,
                                       const v1::CostRoutesRequest* request,
                                       v1::CostRoutesResponse* response) override {
    return new UnaryReactor(handlers_, costs_, *context, *request, *response);
  }

  grpc::ServerUnaryReactor* PlanRoutes(grpc::CallbackServerContext* context,
                                       const v1::PlanRoutesRequest* request,
                                       v1::PlanRoutesResponse* response) override {
    return new UnaryReactor(handlers_, plans_, *context, *request, *response);
  }

  grpc::ServerBidiReactor<v1::CostRoutesRequest, v1::CostRoutesResponse>* StreamRouteCosts(
      grpc::CallbackServerContext* context) override {
    return StreamReactor<v1::CostRoutesRequest, v1::CostRoutesResponse>::Start(
        handlers_, stream_budget_, cost_stream_, *context);
  }

  grpc::ServerUnaryReactor* DetectCollisions(grpc::CallbackServerContext* context,
                                             const v1::DetectCollisionsRequest* request,
                                             v1::DetectCollisionsResponse* response) override {
    return new UnaryReactor(handlers_, collisions_, *context, *request, *response);
  }

  grpc::ServerBidiReactor<v1::DetectCollisionsRequest, v1::DetectCollisionsResponse>*
  StreamCollisions(grpc::CallbackServerContext* context) override {
    return StreamReactor<v1::DetectCollisionsRequest, v1::DetectCollisionsResponse>::Start(
        handlers_, stream_budget_, collision_stream_, *context);
  }

  grpc::ServerBidiReactor<v1::SceneRequest, v1::SceneResponse>* JoinScene(
      grpc::CallbackServerContext* context) override {
    return SceneReactor::Start(handlers_.scenes(), stream_budget_, *context);
  }

  void CloseScenes() { handlers_.scenes().Close(); }

 private:
  Handlers handlers_;
  ByteBudget stream_budget_;
  MethodMetrics& info_;
  MethodMetrics& elevation_;
  MethodMetrics& sight_;
  MethodMetrics& sight_stream_;
  MethodMetrics& matrix_;
  MethodMetrics& rays_;
  MethodMetrics& profile_;
  MethodMetrics& viewshed_;
  MethodMetrics& features_;
  MethodMetrics& conversion_;
  MethodMetrics& costs_;
  MethodMetrics& plans_;
  MethodMetrics& cost_stream_;
  MethodMetrics& collisions_;
  MethodMetrics& collision_stream_;
};

class GrpcServer final : public RpcServer {
 public:
  GrpcServer(Engine& engine, Metrics& metrics, const RpcLimits& limits)
      : service_(engine, metrics, limits) {}

  ~GrpcServer() override {
    if (server_ == nullptr) return;
    server_->GetHealthCheckService()->Shutdown();
    service_.CloseScenes();  // Their streams would never end by themselves.
    server_->Shutdown(std::chrono::system_clock::now() + kDrainTime);
  }

  bool Listen(const Address& address) {
    static std::once_flag standard_services;
    std::call_once(standard_services, [] {
      grpc::EnableDefaultHealthCheckService(true);
      grpc::health::v1::HealthCheckRequest::descriptor();  // Links it in, for reflection.
      grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    });
    address_ = address;
    grpc::ServerBuilder builder;
    builder.AddListeningPort(address.ToString(), grpc::InsecureServerCredentials(), &address_.port);
    // With it, a second server would share the port and silently take half the calls.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    // A scene's member whose machine has gone must be found out, and may itself ask after us.
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
    builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
    builder.RegisterService(&service_);
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) return false;
    server_->GetHealthCheckService()->SetServingStatus(v1::TerrainService::service_full_name(),
                                                       true);
    return true;
  }

  const Address& address() const override { return address_; }

 private:
  Service service_;
  Address address_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<RpcServer>> RpcServer::Start(const Address& address, Engine& engine,
                                                            Metrics& metrics,
                                                            const RpcLimits& limits) {
  auto server = std::make_unique<GrpcServer>(engine, metrics, limits);
  if (!server->Listen(address)) return WhyCannotListen(address);
  return server;
}

}  // namespace ridgeline
