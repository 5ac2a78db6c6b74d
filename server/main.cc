// ridgeline-server: wires the terrain, the engine and the two ports together.
#include <grpc/support/log.h>
#include <semaphore.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <chrono>
#include <csignal>
#include <exception>
#include <iostream>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gpu_kernels/egl_context.h"
#include "gpu_kernels/gpu_culler.h"
#include "server/flags.h"
#include "server/monitoring/http_server.h"
#include "server/monitoring/metrics.h"
#include "server/pipeline/engine.h"
#include "server/rpc/rpc_server.h"
#include "terrain/demo_world.h"
#include "terrain/io/import_terrain.h"
#include "terrain/status_macros.h"

namespace ridgeline {
namespace {

using Clock = std::chrono::steady_clock;

// A load that is quicker than this says nothing until it is done.
constexpr std::chrono::seconds kProgressInterval{2};

absl::StatusOr<std::shared_ptr<const World>> LoadWorld(const ServerFlags& flags) {
  const Clock::time_point start = Clock::now();
  ImportOptions options = flags.terrain;
  options.progress = [told = start](const std::string& step, double fraction) mutable {
    if (Clock::now() - told < kProgressInterval) return;
    told = Clock::now();
    spdlog::info("{}: {:.0f}%", step, 100 * fraction);
  };
  ASSIGN_OR_RETURN(const ImportedTerrain terrain,
                   flags.demo ? ImportedTerrain{MakeDemoWorld(), {}} : ImportTerrain(options));
  for (const std::string& warning : terrain.report.warnings) spdlog::warn("{}", warning);
  spdlog::info("terrain loaded in {:.1f} s",
               std::chrono::duration<double>(Clock::now() - start).count());
  for (const std::string& line : Summarise(terrain)) spdlog::info("  {}", line);
  return terrain.world;
}

absl::StatusOr<std::unique_ptr<Engine>> StartEngine(const ServerFlags& flags,
                                                    const std::shared_ptr<const World>& world,
                                                    Metrics& metrics) {
  EngineOptions options{.culler = flags.culler};
  options.make_gpu_culler = [&] {
    return MakeGpuCuller(world->bounds(), CullMargin::For(world->bounds()), flags.gpu);
  };
  options.pipeline.threads = flags.threads;
  options.pipeline.on_batch = [&metrics](const BatchReport& batch) {
    metrics.Record(batch);
    if (batch.gpu_status.ok()) return;
    spdlog::error("the GPU failed, and the CPU takes over: {}",
                  std::string(batch.gpu_status.message()));
  };
  ASSIGN_OR_RETURN(std::unique_ptr<Engine> engine, Engine::Create(world, std::move(options)));
  const CullerInfo culler = engine->culler();
  spdlog::info("culler: {} ({})", culler.Summary(), culler.reason);
  return engine;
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

  ASSIGN_OR_RETURN(const std::shared_ptr<const World> world, LoadWorld(flags));
  const std::unique_ptr<Metrics> metrics = Metrics::Create();
  ASSIGN_OR_RETURN(const std::unique_ptr<Engine> engine, StartEngine(flags, world, *metrics));

  CatchStopSignals();
  ASSIGN_OR_RETURN(const std::unique_ptr<HttpServer> http,
                   HttpServer::Start(http_address, [&] { return metrics->Render(*engine); }));
  ASSIGN_OR_RETURN(const std::unique_ptr<RpcServer> rpc,
                   RpcServer::Start(rpc_address, *engine, *metrics));
  spdlog::info("metrics at http://{}/metrics", http->address().ToString());
  spdlog::info("serving on {} with {} threads", rpc->address().ToString(), flags.threads);
  AwaitStopSignal();
  spdlog::info("stopping");
  return absl::OkStatus();
}

int Main(int argc, char** argv) {
  const std::variant<ServerFlags, int> parsed = ParseFlags(argc, argv);
  if (const int* exit_status = std::get_if<int>(&parsed)) return *exit_status;
  spdlog::set_default_logger(spdlog::stderr_color_mt("ridgeline"));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %^%-7l%$ %v");
  gpr_set_log_function([](gpr_log_func_args* entry) { spdlog::warn("gRPC: {}", entry->message); });
  std::signal(SIGPIPE, SIG_IGN);

  const absl::Status status = Serve(std::get<ServerFlags>(parsed));
  if (!status.ok()) std::cerr << "ridgeline-server: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}

}  // namespace
}  // namespace ridgeline

int main(int argc, char** argv) {
  try {
    return ridgeline::Main(argc, argv);
  } catch (const std::bad_alloc&) {
    std::cerr << "ridgeline-server: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "ridgeline-server: " << error.what() << '\n';
  }
  return 1;
}
