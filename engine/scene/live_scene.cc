#include "engine/scene/live_scene.h"

#include <algorithm>
#include <iterator>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "engine/route/poses.h"
#include "engine/scene/validate.h"

namespace ridgeline::scene {
namespace {

// More boxes than this, between two ticks, are boxed together.
constexpr size_t kMaxUnseenBoxes = 4'096;
// The most that its names, corners and askers can take, here and in its watch.
constexpr size_t kBytesOfAQuestion = size_t{128} << 10;

void Append(const std::vector<WorldChange>& more, std::vector<WorldChange>& changes) {
  changes.insert(changes.end(), more.begin(), more.end());
  if (changes.size() <= kMaxUnseenBoxes) return;
  WorldChange all{.may_block = true, .may_clear = true};
  for (const WorldChange& change : changes) {
    all.box.Extend(change.box.low);
    all.box.Extend(change.box.high);
  }
  changes = {all};
}

// Turns all that holds into its end.
void EndAll(Answer& answer, double time_s) {
  std::swap(answer.gained, answer.lost);
  std::swap(answer.entered, answer.left);
  for (Collision& collision : answer.collisions) {
    collision.ends = true;
    collision.time_s = time_s;
  }
}

void Add(Answer answer, Report& report) {
  if (!answer.empty()) report.answers.push_back(std::move(answer));
}

absl::Status CheckIsNew(uint64_t tick) {
  return tick == 0
             ? absl::OkStatus()
             : absl::FailedPreconditionError("a scene that has had a tick cannot be restored");
}

}  // namespace

absl::Status LiveScene::Apply(Change change) {
  RETURN_IF_ERROR(damage_);
  const uint64_t failed_reads = world()->failed_reads();
  const absl::Status valid = Validate(context_, frame_, time_s_, change);
  RETURN_IF_ERROR(world()->CheckReadsSince(failed_reads));
  RETURN_IF_ERROR(valid);
  return ApplyPlaced(std::move(change));
}

absl::Status LiveScene::ApplyPlaced(Change change) {
  if (change.is_whole) ListTheRest(change);
  RETURN_IF_ERROR(CheckEntities(change));
  RETURN_IF_ERROR(CheckQuestions(change));
  RETURN_IF_ERROR(CheckSize(change));
  ASSIGN_OR_RETURN(std::vector<Trip> trips, traffic_.Prepare(context_, time_s_, change.journeys));
  RETURN_IF_ERROR(memory_.Resize(MostBytesAfter(change)));
  const absl::Cleanup settle = [this] { memory_.Force(bytes_); };
  if (change.edit.has_value()) {
    ASSIGN_OR_RETURN(const WorldChanges changes, Edit(edits_, *change.edit));
    Publish();
    ++edit_number_;
    Append(changes.features, unseen_changes_.features);
    Append(changes.ground, unseen_changes_.ground);
  }
  ApplyEntities(change);
  for (Trip& trip : trips) traffic_.Begin(std::move(trip), *world(), time_s_);
  ApplyQuestions(change);
  return absl::OkStatus();
}

absl::StatusOr<WorldChanges> LiveScene::Edit(EditedWorld& edits, const WorldEdit& edit) {
  const Limits& limits = context_.limits();
  // One that only takes away is never refused, or a full scene could not make room.
  const bool adds = !edit.put_patches.empty() || !edit.put_features.empty() ||
                    !edit.move_features.empty() ||
                    std::ranges::any_of(edit.remove_features, [&](const std::string& id) {
                      return edits.original()->FindFeature(id) != kNoFeature;
                    });
  absl::StatusOr<WorldChanges> changes = edits.Apply(
      edit, {{limits.edits, limits.edited_vertices, limits.edited_posts},
             [&](size_t bytes) { return adds ? edits_memory_.Grow(bytes) : absl::OkStatus(); }});
  if (!changes.ok()) edits_memory_.Force(edits_.bytes());
  return changes;
}

void LiveScene::Publish() {
  const size_t replaced = edits_memory_.bytes() - std::min(edits_memory_.bytes(), edits_.bytes());
  edits_memory_.Force(edits_.bytes());
  if (outdated_memory_ != nullptr) outdated_memory_->Force(replaced);
  if (!edits_.world()->is_edited()) {
    outdated_memory_ = nullptr;
    world_ = edits_.world();
    return;
  }
  const auto version = std::make_shared<std::pair<std::shared_ptr<const World>, Reservation>>(
      edits_.world(), context_.Reserve(MemoryUse::kScenes));
  outdated_memory_ = {version, &version->second};
  world_ = {version, version->first.get()};
}

size_t LiveScene::BytesOf(const EntitySpec& spec, const std::string& owner) {
  // Its places in the map, the roster and a report.
  constexpr size_t kBytesBeside = 320;
  // And the longest id of a way, in its motion and its two poses.
  constexpr size_t kBytesOfWays = 3 * size_t{256};
  size_t bytes = sizeof(Entity) + kBytesBeside + kBytesOfWays + spec.group.size() + owner.size();
  for (const Sensor& sensor : spec.sensors) bytes += sizeof(Sensor) + sensor.name.size();
  return bytes;
}

size_t LiveScene::MostBytesAfter(const Change& change) const {
  size_t bytes = bytes_;
  for (const EntitySpec& spec : change.entities) {
    const auto old = entities_.find(spec.id);
    const size_t own = BytesOf(spec, change.member);
    bytes +=
        own -
        (old == entities_.end() ? 0 : std::min(own, BytesOf(old->second.spec(), change.member)));
  }
  for (const Question& question : change.questions)
    bytes += questions_.contains(question.name) ? 0 : kBytesOfAQuestion;
  return bytes;
}

void LiveScene::ListTheRest(Change& change) const {
  std::set<uint64_t> kept;
  for (const EntitySpec& spec : change.entities) kept.insert(spec.id);
  for (const auto& [id, entity] : entities_) {
    if (entity.owner() == change.member && !kept.contains(id)) change.remove_entities.push_back(id);
  }
  for (const auto& [name, standing] : questions_) {
    if (standing.askers.contains(change.member) &&
        std::ranges::count(change.questions, name, &Question::name) == 0) {
      change.remove_questions.push_back(name);
    }
  }
}

void LiveScene::ApplyEntities(const Change& change) {
  for (const uint64_t id : change.remove_entities) {
    traffic_.End(id);
    if (const auto gone = entities_.extract(id))
      bytes_ -= BytesOf(gone.mapped().spec(), change.member);
  }
  for (const EntitySpec& spec : change.entities) {
    const auto [named, is_new] = entities_.try_emplace(spec.id, spec, change.member);
    if (!is_new) bytes_ -= BytesOf(named->second.spec(), change.member);
    bytes_ += BytesOf(spec, change.member);
    named->second.Describe(spec);
  }
  for (const auto& [id, motion] : change.motions) {
    traffic_.End(id);
    entities_.at(id).Steer(motion);
  }
  roster_changed_ = roster_changed_ || !change.remove_entities.empty() || !change.entities.empty();
}

void LiveScene::ApplyQuestions(Change& change) {
  bytes_ -= questions_.size() * kBytesOfAQuestion;
  for (const std::string& name : change.remove_questions) {
    const auto found = questions_.find(name);
    if (found == questions_.end()) continue;
    found->second.askers.erase(change.member);
    if (!found->second.askers.empty()) continue;
    Retire(found->second);
    questions_.erase(found);
  }
  for (Question& question : change.questions) {
    Standing& standing = questions_[question.name];
    if (standing.question != question) Retire(standing);
    standing.askers.insert(change.member);
    standing.question = std::move(question);
  }
  bytes_ += questions_.size() * kBytesOfAQuestion;
}

void LiveScene::Retire(Standing& standing) {
  if (standing.watch == nullptr) return;
  retired_.emplace_back(standing.question.name, std::move(standing.watch));
  standing.status = absl::OkStatus();
}

template <typename Look>
void LiveScene::Step(const TimeSpan& time, const ChangeIndex& changes, const CallControl& control,
                     Report& report, Look look) {
  const bool roster_changed = std::exchange(roster_changed_, false);
  if (roster_changed) {
    roster_.clear();
    for (auto& [id, entity] : entities_) roster_.push_back(&entity);
  }
  std::vector<StirredEntity> stirred;
  std::map<uint64_t, PointStatus> misplaced;
  for (Entity* entity : roster_) {
    entity->Advance(time, *world(), changes);
    if (entity->is_stirred()) stirred.push_back({entity->centre(), entity});
    if (entity->status() != PointStatus::kOk) misplaced[entity->id()] = entity->status();
  }
  std::ranges::set_difference(misplaced, misplaced_, std::back_inserter(report.placements));
  for (const auto& [id, status] : misplaced_) {
    if (!misplaced.contains(id)) report.placements.emplace_back(id, PointStatus::kOk);
  }
  std::ranges::sort(report.placements);
  misplaced_ = std::move(misplaced);
  time_s_ = time.to_s;
  seen_edit_number_ = edit_number_;

  const QueryContext edited{context_.pipeline, *world(), control};
  PairAllowance pairs_left{context_.limits().scene_pairs, context_.limits().scene_pairs};
  const Tick tick{tick_,   time,    edited,         frame_, *world(),  changes,
                  roster_, stirred, roster_changed, tally_, pairs_left};
  for (auto& [name, standing] : questions_) {
    if (standing.watch == nullptr) {
      standing.watch = std::visit(
          [&](const auto& kind) {
            return MakeWatch(name, kind, context_.Reserve(MemoryUse::kScenes));
          },
          standing.question.kind);
    }
    look(tick, name, standing);
  }
}

absl::Status LiveScene::CheckAdvance(double to_s) const {
  RETURN_IF_ERROR(damage_);
  RETURN_IF_ERROR(CheckTime("advance_to_s", to_s));
  if (to_s >= time_s_) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("advance_to_s is %.15g, and the clock is already at %.15g", to_s, time_s_));
}

absl::StatusOr<Report> LiveScene::Advance(double to_s, std::stop_token unwanted) {
  RETURN_IF_ERROR(CheckAdvance(to_s));
  const uint64_t failed_reads = world()->failed_reads();
  Report report{++tick_, to_s, edit_number_};
  for (const auto& [name, watch] : std::exchange(retired_, {})) {
    Answer answer{name};
    watch->Snapshot(answer);
    EndAll(answer, time_s_);
    answer.memory = std::make_shared<Reservation>(watch->TakeMemory());
    Add(std::move(answer), report);
  }
  std::stop_source cut;
  const auto cut_short = [&cut] { cut.request_stop(); };
  const std::stop_callback if_unwanted(std::move(unwanted), cut_short);
  const std::stop_callback if_cancelled(context_.control.cancelled, cut_short);
  CallControl control = context_.control;
  control.cancelled = cut.get_token();
  const TimeSpan time{time_s_, to_s};
  const ChangeIndex changes = TakeChanges();
  Add({.status = traffic_.Dispatch(
           {context_.pipeline, *world(), control, context_.planner, context_.frames}, time,
           changes)},
      report);
  report.routes = traffic_.TakeEvents(time);
  Step(time, changes, control, report,
       [&](const Tick& tick, const std::string& name, Standing& standing) {
         Answer answer = BlankAnswer(name, context_);
         answer.status = standing.status = standing.watch->Update(tick, answer);
         Add(std::move(answer), report);
       });
  damage_ = world()->CheckReadsSince(failed_reads);
  RETURN_IF_ERROR(damage_);
  return report;
}

Report LiveScene::Snapshot() const {
  Report report{tick_,
                time_s_,
                seen_edit_number_,
                {},
                {misplaced_.begin(), misplaced_.end()},
                traffic_.Snapshot()};
  const auto add = [&](const std::string& name, const Watch* watch, const absl::Status& status) {
    Answer answer{name, damage_.ok() ? status : damage_};
    if (watch != nullptr && damage_.ok()) watch->Snapshot(answer);
    Add(std::move(answer), report);
  };
  for (const auto& [name, watch] : retired_) add(name, watch.get(), absl::OkStatus());
  for (const auto& [name, standing] : questions_) add(name, standing.watch.get(), standing.status);
  return report;
}

EntityPoses LiveScene::Poses() const {
  EntityPoses poses;
  for (const auto& [id, entity] : entities_) {
    if (!entity.has_had_tick()) continue;
    poses.ids.push_back(id);
    poses.positions.Add(entity.centre());
    poses.attitudes.push_back(entity.end().attitude);
    poses.way_ids.push_back(entity.end().way_id);
  }
  FromWorking(frame_, poses.positions, poses.attitudes);
  return poses;
}

Overview LiveScene::Survey(std::span<const uint64_t> focus) const {
  Overview overview{.tick = tick_,
                    .time_s = time_s_,
                    .world = world_,
                    .patches = edits_.Patches(Overview::kMaxListed),
                    .frame = frame_,
                    .routes = traffic_.Snapshot(Overview::kMaxListed)};
  overview.entities.reserve(entities_.size());
  for (const auto& [id, entity] : entities_) {
    if (!entity.has_had_tick()) continue;
    overview.entities.push_back(
        {id, entity.centre(), entity.end().attitude, entity.spec().group, entity.owner()});
  }
  for (const auto& [name, standing] : questions_) {
    if (standing.watch != nullptr && damage_.ok()) standing.watch->Survey(name, focus, overview);
  }
  return overview;
}

absl::Status LiveScene::RestoreEdits(WorldEdit edits, uint64_t number) {
  RETURN_IF_ERROR(CheckIsNew(tick_));
  RETURN_IF_ERROR(Validate(context_, frame_, edits));
  EditedWorld restored(edits_.original());
  RETURN_IF_ERROR(Edit(restored, edits).status());
  edits_ = std::move(restored);
  Publish();
  edit_number_ = number;
  return absl::OkStatus();
}

absl::Status LiveScene::RestoreClock(
    uint64_t tick, double time_s, const std::map<std::string, std::vector<Collision>>& in_force) {
  RETURN_IF_ERROR(CheckIsNew(tick_));
  RETURN_IF_ERROR(CheckTime("time_s", time_s));
  tick_ = tick;
  const uint64_t failed_reads = world()->failed_reads();
  Report unsent;
  Step({time_s, time_s}, TakeChanges(), context_.control, unsent,
       [&](const Tick& step, const std::string& name, Standing& standing) {
         const auto found = in_force.find(name);
         // A watch that fails looks at everything again in the next tick.
         standing.status = standing.watch->Restore(
             step, found == in_force.end() ? std::span<const Collision>() : found->second);
       });
  damage_ = world()->CheckReadsSince(failed_reads);
  return damage_;
}

}  // namespace ridgeline::scene
