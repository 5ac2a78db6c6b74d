// ExpiryQueue: a priority queue of the times at which one entity's verdicts run out, keyed by the
// other end.
//
// It is a tree of minima three levels deep. Unlike a heap it changes any key in place and takes 4
// bytes a pair, and a tick, which takes many at once, reads it in order.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <vector>

namespace ridgeline::scene {

class ExpiryQueue {
 public:
  static constexpr float kAtOnce = 0;
  static constexpr float kNever = std::numeric_limits<float>::infinity();

  static size_t BytesFor(size_t keys) { return (keys + keys / 16 + kBlock) * sizeof(float); }

  // Any new keys are never due.
  void Grow(size_t keys) {
    const size_t blocks = (keys + kBlock - 1) / kBlock;
    if (blocks <= soonest_of_block_.size()) return;
    soonest_of_block_.resize(blocks, kNever);
    times_.reserve(blocks * kBlock);
    times_.resize(blocks * kBlock, kNever);
  }

  // Makes the key due no later than `time`.
  void Hasten(size_t key, float time) {
    for (float* soonest : {&times_[key], &soonest_of_block_[key / kBlock], &soonest_}) {
      *soonest = std::min(*soonest, time);
    }
  }

  // Appends the keys that are due by `now`, which is 0 or more, in order. They are then never due.
  void TakeDue(float now, std::vector<uint32_t>& keys) {
    if (soonest_ > now) return;
    soonest_ = kNever;
    for (size_t block = 0; block < soonest_of_block_.size(); ++block) {
      if (soonest_of_block_[block] <= now) TakeFrom(block, now, keys);
      soonest_ = std::min(soonest_, soonest_of_block_[block]);
    }
  }

 private:
  static constexpr size_t kBlock = 64;

  // Few keys are due, and which is as good as random. So the first two loops are for the compiler
  // to vectorise, and the last reads their flags eight at a time.
  void TakeFrom(size_t block, float now, std::vector<uint32_t>& keys) {
    float* times = &times_[block * kBlock];
    std::array<uint8_t, kBlock> is_due;
    std::array<uint32_t, kBlock> bits;
    for (size_t i = 0; i < kBlock; ++i) {
      is_due[i] = static_cast<uint8_t>(times[i] <= now);
      times[i] = times[i] <= now ? kNever : times[i];
      bits[i] = std::bit_cast<uint32_t>(times[i]);
    }
    // Floats that are not negative are in the order of their bits.
    uint32_t soonest = std::bit_cast<uint32_t>(kNever);
    for (const uint32_t own : bits) soonest = std::min(soonest, own);
    soonest_of_block_[block] = std::bit_cast<float>(soonest);

    static_assert(std::endian::native == std::endian::little);
    const auto words = std::bit_cast<std::array<uint64_t, kBlock / 8>>(is_due);
    uint64_t due = 0;
    for (size_t word = 0; word < words.size(); ++word) {
      due |= (words[word] * 0x0102'0408'1020'4080) >> 56 << (8 * word);
    }
    for (; due != 0; due &= due - 1) keys.push_back(block * kBlock + std::countr_zero(due));
  }

  std::vector<float> times_;
  std::vector<float> soonest_of_block_;
  float soonest_ = kNever;
};

}  // namespace ridgeline::scene
