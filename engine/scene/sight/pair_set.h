// PairSet: some pairs of observers and targets.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/container/btree_set.h"

namespace ridgeline::scene {

// The places of an observer and a target in their sets.
struct Slots {
  uint32_t observer;
  uint32_t target;
};

// Threads may write different observers' pairs at once.
class PairSet {
 public:
  // A bit for every pair that there could be, or a few bytes for each that there is.
  enum class Form : uint8_t { kDense, kSparse };
  static constexpr size_t kBytesOfASparsePair = 8;

  explicit PairSet(Form form = Form::kDense) : form_(form) {}

  static size_t BytesWhenEmpty(Form form, size_t observers, size_t targets) {
    return observers * (96 + (form == Form::kDense ? targets / 8 : 0));
  }

  void Grow(size_t observers, size_t targets) {
    if (form_ == Form::kSparse) return lists_.resize(observers);
    const size_t words = (targets + 63) / 64;
    if (observers <= rows_.size() && (rows_.empty() || words <= rows_[0].size())) return;
    rows_.resize(observers);
    for (std::vector<uint64_t>& row : rows_) {
      row.reserve(words);
      row.resize(words);
    }
  }

  bool Has(Slots pair) const {
    if (form_ == Form::kSparse) return IsListed(pair);
    return (rows_[pair.observer][pair.target / 64] >> (pair.target % 64) & 1) != 0;
  }
  void Flip(Slots pair) {
    if (form_ == Form::kDense) {
      rows_[pair.observer][pair.target / 64] ^= uint64_t{1} << (pair.target % 64);
    } else if (lists_[pair.observer].erase(pair.target) == 0) {
      lists_[pair.observer].insert(pair.target);
    }
  }

  // `visit(slots)` may take out the pair that it is given.
  template <typename Visit>
  void ForEachOf(uint32_t observer, Visit visit) const {
    if (form_ == Form::kSparse) {
      const absl::btree_set<uint32_t>& list = lists_[observer];
      for (const uint32_t target : std::vector(list.begin(), list.end()))
        visit(Slots{observer, target});
      return;
    }
    const std::vector<uint64_t>& row = rows_[observer];
    for (uint32_t word = 0; word < row.size(); ++word) {
      for (uint64_t bits = row[word]; bits != 0; bits &= bits - 1) {
        visit(Slots{observer, 64 * word + std::countr_zero(bits)});
      }
    }
  }
  template <typename Visit>
  void ForEach(Visit visit) const {
    for (uint32_t observer = 0; observer < rows_.size() + lists_.size(); ++observer)
      ForEachOf(observer, visit);
  }

 private:
  // Apart, so that the test of a bit is inlined.
  [[gnu::noinline]] bool IsListed(Slots pair) const {
    return lists_[pair.observer].contains(pair.target);
  }

  Form form_;
  std::vector<std::vector<uint64_t>> rows_;
  std::vector<absl::btree_set<uint32_t>> lists_;
};

}  // namespace ridgeline::scene
