#include "server/pipeline/engine.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cpu_exact/simd_culler.h"
#include "server/pipeline/calibration.h"
#include "server/pipeline/range_job.h"
#include "terrain/status_macros.h"

namespace ridgeline {

std::map<std::string, CullerMode> CullerModes() {
  return {{"auto", CullerMode::kAuto},
          {"gpu", CullerMode::kGpu},
          {"cpu", CullerMode::kCpu},
          {"none", CullerMode::kNone}};
}

std::string CullerInfo::Summary() const {
  return absl::StrCat(Name(kind), hardware.empty() ? "" : " on ", hardware);
}

absl::StatusOr<std::unique_ptr<Engine>> Engine::Create(std::shared_ptr<const World> world,
                                                       EngineOptions options) {
  std::unique_ptr<Engine> engine(new Engine);
  engine->world_ = std::move(world);
  engine->threads_ = options.pipeline.threads;
  // Beside the GPU, the CPU culler takes tiny requests and any batch that the GPU fails.
  if (options.culler != CullerMode::kNone) {
    engine->cpu_ = std::make_shared<SimdCuller>(engine->world(), CullMargin::For(engine->world()));
  }
  engine->pipeline_ = std::make_unique<Pipeline>(options.pipeline, engine->cpu_);

  if (options.culler == CullerMode::kGpu) {
    ASSIGN_OR_RETURN(std::unique_ptr<GpuThread> gpu, GpuThread::Start(options.make_gpu_culler));
    engine->NoteChoice(/*chose_gpu=*/true, gpu->hardware(), "as requested");
    engine->pipeline_->AdoptGpu(std::move(gpu), GpuRouting::Always());
  }
  const bool in_background = options.culler == CullerMode::kAuto && options.choose_while_serving;
  const auto choose = [self = engine.get(), options = std::move(options)] {
    if (options.culler == CullerMode::kAuto) self->ChooseByRace(options);
    options.on_choice(self->culler());
  };
  if (in_background) {
    engine->reason_ = "until the GPU has been measured";
    engine->chooser_ = std::jthread(choose);
  } else {
    choose();
  }
  return engine;
}

// The race has a pipeline of its own, so that it neither routes nor counts anybody's queries.
void Engine::ChooseByRace(const EngineOptions& options) {
  absl::StatusOr<std::unique_ptr<GpuThread>> gpu = GpuThread::Start(options.make_gpu_culler);
  if (!gpu.ok()) return NoteChoice(/*chose_gpu=*/false, "", std::string(gpu.status().message()));
  const std::string renderer = (*gpu)->hardware();
  PipelineOptions unobserved = options.pipeline;
  unobserved.on_batch = nullptr;
  Pipeline track(unobserved, cpu_);
  track.AdoptGpu(*std::move(gpu), GpuRouting::Never());
  const std::vector<CullerRace> races = RaceCullers(track, *world_);
  if (!track.gpu_in_use()) {
    return NoteChoice(/*chose_gpu=*/false, renderer,
                      renderer + " failed while it was being measured");
  }

  const GpuRouting routing = RoutingFrom(races);
  const bool wins = routing.least_queries != GpuRouting::Never().least_queries;
  if (wins) pipeline_->AdoptGpu(track.ReleaseGpu(), routing);
  NoteChoice(
      wins, renderer,
      absl::StrFormat(
          "measured %.1f M lines/s on the CPU and %.1f M on %s%s",
          races.back().cpu_lines_per_s / 1e6, races.back().gpu_lines_per_s / 1e6, renderer,
          wins ? absl::StrCat("; batches under ", routing.least_queries, " lines stay on the CPU")
               : ""));
}

void Engine::NoteChoice(bool chose_gpu, std::string renderer, std::string reason) {
  const std::lock_guard lock(mutex_);
  chose_gpu_ = chose_gpu;
  renderer_ = std::move(renderer);
  reason_ = std::move(reason);
}

CullerInfo Engine::culler() const {
  const std::lock_guard lock(mutex_);
  if (chose_gpu_ && pipeline_->gpu_in_use())
    return {CullerKind::kGpu, renderer_, renderer_, reason_};
  if (cpu_ == nullptr) return {CullerKind::kNone, "", renderer_, reason_};
  return {CullerKind::kCpu, cpu_->hardware(), renderer_,
          chose_gpu_ ? "the GPU failed while serving" : reason_};
}

void Engine::Defer(size_t bytes_held, const CallControl& control,
                   std::function<void(absl::Status)> task) {
  pipeline_->Enqueue(
      std::make_unique<RangeJob>(1, bytes_held, [](size_t, size_t) {}, std::move(task)), control);
}

}  // namespace ridgeline
