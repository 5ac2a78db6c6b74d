#include <algorithm>
#include <bit>

#include "engine/sight/matrix_job.h"

namespace ridgeline {
namespace {

// Each query is a word of the SightMatrix. No two share a byte of the answer.
class MatrixWordsJob final : public MatrixJob {
 public:
  explicit MatrixWordsJob(Order order) : MatrixJob(std::move(order)), matrix_(*sets_->whole) {}

  size_t queries() const override { return matrix_.words(); }
  size_t weight() const override { return SightMatrix::kWordBits / (clear_is_visible_ ? 4 : 1); }
  Kernel kernel() const override { return Kernel::kMatrix; }

  void Prepare(const Slice& slice, Workspace& workspace) override {
    workspace.matrices.parts.push_back({&matrix_, slice.begin, slice.size()});
    workspace.owners.push_back(sets_);
  }

  void Complete(const Slice& slice, Workspace& workspace) override {
    const MatrixBatch::Verdicts* verdicts = &workspace.matrices.verdicts[slice.first_word];
    size_t observer = slice.begin / matrix_.row_words();
    size_t first = slice.begin % matrix_.row_words() * SightMatrix::kWordBits;
    for (size_t i = 0; i < slice.size(); ++i) {
      CompleteWord(observer, first, verdicts[i], workspace.tally);
      first += SightMatrix::kWordBits;
      if (first < query_.targets.size()) continue;
      first = 0;
      ++observer;
    }
  }

 private:
  void CompleteWord(size_t observer, size_t first, MatrixBatch::Verdicts verdicts,
                    SightTally& tally) {
    const size_t targets = std::min(SightMatrix::kWordBits, query_.targets.size() - first);
    uint32_t open = ~verdicts.hidden & UINT32_MAX >> (SightMatrix::kWordBits - targets);
    tally.culled_blocked += targets - std::popcount(open);
    if (clear_is_visible_) {
      const uint32_t visible = open & verdicts.clear;
      uint8_t* bytes = &answer_.visible[observer * answer_.row_bytes + first / 8];
      for (size_t bit = 0; bit < targets; bit += 8) *bytes++ = visible >> bit;
      tally.culled_clear += std::popcount(visible);
      open &= ~visible;
    }
    for (; open != 0; open &= open - 1) {
      const int bit = std::countr_zero(open);
      const PlacedPoint& from = sets_->observers.placed[observer];
      const PlacedPoint& to = sets_->targets.placed[first + bit];
      const Verdict verdict =
          (verdicts.clear >> bit & 1) != 0 ? Verdict::kClear : Verdict::kUndecided;
      if (RecordByEnds(observer, first + bit) || !InView(observer, from.point, to.point)) {
        ++tally.by_ends;
      } else {
        Record(judge_.Judge(from, to, verdict, tally), observer, first + bit);
      }
    }
  }

  const SightMatrix& matrix_;
  const bool clear_is_visible_ = sees_all_round() && judge_.Suffices(Verdict::kClear);
};

}  // namespace

std::unique_ptr<Job> MatrixJob::OfWords(Order order) {
  return std::make_unique<MatrixWordsJob>(std::move(order));
}

}  // namespace ridgeline
