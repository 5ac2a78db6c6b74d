#include "server/app/daemon.h"

#include <sys/resource.h>

#include <atomic>
#include <cstdlib>
#include <functional>
#include <thread>

#include "absl/strings/str_cat.h"
#include "base/process/http_server.h"
#include "base/process/log.h"
#include "base/process/signals.h"
#include "base/status_macros.h"
#include "gpu_kernels/gl/egl_context.h"
#include "server/app/loader.h"
#include "server/console/console.h"

extern "C" void MallocExtension_ReleaseFreeMemory();  // tcmalloc's

namespace ridgeline {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kHousekeepingInterval{250};
// A start that is quicker than this, or fails sooner, says only how it ended.
constexpr std::chrono::seconds kQuietStart{2};

absl::StatusOr<Address> CheckPort(const char* flag, const std::string& text, bool may_be_public,
                                  const char* remedy) {
  ASSIGN_OR_RETURN(Address address, Address::Parse(text));
  RETURN_IF_ERROR(CheckCanListen(address));
  if (may_be_public || IsLoopback(address)) return address;
  return absl::InvalidArgumentError(absl::StrCat(
      flag, " ", text, " can be reached from other machines, and has no TLS; give ", remedy));
}

// So that a wrong device number or a missing driver does not wait for a long load.
absl::Status CheckGpu(const ServerFlags& flags) {
  if (flags.engine.culler != CullerMode::kGpu && !flags.engine.gpu_device.has_value())
    return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<GpuDevice> devices, ListGpuDevices());
  return ChooseDevice(devices, flags.engine.gpu_device).status();
}

// The usual soft limit of 1,024 is for programs that call select.
void RaiseFileLimit() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

Readiness ReadinessOf(const ServerState& state) {
  return state.is_ready   ? Readiness::kReady
         : StopWasAsked() ? Readiness::kDraining
         : state.is_full  ? Readiness::kFull
                          : Readiness::kLoading;
}

class Daemon {
 public:
  explicit Daemon(ServerFlags flags)
      : flags_(std::move(flags)), access_(std::make_shared<Gatekeeper>(flags_.access)) {
    flags_.engine.pipeline.memory = std::make_shared<MemoryBudget>();
  }

  absl::Status Run() {
    CatchSignals();
    RaiseFileLimit();
    RETURN_IF_ERROR(OpenPorts());
    RETURN_IF_ERROR(CheckGpu(flags_));
    Clock::time_point speaks_at = Clock::now() + kQuietStart;
    for (BeginLoad(); !StopWasAsked(); AwaitSignal(kHousekeepingInterval)) {
      if (has_loaded_) RETURN_IF_ERROR(FinishLoad());
      if (TakeReloadRequest()) BeginReload();
      if (!loader_.joinable() && std::exchange(wants_reload_, false)) BeginLoad();
      if (!is_serving_ && Clock::now() > speaks_at) {
        LogInfo("live, and not yet ready", Ports());
        speaks_at = Clock::time_point::max();
      }
    }
    Stop();
  }

 private:
  absl::Status OpenPorts() {
    RETURN_IF_ERROR(access_->Load());
    for (const auto& [a, b] : {std::pair(flags_.listen, flags_.metrics),
                               {flags_.listen, flags_.health},
                               {flags_.metrics, flags_.health}}) {
      if (a == b && !a.ends_with(":0"))
        return absl::InvalidArgumentError("two of --listen, --metrics and --health are both " + a);
    }
    RpcOptions options{.limits = flags_.engine.pipeline.limits,
                       .memory = flags_.engine.pipeline.memory,
                       .access = access_,
                       .recorder = recorder_,
                       .drain_s = flags_.drain_s};
    ASSIGN_OR_RETURN(
        options.address,
        CheckPort("--listen", flags_.listen, flags_.allows_plaintext || access_->has_tls(),
                  "--tls-cert and --tls-key, or else --allow-plaintext"));
    const auto check_monitoring = [this](const char* flag, const std::string& text) {
      return CheckPort(flag, text, flags_.allows_plaintext || flags_.allows_plaintext_monitoring,
                       "--allow-plaintext-monitoring");
    };
    ASSIGN_OR_RETURN(const Address http, check_monitoring("--metrics", flags_.metrics));
    if (!flags_.health.empty()) {
      ASSIGN_OR_RETURN(options.health_address, check_monitoring("--health", flags_.health));
    }
    if (!flags_.record.empty())
      RETURN_IF_ERROR(recorder_->Open(flags_.record, flags_.max_record_bytes));
    ASSIGN_OR_RETURN(rpc_, RpcServer::Start(options, *metrics_));
    HttpPages pages{[this] { return metrics_->Render(rpc_->Describe()); },
                    [this] { return ReadinessOf(rpc_->Describe()); }};
    if (!flags_.omits_console) {
      pages.console =
          std::bind_front(&Console::Answer, &console_.emplace(*rpc_, access_, *metrics_));
    }
    ASSIGN_OR_RETURN(http_, HttpServer::Start(http, pages));
    return absl::OkStatus();
  }

  LogFields Ports() const {
    LogFields ports{{"address", rpc_->address().ToString()},
                    {"metrics", absl::StrCat("http://", http_->address().ToString(), "/metrics")}};
    if (console_.has_value())
      ports.emplace_back("console", absl::StrCat("http://", http_->address().ToString(), "/"));
    if (rpc_->health_address().has_value())
      ports.emplace_back("health", rpc_->health_address()->ToString());
    return ports;
  }

  void BeginLoad() {
    loader_ = std::jthread([this, now = rpc_->Describe()] {
      loaded_ = LoadEngine(flags_, now, *metrics_);
      has_loaded_ = true;
      Wake();
    });
  }

  // A bad certificate does not hold up a new world, nor a bad world a token's withdrawal.
  void BeginReload() {
    LogInfo("reloading");
    access_loaded_ = access_->Load();
    if (!access_loaded_.ok())
      LogError("reload failed; the old credentials stay", {{"error", access_loaded_}});
    wants_reload_ = true;
  }

  absl::Status FinishLoad() {
    loader_.join();
    has_loaded_ = false;
    const absl::StatusOr<std::shared_ptr<Engine>> engine = std::exchange(loaded_, nullptr);
    if (!engine.ok() && !is_serving_) return engine.status();
    if (engine.ok() && *engine != nullptr) rpc_->Serve(*engine);
    const LogField hash{"terrain_hash", rpc_->Describe().terrain_hash};
    if (!std::exchange(is_serving_, true)) {
      AnnounceServing(hash);
      reaper_ = std::jthread(std::bind_front(&Daemon::Reap, this));
      return absl::OkStatus();
    }
    metrics_->RecordReload(engine.ok() && access_loaded_.ok());
    if (!engine.ok()) {
      LogError("reload failed; the old terrain stays", {{"error", engine.status()}, hash});
    } else {
      LogInfo(*engine == nullptr ? "the terrain has not changed" : "reloaded the terrain", {hash});
    }
    return absl::OkStatus();
  }

  void Reap(const std::stop_token& stop) const {
    for (int round = 0; !stop.stop_requested(); ++round) {
      rpc_->FreeUnusedTerrains();
#ifdef RIDGELINE_TCMALLOC
      // An import, a flood or an old terrain leaves far more free than serving will take up again.
      if (round % 40 == 0) MallocExtension_ReleaseFreeMemory();
#endif
      std::this_thread::sleep_for(kHousekeepingInterval);
    }
  }

  void AnnounceServing(const LogField& hash) const {
    if (!IsLoopback(rpc_->address()) && !access_->wants_tokens() &&
        !access_->wants_client_certificates()) {
      LogWarning("anybody who can reach the port may call; see --token-file and --tls-client-ca");
    }
    LogFields fields = Ports();
    fields.insert(fields.end(), {{"threads", flags_.engine.pipeline.threads}, hash});
    LogInfo("serving", fields);
    TellSystemd("READY=1");
  }

  [[noreturn]] void Stop() {
    LogInfo("draining");
    TellSystemd("STOPPING=1");
    rpc_->Withdraw();
    if (is_serving_)
      std::this_thread::sleep_for(std::chrono::duration<double>(flags_.drain_delay_s));
    rpc_->Drain();
    recorder_->Close();
    LogInfo("stopped");
    // Tidying up could wait on a load or a driver, and nothing that is left needs it.
    std::_Exit(0);
  }

  ServerFlags flags_;
  const std::shared_ptr<Gatekeeper> access_;
  const std::unique_ptr<Metrics> metrics_ = Metrics::Create(flags_.slow_call_ms);
  const std::shared_ptr<Recorder> recorder_ = std::make_shared<Recorder>();
  std::unique_ptr<RpcServer> rpc_;
  std::optional<Console> console_;
  std::unique_ptr<HttpServer> http_;
  bool is_serving_ = false;
  bool wants_reload_ = false;
  absl::Status access_loaded_;

  absl::StatusOr<std::shared_ptr<Engine>> loaded_;
  std::atomic<bool> has_loaded_ = false;
  std::jthread loader_;
  // Freeing a terrain waits for its GPU, and signals must be heard meanwhile.
  std::jthread reaper_;
};

}  // namespace

absl::Status RunDaemon(const ServerFlags& flags) { return Daemon(flags).Run(); }

}  // namespace ridgeline
