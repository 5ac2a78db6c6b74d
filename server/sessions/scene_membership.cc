// Joining, leaving and coming back.
#include <algorithm>
#include <random>
#include <ranges>
#include <set>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/process/log.h"
#include "base/quoted.h"
#include "base/status_macros.h"
#include "engine/scene/validate.h"
#include "server/rpc/methods.h"
#include "server/rpc/request_fields.h"
#include "server/sessions/scene_room.h"
#include "terrain/world.h"

namespace ridgeline {
namespace {

template <typename Item>
using ListOf = google::protobuf::RepeatedPtrField<Item>* (v1::WorldEdit::*)();

SceneRoom::Clock::time_point After(double seconds) {
  const std::chrono::duration<double> wait(seconds);
  return SceneRoom::Clock::now() + std::chrono::duration_cast<SceneRoom::Clock::duration>(wait);
}

absl::Status CheckJoin(const v1::SceneJoin& join, const Engine& engine) {
  RETURN_IF_ERROR(CheckName("join.member", join.member()));
  if (!join.wait_for().empty() && !join.drives_clock()) {
    return absl::InvalidArgumentError("wait_for is only for the member that drives the clock");
  }
  RETURN_IF_ERROR(CheckLimit(std::max(join.wait_for_size(), join.resume().members_size()),
                             engine.limits().members, "names of members", "max_members"));
  if (!join.has_resume()) return absl::OkStatus();
  const std::string& hash = engine.world().content_hash();
  if (join.resume().terrain_hash() != hash && join.resume().next_terrain_hash() != hash) {
    return absl::FailedPreconditionError(
        "the scene cannot be resumed: this server has another terrain");
  }
  RETURN_IF_ERROR(CheckLimit(join.resume().unanswered_size(),
                             engine.limits().stream_requests_in_flight, "unanswered requests",
                             "max_stream_requests_in_flight"));
  return scene::CheckTime("resume.time_s", join.resume().time_s());
}

}  // namespace

SceneRoom::Members::iterator SceneRoom::MemberOn(const SceneLink& link) {
  return std::ranges::find_if(members_,
                              [&](const auto& named) { return named.second.link.get() == &link; });
}

void SceneRoom::Receive(const std::shared_ptr<SceneLink>& link, v1::SceneRequest request,
                        const absl::Status& refusal) {
  if (const auto member = MemberOn(*link); member != members_.end()) {
    member->second.turns.push_back(
        {std::move(request), refusal.ok() ? std::nullopt : std::optional(refusal)});
    return;
  }
  const Clock::time_point start = Clock::now();
  if (const absl::Status admitted = Admit(link, std::move(request)); !admitted.ok()) {
    requests_.Record({link->caller(), admitted, 0, Clock::now() - start});
    link->End(admitted);
  }
}

absl::Status SceneRoom::Admit(const std::shared_ptr<SceneLink>& link, v1::SceneRequest request) {
  if (!request.has_join()) return absl::InvalidArgumentError("the first request must have join");
  v1::SceneJoin join = std::move(*request.mutable_join());
  request.clear_join();
  RETURN_IF_ERROR(CheckJoin(join, engine_));
  const std::string& name = join.member();
  // Simulators that are started again do not expect to find their last run's clock. Any of the old
  // members that is still alive can make the scene again.
  const auto is_cut_off = [](const auto& named) { return named.second.link == nullptr; };
  if (!join.has_resume() && std::ranges::all_of(members_, is_cut_off)) StartAfresh();
  RETURN_IF_ERROR(CheckPlace(join));
  RETURN_IF_ERROR(AgreeOnFrame(join.frame()));
  const bool is_known = join.has_resume() && members_.contains(name);
  const bool recovers =
      recovery_.has_value() || (join.has_resume() && join.resume().run_id() != run_id_);
  if (recovers && request.has_edit()) {
    return absl::UnavailableError("the scene is being made again; send the edit after joining");
  }
  if (!is_known) {
    const SceneJournal::Deed deed{*scene_, name, link->caller().client};
    RETURN_IF_ERROR(CheckAdvance(request, join.drives_clock()));
    RETURN_IF_ERROR(Apply(name, request, /*joins=*/true));
    journal_.Join(deed, given_frame_, request);
    members_[name] = {.token = join.token()};
  }
  Member& member = members_.at(name);
  if (member.link != nullptr) {
    member.link->End(absl::AbortedError("this member has resumed on another connection"));
  }
  member = {.link = link,
            .caller = link->caller(),
            .token = member.token,
            .outcomes = std::move(member.outcomes)};
  member.turns.push_back({std::move(request), absl::OkStatus()});
  TakeUnanswered(name, join.resume());
  if (join.drives_clock() || driver_ == name) TakeClock(join);
  yet_to_join_.erase(name);
  if (const absl::Status recalled =
          recovers && join.has_resume() ? Recall(join.resume()) : absl::OkStatus();
      !recalled.ok()) {
    Dismiss(members_.find(name));
    return About("the edits to resume with", recalled);
  }
  if (!recovery_.has_value()) DropEditsMade(name);
  PublishView();
  AnnounceRoster();
  return absl::OkStatus();
}

void SceneRoom::TakeUnanswered(const std::string& name, const v1::SceneResume& resume) {
  Member& member = members_.at(name);
  for (const v1::SceneRequest& request : resume.unanswered()) {
    Turn& turn = member.turns.emplace_back(Turn{.request = request, .is_resent = true});
    for (const auto& [serial, outcome] : member.outcomes) {
      if (serial == request.serial()) turn.applied = outcome;
    }
  }
}

// The scene may have the edits of a member whose outcomes it has forgotten.
void SceneRoom::DropEditsMade(const std::string& name) {
  bool is_made = false;
  for (Turn& turn : members_.at(name).turns | std::views::reverse) {
    is_made = is_made || (turn.is_resent && edits_.IsLastOf(name, turn.request.serial()));
    if (is_made) turn.request.clear_edit();
  }
}

void SceneRoom::TakeClock(const v1::SceneJoin& join) {
  driver_ = join.drives_clock() ? join.member() : "";
  wait_for_ = {join.wait_for().begin(), join.wait_for().end()};
  yet_to_join_.clear();
  if (join.resume().tick() > 0) return;
  std::ranges::copy_if(wait_for_, std::inserter(yet_to_join_, yet_to_join_.end()),
                       [this](const std::string& name) { return !members_.contains(name); });
}

absl::Status SceneRoom::CheckPlace(const v1::SceneJoin& join) const {
  const auto is_connected = [this](const std::string& name) {
    return members_.contains(name) && members_.at(name).link != nullptr;
  };
  const auto namesake = members_.find(join.member());
  if (join.has_resume() ? namesake != members_.end() && namesake->second.token != join.token()
                        : is_connected(join.member())) {
    return absl::AlreadyExistsError("the scene already has a member " + Quoted(join.member()));
  }
  if (join.has_resume() && join.resume().run_id() != run_id_ &&
      (recovery_.has_value() || !IsUntouched())) {
    return absl::AbortedError("the scene cannot be resumed: another has begun with its name");
  }
  if (join.drives_clock() && driver_ != join.member() && is_connected(driver_)) {
    return absl::AlreadyExistsError("member " + Quoted(driver_) + " already drives the clock");
  }
  if (members_.size() < engine_.limits().members || members_.contains(join.member())) {
    return absl::OkStatus();
  }
  return absl::ResourceExhaustedError(absl::StrFormat(
      "the scene has %d members, which is the limit (max_members)", members_.size()));
}

absl::Status SceneRoom::AgreeOnFrame(const v1::Frame& frame) {
  ASSIGN_OR_RETURN(const Frame wanted, ToFrame(frame));
  if (!members_.empty()) {
    if (wanted.key() == frame_.key()) return absl::OkStatus();
    const std::string own = given_frame_.ShortDebugString();
    return absl::FailedPreconditionError("join.frame must be the scene's, which is " +
                                         (own.empty() ? "the default, so leave it out" : own));
  }
  // With no member, nothing has happened in it yet.
  ASSIGN_OR_RETURN(scene_, engine_.OpenScene(wanted, control_));
  frame_ = wanted;
  given_frame_ = frame;
  given_frame_.DiscardUnknownFields();
  return absl::OkStatus();
}

// Members may have been cut off at different moments, so the one that knew most is believed.
absl::Status SceneRoom::Recall(const v1::SceneResume& resume) {
  if (resume.edits().number() > scene_->edit_number()) {
    v1::EditState kept = resume.edits();
    if (absl::Status restored = RestoreEdits(kept); !restored.ok()) {
      if (resume.terrain_hash() == engine_.world().content_hash()) return restored;
      RETURN_IF_ERROR(DropWhatFails(*kept.mutable_edit()));
      RETURN_IF_ERROR(RestoreEdits(kept));
    }
    edits_ = {};
    edits_.Add(kept);
  }
  if (!recovery_.has_value()) recovery_ = {After(engine_.limits().member_expiry_s)};
  run_id_ = resume.run_id();
  recovery_->expected.insert(resume.members().begin(), resume.members().end());
  if (resume.tick() > recovery_->latest.tick()) recovery_->latest = resume;
  return absl::OkStatus();
}

absl::Status SceneRoom::RestoreEdits(const v1::EditState& edits) {
  ASSIGN_OR_RETURN(WorldEdit edit, ToEdit(edits.edit(), frame_, engine_.limits()));
  return scene_->RestoreEdits(std::move(edit), edits.number());
}

// A new map may lack a feature that the scene had destroyed, or the ground under a crater.
absl::Status SceneRoom::DropWhatFails(v1::WorldEdit& edit) const {
  ASSIGN_OR_RETURN(const std::unique_ptr<scene::Scene> trial, engine_.OpenScene(frame_, control_));
  const auto sift = [&](auto list_of) {
    const auto fails = [&](const auto& item) {
      v1::WorldEdit one;
      *(one.*list_of)()->Add() = item;
      absl::StatusOr<WorldEdit> own = ToEdit(one, frame_, engine_.limits());
      const absl::Status made = own.ok() ? trial->Apply({.edit = *std::move(own)}) : own.status();
      return !made.ok() && !absl::IsResourceExhausted(made);
    };
    auto& list = *(edit.*list_of)();
    list.erase(std::remove_if(list.begin(), list.end(), fails), list.end());
  };
  sift(ListOf<std::string>(&v1::WorldEdit::mutable_remove_features));
  sift(ListOf<v1::NewFeature>(&v1::WorldEdit::mutable_put_features));
  sift(ListOf<v1::FeatureMove>(&v1::WorldEdit::mutable_move_features));
  sift(ListOf<v1::GroundPatch>(&v1::WorldEdit::mutable_put_patches));
  return absl::OkStatus();
}

void SceneRoom::Announce(const std::string& name, const World& next) {
  const Georeference& own = engine_.world().georeference();
  const Georeference& other = next.georeference();
  const bool is_same = next.content_hash() == engine_.world().content_hash();
  const bool keeps_positions =
      own.datum == other.datum &&
      (frame_.crs != Frame::Crs::kSource || own.source_crs == other.source_crs) &&
      (frame_.crs != Frame::Crs::kWorking || own.working_crs == other.working_crs);
  next_terrain_hash_ = keeps_positions && !is_same ? next.content_hash() : "";
  AnnounceRoster();
  if (is_same) return;
  LogWarning(keeps_positions
                 ? "a scene stays on the old terrain, and will go on in the new one after a restart"
                 : "a scene stays on the old terrain, and a restart will end it, since the new one "
                   "has other coordinates",
             {{"scene", name}});
}

void SceneRoom::FinishRecovery() {
  v1::SceneResume latest = std::exchange(recovery_, std::nullopt)->latest;
  for (auto& [name, member] : members_) {
    member.needs_snapshot = true;
    DropEditsMade(name);
    // A request that went into the last tick, though its member never heard so.
    for (Turn& turn : member.turns) {
      if (turn.is_resent && latest.tick() > 0 && turn.request.has_advance_to_s() &&
          turn.request.advance_to_s() <= latest.time_s()) {
        // A replay can make no change between the joins and the restoring of the clock.
        if (!turn.applied.has_value()) journal_.StopVouching();
        ApplyOnce(name, turn);
      }
    }
  }
  // The time was checked when its member joined, and Work finds any damage.
  if (latest.tick() > 0)
    scene_->RestoreClock(latest.tick(), latest.time_s(), CollisionsOf(latest)).IgnoreError();
  *latest.mutable_edits() = edits_.AsOne();
  journal_.Restore({*scene_}, std::move(latest));
  PublishView();
}

void SceneRoom::Lose(const SceneLink& link) {
  const auto found = MemberOn(link);
  if (found == members_.end()) return;
  // One that had said that it was going will not be back.
  const bool is_going = std::ranges::any_of(found->second.turns,
                                            [](const Turn& turn) { return turn.request.leave(); });
  found->second.link = nullptr;
  found->second.turns.clear();
  found->second.excused = After(engine_.limits().lockstep_wait_s);
  found->second.expires = is_going ? Clock::now() : After(engine_.limits().member_expiry_s);
}

void SceneRoom::EndAll(const absl::Status& status) {
  for (const auto& [name, member] : std::exchange(members_, {})) {
    if (member.link != nullptr) member.link->End(status);
  }
}

void SceneRoom::Dismiss(Members::iterator member) {
  const std::string name = member->first;
  journal_.Leave(DeedOf(name));
  members_.erase(member);
  scene_->Apply({.member = name, .is_whole = true}).IgnoreError();  // It only takes away.
  if (recovery_.has_value()) recovery_->expected.erase(name);
  if (name == driver_) driver_.clear();
  if (members_.empty()) StartAfresh();
  AnnounceRoster();
}

void SceneRoom::StartAfresh() {
  scene_ = *engine_.OpenScene(Frame::Working(), control_);  // until a member brings its frame
  edits_ = {};
  recent_collisions_.clear();
  journal_.BeginRun();
  members_.clear();
  driver_.clear();
  recovery_.reset();
  std::random_device device;
  run_id_ = std::uniform_int_distribution<uint64_t>(1)(device);
  PublishView();
}

}  // namespace ridgeline
