#include "terrain/edits/original_world.h"

#include <algorithm>
#include <functional>
#include <string_view>

namespace ridgeline {

uint32_t OriginalWorld::FindFeature(const std::string& id) const {
  const FeatureSet& set = world_->features();
  const std::hash<std::string_view> hash;
  std::call_once(indexed_, [&] {
    by_hash_.reserve(set.size());
    for (uint32_t i = 0; i < set.size(); ++i) by_hash_.emplace_back(hash(set.TextOf(set[i]).id), i);
    std::ranges::sort(by_hash_);
  });
  for (const auto& [same_hash, index] :
       std::ranges::equal_range(by_hash_, hash(id), {}, &std::pair<size_t, uint32_t>::first)) {
    if (set.TextOf(set[index]).id == id) return index;
  }
  return kNoFeature;
}

}  // namespace ridgeline
