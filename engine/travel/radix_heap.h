// A RadixHeap is a priority queue for keys that never fall below the last one taken, as in
// Dijkstra's search. An item's level is the highest digit in which its key differs from that, and
// its bucket there is its own value of that digit.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

namespace ridgeline {

class RadixHeap {
 public:
  bool empty() const { return size_ == 0; }
  // No key that it holds is less.
  float last_key() const { return std::bit_cast<float>(last_); }

  void Clear() {
    for (std::vector<Entry>& bucket : buckets_) bucket.clear();
    filled_ = {};
    last_ = size_ = 0;
  }

  // The bits of a float that is not negative are in its order. A lesser key counts as the last.
  void Push(float key, uint32_t item) {
    Put({std::max(std::bit_cast<uint32_t>(key), last_), item});
    ++size_;
  }

  // `soon(item)` is told of some of the next few, so that it can fetch what they will need.
  template <typename Soon>
  uint32_t Pop(Soon soon) {
    constexpr size_t kFew = 48;
    size_t level = 0;
    while (filled_[level] == 0) ++level;
    std::vector<Entry>& least = buckets_[level * kRadix + std::countr_zero(filled_[level])];
    // On the lowest level they are all the same.
    if (level > 0) std::iter_swap(std::ranges::min_element(least, {}, &Entry::key), &least.back());
    const Entry taken = least.back();
    least.pop_back();
    last_ = taken.key;
    --size_;
    if (level == 0 && !least.empty()) return taken.item;
    filled_[level] &= filled_[level] - 1;
    for (const Entry entry : least) Put(entry);
    least.clear();
    if (level != 1 || filled_[1] == 0) return taken.item;
    const std::vector<Entry>& next = buckets_[kRadix + std::countr_zero(filled_[1])];
    for (size_t i = 0; i < std::min(next.size(), kFew); ++i) soon(next[i].item);
    return taken.item;
  }

 private:
  static constexpr size_t kDigitBits = 6;
  static constexpr size_t kRadix = 1 << kDigitBits;
  static constexpr size_t kLevels = 6;

  struct Entry {
    uint32_t key;
    uint32_t item;
  };

  void Put(const Entry& entry) {
    const size_t level = (std::bit_width((entry.key ^ last_) | 1) - 1) / kDigitBits;
    const size_t digit = (entry.key >> (level * kDigitBits)) % kRadix;
    buckets_[level * kRadix + digit].push_back(entry);
    filled_[level] |= uint64_t{1} << digit;
  }

  std::array<std::vector<Entry>, kLevels * kRadix> buckets_;
  std::array<uint64_t, kLevels> filled_{};  // a bit for each bucket
  uint32_t last_ = 0;
  uint32_t size_ = 0;
};

}  // namespace ridgeline
