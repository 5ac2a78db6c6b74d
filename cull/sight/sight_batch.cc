#include "cull/sight/sight_batch.h"

namespace ridgeline {

void SightBatch::Resize(size_t lines) {
  size_ = lines;
  if (lines == 0) edited.clear();
  const size_t needed = lines + kSpareLines;
  if (needed <= verdicts.size()) return;
  ForEachColumn([&](auto column) { (this->*column).resize(needed); });
  verdicts.resize(needed);
}

void SightBatch::Withdraw(size_t line) {
  ForEachColumn([&](auto column) { (this->*column)[line] = 0; });
}

}  // namespace ridgeline
