#include "engine/gpu/gpu_watchdog.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "engine/gpu/calibration.h"

namespace ridgeline {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr int kLongestBackoff = 32;
constexpr const char* kCaughtOut = "the GPU failed a spot check, and is switched off";

// Empty if the GPU is to take nothing.
std::string ShareOf(const GpuRouting& routing) {
  std::string share;
  for (const auto& [kernel, name] : {std::pair(Kernel::kSight, " lines"),
                                     {Kernel::kMatrix, " pairs of a matrix"},
                                     {Kernel::kPairs, " legs"},
                                     {Kernel::kBroadPhase, " bodies"}}) {
    const size_t least = routing.min_queries[kernel];
    if (least == SIZE_MAX) continue;
    absl::StrAppend(&share, share.empty() ? "; it takes batches from " : ", ",
                    least * (kernel == Kernel::kMatrix ? SightMatrix::kWordBits : 1), name);
  }
  return share;
}

}  // namespace

absl::Status GpuWatchdog::Start(Pipeline& pipeline) {
  pipeline_ = &pipeline;
  const bool is_auto = options_.culler == CullerMode::kAuto;
  const bool is_off = pipeline.switched_off().gpu;
  if (is_off) Note(GpuState::kSwitchedOff, kCaughtOut);
  if (is_off || (!is_auto && options_.culler != CullerMode::kGpu)) {
    options_.on_choice(Describe());
    return absl::OkStatus();
  }

  const bool in_background = is_auto && options_.choose_while_serving;
  if (!is_auto) routing_ = GpuRouting::Always();
  if (!is_auto && !options_.expects_gpu) {
    RETURN_IF_ERROR(Open());
    options_.on_choice(Describe());
  } else if (in_background) {
    Note(GpuState::kMeasuring, "until the GPU has been measured");
  } else {
    Choose();
  }
  thread_ = std::jthread([this, in_background](const std::stop_token& stop) {
    if (in_background) Choose();
    Keep(stop);
  });
  return absl::OkStatus();
}

// A machine with no GPU is not going to gain one, so that is no failure.
void GpuWatchdog::Choose() {
  if (const absl::Status opened = Open(); !opened.ok()) {
    const bool has_failed = options_.expects_gpu || absl::IsDeadlineExceeded(opened);
    Note(has_failed ? GpuState::kFailed : GpuState::kUnused, std::string(opened.message()));
  }
  options_.on_choice(Describe());
}

absl::Status GpuWatchdog::Open() {
  ASSIGN_OR_RETURN(std::unique_ptr<GpuThread> gpu,
                   GpuThread::Start(options_.make_gpu_culler, Seconds(options_.gpu_timeout_s)));
  {
    const MutexLock lock(mutex_);
    renderer_ = gpu->hardware();
  }
  if (!routing_.has_value()) gpu = Race(std::move(gpu));
  if (gpu == nullptr) return absl::OkStatus();
  Note(GpuState::kActive, why_routed_);  // First, since it may fail the moment that it has work.
  pipeline_->AdoptGpu(std::move(gpu), *routing_);
  return absl::OkStatus();
}

// The race has a pipeline of its own, so that it neither routes nor counts anybody's queries.
std::unique_ptr<GpuThread> GpuWatchdog::Race(std::unique_ptr<GpuThread> gpu) {
  const std::string renderer = gpu->hardware();
  PipelineOptions unobserved = options_.pipeline;
  unobserved.limits = {};
  unobserved.on_batch = [this](const BatchReport& batch) {
    if (!batch.mismatch.empty() && options_.pipeline.on_batch) options_.pipeline.on_batch(batch);
  };
  Pipeline track(world_, unobserved, cpu_);
  track.AdoptGpu(std::move(gpu), GpuRouting::Never());
  GpuRouting routing;
  const std::vector<CullerRace> of_lines = RaceCullers(track, world_, Kernel::kSight);
  routing.min_queries[Kernel::kSight] = BreakEven(of_lines);
  for (const Kernel kernel : {Kernel::kMatrix, Kernel::kPairs, Kernel::kBroadPhase}) {
    if (!of_lines.back().is_rout() && (kernel != Kernel::kMatrix || SightMatrix::Suits(world_)))
      routing.min_queries[kernel] = BreakEven(RaceCullers(track, world_, kernel));
  }
  pipeline_->SwitchOff(track.switched_off());
  if (track.switched_off().gpu) {
    Note(GpuState::kSwitchedOff, kCaughtOut);
    return nullptr;
  }
  if (!track.gpu_culls_all()) {
    Note(GpuState::kFailed, renderer + " failed while it was being measured");
    return nullptr;
  }

  routing_ = routing;
  const std::string share = ShareOf(routing);
  why_routed_ = absl::StrFormat("measured %.1f M lines/s on the CPU and %.1f M on %s%s",
                                of_lines.back().cpu_per_s / 1e6, of_lines.back().gpu_per_s / 1e6,
                                renderer, share);
  if (!share.empty()) return track.ReleaseGpu();
  Note(GpuState::kUnused, why_routed_);
  return nullptr;
}

void GpuWatchdog::Keep(const std::stop_token& stop) {
  const Seconds first_wait(options_.gpu_retry_s);
  for (int backoff = 1;; backoff = std::min(2 * backoff, kLongestBackoff)) {
    const Clock::time_point opened = Clock::now();
    MutexLock lock(mutex_);
    if (!changed_.wait(lock, stop, [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
          return state_ != GpuState::kActive;
        }))
      return;
    lock.unlock();
    pipeline_->ReleaseGpu().reset();
    if (Clock::now() - opened > kLongestBackoff * first_wait) backoff = 1;

    lock.lock();
    if (state_ != GpuState::kFailed) return;
    changed_.wait_for(lock, stop, backoff * first_wait, [] { return false; });
    if (stop.stop_requested()) return;
    lock.unlock();
    if (const absl::Status status = Open(); !status.ok())
      Note(GpuState::kFailed, absl::StrCat("the GPU failed again: ", status.message()));
    options_.on_choice(Describe());
  }
}

void GpuWatchdog::Hear(const BatchReport& batch) {
  if (batch.culler == CullerKind::kGpu && !batch.mismatch.empty()) {
    Note(GpuState::kSwitchedOff, kCaughtOut);
  } else if (!batch.gpu_status.ok()) {
    Note(GpuState::kFailed,
         absl::StrCat("the GPU failed, and will be tried again: ", batch.gpu_status.message()));
  }
}

void GpuWatchdog::Note(GpuState state, std::string reason) {
  const MutexLock lock(mutex_);
  if (state_ == GpuState::kSwitchedOff) return;
  state_ = state;
  reason_ = std::move(reason);
  changed_.notify_all();
}

CullerInfo GpuWatchdog::Describe() const {
  const MutexLock lock(mutex_);
  CullerInfo info{CullerKind::kNone, "", renderer_, reason_, state_, pipeline_->switched_off()};
  if (state_ == GpuState::kActive) {
    info.kind = CullerKind::kGpu;
    info.hardware = renderer_;
  } else if (info.switched_off.cpu) {
    info.reason = "the CPU's culler failed a spot check, and is switched off";
  } else if (cpu_ != nullptr) {
    info.kind = CullerKind::kCpu;
    info.hardware = cpu_->hardware();
  }
  return info;
}

}  // namespace ridgeline
