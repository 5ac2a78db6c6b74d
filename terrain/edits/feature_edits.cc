#include "terrain/edits/feature_edits.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/quoted.h"
#include "base/status_macros.h"
#include "terrain/features/feature_builder.h"
#include "terrain/features/volume.h"

namespace ridgeline {
namespace {

absl::Status NoSuch(const char* kind, const std::string& id) {
  return absl::NotFoundError(absl::StrFormat("the scene has no %s %s", kind, Quoted(id)));
}

bool StandsLevel(const FeatureDraft& draft) {
  return draft.feature_class == FeatureClass::kBuilding && draft.shape != Shape::kMesh;
}

void NoteFeature(const FeatureSet& set, uint32_t index, const Ground& ground, bool is_put,
                 std::vector<WorldChange>& changes) {
  constexpr int64_t kMaxPostsToRead = 1'024;
  const Feature& feature = set[index];
  const bool hides = feature.substance != Substance::kNone;
  ForEachItem(set, index, [&](BvhItem item) {
    Aabb box = PlanAabbOf(set, item);
    box.low.z = -HUGE_VAL;
    box.high.z = feature.footing == Footing::kDeck ? HUGE_VAL : set.HighestOf(feature);
    if (feature.footing == Footing::kDraped) {
      const GroundRange under = PostsRound(ground, box, kMaxPostsToRead);
      box.high.z += under.empty() ? ground.highest_m() : under.highest_m;
    }
    changes.push_back({box, hides && is_put, hides && !is_put});
  });
}

}  // namespace

const FeatureEdits::Edited* FeatureEdits::Find(const Stage& stage, const std::string& id) const {
  if (const auto staged = stage.features.find(id); staged != stage.features.end())
    return staged->second.has_value() ? &*staged->second : nullptr;
  const auto found = features_.find(id);
  return found == features_.end() ? nullptr : &found->second;
}

absl::StatusOr<uint32_t> FeatureEdits::FindEditable(const std::string& id) const {
  const uint32_t index = original_->FindFeature(id);
  if (index == kNoFeature) return NoSuch("feature", id);
  const Feature& feature = original_->world()->features()[index];
  if (feature.has(Feature::kSea)) return absl::InvalidArgumentError("the sea cannot be edited");
  if (feature.is_land_cover()) return absl::InvalidArgumentError("land cover cannot be edited");
  if (!feature.has(Feature::kInTerrain)) return index;
  return absl::InvalidArgumentError(absl::StrFormat(
      "feature %s is part of the ground's own heights; patch the ground instead", Quoted(id)));
}

absl::StatusOr<FeatureEdits::Stage> FeatureEdits::Plan(const WorldEdit& edit) const {
  Stage stage{.size = size_};
  for (const std::string& id : edit.remove_features) {
    if (const Edited* found = Find(stage, id); found != nullptr && found->original == kNoFeature) {
      stage.features[id].reset();
      continue;
    }
    ASSIGN_OR_RETURN(const uint32_t index, FindEditable(id));
    stage.features[id] = Edited{index};
  }
  for (const std::string& id : edit.restore_features) {
    if (original_->FindFeature(id) == kNoFeature) return NoSuch("imported feature", id);
    stage.features[id].reset();
  }
  for (const FeatureDraft& draft : edit.put_features) {
    if (original_->FindFeature(draft.id) != kNoFeature) {
      return absl::AlreadyExistsError(absl::StrFormat(
          "%s is the id of an imported feature; remove that, and give the new one another id",
          Quoted(draft.id)));
    }
    stage.features[draft.id] = Edited{.draft = std::make_shared<const FeatureDraft>(draft)};
  }
  for (const auto& [id, offset] : edit.move_features) RETURN_IF_ERROR(Move(id, offset, stage));
  for (const auto& [id, feature] : stage.features)
    stage.size = stage.size + SizeOf(Find(stage, id)) - SizeOf(Find({}, id));
  return stage;
}

absl::Status FeatureEdits::Move(const std::string& id, const Vector3& offset, Stage& stage) const {
  const Edited* found = Find(stage, id);
  if (found == nullptr) {
    ASSIGN_OR_RETURN(const uint32_t index, FindEditable(id));
    stage.features[id] = Edited{
        index, std::make_shared<const FeatureDraft>(DraftOf(*original_->world(), index)), offset};
  } else if (found->draft != nullptr) {
    stage.features[id] = Edited{found->original, found->draft, offset};
  } else {
    return absl::NotFoundError(
        absl::StrFormat("feature %s has been removed; restore it first", Quoted(id)));
  }
  return absl::OkStatus();
}

EditSize FeatureEdits::SizeOf(const Edited* feature) const {
  if (feature == nullptr) return {};
  if (feature->draft == nullptr) return {1};
  const FeatureDraft& draft = *feature->draft;
  EditSize size{1, draft.mesh.vertices.size() + draft.mesh.faces.size()};
  for (const DraftPath& path : draft.paths) size.vertices += path.vertices.size();
  if (draft.feature_class != FeatureClass::kBuilding) return size;
  const Aabb box = PlanAabbOf(draft);
  size.posts = PostsIn(original_->world()->ground(),
                       {box.low + feature->offset, box.high + feature->offset});
  return size;
}

FeatureDraft FeatureEdits::Placed(const Edited& feature) const {
  return Moved(*feature.draft, feature.offset, original_->world()->ground());
}

// Features that were not edited can change too: a building stands on a patch, and a bridge's grade
// depends on all those that it joins.
void FeatureEdits::StageDisturbed(const World& before, const WorldChanges& changes,
                                  Stage& stage) const {
  const FeatureSet& set = before.features();
  std::vector<Aabb> decks;
  const auto disturb = [&](const Aabb& box, bool moves_ground) {
    before.index().plans.SearchInPlan(
        box,
        [&](BvhItem item) {
          const Feature& feature = set[item.index];
          const bool is_deck = feature.footing == Footing::kDeck;
          if (set.IsImported(item.index) ||
              !(is_deck || (moves_ground && feature.footing == Footing::kLevel &&
                            feature.shape != Shape::kMesh)))
            return;
          const auto& [id, edited] = *features_.find(std::string(set.TextOf(feature).id));
          if (stage.features.emplace(id, edited).second && is_deck)
            decks.push_back(set.PlanAabbOf(feature));
        },
        Bvh::Scope::kAdded);
  };
  for (const auto& [id, staged] : stage.features) {
    for (const Edited* feature : {Find({}, id), Find(stage, id)}) {
      if (feature == nullptr || feature->draft == nullptr) continue;
      const FeatureClass of = feature->draft->feature_class;
      if (of == FeatureClass::kBridge || of == FeatureClass::kTunnel)
        decks.push_back(PlanAabbOf(Placed(*feature)));
    }
  }
  for (const WorldChange& change : changes.ground) disturb(change.box, true);
  while (!decks.empty()) {
    const Aabb box = decks.back();
    decks.pop_back();
    disturb(box, false);
  }
}

absl::StatusOr<FeatureEdits::Stood> FeatureEdits::Stand(const World& before, const Ground& ground,
                                                        Stage& stage, WorldChanges& changes) const {
  StageDisturbed(before, changes, stage);
  const FeatureSet& old_set = before.features();
  FeatureIndex::Edit edit{.first_new = static_cast<uint32_t>(old_set.size())};
  FeatureBuilder builder(ground);
  for (auto& [id, feature] : stage.features) {
    const Edited* old = Find({}, id);
    if (old != nullptr && old->index != kNoFeature) edit.withdrawn.push_back(old->index);
    if (old == nullptr && feature.has_value() && feature->original != kNoFeature)
      edit.withdrawn.push_back(feature->original);
    if (old != nullptr && !feature.has_value() && old->original != kNoFeature)
      edit.restored.push_back(old->original);
    if (!feature.has_value() || feature->draft == nullptr) continue;
    FeatureDraft draft = Placed(*feature);
    if (!PlanAabbOf(draft).MeetsInPlan(ground.box()) ||
        (StandsLevel(draft) && !LowestGround(ground, draft.paths).has_value())) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "feature %s is off the terrain, or is a building with no known ground under it; check "
          "its CRS, and that x is the easting or longitude",
          Quoted(id)));
    }
    feature->index = edit.first_new + builder.Add(std::move(draft));
  }
  std::ranges::sort(edit.withdrawn);
  std::ranges::sort(edit.restored);
  std::vector<uint32_t> toggled;
  std::ranges::merge(edit.withdrawn, edit.restored, std::back_inserter(toggled));
  std::vector<uint32_t> removed;
  std::ranges::set_symmetric_difference(old_set.removed, toggled, std::back_inserter(removed));
  FeatureSet set = old_set.With(std::move(builder).Finish(), std::move(removed));

  for (const uint32_t index : edit.withdrawn)
    NoteFeature(set, index, before.ground(), false, changes.features);
  for (const uint32_t index : edit.restored)
    NoteFeature(set, index, ground, true, changes.features);
  for (uint32_t index = edit.first_new; index < set.size(); ++index)
    NoteFeature(set, index, ground, true, changes.features);
  for (const WorldChange& change : changes.ground) edit.patched.push_back(change.box);
  return Stood{std::move(set), std::move(edit)};
}

void FeatureEdits::Commit(Stage stage) {
  for (auto& [id, feature] : stage.features) {
    features_.erase(id);
    if (feature.has_value()) features_.emplace(id, *std::move(feature));
  }
  size_ = stage.size;
}

bool FeatureEdits::IsLittered(const World& world) const {
  constexpr size_t kFewVertices = 4'096;
  const FeatureSet& set = world.features();
  // Each edit's vertices are padded to a whole run, and rings are closed.
  const size_t needed = 2 * size_.vertices + FeatureSet::kRunEdges * size_.edits;
  return set.vertices.added.size() + set.triangles.added.size() > 3 * needed / 2 + kFewVertices;
}

std::shared_ptr<const World> FeatureEdits::Compact(const World& world) {
  const FeatureSet& imported = original_->world()->features();
  const FeatureIndex::Edit edit{.first_new = static_cast<uint32_t>(imported.size()),
                                .replaces_added = true};
  FeatureBuilder builder(world.ground());
  std::vector<uint32_t> removed;
  for (auto& [id, feature] : features_) {
    if (feature.original != kNoFeature) removed.push_back(feature.original);
    if (feature.draft != nullptr) feature.index = edit.first_new + builder.Add(Placed(feature));
  }
  std::ranges::sort(removed);
  return std::make_shared<const World>(
      world, world.ground(), imported.With(std::move(builder).Finish(), std::move(removed)), edit);
}

}  // namespace ridgeline
