#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include "absl/status/statusor.h"
#include "server/pipeline/jobs.h"
#include "server/pipeline/pipeline.h"
#include "server/pipeline/queries.h"
#include "terrain/culler.h"
#include "terrain/world.h"

namespace ridgeline {

enum class CullerMode : uint8_t { kAuto, kGpu, kCpu, kNone };

// By their names on a command line.
std::map<std::string, CullerMode> CullerModes();

// What culls the largest batches now.
struct CullerInfo {
  CullerKind kind = CullerKind::kNone;
  std::string hardware;  // the GL renderer or the instruction set
  std::string renderer;  // the GL renderer, used or not; empty if none was opened
  std::string reason;

  // For example "cpu on AVX2".
  std::string Summary() const;
};

struct EngineOptions {
  CullerMode culler = CullerMode::kCpu;
  // Needed for kAuto and kGpu. It comes from outside so that the pipeline knows nothing of GL.
  CullerFactory make_gpu_culler;
  PipelineOptions pipeline;
  // Opening and measuring the GPU takes kAuto a second or so. With this the CPU serves meanwhile.
  bool choose_while_serving = false;
  // Told once, when the culler has been chosen.
  std::function<void(const CullerInfo&)> on_choice = [](const CullerInfo& /*chosen*/) {};
};

// A world with the pipeline that answers queries about it.
//
//   ASSIGN_OR_RETURN(auto engine, Engine::Create(MakeDemoWorld(), {}));
//   absl::StatusOr<SightAnswer> answer = engine->Ask(SightQuery{.from = eyes, .to = targets});
class Engine {
 public:
  // Fails only if the mode is kGpu and there is no usable GPU.
  static absl::StatusOr<std::unique_ptr<Engine>> Create(std::shared_ptr<const World> world,
                                                        EngineOptions options);

  const World& world() const { return *world_; }
  const std::shared_ptr<const World>& shared_world() const { return world_; }
  CullerInfo culler() const;
  int threads() const { return threads_; }
  size_t waiting_queries() const { return pipeline_->waiting_queries(); }

  // `world` is the engine's own or an edit of it, and must outlive the query.
  template <typename Query>
  void Start(const World& world, const Query& query, const CallControl& control,
             Done<typename Query::Answer> done) {
    ridgeline::Start(*pipeline_, world, query, control, std::move(done));
  }
  template <typename Query>
  void Start(const Query& query, const CallControl& control, Done<typename Query::Answer> done) {
    Start(*world_, query, control, std::move(done));
  }

  // As Start, but these wait.
  template <typename Query>
  absl::StatusOr<typename Query::Answer> Ask(const World& world, const Query& query,
                                             const CallControl& control = {}) {
    return Await<typename Query::Answer>(
        [&](auto done) { this->Start(world, query, control, std::move(done)); });
  }
  template <typename Query>
  absl::StatusOr<typename Query::Answer> Ask(const Query& query) {
    return Ask(*world_, query);
  }

  // For callers that have jobs of their own.
  void Submit(std::unique_ptr<Job> job, const CallControl& control) {
    pipeline_->Submit(std::move(job), control);
  }

  // Runs `task` on the pool, for callers that must not block; or tells it why it was refused.
  void Defer(size_t bytes_held, const CallControl& control, std::function<void(absl::Status)> task);

 private:
  Engine() = default;
  void ChooseByRace(const EngineOptions& options);
  void NoteChoice(bool chose_gpu, std::string renderer, std::string reason);

  std::shared_ptr<const World> world_;
  int threads_ = 0;
  std::shared_ptr<Culler> cpu_;  // may be null
  std::unique_ptr<Pipeline> pipeline_;

  mutable std::mutex mutex_;
  bool chose_gpu_ = false;
  std::string renderer_;
  std::string reason_ = "as requested";
  std::jthread chooser_;  // Last, so that it ends while the rest still stands.
};

}  // namespace ridgeline
