// LiveScene is the engine's Scene. It moves the entities, and has a Watch for each question.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "engine/scene/scene.h"
#include "engine/scene/traffic.h"
#include "engine/scene/watch.h"
#include "terrain/edits/edited_world.h"

namespace ridgeline::scene {

class LiveScene final : public Scene {
 public:
  // `frame` is bound to the context's world, which is the original.
  LiveScene(QueryContext context, std::shared_ptr<const OriginalWorld> original,
            Frame frame = Frame::Working())
      : context_(std::move(context)),
        frame_(std::move(frame)),
        edits_(std::move(original)),
        world_(edits_.world()) {}

  absl::Status Apply(Change change) override;
  // Takes a change that is valid, and in the working frame.
  absl::Status ApplyPlaced(Change change);
  using Scene::Advance;
  absl::StatusOr<Report> Advance(double to_s, std::stop_token unwanted) override;
  Report Snapshot() const override;
  EntityPoses Poses() const override;
  Overview Survey(std::span<const uint64_t> focus) const override;
  absl::Status CheckAdvance(double to_s) const override;

  const std::shared_ptr<const World>& world() const override { return world_; }
  uint64_t edit_number() const override { return edit_number_; }
  uint64_t tick() const override { return tick_; }
  double time_s() const override { return time_s_; }
  size_t entities() const override { return entities_.size(); }
  const PairTally& tally() const override { return tally_; }

  absl::Status RestoreEdits(WorldEdit edits, uint64_t number) override;
  absl::Status RestoreClock(uint64_t tick, double time_s,
                            const std::map<std::string, std::vector<Collision>>& in_force) override;

 private:
  struct Standing {
    Question question;
    std::set<std::string> askers;
    std::unique_ptr<Watch> watch;  // null until a tick has seen it
    absl::Status status;           // in the last tick
  };

  absl::StatusOr<WorldChanges> Edit(EditedWorld& edits, const WorldEdit& edit);
  void Publish();
  // Of its entities and questions, apart from their answers.
  static size_t BytesOf(const EntitySpec& spec, const std::string& owner);
  size_t MostBytesAfter(const Change& change) const;
  void ListTheRest(Change& change) const;
  absl::Status CheckEntities(const Change& change) const;
  absl::Status CheckQuestions(const Change& change) const;
  absl::Status CheckSize(const Change& change) const;
  void ApplyEntities(const Change& change);
  void ApplyQuestions(Change& change);
  void Retire(Standing& standing);
  ChangeIndex TakeChanges() {
    return {std::exchange(unseen_changes_, {}), world()->ground().origin()};
  }

  // Moves the entities, and calls `look(tick, name, standing)` for each question.
  template <typename Look>
  void Step(const TimeSpan& time, const ChangeIndex& changes, const CallControl& control,
            Report& report, Look look);

  const QueryContext context_;
  const Frame frame_;
  EditedWorld edits_;
  Reservation edits_memory_ = context_.Reserve(MemoryUse::kScenes);
  // What `world_` alone will hold, if a query keeps it after the next edit.
  std::shared_ptr<Reservation> outdated_memory_;
  std::shared_ptr<const World> world_;
  uint64_t edit_number_ = 0;
  WorldChanges unseen_changes_;

  size_t bytes_ = 0;
  Reservation memory_ = context_.Reserve(MemoryUse::kScenes);
  std::map<uint64_t, Entity> entities_;
  Traffic traffic_{frame_, entities_, context_.Reserve(MemoryUse::kScenes)};
  std::vector<Entity*> roster_;
  bool roster_changed_ = false;
  // Verdicts last from tick to tick, so one that read a damaged page ends the scene.
  absl::Status damage_;
  std::map<std::string, Standing> questions_;
  // Their answers still hold until the next tick ends them.
  std::vector<std::pair<std::string, std::unique_ptr<Watch>>> retired_;

  uint64_t tick_ = 0;
  double time_s_ = 0;
  uint64_t seen_edit_number_ = 0;
  std::map<uint64_t, PointStatus> misplaced_;
  PairTally tally_;
};

}  // namespace ridgeline::scene
