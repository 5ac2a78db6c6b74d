// Dispatcher: where every call comes in, whatever carried it. It holds what outlasts a reload,
// which is the scenes and the budget, and finds the terrain that a call is about. Safe to use from
// any thread.
//
// After a reload, streams and scenes that had begun keep their terrain until they end.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "server/rpc/methods.h"
#include "server/sessions/scene_host.h"
#include "server/transport/byte_budget.h"

namespace ridgeline {

class Dispatcher {
 public:
  Dispatcher(const Limits& limits, const std::shared_ptr<MemoryBudget>& memory, Metrics& metrics,
             Recorder& recorder)
      : limits_(limits),
        memory_(memory),
        recorder_(recorder),
        budget_(limits, memory, metrics),
        scenes_(limits.scenes, metrics, recorder) {}
  // Its calls must all have ended.
  ~Dispatcher();

  const Limits& limits() const { return limits_; }
  ByteBudget& budget() { return budget_; }
  Recorder& recorder() { return recorder_; }
  Scenes& scenes() { return scenes_; }

  // New calls go to this engine.
  void Serve(std::shared_ptr<Engine> engine);
  // Frees the earlier terrains that nothing uses now. It waits for their threads, so it is not for
  // one that handles calls.
  void FreeUnused();

  // UNAVAILABLE until there is a terrain.
  absl::StatusOr<std::shared_ptr<const ServedTerrain>> Current() const;
  // With a scene's name, the call sees that scene's terrain and its edits as they are now. Without,
  // it sees that of `earlier`, or else the current one.
  absl::StatusOr<Call> Begin(const CallControl& control, const std::optional<std::string>& scene,
                             std::shared_ptr<const ServedTerrain> earlier = nullptr) const;

  // From now on, a stream ends as soon as it has nothing to answer.
  void EndIdleStreams() { closing_.request_stop(); }
  std::stop_token closing() const { return closing_.get_token(); }

  ServerState Describe() const;

 private:
  const Limits limits_;
  const std::shared_ptr<MemoryBudget> memory_;
  Recorder& recorder_;
  std::stop_source closing_;

  ByteBudget budget_;
  Scenes scenes_;

  mutable Mutex mutex_;
  std::vector<std::shared_ptr<const ServedTerrain>> terrains_
      ABSL_GUARDED_BY(mutex_);  // the current one last
};

}  // namespace ridgeline
