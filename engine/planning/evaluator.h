// Evaluator: a search's one way of learning what legs cost: the same jobs that answer a request for
// costs.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/route/cost_model.h"
#include "engine/scheduler/job_queue.h"

namespace ridgeline {

using Route = std::vector<Leg>;

// It blocks, and so is for a planner's thread. Its errors end the call.
class Evaluator {
 public:
  // `pause` is called often, and may block while other searches take their turns.
  Evaluator(
      QueryContext context, CostModel& cost_model, std::function<void()> pause = [] {})
      : context_(std::move(context)),
        cost_model_(cost_model),
        pause_(std::move(pause)),
        memory_(context_.Reserve(MemoryUse::kSearches)) {}

  const World& world() const { return cost_model_.world(); }
  const Travel& travel() const { return cost_model_.travel(); }
  const Mover& mover() const { return cost_model_.travel().mover; }

  // Of an impassable leg it says no more than that, unless `in_full`.
  absl::StatusOr<std::vector<LegCost>> Cost(std::span<const Leg> legs, bool in_full = false);
  // Whether a threat sees each place, which has an absolute height. There must be threats.
  absl::StatusOr<std::vector<bool>> AreSeen(Points places);
  // Drops the items where the mover could not be.
  template <typename Item, typename PlaceOf>
  absl::Status KeepPassable(std::vector<Item>& items, PlaceOf place_of) {
    std::vector<Leg> stays;
    stays.reserve(items.size());
    for (const Item& item : items) stays.push_back({place_of(item), place_of(item)});
    const absl::StatusOr<std::vector<LegCost>> costs = Cost(stays);
    if (!costs.ok()) return costs.status();
    size_t kept = 0;
    for (size_t i = 0; i < items.size(); ++i) {
      if ((*costs)[i].is_passable()) items[kept++] = items[i];
    }
    items.resize(kept);
    return absl::OkStatus();
  }

  // Each route has a budget of its own. Running out of it ends that route alone.
  void BeginRoute(uint64_t max_nodes, size_t max_bytes) {
    nodes_ = 0;
    max_nodes_ = max_nodes;
    max_bytes_ = max_bytes;
  }
  static bool IsOverBudget(const absl::Status& status) { return absl::IsOutOfRange(status); }
  uint64_t nodes() const { return nodes_; }
  absl::Status CountNodes(uint64_t count = 1) {
    const uint64_t before = std::exchange(nodes_, nodes_ + std::min(count, max_nodes_ - nodes_));
    if (nodes_ - before < count) return absl::OutOfRangeError("nodes");
    return nodes_ / kNodesBetweenChecks > before / kNodesBetweenChecks ? Checkpoint()
                                                                       : absl::OkStatus();
  }
  size_t RoomBeside(size_t search_bytes) const {
    return max_bytes_ - std::min(max_bytes_, search_bytes);
  }
  // What the server cannot spare just now ends the call, so that no answer depends on its load.
  absl::Status CheckMemory(size_t search_bytes);

 private:
  static constexpr uint64_t kNodesBetweenChecks = 4096;

  absl::Status Checkpoint() const;

  const QueryContext context_;
  CostModel& cost_model_;
  const std::function<void()> pause_;
  Reservation memory_;
  size_t reserved_bytes_ = 0;

  uint64_t nodes_ = 0;
  uint64_t max_nodes_ = UINT64_MAX;
  size_t max_bytes_ = SIZE_MAX;
};

}  // namespace ridgeline
