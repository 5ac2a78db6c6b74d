#include "server/transport/dispatcher.h"

#include <thread>
#include <utility>

#include "base/process/log.h"
#include "base/status_macros.h"
#include "terrain/world.h"

namespace ridgeline {

Dispatcher::~Dispatcher() {
  scenes_.Close();
  // A worker may hold its call a moment after finishing it, and cannot be the one to stop its pool.
  for (const std::shared_ptr<const ServedTerrain>& terrain : terrains_) {
    while (terrain.use_count() > 1) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void Dispatcher::Serve(std::shared_ptr<Engine> engine) {
  auto terrain = std::make_shared<ServedTerrain>(std::move(engine));
  MutexLock lock(mutex_);
  terrains_.push_back(terrain);
  lock.unlock();
  scenes_.Announce(terrain->engine->shared_world());
}

void Dispatcher::FreeUnused() {
  std::vector<std::shared_ptr<const ServedTerrain>> unused;
  {
    const MutexLock lock(mutex_);
    for (size_t i = 0; i + 1 < terrains_.size(); ++i) {
      if (terrains_[i].use_count() == 1) unused.push_back(std::move(terrains_[i]));
    }
    std::erase(terrains_, nullptr);
  }
  for (std::shared_ptr<const ServedTerrain>& terrain : unused) {
    const std::string hash = std::exchange(terrain, nullptr)->engine->world().content_hash();
    LogInfo("freed the old terrain", {{"terrain_hash", hash}});
  }
}

absl::StatusOr<std::shared_ptr<const ServedTerrain>> Dispatcher::Current() const {
  const MutexLock lock(mutex_);
  if (terrains_.empty()) return absl::UnavailableError("the server is still loading its terrain");
  return terrains_.back();
}

absl::StatusOr<Call> Dispatcher::Begin(const CallControl& control,
                                       const std::optional<std::string>& scene,
                                       std::shared_ptr<const ServedTerrain> earlier) const {
  if (earlier == nullptr) {
    ASSIGN_OR_RETURN(earlier, Current());
  }
  if (!scene.has_value())
    return Call{control, {earlier->engine->shared_world()}, std::move(earlier)};
  ASSIGN_OR_RETURN(Call call, scenes_.Find(*scene));
  static_cast<CallControl&>(call) = control;
  return call;
}

ServerState Dispatcher::Describe() const {
  ServerState state{.limits = limits_,
                    .held_bytes = budget_.used(),
                    .memory = memory_->usage(),
                    .recording = recorder_.Describe()};
  const MutexLock lock(mutex_);
  for (const std::shared_ptr<const ServedTerrain>& terrain : terrains_) {
    const Engine& engine = *terrain->engine;
    const QueueLoad load = engine.load();
    state.queued_requests += load.jobs;
    state.queued_bytes += load.bytes;
    state.waiting_queries += engine.waiting_queries();
    state.route_requests += engine.route_requests();
    state.terrain_bytes += engine.world().bytes();
    state.terrain_hash = engine.world().content_hash();
    state.limits.memory_bytes = engine.limits().memory_bytes;
    state.culler = engine.culler();
    state.threads = engine.threads();
  }
  state.terrains = terrains_.size();
  return state;
}

}  // namespace ridgeline
