#include "server/pipeline/engine.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cpu_exact/simd_culler.h"
#include "server/pipeline/calibration.h"
#include "server/pipeline/range_job.h"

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
  engine->reason_ = "as requested";

  std::unique_ptr<GpuThread> gpu;
  if (options.culler == CullerMode::kAuto || options.culler == CullerMode::kGpu) {
    absl::StatusOr<std::unique_ptr<GpuThread>> started = GpuThread::Start(options.make_gpu_culler);
    if (started.ok()) {
      gpu = *std::move(started);
      engine->renderer_ = gpu->hardware();
    } else if (options.culler == CullerMode::kGpu) {
      return started.status();
    } else {
      engine->reason_ = std::string(started.status().message());
    }
  }
  // Beside the GPU, the CPU culler takes tiny requests and any batch that the GPU fails.
  std::unique_ptr<Culler> cpu;
  if (options.culler != CullerMode::kNone) {
    const BoundMaps& bounds = engine->world_->bounds();
    cpu = std::make_unique<SimdCuller>(bounds, CullMargin::For(bounds));
    engine->instruction_set_ = cpu->hardware();
  }
  if (options.pipeline.on_batch) {
    // The race's batches are nobody's queries, and stay out of the metrics.
    options.pipeline.on_batch = [&serving = engine->serving_,
                                 report = options.pipeline.on_batch](const BatchReport& batch) {
      if (serving) report(batch);
    };
  }

  const bool has_gpu = gpu != nullptr;
  engine->pipeline_ =
      std::make_unique<Pipeline>(std::move(options.pipeline), std::move(cpu), std::move(gpu));
  if (options.culler == CullerMode::kGpu) {
    engine->pipeline_->Route(GpuRouting::Always());
    engine->chose_gpu_ = true;
  } else if (has_gpu) {
    engine->ChooseByRace();
  }
  engine->serving_ = true;
  return engine;
}

void Engine::ChooseByRace() {
  const std::vector<CullerRace> races = RaceCullers(*pipeline_, *world_);
  const bool survived = pipeline_->gpu_in_use();
  const GpuRouting routing = RoutingFrom(races);
  pipeline_->Route(routing);
  chose_gpu_ = pipeline_->gpu_in_use();
  if (!chose_gpu_) pipeline_->ReleaseGpu();

  reason_ = absl::StrFormat("measured %.1f M lines/s on the CPU and %.1f M on %s",
                            races.back().cpu_lines_per_s / 1e6, races.back().gpu_lines_per_s / 1e6,
                            renderer_);
  if (chose_gpu_)
    absl::StrAppend(&reason_, "; batches under ", routing.least_queries, " lines stay on the CPU");
  if (!survived) reason_ = absl::StrCat(renderer_, " failed while it was being measured");
}

CullerInfo Engine::culler() const {
  if (pipeline_->gpu_in_use()) return {CullerKind::kGpu, renderer_, renderer_, reason_};
  return {instruction_set_.empty() ? CullerKind::kNone : CullerKind::kCpu, instruction_set_,
          renderer_, chose_gpu_ ? "the GPU failed while serving" : reason_};
}

void Engine::Defer(size_t bytes_held, const CallControl& control,
                   std::function<void(absl::Status)> task) {
  pipeline_->Enqueue(
      std::make_unique<RangeJob>(1, bytes_held, [](size_t, size_t) {}, std::move(task)), control);
}

}  // namespace ridgeline
