#include "terrain/edits/edited_world.h"

#include <algorithm>
#include <functional>
#include <set>
#include <string_view>

#include "absl/strings/str_format.h"
#include "base/quoted.h"
#include "base/status_macros.h"
#include "terrain/edits/scene_limit.h"
#include "terrain/features/feature_draft.h"
#include "terrain/ground/ground.h"

namespace ridgeline {
namespace {

absl::Status NoSuch(const char* kind, const std::string& id) {
  return absl::NotFoundError(absl::StrFormat("the scene has no %s %s", kind, Quoted(id)));
}

bool AreAlike(const FeatureSet& a_set, const Feature& a, const FeatureSet& b_set,
              const Feature& b) {
  const auto same_path = [&](const PathRange& in_a, const PathRange& in_b) {
    return std::ranges::equal(a_set.VerticesOf(in_a), b_set.VerticesOf(in_b));
  };
  return a.top_m == b.top_m && a.substance == b.substance &&
         std::ranges::equal(a_set.PathsOf(a), b_set.PathsOf(b), same_path);
}

std::map<std::string_view, const Feature*> AddedTo(const FeatureSet& set) {
  std::map<std::string_view, const Feature*> by_id;
  for (const Feature& feature : set.features.added.span()) by_id[set.TextOf(feature).id] = &feature;
  return by_id;
}

// Features that were not edited can change too: a building stands on a patch, and a bridge's grade
// depends on those that it joins.
void NoteChanges(const FeatureSet& before, const FeatureSet& after, const WorldEdit& edit,
                 std::vector<Aabb>& changed) {
  auto old_ones = AddedTo(before);
  const auto note = [&](const FeatureSet& set, const Feature& feature) {
    changed.push_back(set.PlanAabbOf(feature));
  };
  std::vector<std::string_view> put;
  put.reserve(edit.put_features.size());
  for (const FeatureDraft& draft : edit.put_features) put.emplace_back(draft.id);
  std::ranges::sort(put);
  for (const auto& [id, feature] : AddedTo(after)) {
    const auto old = old_ones.find(id);
    if (old != old_ones.end() && !std::ranges::binary_search(put, id) &&
        AreAlike(before, *old->second, after, *feature)) {
      old_ones.erase(old);
    } else {
      note(after, *feature);
    }
  }
  for (const auto& [id, feature] : old_ones) note(before, *feature);
  std::vector<uint32_t> toggled;
  std::ranges::set_symmetric_difference(before.removed, after.removed, std::back_inserter(toggled));
  for (const uint32_t index : toggled) note(after, after[index]);
}

}  // namespace

uint32_t OriginalWorld::FindFeature(const std::string& id) const {
  const FeatureSet& set = world_->features();
  const std::hash<std::string_view> hash;
  std::call_once(indexed_, [&] {
    by_hash_.reserve(set.size());
    for (uint32_t i = 0; i < set.size(); ++i) by_hash_.emplace_back(hash(set.TextOf(set[i]).id), i);
    std::ranges::sort(by_hash_);
  });
  for (const auto& [same_hash, index] :
       std::ranges::equal_range(by_hash_, hash(id), {}, &std::pair<size_t, uint32_t>::first)) {
    if (set.TextOf(set[index]).id == id) return index;
  }
  return kNoFeature;
}

absl::StatusOr<EditedWorld> EditedWorld::With(const WorldEdit& edit,
                                              const EditLimits& limits) const {
  EditedWorld next = *this;
  next.changes_ = {};
  RETURN_IF_ERROR(next.EditFeatures(edit));
  RETURN_IF_ERROR(next.EditPatches(edit));
  RETURN_IF_ERROR(next.CheckLimits(limits));
  for (const auto& [id, patch] : edit.put_patches) {
    const Ground& ground = world_->ground();
    if (patch.MovesAPost(ground)) continue;
    const Sheet& sheet = ground.sheets()[std::max(ground.Find(patch.path.front()).sheet, 0)];
    return absl::InvalidArgumentError(
        absl::StrFormat("patch %s reaches no known post of the ground, whose posts are %.3g m "
                        "apart; check its place "
                        "and radius, or use an obstacle for something so small",
                        Quoted(id), sheet.map().widest_cell_m()));
  }
  RETURN_IF_ERROR(next.Rebuild());
  NoteChanges(world_->features(), next.world_->features(), edit, next.changes_.features);
  return next;
}

absl::StatusOr<uint32_t> EditedWorld::FindEditable(const std::string& id) const {
  const uint32_t index = original_->FindFeature(id);
  if (index == kNoFeature) return NoSuch("feature", id);
  const Feature& feature = original_->world()->features()[index];
  if (feature.has(Feature::kSea)) return absl::InvalidArgumentError("the sea cannot be edited");
  if (feature.is_land_cover()) return absl::InvalidArgumentError("land cover cannot be edited");
  if (!feature.has(Feature::kInTerrain)) return index;
  return absl::InvalidArgumentError(absl::StrFormat(
      "feature %s is part of the ground's own heights; patch the ground instead", Quoted(id)));
}

absl::Status EditedWorld::EditFeatures(const WorldEdit& edit) {
  for (const std::string& id : edit.remove_features) {
    const auto found = features_.find(id);
    if (found != features_.end() && found->second.original == kNoFeature) {
      features_.erase(found);
      continue;
    }
    ASSIGN_OR_RETURN(const uint32_t index, FindEditable(id));
    features_[id] = {index};
  }
  for (const std::string& id : edit.restore_features) {
    if (original_->FindFeature(id) == kNoFeature) return NoSuch("imported feature", id);
    features_.erase(id);
  }
  for (const FeatureDraft& draft : edit.put_features) {
    if (original_->FindFeature(draft.id) != kNoFeature) {
      return absl::AlreadyExistsError(absl::StrFormat(
          "%s is the id of an imported feature; remove that, and give the new one another id",
          Quoted(draft.id)));
    }
    features_[draft.id] = {.draft = std::make_shared<const FeatureDraft>(draft)};
  }
  for (const auto& [id, offset] : edit.move_features) RETURN_IF_ERROR(Move(id, offset));
  return absl::OkStatus();
}

absl::Status EditedWorld::Move(const std::string& id, const Vector3& offset) {
  if (!features_.contains(id)) {
    ASSIGN_OR_RETURN(const uint32_t index, FindEditable(id));
    features_[id] = {index,
                     std::make_shared<const FeatureDraft>(DraftOf(*original_->world(), index))};
  }
  EditedFeature& feature = features_[id];
  if (feature.draft == nullptr) {
    return absl::NotFoundError(
        absl::StrFormat("feature %s has been removed; restore it first", Quoted(id)));
  }
  feature.offset = offset;
  return absl::OkStatus();
}

absl::Status EditedWorld::EditPatches(const WorldEdit& edit) {
  const auto note = [this](const GroundPatch& patch) {
    std::ranges::copy(patch.BoxesOn(world_->ground()), std::back_inserter(changes_.ground));
  };
  for (const std::string& id : edit.remove_patches) {
    const auto removed = patches_.extract(id);
    if (removed.empty()) return NoSuch("patch", id);
    note(*removed.mapped());
  }
  std::set<std::string> put;
  for (const auto& [id, patch] : edit.put_patches) {
    if (!put.insert(id).second) {
      return absl::InvalidArgumentError(absl::StrFormat("patch %s is given twice", Quoted(id)));
    }
    const auto replaced = std::exchange(patches_[id], std::make_shared<const GroundPatch>(patch));
    if (replaced != nullptr) note(*replaced);
    note(patch);
  }
  return absl::OkStatus();
}

absl::Status EditedWorld::CheckLimits(const EditLimits& limits) const {
  const Ground& ground = world_->ground();
  int64_t vertices = 0;
  int64_t posts = 0;
  for (const auto& [id, feature] : features_) {
    if (feature.draft == nullptr) continue;
    const FeatureDraft& draft = *feature.draft;
    vertices += std::ssize(draft.mesh.vertices) + std::ssize(draft.mesh.faces);
    for (const DraftPath& path : draft.paths) vertices += std::ssize(path.vertices);
    if (draft.feature_class != FeatureClass::kBuilding) continue;
    const Aabb box = PlanAabbOf(draft);
    posts += PostsIn(ground, {box.low + feature.offset, box.high + feature.offset});
  }
  for (const auto& [id, patch] : patches_) {
    vertices += std::ssize(patch->path);
    for (const Aabb& box : patch->BoxesOn(ground)) posts += PostsIn(ground, box);
  }
  RETURN_IF_ERROR(CheckSceneLimit(std::ssize(features_) + std::ssize(patches_), limits.edits,
                                  "edited features and patches", "max_edits"));
  RETURN_IF_ERROR(CheckSceneLimit(vertices, limits.vertices, "vertices and triangles in its edits",
                                  "max_edited_vertices"));
  return CheckSceneLimit(posts, limits.posts, "posts under its edits", "max_edited_posts");
}

absl::StatusOr<FeatureSet> EditedWorld::StandFeatures(const Ground& ground) const {
  FeatureBuilder builder(ground);
  std::vector<uint32_t> removed;
  for (const auto& [id, feature] : features_) {
    if (feature.original != kNoFeature) removed.push_back(feature.original);
    if (feature.draft == nullptr) continue;
    FeatureDraft draft = Moved(*feature.draft, feature.offset, original_->world()->ground());
    const bool needs_ground =
        draft.feature_class == FeatureClass::kBuilding && draft.shape != Shape::kMesh;
    if (!PlanAabbOf(draft).MeetsInPlan(ground.box()) ||
        (needs_ground && !LowestGround(ground, draft.paths).has_value())) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "feature %s is off the terrain, or is a building with no known ground under it; check "
          "its CRS, and that x is the easting or longitude",
          Quoted(id)));
    }
    builder.Add(std::move(draft));
  }
  std::ranges::sort(removed);
  return original_->world()->features().With(std::move(builder).Finish(), std::move(removed));
}

absl::Status EditedWorld::Rebuild() {
  const World& original = *original_->world();
  if (features_.empty() && patches_.empty()) {
    world_ = original_->world();
    return absl::OkStatus();
  }
  std::vector<const GroundPatch*> patches;
  std::vector<Aabb> patched;
  for (const auto& [id, patch] : patches_) {
    patches.push_back(patch.get());
    std::ranges::copy(patch->BoxesOn(original.ground()), std::back_inserter(patched));
  }
  Ground ground = Repatch(original, world_->ground(), patches, changes_.ground);
  ASSIGN_OR_RETURN(FeatureSet features, StandFeatures(ground));
  world_ = std::make_shared<const World>(original, std::move(ground), std::move(features), patched);
  return absl::OkStatus();
}

}  // namespace ridgeline
