#include "cull/sight/sight_batch.h"

#include "terrain/world.h"

namespace ridgeline {

void SightBatch::Resize(size_t lines) {
  size_ = lines;
  if (lines == 0) edited.clear();
  const size_t needed = lines + kSpareLines;
  if (needed <= verdicts.size()) return;
  ForEachColumn([&](auto column) { (this->*column).resize(needed); });
  verdicts.resize(needed);
  head_starts.resize(needed);
}

void SightBatch::MarkEdited(const World& world, size_t first) {
  if (edited.empty() || edited.back().world != &world || edited.back().end != first)
    edited.push_back({&world, first});
  edited.back().end = size_;
}

const World* SightBatch::EditOf(size_t line) const {
  const auto range = std::ranges::upper_bound(edited, line, {}, &Edited::end);
  return range != edited.end() && range->first <= line ? range->world : nullptr;
}

bool SightBatch::has_patched_ground() const {
  return std::ranges::any_of(
      edited, [](const Edited& range) { return range.world->ground().is_patched(); });
}

void SightBatch::Withdraw(size_t line) {
  ForEachColumn([&](auto column) { (this->*column)[line] = 0; });
}

}  // namespace ridgeline
