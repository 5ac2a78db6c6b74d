// Bodies: a request's entities, checked and put in the working frame.
#pragma once

#include <optional>
#include <vector>

#include "cull/broad_phase/broad_phase.h"
#include "engine/collision/collisions.h"
#include "terrain/world.h"

namespace ridgeline {

class Bodies {
 public:
  // It touches almost no memory until rows are placed. `query` must outlive it.
  Bodies(const World& world, const CollisionQuery& query);

  static size_t BytesFor(const CollisionQuery& query);

  // At once for different rows.
  void Place(size_t begin, size_t end);
  // Once all have been placed. It finds repeated ids, and makes the broad phase.
  void Gather(bool sort_at_once);

  const BoundingSphere& ball(size_t row) const { return balls_[row]; }
  Core core(size_t row) const {
    return cores_.empty() ? Core{.rounding_m = balls_[row].radius_m} : cores_[row];
  }
  bool are_spheres() const { return cores_.empty(); }
  bool is_tested(size_t row) const { return IsTested(statuses_[row]); }
  bool is_settled(size_t row) const {
    return !query_.entities.are_settled.empty() && query_.entities.are_settled[row] != 0;
  }
  // At the step's start and end. Either may be kNoFeature.
  std::array<uint32_t, 2> ways(size_t row) const {
    return ways_.empty() ? std::array{kNoFeature, kNoFeature} : ways_[row];
  }
  size_t size() const { return statuses_.size(); }
  std::vector<EntityStatus>& statuses() { return statuses_; }
  // Of those that may collide with others.
  const BroadPhase& broad_phase() const { return *broad_phase_; }

 private:
  EntityStatus CheckRadius(size_t row) const;
  // Makes its core.
  EntityStatus Shape(size_t row, double start_north_deg, double end_north_deg);
  EntityStatus Stand(size_t row, Vector3& from, Vector3& to);
  void MarkRepeatedIds();

  const World& world_;
  const CollisionQuery& query_;
  std::vector<EntityStatus> statuses_;
  Array<BoundingSphere> balls_;
  Array<Core> cores_;
  std::vector<std::array<uint32_t, 2>> ways_;  // if the query names any
  Array<BroadPhaseBox> boxes_;
  std::optional<BroadPhase> broad_phase_;
};

}  // namespace ridgeline
