// ridgeline-server: wires the terrain, the engine and the two ports together.
#include <grpc/support/log.h>
#include <semaphore.h>
#include <spdlog/spdlog.h>

#include <unistd.h>

#include <csignal>
#include <memory>
#include <string_view>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gpu_kernels/egl_context.h"
#include "gpu_kernels/gpu_culler.h"
#include "server/flags.h"
#include "server/monitoring/http_server.h"
#include "server/monitoring/metrics.h"
#include "server/pipeline/engine.h"
#include "server/rpc/rpc_server.h"
#include "terrain/status_macros.h"

namespace ridgeline {
namespace {

absl::StatusOr<std::unique_ptr<Engine>> StartEngine(const ServerFlags& flags,
                                                    const std::shared_ptr<const World>& world,
                                                    Metrics& metrics) {
  EngineOptions options{.culler = flags.culler};
  options.make_gpu_culler = [world, gpu = flags.gpu] {
    return MakeGpuCuller(*world, CullMargin::For(*world), gpu);
  };
  options.pipeline.threads = flags.threads;
  options.pipeline.on_batch = [&metrics](const BatchReport& batch) {
    metrics.Record(batch);
    if (batch.gpu_status.ok()) return;
    spdlog::error("the GPU failed, and the CPU takes over: {}",
                  std::string(batch.gpu_status.message()));
  };
  // A database opens in far less time than the choice takes.
  options.choose_while_serving = !flags.world.database.empty();
  options.on_choice = [](const CullerInfo& culler) {
    spdlog::info("culler: {} ({})", culler.Summary(), culler.reason);
  };
  return Engine::Create(world, std::move(options));
}

// So that a wrong device number or a missing driver does not wait for a long load either.
absl::Status CheckGpu(const ServerFlags& flags) {
  if (flags.culler != CullerMode::kGpu && !flags.gpu.device.has_value()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<GpuDevice> devices, ListGpuDevices());
  return ChooseDevice(devices, flags.gpu.device).status();
}

// The signal may land on any thread, including those that drivers start, so a handler passes it on.
sem_t stop_requested;

void CatchStopSignals() {
  sem_init(&stop_requested, 0, 0);
  for (const int number : {SIGINT, SIGTERM})
    std::signal(number, [](int) { sem_post(&stop_requested); });
}

// Reading a mapped file that has been cut short raises SIGBUS, which would say nothing of the
// cause.
void ExplainBusErrors() {
  std::signal(SIGBUS, [](int) {
    constexpr std::string_view kCause =
        "ridgeline-server: the database file was written over, or cannot be read; replace it with "
        "mv\n";
    std::ignore = write(STDERR_FILENO, kCause.data(), kCause.size());
    _exit(1);
  });
}

// Afterwards a second signal ends the process at once.
void AwaitStopSignal() {
  while (sem_wait(&stop_requested) != 0) {
  }
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, SIG_DFL);
}

absl::Status Serve(const ServerFlags& flags) {
  ASSIGN_OR_RETURN(const Address rpc_address, Address::Parse(flags.listen));
  ASSIGN_OR_RETURN(const Address http_address, Address::Parse(flags.metrics));
  if (rpc_address.port != 0 && rpc_address.ToString() == http_address.ToString()) {
    return absl::InvalidArgumentError(
        absl::StrCat("--listen and --metrics are both ", flags.listen));
  }
  RETURN_IF_ERROR(CheckCanListen(rpc_address));
  RETURN_IF_ERROR(CheckCanListen(http_address));
  RETURN_IF_ERROR(CheckGpu(flags));

  ASSIGN_OR_RETURN(const std::shared_ptr<const World> world, LoadWorld(flags.world));
  const std::unique_ptr<Metrics> metrics = Metrics::Create();
  ASSIGN_OR_RETURN(const std::unique_ptr<Engine> engine, StartEngine(flags, world, *metrics));

  CatchStopSignals();
  if (!flags.world.database.empty()) ExplainBusErrors();
  ASSIGN_OR_RETURN(const std::unique_ptr<HttpServer> http,
                   HttpServer::Start(http_address, [&] { return metrics->Render(*engine); }));
  ASSIGN_OR_RETURN(const std::unique_ptr<RpcServer> rpc,
                   RpcServer::Start(rpc_address, *engine, *metrics,
                                    {.planner = {.search_bytes = flags.search_mib << 20},
                                     .scenes = flags.scenes}));
  spdlog::info("metrics at http://{}/metrics", http->address().ToString());
  spdlog::info("serving on {} with {} threads", rpc->address().ToString(), flags.threads);
  AwaitStopSignal();
  spdlog::info("stopping");
  return absl::OkStatus();
}

}  // namespace
}  // namespace ridgeline

int main(int argc, char** argv) {
  gpr_set_log_function([](gpr_log_func_args* entry) { spdlog::warn("gRPC: {}", entry->message); });
  std::signal(SIGPIPE, SIG_IGN);
  ridgeline::ServerFlags flags;
  return ridgeline::RunProgram(
      "ridgeline-server", argc, argv, flags.world,
      [&flags](CLI::App& app) { AddServerFlags(app, flags); },
      [&flags] { return ridgeline::Serve(flags); });
}
