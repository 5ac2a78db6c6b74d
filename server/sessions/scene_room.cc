#include "server/sessions/scene_room.h"

#include <algorithm>
#include <condition_variable>
#include <thread>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "engine/scene/validate.h"
#include "server/rpc/join_scene_reports.h"
#include "terrain/world.h"

namespace ridgeline {
namespace {

// A scene that has read a damaged page of the database can never tick again, and so it ends.
absl::Status HealthOf(const scene::Scene& scene) { return scene.CheckAdvance(scene.time_s()); }

// A tick that is short ends as it would have, so that a driver that resumes has missed nothing.
void CutAfterGrace(const std::stop_token& has_ended, const std::stop_source& cut) {
  constexpr std::chrono::milliseconds kGrace{250};
  Mutex mutex;
  MutexLock lock(mutex);
  std::condition_variable_any().wait_for(lock, has_ended, kGrace, [] { return false; });
  cut.request_stop();
}

}  // namespace

SceneRoom::SceneRoom(const SceneServices& services, CallControl control, Publish publish)
    : name_(services.name),
      engine_(services.engine),
      metrics_(services.metrics),
      control_(std::move(control)),
      publish_(std::move(publish)),
      requests_(metrics_.ForMethod("JoinScene")),
      journal_(services.recorder, name_) {
  StartAfresh();
}

SceneRoom::Clock::time_point SceneRoom::Work() {
  const Clock::time_point now = Clock::now();
  const auto is_back = [this](const std::string& name) { return members_.contains(name); };
  if (recovery_.has_value() &&
      (now >= recovery_->deadline || std::ranges::all_of(recovery_->expected, is_back))) {
    FinishRecovery();
  }
  // All that the others have sent goes into the driver's next tick.
  bool has_done_something = false;
  for (auto& [name, member] : members_) {
    while (name != driver_ && Serve(name, member)) has_done_something = true;
  }
  if (members_.contains(driver_) && Serve(driver_, members_.at(driver_))) has_done_something = true;

  const absl::Status health = HealthOf(*scene_);
  Clock::time_point next = recovery_.has_value() ? recovery_->deadline : Clock::time_point::max();
  for (auto named = members_.begin(); named != members_.end(); ++named) {
    Member& member = named->second;
    if (now >= member.expires || member.is_leaving || !health.ok()) {
      const std::shared_ptr<SceneLink> link = member.link;
      if (!health.ok()) requests_.Record({member.caller, health});
      Dismiss(named);
      if (link != nullptr) link->End(health);
      return now;
    }
    if (member.needs_snapshot && member.link != nullptr && !recovery_.has_value() &&
        !control_.cancelled.stop_requested() && member.link->is_idle()) {
      SendSnapshot(member);
    }
    next = std::min({next, member.expires, member.excused > now ? member.excused : next});
  }
  return has_done_something ? now : next;
}

bool SceneRoom::Serve(const std::string& name, Member& member) {
  if (member.turns.empty() || member.is_leaving || recovery_.has_value()) return false;
  if (!HealthOf(*scene_).ok()) return false;
  Turn& turn = member.turns.front();
  const v1::SceneRequest& request = turn.request;
  ApplyOnce(name, turn);
  if (WaitsForClock(name, turn)) {
    if (name != driver_ || !AllAreReady()) return false;
    Tick(request.advance_to_s(), *member.link);
  }
  if (control_.cancelled.stop_requested() || !HealthOf(*scene_).ok()) return false;
  if (member.needs_snapshot || (turn.applied->ok() && request.want_snapshot()))
    SendSnapshot(member);
  if (turn.applied->ok() && request.want_poses()) SendPoses(name, member);
  v1::SceneResponse response;
  response.mutable_receipt()->set_serial(request.serial());
  response.mutable_receipt()->set_code(static_cast<int>(turn.applied->code()));
  response.mutable_receipt()->set_error(std::string(turn.applied->message()));
  // Its work counts as the scene's.
  static const WorkMeter kNoWork;
  requests_.Record({member.caller, *turn.applied,
                    turn.applied->ok() ? request.motions().size() : size_t{0},
                    Clock::now() - turn.received, request.has_advance_to_s() ? nullptr : &kNoWork});
  member.link->Send(Wrap(std::move(response)));
  member.is_leaving = turn.applied->ok() && request.leave();
  member.turns.pop_front();
  return true;
}

void SceneRoom::ApplyOnce(const std::string& name, Turn& turn) {
  if (turn.applied.has_value()) return;
  turn.applied = CheckAdvance(turn.request, name == driver_);
  if (turn.applied->ok()) {
    const SceneJournal::Deed deed = DeedOf(name);
    turn.applied = Apply(name, turn.request, /*joins=*/false);
    journal_.Change(deed, turn.request, *turn.applied);
  }
  auto& outcomes = members_.at(name).outcomes;
  outcomes.emplace_back(turn.request.serial(), *turn.applied);
  if (outcomes.size() > engine_.limits().stream_requests_in_flight) outcomes.pop_front();
}

absl::Status SceneRoom::CheckAdvance(const v1::SceneRequest& request, bool drives) const {
  if (request.has_join()) return absl::InvalidArgumentError("only the first request may have join");
  return drives && request.has_advance_to_s()
             ? scene_->CheckAdvance(request.advance_to_s())
             : scene::CheckTime("advance_to_s", request.advance_to_s());
}

absl::Status SceneRoom::Apply(const std::string& member, const v1::SceneRequest& request,
                              bool joins) {
  const SearchTimer timer(control_.meter.get());
  ASSIGN_OR_RETURN(scene::Change change, ToChange(request, frame_, engine_.limits()));
  change.member = member;
  change.is_whole = joins;
  RETURN_IF_ERROR(scene_->Apply(std::move(change)));
  if (!request.has_edit()) return absl::OkStatus();

  v1::SceneResponse response;
  v1::EditState& made = *response.mutable_edit();
  made.set_number(scene_->edit_number());
  *made.mutable_edit() = request.edit();
  made.DiscardUnknownFields();
  (*made.mutable_serials())[member] = request.serial();
  edits_.Add(made);
  PublishView();
  Broadcast(Wrap(std::move(response)));
  return absl::OkStatus();
}

bool SceneRoom::WaitsForClock(const std::string& name, const Turn& turn) const {
  // Two simulators seldom compute the same time to the last bit.
  const double tolerance_s = name == driver_ ? 0 : 1e-6;
  return turn.applied.has_value() && turn.applied->ok() && turn.request.has_advance_to_s() &&
         (scene_->tick() == 0 || scene_->time_s() < turn.request.advance_to_s() - tolerance_s);
}

bool SceneRoom::AllAreReady() const {
  return yet_to_join_.empty() && std::ranges::all_of(wait_for_, [this](const std::string& name) {
           const auto found = members_.find(name);
           return found == members_.end() || Clock::now() >= found->second.excused ||
                  (!found->second.turns.empty() &&
                   WaitsForClock(name, found->second.turns.front()));
         });
}

void SceneRoom::Tick(double to_s, const SceneLink& driver) {
  const SceneJournal::Deed deed = DeedOf(driver_);
  std::optional<SearchTimer> work(control_.meter.get());
  const scene::PairTally before = scene_->tally();
  const double covered_s = scene_->tick() == 0 ? 0 : to_s - scene_->time_s();
  std::stop_source cut;
  std::jthread timer;
  const std::stop_callback if_lost(driver.lost(),
                                   [&] { timer = std::jthread(CutAfterGrace, cut); });
  absl::StatusOr<scene::Report> report = scene_->Advance(to_s, cut.get_token());
  // The server is stopping and has cut it short, so it must be run again wherever the scene
  // resumes.
  if (!report.ok() || control_.cancelled.stop_requested()) return;
  const std::shared_ptr<MessageGroup> news = NewGroup();
  WriteReport(*report, ReportKind::kTick,
              [&](v1::SceneResponse& message) { Append(message, *news); });
  Notice(*report);
  *report = {};
  news->memory.Force(news->bytes);
  Broadcast(news);
  journal_.Tick(deed, news->messages);
  work.reset();
  const scene::PairTally& after = scene_->tally();
  metrics_.Record(TickReport{name_, *control_.meter, Clock::now() - deed.began, covered_s,
                             scene_->entities(), after.kept - before.kept,
                             after.proved - before.proved, after.tested - before.tested});
  control_.meter->Reset();
}

void SceneRoom::Notice(const scene::Report& report) {
  constexpr size_t kRecentCollisions = 64;
  for (const scene::Answer& answer : report.answers) {
    if (!recording::IsRepeatable(answer.status)) journal_.StopVouching();
    const std::span<const scene::Collision> all = answer.collisions;
    for (const scene::Collision& collision : all.last(std::min(all.size(), kRecentCollisions))) {
      if (!collision.ends) recent_collisions_.push_back(collision);
      if (recent_collisions_.size() > kRecentCollisions) recent_collisions_.pop_front();
    }
  }
}

ScenePicture SceneRoom::Picture(std::span<const uint64_t> focus) const {
  ScenePicture picture{
      scene_->Survey(focus), {}, {recent_collisions_.begin(), recent_collisions_.end()}};
  for (const auto& [name, member] : members_) picture.members.push_back(name);
  return picture;
}

void SceneRoom::PublishView() {
  if (members_.empty())
    return publish_(absl::NotFoundError("this server has no scene of that name"));
  if (recovery_.has_value()) {
    return publish_(absl::UnavailableError("the scene is waiting for its members to come back"));
  }
  publish_(SceneView{scene_->world(), scene_->edit_number(), journal_.run()});
}

v1::SceneRoster SceneRoom::Roster() const {
  v1::SceneRoster roster;
  for (const auto& [name, member] : members_) roster.add_members(name);
  roster.set_next_terrain_hash(next_terrain_hash_);
  return roster;
}

// Until a lost scene is whole again, members must go on remembering who was in it.
void SceneRoom::AnnounceRoster() {
  if (recovery_.has_value()) return;
  v1::SceneResponse response;
  *response.mutable_roster() = Roster();
  edits_.PruneSerials(response.roster());
  Broadcast(Wrap(std::move(response)));
}

std::shared_ptr<MessageGroup> SceneRoom::NewGroup() const {
  return std::make_shared<MessageGroup>(
      MessageGroup{.memory = {engine_.memory(), control_.client, MemoryUse::kNews}});
}

void SceneRoom::Append(v1::SceneResponse& message, MessageGroup& group) const {
  constexpr size_t kBytesRoundAMessage = 256;
  message.set_terrain_hash(engine_.world().content_hash());
  group.is_receipt = message.has_receipt();
  group.bytes +=
      group.messages.emplace_back(message.SerializeAsString()).size() + kBytesRoundAMessage;
}

std::shared_ptr<const MessageGroup> SceneRoom::Wrap(v1::SceneResponse message) const {
  const std::shared_ptr<MessageGroup> group = NewGroup();
  Append(message, *group);
  group->memory.Force(group->bytes);
  return group;
}

void SceneRoom::Broadcast(const std::shared_ptr<const MessageGroup>& group) {
  for (auto& [name, member] : members_) {
    if (member.link == nullptr || member.needs_snapshot) continue;
    if (member.link->waiting_bytes() <= engine_.limits().unread_bytes) {
      member.link->Send(group);
      continue;
    }
    member.link->DropNews();
    member.needs_snapshot = true;
    metrics_.RecordSlowReader();
  }
}

// One that leaves these unread has them dropped with its other news.
void SceneRoom::SendPoses(const std::string& name, Member& member) {
  const SceneJournal::Deed deed = DeedOf(name);
  if (member.link->waiting_bytes() > engine_.limits().unread_bytes) SendSnapshot(member);
  const std::shared_ptr<MessageGroup> group = NewGroup();
  WritePoses(scene_->Poses(), [&](v1::SceneResponse& message) { Append(message, *group); });
  journal_.Poses(deed, group->messages);
  const absl::Status reserved = group->memory.Resize(group->bytes);
  reserved.ok() ? member.link->Send(group)
                : member.link->End(absl::UnavailableError(reserved.message()));
}

void SceneRoom::SendSnapshot(Member& member) {
  if (member.link->waiting_bytes() > engine_.limits().unread_bytes) member.link->DropNews();
  const std::shared_ptr<MessageGroup> group = NewGroup();
  // The scene keeps memory in reserve for one snapshot, so that it can always be joined.
  const bool has_reserve = snapshot_in_reserve_.expired();
  const bool may_be_refused = !has_reserve && Clock::now() < refused_snapshot_until_;
  absl::Status reserved = group->memory.Resize(may_be_refused ? refused_snapshot_bytes_ : 0);
  if (reserved.ok()) {
    WriteReport(scene_->Snapshot(), ReportKind::kSnapshot, [&](v1::SceneResponse& message) {
      if (group->messages.empty()) {
        *message.mutable_snapshot()->mutable_edits() = edits_.AsOne();
        *message.mutable_snapshot()->mutable_roster() = Roster();
        message.mutable_snapshot()->set_run_id(run_id_);
      }
      Append(message, *group);
    });
    reserved = group->memory.Resize(group->bytes);
    if (!reserved.ok() && has_reserve) {
      snapshot_in_reserve_ = group;
      reserved = absl::OkStatus();
    }
    refused_snapshot_bytes_ = reserved.ok() ? 0 : group->bytes;
    refused_snapshot_until_ = Clock::now() + std::chrono::seconds(1);
  }
  member.needs_snapshot = false;
  // With this code, the member resumes.
  reserved.ok() ? member.link->Send(group)
                : member.link->End(absl::UnavailableError(reserved.message()));
}

}  // namespace ridgeline
