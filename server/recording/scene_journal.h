// A SceneJournal records what one room's scenes do, as steps that give the same answers when they
// are taken one at a time. While the recorder is off, it does nothing.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "engine/scene/scene.h"
#include "ridgeline/v1/scenes.pb.h"
#include "server/recording/recorder.h"

namespace ridgeline {

class SceneJournal {
 public:
  // What the room has just done.
  struct Deed {
    const scene::Scene& scene;
    std::string member;
    std::string client;
    Recorder::Clock::time_point began = Recorder::Clock::now();
  };

  SceneJournal(Recorder& recorder, std::string scene)
      : recorder_(recorder), name_(std::move(scene)) {}

  uint64_t run() const { return run_; }
  void BeginRun();
  // The scene has done something that its steps cannot repeat.
  void StopVouching() { is_repeatable_ = false; }

  void Join(const Deed& deed, const v1::Frame& frame, const v1::SceneRequest& request);
  void Change(const Deed& deed, const v1::SceneRequest& request, const absl::Status& outcome);
  void Leave(const Deed& deed);
  void Restore(const Deed& deed, v1::SceneResume resume);
  // These two take the serialised replies.
  void Tick(const Deed& deed, std::span<const std::string> report);
  void Poses(const Deed& deed, std::span<const std::string> poses);

 private:
  void Add(recording::SceneStep::Kind kind, const Deed& deed, const v1::SceneRequest& request,
           std::span<const std::string> replies = {}, const absl::Status& outcome = {});

  Recorder& recorder_;
  const std::string name_;
  uint64_t run_ = 0;
  bool is_repeatable_ = true;
};

}  // namespace ridgeline
