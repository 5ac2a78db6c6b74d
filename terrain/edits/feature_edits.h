// FeatureEdits: the features that a scene has put, moved or removed. An edit appends its own
// records and hides those that they replace, so it costs the same however many others there are.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "terrain/edits/original_world.h"
#include "terrain/edits/scene_limit.h"
#include "terrain/edits/world_change.h"
#include "terrain/edits/world_edit.h"

namespace ridgeline {

class FeatureEdits {
 public:
  struct Edited {
    uint32_t original = kNoFeature;             // which is hidden
    std::shared_ptr<const FeatureDraft> draft;  // null if it has only been removed
    Vector3 offset;
    uint32_t index = kNoFeature;  // of its record
  };
  // One edit's part. It changes nothing until it is committed.
  struct Stage {
    std::map<std::string, std::optional<Edited>> features;  // empty for one that is edited no more
    EditSize size;                                          // of all that would be in force
  };
  struct Stood {
    FeatureSet set;
    FeatureIndex::Edit edit;
  };

  explicit FeatureEdits(std::shared_ptr<const OriginalWorld> original)
      : original_(std::move(original)) {}

  absl::StatusOr<Stage> Plan(const WorldEdit& edit) const;
  // `changes` has the ground's, and gets the features'.
  absl::StatusOr<Stood> Stand(const World& before, const Ground& ground, Stage& stage,
                              WorldChanges& changes) const;
  void Commit(Stage stage);

  // Whether most of the world's added records are of features that have gone.
  bool IsLittered(const World& world) const;
  // The same world without those.
  std::shared_ptr<const World> Compact(const World& world);

 private:
  const Edited* Find(const Stage& stage, const std::string& id) const;
  absl::StatusOr<uint32_t> FindEditable(const std::string& id) const;
  absl::Status Move(const std::string& id, const Vector3& offset, Stage& stage) const;
  EditSize SizeOf(const Edited* feature) const;
  FeatureDraft Placed(const Edited& feature) const;
  void StageDisturbed(const World& before, const WorldChanges& changes, Stage& stage) const;

  std::shared_ptr<const OriginalWorld> original_;
  std::map<std::string, Edited> features_;
  EditSize size_;
};

}  // namespace ridgeline
