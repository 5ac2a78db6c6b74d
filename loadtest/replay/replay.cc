#include "loadtest/replay/replay.h"

#include <cmath>
#include <future>
#include <list>

#include "absl/cleanup/cleanup.h"
#include "loadtest/replay/scene_player.h"

namespace ridgeline::load {
namespace {

// Each has a thread.
class SceneThreads {
 public:
  explicit SceneThreads(size_t most) : most_(std::max<size_t>(most, 1)) {}

  // Waits for room.
  template <typename Play>
  void Start(Play play) {
    playing_.remove_if([](std::future<void>& scene) {
      const bool has_ended = scene.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
      if (has_ended) scene.get();
      return has_ended;
    });
    for (; playing_.size() >= most_; playing_.pop_front()) playing_.front().get();
    playing_.push_back(std::async(std::launch::async, play));
  }
  void AwaitAll() {
    for (; !playing_.empty(); playing_.pop_front()) playing_.front().get();
  }

 private:
  const size_t most_;
  std::list<std::future<void>> playing_;
};

void PlayOnce(const Replay& replay, Stage& stage) {
  const Script& script = replay.script;
  const absl::Cleanup drain = [&stage] { stage.AwaitCalls(); };
  SceneThreads scenes(replay.server.limits().max_scenes());
  auto call = script.calls().begin();
  const auto play_calls_before = [&](double time_s) {
    for (; call != script.calls().end() && call->time_s < time_s; ++call) {
      const recording::Entry entry = script.Read(*call);
      if (!stage.AwaitTime(call->time_s)) return;
      for (int copy = 0; copy < replay.options.copies; ++copy)
        stage.Play(entry.call(), call->time_s, /*scene=*/"", copy);
    }
  };
  stage.Rewind();
  double ended_s = 0;
  for (const SceneScript& scene : script.scenes()) {
    play_calls_before(scene.front().time_s);
    if (!stage.AwaitTime(scene.front().time_s)) break;
    // Scenes that followed each other would otherwise all run at once.
    if (std::isinf(replay.options.speed) && scene.front().time_s > ended_s) scenes.AwaitAll();
    ended_s = std::max(ended_s, scene.back().time_s);
    for (int copy = 0; copy < replay.options.copies; ++copy)
      scenes.Start(
          [&, copy] { PlayScene(script, scene, copy, replay.server.terrain_hash(), stage); });
  }
  play_calls_before(HUGE_VAL);
  scenes.AwaitAll();
}

}  // namespace

std::pair<Step, ReplayCheck> Play(const Replay& replay, std::vector<Connection> connections,
                                  const Watcher& watcher, const std::atomic<bool>& interrupted) {
  Stage stage(std::move(connections), replay.options, watcher, interrupted);
  for (int i = 0; i < replay.options.repeats && !interrupted; ++i) PlayOnce(replay, stage);
  auto [step, check] = stage.Finish();
  step.speed = replay.options.speed;
  check.notes.insert(check.notes.begin(), replay.script.notes().begin(),
                     replay.script.notes().end());
  return {std::move(step), std::move(check)};
}

}  // namespace ridgeline::load
