// EditedWorld: a world as one scene has changed it. Each edit makes a new World, which shares all
// that it can with the last, while queries under way keep the old.
//
//   EditedWorld edited(original);
//   ASSIGN_OR_RETURN(WorldChanges changes, edited.Apply({.remove_features = {"way/4217"}}));
//   engine.Ask(edited.world(), query);
//
// Answers depend only on the edits that are in force, and not on their order; but where two added
// features coincide, either may be named.
#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "terrain/edits/feature_edits.h"
#include "terrain/edits/patch_edits.h"

namespace ridgeline {

struct EditLimits {
  EditSize in_force{SIZE_MAX, SIZE_MAX, SIZE_MAX};
  // Asked before the work for about the most that it adds to `bytes`.
  std::function<absl::Status(size_t bytes)> reserve = [](size_t /*bytes*/) {
    return absl::OkStatus();
  };
};

class EditedWorld {
 public:
  explicit EditedWorld(std::shared_ptr<const OriginalWorld> original)
      : original_(std::move(original)), world_(original_->world()), features_(original_) {}

  const std::shared_ptr<const World>& world() const { return world_; }
  const std::shared_ptr<const OriginalWorld>& original() const { return original_; }
  // That its edits take, with the copies that a server keeps to tell its members.
  size_t bytes() const;
  // The first of those in force, by id.
  std::vector<GroundPatch> Patches(size_t most) const { return patches_.List(most); }

  // All of it or, with an error, none.
  absl::StatusOr<WorldChanges> Apply(const WorldEdit& edit, const EditLimits& limits = {});

 private:
  std::shared_ptr<const OriginalWorld> original_;
  std::shared_ptr<const World> world_;
  FeatureEdits features_;
  PatchEdits patches_;
  EditSize size_;
};

}  // namespace ridgeline
