#include "cpu_exact/crowd_culler.h"

namespace ridgeline {

void CullCrowds(CrowdBatch& batch) {
  batch.ForgetPairs();
  auto range = batch.ranges.begin();
  for (const CrowdBatch::Part& part : batch.parts) {
    const CrowdGrid& grid = part.crowd->grid();
    for (const CrowdBox& box : part.boxes()) {
      const auto first = static_cast<uint32_t>(batch.rows.size());
      grid.ForEachClaimed(box, [&](uint32_t row) { batch.rows.push_back(row); });
      if (batch.rows.size() > batch.most_pairs) return;
      *range++ = {first, static_cast<uint32_t>(batch.rows.size()) - first + 1};
    }
  }
}

}  // namespace ridgeline
