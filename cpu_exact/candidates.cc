#include "cpu_exact/candidates.h"

#include <algorithm>

namespace ridgeline {

std::span<const BvhItem> Candidates::FromIndex(const PlanLine& line, double reach_m,
                                               ClassMask classes) {
  items_.clear();
  line.SearchBeside(world_.index().plans, reach_m, [&](BvhItem item) {
    if ((MaskOf(world_.features().ClassOf(item.index)) & classes) != 0) items_.push_back(item);
  });
  std::ranges::sort(items_);
  return items_;
}

std::span<const BvhItem> Candidates::FromPairs(const PairBatch& pairs, size_t footprint) {
  const PairBatch::Range range = pairs.ranges[footprint];
  if (range.count_plus_one == 1) return {};
  const auto own = std::span(pairs.items).subspan(range.first, range.count_plus_one - 1);
  numbers_.assign(own.begin(), own.end());
  std::ranges::sort(numbers_);
  items_.clear();
  for (size_t i = 0; i < numbers_.size(); ++i) {
    if (i > 0 && numbers_[i] == numbers_[i - 1]) continue;
    const BvhItem item = world_.coverage().items[numbers_[i]];
    if (!world_.features().IsRemoved(item.index)) items_.push_back(item);
  }
  return items_;
}

void Candidates::Prefetch(const PairBatch& pairs, size_t first_footprint, size_t footprints) const {
  const FeatureSet& set = world_.features();
  for (const PairBatch::Range range :
       std::span(pairs.ranges).subspan(first_footprint, footprints)) {
    for (uint32_t i = 1; i < range.count_plus_one; ++i) {
      const Feature& feature = set[world_.coverage().items[pairs.items[range.first + i - 1]].index];
      const Path ring = set.VerticesOf(set.paths[feature.first_path]);
      __builtin_prefetch(&feature.trunk_width_m);
      for (const size_t at : {size_t{0}, ring.size() / 2, ring.size() - 1})
        __builtin_prefetch(&ring[at]);
    }
  }
}

}  // namespace ridgeline
