#include "engine/planning/evaluator.h"

#include <algorithm>
#include <utility>

#include "base/status_macros.h"
#include "engine/route/leg_job.h"

namespace ridgeline {

absl::Status Evaluator::Checkpoint() const {
  pause_();
  return CheckWanted(context_.control);
}

absl::StatusOr<std::vector<bool>> Evaluator::AreSeen(Points places) {
  RETURN_IF_ERROR(Checkpoint());
  return Await<std::vector<bool>>([&](const Done<std::vector<bool>>& done) {
    cost_model_.threats()->Look(context_, std::move(places), done);
  });
}

absl::Status Evaluator::CheckMemory(size_t search_bytes) {
  if (search_bytes + cost_model_.bytes() > max_bytes_ ||
      cost_model_.bytes() > CostModel::kMaxExposureBytes / 2)
    return absl::OutOfRangeError("memory");
  if (search_bytes <= reserved_bytes_) return absl::OkStatus();
  const size_t wanted = search_bytes + search_bytes / 8;
  RETURN_IF_ERROR(memory_.Resize(wanted));
  reserved_bytes_ = wanted;
  return absl::OkStatus();
}

absl::StatusOr<std::vector<LegCost>> Evaluator::Cost(std::span<const Leg> legs, bool in_full) {
  constexpr size_t kLegsInABatch = 65'536;
  std::vector<LegCost> costs;
  for (size_t first = 0; first < legs.size(); first += kLegsInABatch) {
    RETURN_IF_ERROR(Checkpoint());
    const LegQuery query{.legs = legs.subspan(first, std::min(kLegsInABatch, legs.size() - first)),
                         .cost_model = &cost_model_,
                         .for_planner = true,
                         .passable_only = !in_full};
    ASSIGN_OR_RETURN(LegAnswer answer, context_.RunAndWait(query));
    if (legs.size() <= kLegsInABatch) return std::move(answer.costs);
    costs.insert(costs.end(), answer.costs.begin(), answer.costs.end());
  }
  return costs;
}

}  // namespace ridgeline
