// ChangeIndex: the edits since the last tick, as each question asks about them.
#pragma once

#include <vector>

#include "cull/temporal/sight_forecast.h"
#include "geometry/bvh.h"
#include "terrain/edits/world_change.h"

namespace ridgeline::scene {

class ChangeIndex {
 public:
  ChangeIndex(const WorldChanges& changes, const Vector3& origin);

  bool empty() const { return boxes_.empty(); }
  bool moves_ground() const { return moves_ground_; }
  std::span<const Aabb> boxes() const { return boxes_; }
  // In plan.
  bool AnyIn(const Aabb& area) const;

  // For how long the edits cannot have changed the verdict on a line, while its ends keep to their
  // speed bounds. It is infinite if they are too far away to have touched any proof. `near` is as a
  // SectorIndex of the boxes gives it.
  double SecondsUnchanged(const MovingPoint& from, const MovingPoint& to, Curvature curvature,
                          bool is_clear, uint32_t near = UINT32_MAX) const;

  // A proof's ground and the line are each within the drift of where the line was.
  static constexpr double kNearProofM = 2 * SightForecast::kMaxDriftM + 1;
  // The test of a seam looks a millimetre to each side of a line.
  static constexpr double kNearLineM = 0.01;

 private:
  std::vector<Aabb> boxes_;
  bool moves_ground_;
  // Of the first 32. With no more than those, a line is held to each that is near it, with no tree.
  uint32_t may_block_bits_ = 0;
  uint32_t may_clear_bits_ = 0;
  Bvh all_;
  Bvh may_block_;
  Bvh may_clear_;
};

}  // namespace ridgeline::scene
