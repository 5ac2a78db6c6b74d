#include "proto/scene_rules.h"

#include <algorithm>

#include "absl/strings/ascii.h"

namespace ridgeline {

bool IsSceneName(const std::string& name) {
  return !name.empty() && name.size() <= 128 && std::ranges::all_of(name, [](unsigned char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_';
  });
}

void EditSummary::Add(const v1::EditState& next) {
  number_ = next.number();
  for (const auto& [member, serial] : next.serials()) serials_[member] = serial;
  const v1::WorldEdit& edit = next.edit();
  for (const std::string& id : edit.remove_features()) {
    moves_.erase(id);
    if (features_.erase(id) == 0) removed_.insert(id);
  }
  for (const std::string& id : edit.restore_features()) {
    moves_.erase(id);
    removed_.erase(id);
  }
  for (const v1::NewFeature& feature : edit.put_features()) {
    moves_.erase(feature.id());
    features_[feature.id()] = feature;
  }
  for (const v1::FeatureMove& move : edit.move_features()) moves_[move.id()] = move;
  for (const std::string& id : edit.remove_patches()) patches_.erase(id);
  for (const v1::GroundPatch& patch : edit.put_patches()) patches_[patch.id()] = patch;
}

bool EditSummary::IsLastOf(const std::string& member, uint64_t serial) const {
  return serials_.contains(member) && serials_.at(member) == serial;
}

void EditSummary::PruneSerials(const v1::SceneRoster& roster) {
  if (serials_.size() < 1'024) return;
  std::erase_if(serials_, [&](const auto& named) {
    return std::ranges::count(roster.members(), named.first) == 0;
  });
}

v1::EditState EditSummary::AsOne() const {
  v1::EditState state;
  state.set_number(number_);
  state.mutable_serials()->insert(serials_.begin(), serials_.end());
  v1::WorldEdit& edit = *state.mutable_edit();
  for (const std::string& id : removed_) edit.add_remove_features(id);
  for (const auto& [id, feature] : features_) *edit.add_put_features() = feature;
  for (const auto& [id, move] : moves_) *edit.add_move_features() = move;
  for (const auto& [id, patch] : patches_) *edit.add_put_patches() = patch;
  return state;
}

}  // namespace ridgeline
