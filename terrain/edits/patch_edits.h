// PatchEdits: the patches that are in force in a scene. An edit costs only the posts under it,
// however many others there are.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "terrain/edits/scene_limit.h"
#include "terrain/edits/world_change.h"
#include "terrain/edits/world_edit.h"
#include "terrain/world.h"

namespace ridgeline {

class PatchEdits {
 public:
  // One edit's part. It changes nothing until it is committed.
  struct Stage {
    std::map<std::string, const GroundPatch*> patches;  // null for one that is removed
    EditSize size;                                      // of all that would be in force
    std::map<int, StaleBlocks> stale;                   // by sheet
    Bvh index;
  };

  // `edit` must outlive the result.
  absl::StatusOr<Stage> Plan(const WorldEdit& edit, const Ground& ground) const;
  // Once its size is known to be within the limits. Returns about the most memory that it may take.
  absl::StatusOr<size_t> Survey(const Ground& ground, Stage& stage) const;
  // The sea stays level.
  Ground Repatch(const World& original, const World& before, Stage& stage,
                 std::vector<WorldChange>& changes) const;
  void Commit(Stage stage);

  std::vector<GroundPatch> List(size_t most) const;

 private:
  struct Named {
    const std::string* id;
    const GroundPatch* patch;
  };
  struct Kept {
    GroundPatch patch;
    uint32_t slot;
  };

  // The `nth` patch that an edit puts takes this one.
  uint32_t SlotFor(size_t nth) const {
    return nth < free_.size() ? free_[free_.size() - 1 - nth] : slots_.size() + nth - free_.size();
  }
  template <typename Visit>
  void ForEachTouched(const Stage& stage, Visit visit) const;

  std::map<std::string, Kept> patches_;
  EditSize size_;
  Bvh index_;  // of segments, by slot
  std::vector<Named> slots_;
  std::vector<uint32_t> free_;
};

}  // namespace ridgeline
