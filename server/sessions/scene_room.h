// SceneRoom: the members of one scene, and the turns that their requests take. docs/scenes.md gives
// the rules. It has no thread or lock of its own, and its calls may block.
#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "proto/scene_rules.h"
#include "server/monitoring/metrics.h"
#include "server/recording/scene_journal.h"
#include "server/rpc/join_scene.h"
#include "server/rpc/methods.h"
#include "server/sessions/scene_link.h"
#include "server/sessions/scene_window.h"

namespace ridgeline {

struct SceneServices {
  std::string name;
  Engine& engine;
  Metrics& metrics;
  Recorder& recorder;
};

class SceneRoom {
 public:
  using Clock = std::chrono::steady_clock;
  // Told before any member is, so that a call made after a receipt sees its edit.
  using Publish = std::function<void(absl::StatusOr<SceneView>)>;

  // `control` must have a meter.
  SceneRoom(const SceneServices& services, CallControl control, Publish publish);

  // One that comes with a refusal only takes its turn to be told so.
  void Receive(const std::shared_ptr<SceneLink>& link, v1::SceneRequest request,
               const absl::Status& refusal = {});

  void Lose(const SceneLink& link);
  void EndAll(const absl::Status& status);
  // The server has been reloaded with this, and so will have it after a restart.
  void Announce(const std::string& name, const World& next);

  // Does what can be done now, up to one tick. Returns when it should next be called, at the
  // latest.
  Clock::time_point Work();

  size_t members() const { return members_.size(); }
  size_t entities() const { return scene_->entities(); }
  ScenePicture Picture(std::span<const uint64_t> focus) const;

 private:
  struct Turn {
    v1::SceneRequest request;
    std::optional<absl::Status> applied;
    bool is_resent = false;
    Clock::time_point received = Clock::now();
  };
  struct Member {
    std::shared_ptr<SceneLink> link;  // null while it is cut off
    Caller caller;
    Clock::time_point expires = Clock::time_point::max();
    Clock::time_point excused = Clock::time_point::max();  // from when no tick waits for it
    uint64_t token = 0;
    std::deque<Turn> turns;
    // The latest requests' serials and outcomes, in case they are sent again.
    std::deque<std::pair<uint64_t, absl::Status>> outcomes;
    bool needs_snapshot = true;  // and until then it gets no news
    bool is_leaving = false;
  };
  // While a scene that was lost waits for its members.
  struct Recovery {
    Clock::time_point deadline;
    std::set<std::string> expected;
    v1::SceneResume latest;
  };
  using Members = std::map<std::string, Member>;

  Members::iterator MemberOn(const SceneLink& link);
  absl::Status Admit(const std::shared_ptr<SceneLink>& link, v1::SceneRequest request);
  absl::Status CheckPlace(const v1::SceneJoin& join) const;
  bool IsUntouched() const { return scene_->tick() == 0 && scene_->edit_number() == 0; }
  void TakeUnanswered(const std::string& name, const v1::SceneResume& resume);
  absl::Status AgreeOnFrame(const v1::Frame& frame);
  absl::Status Recall(const v1::SceneResume& resume);
  absl::Status RestoreEdits(const v1::EditState& edits);
  absl::Status DropWhatFails(v1::WorldEdit& edit) const;
  void FinishRecovery();
  void DropEditsMade(const std::string& name);
  void TakeClock(const v1::SceneJoin& join);
  void Dismiss(Members::iterator member);
  void StartAfresh();

  SceneJournal::Deed DeedOf(const std::string& member) const {
    return {*scene_, member, members_.at(member).caller.client};
  }
  absl::Status CheckAdvance(const v1::SceneRequest& request, bool drives) const;
  absl::Status Apply(const std::string& member, const v1::SceneRequest& request, bool joins);
  void ApplyOnce(const std::string& name, Turn& turn);
  // Returns whether it finished the member's first turn.
  bool Serve(const std::string& name, Member& member);
  bool WaitsForClock(const std::string& name, const Turn& turn) const;
  bool AllAreReady() const;
  void Tick(double to_s, const SceneLink& driver);
  void Notice(const scene::Report& report);

  void PublishView();
  v1::SceneRoster Roster() const;
  void AnnounceRoster();
  std::shared_ptr<MessageGroup> NewGroup() const;
  void Append(v1::SceneResponse& message, MessageGroup& group) const;
  // For what a request or a tick has just held the memory for.
  std::shared_ptr<const MessageGroup> Wrap(v1::SceneResponse message) const;
  void Broadcast(const std::shared_ptr<const MessageGroup>& group);
  void SendPoses(const std::string& name, Member& member);
  void SendSnapshot(Member& member);

  const std::string name_;
  Engine& engine_;
  Metrics& metrics_;
  const CallControl control_;
  const Publish publish_;
  MethodMetrics& requests_;
  SceneJournal journal_;

  std::unique_ptr<scene::Scene> scene_;
  uint64_t run_id_ = 0;
  v1::Frame given_frame_;
  Frame frame_;
  EditSummary edits_;
  std::deque<scene::Collision> recent_collisions_;
  Members members_;
  std::string driver_;
  std::set<std::string> wait_for_;
  std::set<std::string> yet_to_join_;  // of those
  std::optional<Recovery> recovery_;
  std::string next_terrain_hash_;
  std::weak_ptr<const MessageGroup> snapshot_in_reserve_;
  // While members try again for a snapshot that did not fit, none is made in vain.
  size_t refused_snapshot_bytes_ = 0;
  Clock::time_point refused_snapshot_until_;
};

}  // namespace ridgeline
