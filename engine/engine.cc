#include "engine/engine.h"

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "cull/simd_culler.h"
#include "engine/checks.h"
#include "engine/gpu/gpu_watchdog.h"
#include "engine/planning/planner.h"
#include "engine/scene/live_scene.h"
#include "engine/scheduler/pipeline.h"
#include "gpu_kernels/gpu_culler.h"
#include "terrain/frames/coordinate_systems.h"

namespace ridgeline {
namespace {

absl::Status CheckOptions(const PipelineOptions& options) {
  absl::Status status = Check(options.threads > 0, "threads", options.threads, "1 or more");
  ForEachLimit([&](const auto& limit) {
    status.Update(CheckRange(limit.name, options.limits.*limit.value, 0, limit.most));
  });
  return status;
}

// The rest is for the program, for a second terrain during a reload, and for the allocator's waste.
size_t UsualMemoryBytes(const World& world) {
  const size_t available = AvailableMemory();
  const size_t terrain =
      std::min(world.bytes(), world.is_paged() ? available / 4 : available / 4 * 3);
  return (available - terrain) / 2 >> 20 << 20;
}

}  // namespace

std::map<std::string, CullerMode> CullerModes() {
  return {{"auto", CullerMode::kAuto},
          {"gpu", CullerMode::kGpu},
          {"cpu", CullerMode::kCpu},
          {"none", CullerMode::kNone}};
}

std::string CullerInfo::Summary() const {
  return absl::StrCat(Name(kind), hardware.empty() ? "" : " on ", hardware);
}

// Each uses only those before it, but for the watchdog, which is stopped first.
struct Engine::Parts {
  std::shared_ptr<const World> world;
  std::shared_ptr<const OriginalWorld> original;
  EngineOptions options;
  std::optional<CoordinateSystems> frames;
  std::optional<GpuWatchdog> watchdog;
  std::optional<Pipeline> pipeline;
  std::optional<Planner> planner;
};

Engine::Engine() : parts_(std::make_unique<Parts>()) {}

absl::StatusOr<std::unique_ptr<Engine>> Engine::Create(std::shared_ptr<const World> world,
                                                       EngineOptions options) {
  if (world == nullptr) return absl::InvalidArgumentError("an engine needs a world");
  RETURN_IF_ERROR(CheckOptions(options.pipeline));
  size_t& memory_bytes = options.pipeline.limits.memory_bytes;
  if (memory_bytes == 0) memory_bytes = UsualMemoryBytes(*world);
  if (options.make_gpu_culler == nullptr) {
    options.make_gpu_culler = [world, device = options.gpu_device,
                               megabytes = options.gpu_ground_mb] {
      return MakeGpuCuller(*world, CullMargin::For(*world),
                           {.device = device, .ground_bytes = megabytes << 20});
    };
  }
  std::unique_ptr<Engine> engine(new Engine);
  Parts& parts = *engine->parts_;
  parts.world = std::move(world);
  parts.original = std::make_shared<OriginalWorld>(parts.world);
  parts.options = std::move(options);
  const World& terrain = *parts.world;
  parts.frames.emplace(terrain);

  // Beside the GPU, the CPU culler takes tiny requests and any batch that the GPU fails.
  std::shared_ptr<Culler> cpu;
  if (parts.options.culler != CullerMode::kNone)
    cpu = std::make_shared<SimdCuller>(terrain, CullMargin::For(terrain));
  parts.watchdog.emplace(terrain, parts.options, cpu);

  PipelineOptions observed = parts.options.pipeline;
  observed.on_batch = [&parts](const BatchReport& batch) {
    parts.watchdog->Hear(batch);
    if (parts.options.pipeline.on_batch) parts.options.pipeline.on_batch(batch);
  };
  parts.pipeline.emplace(terrain, std::move(observed), cpu);
  engine->memory()->SetLimit(engine->limits().memory_bytes);
  parts.planner.emplace(engine->threads(), engine->limits());
  RETURN_IF_ERROR(parts.watchdog->Start(*parts.pipeline));
  return engine;
}

// A plan may still be on the pool, having its frame bound, on its way to the planner.
Engine::~Engine() {
  parts_->watchdog->Stop();
  parts_->pipeline->AwaitIdle();
}

absl::StatusOr<std::unique_ptr<scene::Scene>> Engine::OpenScene(Frame frame,
                                                                const CallControl& control) {
  RETURN_IF_ERROR(parts_->frames->Bind(frame));
  return std::make_unique<scene::LiveScene>(ContextFor(world(), control), parts_->original, frame);
}

absl::Status Engine::CheckIsOwn(const World* world) const {
  if (world != nullptr && world->content_hash() == parts_->world->content_hash())
    return absl::OkStatus();
  return absl::InvalidArgumentError("the world is neither this engine's nor one of its scenes'");
}

std::function<absl::Status()> Engine::WatchReads() const {
  const World& own = world();
  if (!own.is_paged()) return nullptr;
  return [&own, before = own.failed_reads()] { return own.CheckReadsSince(before); };
}

QueryContext Engine::ContextFor(const World& world, const CallControl& control) {
  return {*parts_->pipeline, world, control, &*parts_->planner, &*parts_->frames};
}

const std::shared_ptr<const World>& Engine::shared_world() const { return parts_->world; }
CullerInfo Engine::culler() const { return parts_->watchdog->Describe(); }
int Engine::threads() const { return parts_->options.pipeline.threads; }
const Limits& Engine::limits() const { return parts_->options.pipeline.limits; }
const std::shared_ptr<MemoryBudget>& Engine::memory() const { return parts_->pipeline->memory(); }
QueueLoad Engine::load() const { return parts_->pipeline->load(); }
size_t Engine::waiting_queries() const { return parts_->pipeline->waiting_queries(); }
size_t Engine::route_requests() const { return parts_->planner->unfinished_requests(); }
absl::Status Engine::CheckWait(const CallControl& control) const {
  return parts_->pipeline->CheckWait(control);
}

}  // namespace ridgeline
