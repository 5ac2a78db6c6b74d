#include "engine/scene/live_scene.h"

#include <algorithm>
#include <iterator>

#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "engine/scene/validate.h"

namespace ridgeline::scene {
namespace {

// More boxes than this, between two ticks, are boxed together.
constexpr size_t kMaxUnseenBoxes = 4'096;

void Append(const std::vector<Aabb>& more, std::vector<Aabb>& boxes) {
  boxes.insert(boxes.end(), more.begin(), more.end());
  if (boxes.size() <= kMaxUnseenBoxes) return;
  Aabb all;
  for (const Aabb& box : boxes) {
    all.Extend(box.low);
    all.Extend(box.high);
  }
  boxes = {all};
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
  if (change.edit.has_value()) {
    const uint64_t failed_reads = world()->failed_reads();
    absl::StatusOr<EditedWorld> edited = world_.With(*change.edit, edit_limits());
    RETURN_IF_ERROR(world()->CheckReadsSince(failed_reads));
    ASSIGN_OR_RETURN(world_, std::move(edited));
    ++edit_number_;
    Append(world_.changes().features, unseen_changes_.features);
    Append(world_.changes().ground, unseen_changes_.ground);
  }
  ApplyEntities(change);
  ApplyQuestions(change);
  return absl::OkStatus();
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
  for (const uint64_t id : change.remove_entities) entities_.erase(id);
  for (const EntitySpec& spec : change.entities) {
    entities_.try_emplace(spec.id, spec, change.member).first->second.Describe(spec);
  }
  for (const auto& [id, motion] : change.motions) entities_.at(id).Steer(motion);
  roster_changed_ = roster_changed_ || !change.remove_entities.empty() || !change.entities.empty();
}

void LiveScene::ApplyQuestions(Change& change) {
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
}

void LiveScene::Retire(Standing& standing) {
  if (standing.watch == nullptr) return;
  retired_.emplace_back(standing.question.name, std::move(standing.watch));
}

template <typename Look>
void LiveScene::Step(const TimeSpan& time, Report& report, Look look) {
  const bool roster_changed = std::exchange(roster_changed_, false);
  if (roster_changed) {
    roster_.clear();
    for (auto& [id, entity] : entities_) roster_.push_back(&entity);
  }
  const WorldChanges changes = std::exchange(unseen_changes_, {});
  std::map<uint64_t, PointStatus> misplaced;
  for (Entity* entity : roster_) {
    entity->Advance(time, *world(), !changes.ground.empty());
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

  const QueryContext edited{context_.pipeline, *world(), context_.control};
  const Tick tick{tick_, time, edited, frame_, *world(), changes, roster_, roster_changed, tally_};
  for (auto& [name, standing] : questions_) {
    if (standing.watch == nullptr) {
      standing.watch = std::visit([&](const auto& kind) { return MakeWatch(name, kind); },
                                  standing.question.kind);
    }
    look(tick, name, *standing.watch);
  }
}

absl::Status LiveScene::CheckAdvance(double to_s) const {
  RETURN_IF_ERROR(damage_);
  RETURN_IF_ERROR(CheckTime("advance_to_s", to_s));
  if (to_s >= time_s_) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("advance_to_s is %.15g, and the clock is already at %.15g", to_s, time_s_));
}

absl::StatusOr<Report> LiveScene::Advance(double to_s) {
  RETURN_IF_ERROR(CheckAdvance(to_s));
  const uint64_t failed_reads = world()->failed_reads();
  Report report{++tick_, to_s, edit_number_};
  for (const auto& [name, watch] : std::exchange(retired_, {})) {
    Answer answer{name};
    watch->Snapshot(answer);
    EndAll(answer, time_s_);
    Add(std::move(answer), report);
  }
  Step({time_s_, to_s}, report, [&](const Tick& tick, const std::string& name, Watch& watch) {
    Answer answer{name};
    answer.status = watch.Update(tick, answer);
    Add(std::move(answer), report);
  });
  damage_ = world()->CheckReadsSince(failed_reads);
  RETURN_IF_ERROR(damage_);
  return report;
}

Report LiveScene::Snapshot() const {
  Report report{tick_, time_s_, seen_edit_number_, {}, {misplaced_.begin(), misplaced_.end()}};
  const auto add = [&](const std::string& name, const Watch* watch) {
    Answer answer{name};
    answer.status = damage_;
    if (watch != nullptr && damage_.ok()) watch->Snapshot(answer);
    Add(std::move(answer), report);
  };
  for (const auto& [name, watch] : retired_) add(name, watch.get());
  for (const auto& [name, standing] : questions_) add(name, standing.watch.get());
  return report;
}

absl::Status LiveScene::RestoreEdits(WorldEdit edits, uint64_t number) {
  RETURN_IF_ERROR(CheckIsNew(tick_));
  const uint64_t failed_reads = world()->failed_reads();
  RETURN_IF_ERROR(Validate(context_, frame_, edits));
  absl::StatusOr<EditedWorld> edited = EditedWorld(world_.original()).With(edits, edit_limits());
  RETURN_IF_ERROR(world()->CheckReadsSince(failed_reads));
  ASSIGN_OR_RETURN(world_, std::move(edited));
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
  Step({time_s, time_s}, unsent, [&](const Tick& step, const std::string& name, Watch& watch) {
    const auto found = in_force.find(name);
    // A watch that fails looks at everything again in the next tick.
    watch.Restore(step, found == in_force.end() ? std::span<const Collision>() : found->second)
        .IgnoreError();
  });
  damage_ = world()->CheckReadsSince(failed_reads);
  return damage_;
}

}  // namespace ridgeline::scene
