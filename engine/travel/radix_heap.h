// A RadixHeap is a priority queue for keys that never fall below the last one taken, as in
// Dijkstra's search. An item is in the bucket of the highest bit in which its key differs from
// that.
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
    constexpr size_t kFew = 12;
    if (buckets_[0].empty()) {
      std::vector<Entry>& least = *std::ranges::find_if_not(buckets_, &std::vector<Entry>::empty);
      last_ = std::ranges::min(least, {}, &Entry::key).key;
      for (const Entry entry : least) Put(entry);
      if (least.size() <= kFew && least.size() > 2) {
        for (const Entry entry : least) soon(entry.item);
      }
      least.clear();
    }
    const uint32_t item = buckets_[0].back().item;
    buckets_[0].pop_back();
    --size_;
    return item;
  }

 private:
  struct Entry {
    uint32_t key;
    uint32_t item;
  };

  void Put(const Entry& entry) { buckets_[std::bit_width(entry.key ^ last_)].push_back(entry); }

  std::array<std::vector<Entry>, 33> buckets_;
  uint32_t last_ = 0;
  uint32_t size_ = 0;
};

}  // namespace ridgeline
