#include "server/transport/rpc_server.h"

#include <grpc/grpc.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

#include "base/process/log.h"
#include "base/status_macros.h"
#include "server/access/grpc_credentials.h"
#include "server/transport/acceptor.h"
#include "server/transport/terrain_service.h"

namespace ridgeline {
namespace {

// File descriptors that clients cannot take, so that probes, scrapes and reloads still work.
constexpr int kSparedFromClients = 64;
constexpr int kSparedFromProbes = 32;
// Once the port has closed, for how long a stream may begin another request.
constexpr std::chrono::milliseconds kLastOrders{500};

void EnableStandardServices() {
  static std::once_flag enabled;
  std::call_once(enabled, [] {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  });
}

class GrpcServer final : public RpcServer {
 public:
  GrpcServer(RpcOptions options, Metrics& metrics)
      : options_(std::move(options)),
        metrics_(metrics),
        dispatcher_(options_.limits, options_.memory, metrics, *options_.recorder),
        service_(dispatcher_, metrics) {}

  ~GrpcServer() override { GrpcServer::Drain(); }

  absl::Status Listen() {
    EnableStandardServices();
    grpc::ServerBuilder builder;
    // A scene's member whose machine has gone must be found out, and may itself ask after us.
    // A client that is in no call to gRPC may take 5 s to answer.
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 2'000);
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 7'000);
    // Nothing else would free a descriptor whose client went without a word between calls.
    builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, 15 * 60'000);
    builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 20'000);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
    builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS,
                               static_cast<int>(options_.limits.calls_per_connection));
    builder.SetMaxReceiveMessageSize(static_cast<int>(options_.limits.message_bytes));
    // For messages that are still arriving, which no handler has seen. Past it gRPC resets streams.
    builder.SetResourceQuota(grpc::ResourceQuota().Resize(
        std::max(std::min(options_.limits.held_bytes, AvailableMemory() / 8),
                 4 * options_.limits.message_bytes + (size_t{64} << 20))));
    builder.RegisterService(&service_);
    const auto count_refusal = [&metrics = metrics_] { metrics.RecordBadCredentials(); };
    RETURN_IF_ERROR(Open(builder, options_.address, CredentialsFor(options_.access, count_refusal),
                         kSparedFromClients));
    if (!options_.health_address.has_value()) return absl::OkStatus();

    grpc::ServerBuilder for_probes;
    for_probes.SetMaxReceiveMessageSize(1'024);
    return Open(for_probes, *options_.health_address, grpc::InsecureServerCredentials(),
                kSparedFromProbes);
  }

  const Address& address() const override { return options_.address; }
  const std::optional<Address>& health_address() const override { return options_.health_address; }

  void Serve(std::shared_ptr<Engine> engine) override {
    dispatcher_.Serve(std::move(engine));
    if (!is_withdrawn_) SetReady(true);
  }
  void FreeUnusedTerrains() override { dispatcher_.FreeUnused(); }

  void Withdraw() override {
    is_withdrawn_ = true;
    SetReady(false);
  }

  void Drain() override {
    if (servers_.empty()) return;
    Withdraw();
    dispatcher_.scenes().Close();  // Their streams would never end by themselves.
    const auto now = std::chrono::system_clock::now();
    const auto deadline = now + std::chrono::duration_cast<std::chrono::milliseconds>(
                                    std::chrono::duration<double>(options_.drain_s));
    acceptors_[0] = nullptr;
    {
      const std::jthread hurry(std::bind_front(&GrpcServer::EndWhenIdle, this));
      servers_[0]->Shutdown(deadline);
    }
    // The probes' port goes last, so that the server is seen to be live while it drains.
    acceptors_.clear();
    for (const auto& server : servers_) server->Shutdown(now);
    const MutexLock lock(mutex_);
    servers_.clear();
  }

  ServerState Describe() const override {
    ServerState state = dispatcher_.Describe();
    state.is_full = is_full_;
    state.is_ready = is_ready_ && !is_full_;
    state.certificate_expiry_s = options_.access->certificate_expiry_s();
    return state;
  }
  Dispatcher& dispatcher() override { return dispatcher_; }

 private:
  absl::Status Open(grpc::ServerBuilder& builder, Address& address,
                    const std::shared_ptr<grpc::ServerCredentials>& credentials, int spared) {
    ASSIGN_OR_RETURN(std::vector<int> sockets, ridgeline::Listen(address));
    const std::shared_ptr port = builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD, credentials);
    std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
    if (server == nullptr) return absl::InternalError("gRPC cannot start its server");
    Acceptor::Hooks hooks{[port](int listener, int connection) {
      grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters taken{listener,
                                                                                    connection};
      port->HandleNewConnection(&taken);
    }};
    if (acceptors_.empty()) hooks.on_change = std::bind_front(&GrpcServer::SetFull, this);
    {
      const MutexLock lock(mutex_);
      servers_.push_back(std::move(server));
    }
    SetReady(false);
    acceptors_.push_back(std::make_unique<Acceptor>(std::move(sockets), spared, std::move(hooks)));
    return absl::OkStatus();
  }

  // gRPC would wait out the whole time for a stream that is merely open, such as a watch of its
  // health.
  void EndWhenIdle(const std::stop_token& stop) {
    constexpr std::chrono::milliseconds kNap{10};
    for (auto left = kLastOrders; !stop.stop_requested(); left -= kNap) {
      std::this_thread::sleep_for(kNap);
      if (left.count() > 0) continue;
      if (dispatcher_.budget().calls() == 0)
        return grpc_server_cancel_all_calls(servers_[0]->c_server());
      dispatcher_.EndIdleStreams();
    }
  }

  void SetFull(bool is_full) {
    static RepeatedWarning full(
        "out of file descriptors, so new connections are turned away; raise the limit on open "
        "files");
    if (is_full) full.Log();
    is_full_ = is_full;
    PublishHealth();
  }
  void SetReady(bool is_ready) {
    is_ready_ = is_ready;
    PublishHealth();
  }
  void PublishHealth() {
    const MutexLock lock(mutex_);
    for (const auto& server : servers_) {
      server->GetHealthCheckService()->SetServingStatus(kLivenessService, !is_full_);
      for (const char* name : {"", v1::TerrainService::service_full_name()})
        server->GetHealthCheckService()->SetServingStatus(name, is_ready_ && !is_full_);
    }
  }

  RpcOptions options_;
  Metrics& metrics_;
  Dispatcher dispatcher_;
  TerrainService service_;
  Mutex mutex_;  // for the acceptor's thread, while `servers_` changes
  std::vector<std::unique_ptr<grpc::Server>> servers_;
  std::vector<std::unique_ptr<Acceptor>> acceptors_;
  std::atomic<bool> is_full_ = false;
  std::atomic<bool> is_ready_ = false;
  bool is_withdrawn_ = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<RpcServer>> RpcServer::Start(const RpcOptions& options,
                                                            Metrics& metrics) {
  auto server = std::make_unique<GrpcServer>(options, metrics);
  RETURN_IF_ERROR(server->Listen());
  return server;
}

}  // namespace ridgeline
