#include "cull/sight/matrix_culler.h"

#include <algorithm>
#include <bit>

#include "cull/sight/cull_input.h"

namespace ridgeline {
namespace {

// Their lines stay in the cache.
constexpr size_t kWordsAtOnce = 64;

void CullWords(const World& world, const SightMatrix& matrix, size_t first_word,
               std::span<MatrixBatch::Verdicts> words,
               absl::FunctionRef<void(SightBatch&)> cull_lines) {
  thread_local Points from;
  thread_local Points to;
  thread_local std::vector<uint32_t> pairs;
  thread_local SightBatch lines;
  from.Grow(words.size() * SightMatrix::kWordBits);
  to.Grow(from.size());
  pairs.clear();
  for (size_t i = 0; i < words.size(); ++i) {
    const Vector3 observer = matrix.ObserverOf(first_word + i).point();
    const MatrixEnd* targets = matrix.TargetsOf(first_word + i);
    for (uint32_t open = ~(words[i].hidden | words[i].clear); open != 0; open &= open - 1) {
      const int bit = std::countr_zero(open);
      const Vector3 step = targets[bit].point() - observer;
      if (std::isnan(step.z)) continue;
      if (PlanDot(step, step) > matrix.max_range_m * matrix.max_range_m) {
        words[i].hidden |= 1U << bit;
        continue;
      }
      from.Set(pairs.size(), observer);
      to.Set(pairs.size(), targets[bit].point());
      pairs.push_back(i * SightMatrix::kWordBits + bit);
    }
  }
  if (pairs.empty()) return;
  lines.Resize(0);
  AppendLines(world,
              {.from = from.view().Slice(0, pairs.size()),
               .to = to.view().Slice(0, pairs.size()),
               .above_ground = false,
               .curvature = matrix.curvature,
               .options = {.classes = matrix.classes}},
              lines);
  cull_lines(lines);
  for (size_t line = 0; line < pairs.size(); ++line) {
    auto& [hidden, clear] = words[pairs[line] / SightMatrix::kWordBits];
    const uint32_t bit = 1U << pairs[line] % SightMatrix::kWordBits;
    if (lines.verdicts[line] != Verdict::kUndecided)
      (lines.verdicts[line] == Verdict::kClear ? clear : hidden) |= bit;
  }
}

}  // namespace

void CullMatrices(const World& world, MatrixBatch& batch,
                  absl::FunctionRef<void(SightBatch&)> cull_lines) {
  MatrixBatch::Verdicts* verdicts = batch.verdicts.data();
  for (const auto& [matrix, first, count] : batch.parts) {
    for (size_t done = 0; done < count; done += kWordsAtOnce) {
      CullWords(world, *matrix, first + done,
                {verdicts + done, std::min(kWordsAtOnce, count - done)}, cull_lines);
    }
    verdicts += count;
  }
}

}  // namespace ridgeline
