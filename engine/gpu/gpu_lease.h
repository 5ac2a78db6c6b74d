// A GpuLease holds a batch's columns while the GPU thread has them. If the GPU fails they stay with
// it, since a driver that has hung may yet wake and write to them.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "engine/scheduler/job.h"

namespace ridgeline {

struct GpuLease : CullBatch {
  explicit GpuLease(Workspace& owner)
      : CullBatch(std::move(static_cast<CullBatch&>(owner))), owners(owner.owners) {}

  void GiveBack(CullBatch& owner) {
    owner = std::move(static_cast<CullBatch&>(*this));
    owners.clear();
  }

  // Reads nothing that a culler writes.
  void CopyQuestionsTo(CullBatch& owner) const {
    owner = {.matrices = {matrices.parts},
             .pairs = {pairs.footprints, pairs.max_pairs},
             .broad_phases = {broad_phases.parts, broad_phases.max_pairs}};
    owner.lines.Resize(lines.size());
    SightBatch::ForEachColumn([&](auto column) { owner.lines.*column = lines.*column; });
    owner.lines.edited = lines.edited;
  }

  std::vector<std::shared_ptr<const void>> owners;
};

}  // namespace ridgeline
