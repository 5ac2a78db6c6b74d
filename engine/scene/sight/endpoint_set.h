// EndpointSet: a sight question's observers, or its targets. Each keeps its slot for as long as it
// stays, so that others' coming and going moves none of its verdicts.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "engine/scene/sight/expiry_queue.h"
#include "engine/scene/sight/straight_run.h"
#include "engine/scene/watch.h"

namespace ridgeline::scene {

struct Endpoint {
  bool moves() const { return !point.speed_bound.is_still(); }

  MovingPoint point{{NAN, NAN, NAN}};  // whose height is absolute, or NaN if it is not placed
  double range_m = HUGE_VAL;
  uint64_t id = 0;
  const Entity* entity = nullptr;  // null in a free slot
  bool is_placed = false;          // if not, it sees nothing and nothing sees it
  bool is_aloft = false;           // over all the ground near it, as a proof of clear sight needs
  bool is_dirty = false;           // none of its verdicts can be kept in this tick
  bool is_covered = false;         // as a PlacedPoint may be, and so always dirty
  bool has_changed = false;        // it is dirty, or is not where it was
};

class EndpointSet {
 public:
  enum class Role : uint8_t { kObservers, kTargets };

  // With the spare capacity of its lists.
  static constexpr size_t kBytesOfASlot = 640;

  explicit EndpointSet(Role role) : role_(role) {}

  size_t size() const { return ends_.size(); }
  const Endpoint& operator[](size_t slot) const { return ends_[slot]; }
  uint32_t SlotOf(uint64_t id) const { return slots_.at(id); }
  // Of one that is placed.
  PlacedPoint PlacedAt(size_t slot) const {
    return {ends_[slot].point.at, PointStatus::kOk, corridors_[slot]};
  }
  size_t members() const { return slots_.size(); }
  // As of the last Follow.
  std::span<const uint32_t> dirty() const { return dirty_; }
  std::span<const uint32_t> movers() const { return movers_; }
  // By slot, packed for a scan. Those that are not placed are anywhere finite.
  std::span<const Vector3> places() const { return places_; }
  // A mover's, against the other set.
  ExpiryQueue& expiries(size_t slot) { return expiries_[slot]; }
  const StraightRun& run(size_t slot) const { return runs_[slot]; }

  // Frees the slots of those that are not among `members`, and returns them. They keep their ids
  // until the next Admit.
  std::vector<uint32_t> Dismiss(std::span<const Entity* const> members);
  void Admit(std::span<const Entity* const> members);
  void Follow(const Tick& tick, bool all_are_dirty);
  // After that, for a question that keeps forecasts.
  void FollowRuns(const Tick& tick);

 private:
  void Follow(uint32_t slot, const World& world);

  Role role_;
  std::vector<Endpoint> ends_;
  std::vector<ExpiryQueue> expiries_;
  std::vector<StraightRun> runs_;
  absl::flat_hash_map<uint64_t, uint32_t> slots_;
  std::vector<Vector3> places_;
  std::vector<BvhItem> corridors_;
  std::vector<uint32_t> free_;
  std::vector<uint32_t> dirty_;
  std::vector<uint32_t> movers_;
};

// The matrix call's own test.
inline bool IsInRange(const Endpoint& observer, const Endpoint& target) {
  const Vector3 step = target.point.at - observer.point.at;
  return Dot(step, step) <= observer.range_m * observer.range_m;
}

}  // namespace ridgeline::scene
