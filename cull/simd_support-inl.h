// The SIMD culler's vocabulary: vector types, queues, and batched reads of the bound maps.
// Highway includes this once for each instruction set, hence the toggling guard.
#if defined(RIDGELINE_CULL_SIMD_SUPPORT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef RIDGELINE_CULL_SIMD_SUPPORT_INL_H_
#undef RIDGELINE_CULL_SIMD_SUPPORT_INL_H_
#else
#define RIDGELINE_CULL_SIMD_SUPPORT_INL_H_
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <utility>
#include <vector>

#include "terrain/ground/bound_maps.h"

HWY_BEFORE_NAMESPACE();
namespace ridgeline::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Spans split eight ways, so wider vectors would idle; narrower ones take several turns.
inline constexpr int kGroup = 8;
inline constexpr hn::CappedTag<float, kGroup> kFloats;
inline constexpr hn::CappedTag<int32_t, kGroup> kInts;
inline constexpr hn::CappedTag<uint32_t, kGroup> kWords;
inline constexpr hn::Rebind<uint8_t, decltype(kInts)> kBytes;
using Floats = hn::Vec<decltype(kFloats)>;
using Ints = hn::Vec<decltype(kInts)>;
using Mask = hn::Mask<decltype(kFloats)>;
inline constexpr size_t kLanes = hn::MaxLanes(kFloats);
static_assert(!HWY_HAVE_SCALABLE, "Vectors are kept in structs, which needs a fixed size.");

inline constexpr float kUnreachable = std::numeric_limits<float>::infinity();

HWY_INLINE Floats Splat(float value) { return hn::Set(kFloats, value); }
HWY_INLINE Ints Splat(int32_t value) { return hn::Set(kInts, value); }
HWY_INLINE Floats ToFloats(Ints values) { return hn::ConvertTo(kFloats, values); }
HWY_INLINE bool Any(Mask mask) { return !hn::AllFalse(kFloats, mask); }
// Lowers `least` to the least of the lanes.
HWY_INLINE void KeepLeast(Floats values, float& least) {
  least = std::min(least, hn::GetLane(hn::MinOfLanes(kFloats, values)));
}
HWY_INLINE void KeepLeast(Mask wanted, Floats values, float& least) {
  KeepLeast(hn::IfThenElse(wanted, values, Splat(kUnreachable)), least);
}

// For a whole number under 2^22, adding 1.5 · 2^23 leaves it in the low bits. Highway's ConvertTo
// spends four more instructions on saturating.
HWY_INLINE Ints WholeToInts(Floats whole) {
  const Floats shift = Splat(0x1.8p23F);
  return hn::BitCast(kInts, whole + shift) - hn::BitCast(kInts, shift);
}

template <bool kAlongU, typename T>
HWY_INLINE std::array<T, 2> InGridOrder(T major, T minor) {
  return {kAlongU ? major : minor, kAlongU ? minor : major};
}

HWY_INLINE Ints LowHalf(Ints pair) { return hn::And(pair, Splat(0xFFFF)); }
HWY_INLINE Ints HighHalf(Ints pair) {
  return hn::BitCast(kInts, hn::ShiftRight<16>(hn::BitCast(kWords, pair)));
}
HWY_INLINE Mask IsKnown(Ints level, int32_t doubt_bits = kUnknownLevel) {
  return hn::RebindMask(kFloats, level < Splat(doubt_bits));
}

HWY_INLINE Ints Where(Mask mask, int32_t value) {
  return hn::IfThenElseZero(hn::RebindMask(kInts, mask), Splat(value));
}

// The 32 bits from an entry of a map, whose page may be absent.
HWY_INLINE int32_t WordAt(const PagedGrid<uint16_t>& posts, size_t i) {
  return static_cast<int32_t>(posts[i] | uint32_t{posts[i + 1]} << 16);
}
HWY_INLINE int32_t WordAt(const PagedGrid<LevelRange>& ranges, size_t i) {
  return std::bit_cast<int32_t>(ranges[i]);
}

// Reads 32 bits at each of many places in a map, in three passes: Want, Fetch, then Next in the
// same order. A loop of nothing but loads keeps more cache misses in flight than gather
// instructions among the arithmetic do.
template <int kReadsPerPlace>
class Fetcher {
 public:
  static constexpr size_t kCapacity = 512;
  struct Offset {
    int east;
    int south;
  };

  template <typename T>
  HWY_INLINE void Want(const PagedGrid<T>& map, Ints column, Ints row) {
    hn::Store(row * Splat(map.columns()) + column, kInts, &places_[wanted_]);
    if (map.overlay() != nullptr) [[unlikely]] {
      // Lanes that count for nothing may be off the map.
      hn::Store(hn::Clamp(column, Splat(0), Splat(map.columns() - 1)), kInts, &columns_[wanted_]);
      hn::Store(hn::Clamp(row, Splat(0), Splat(map.rows() - 1)), kInts, &rows_[wanted_]);
    }
    wanted_ += kLanes;
  }

  template <typename T>
  HWY_NOINLINE void Fetch(const PagedGrid<T>& map,
                          const std::array<Offset, kReadsPerPlace>& offsets) {
    std::array<const T*, kReadsPerPlace> origins;
    for (int read = 0; read < kReadsPerPlace; ++read) {
      origins[read] = map.data() + offsets[read].south * map.columns() + offsets[read].east;
    }
    const size_t count = map.overlay() == nullptr ? wanted_ : 0;
    if (map.overlay() != nullptr) FetchPatched(map, offsets);
    for (size_t i = 0; i < count; ++i) {
      const int32_t place = places_[i];
      HWY_UNROLL(4)
      for (int read = 0; read < kReadsPerPlace; ++read) {
        std::memcpy(&words_[read][i], origins[read] + place, sizeof(int32_t));
      }
    }
    for (int read = 0; map.is_paged() && read < kReadsPerPlace; ++read)
      FillAbsent(map, origins[read] - map.data(), words_[read].data());
    wanted_ = 0;
    taken_ = 0;
  }

  HWY_INLINE std::array<Ints, kReadsPerPlace> Next() {
    std::array<Ints, kReadsPerPlace> words;
    HWY_UNROLL(4)
    for (int read = 0; read < kReadsPerPlace; ++read) {
      words[read] = hn::Load(kInts, &words_[read][taken_]);
    }
    taken_ += kLanes;
    return words;
  }

 private:
  template <typename T>
  HWY_INLINE void FetchPatched(const PagedGrid<T>& map,
                               const std::array<Offset, kReadsPerPlace>& offsets) {
    const TileOverlay<T>& overlay = *map.overlay();
    const size_t count = wanted_;
    for (size_t i = 0; i < count; ++i) {
      const T* patched = overlay.Find(columns_[i], rows_[i]);
      const T* first = patched != nullptr ? patched : map.data() + places_[i];
      const int stride = patched != nullptr ? TileOverlay<T>::kStride : map.columns();
      HWY_UNROLL(4)
      for (int read = 0; read < kReadsPerPlace; ++read) {
        std::memcpy(&words_[read][i], first + offsets[read].south * stride + offsets[read].east,
                    sizeof(int32_t));
      }
    }
  }

  template <typename T>
  void FillAbsent(const PagedGrid<T>& map, size_t origin, int32_t* words) const {
    for (size_t first = 0; first < wanted_; first += kLanes) {
      const Ints found = hn::Load(kInts, words + first);
      if (hn::AllFalse(kInts, hn::Min(LowHalf(found), HighHalf(found)) == Splat(0))) continue;
      for (size_t i = first; i < first + kLanes; ++i) {
        if ((words[i] & 0xFFFF) == 0 || words[i] >> 16 == 0)
          words[i] = WordAt(map, origin + places_[i]);
      }
    }
  }

  alignas(64) std::array<int32_t, kCapacity> places_;
  alignas(64) std::array<std::array<int32_t, kCapacity>, kReadsPerPlace> words_;
  // Only for a map with an overlay.
  alignas(64) std::array<int32_t, kCapacity> columns_;
  alignas(64) std::array<int32_t, kCapacity> rows_;
  size_t wanted_ = 0;
  size_t taken_ = 0;
};

// Samples the ground's level at offsets (u, v) from posts.
class SurfaceSampler {
 public:
  HWY_INLINE void Want(const PagedGrid<uint16_t>& posts, Ints column, Ints row, Floats u,
                       Floats v) {
    const Floats whole_u = hn::Floor(u);
    const Floats whole_v = hn::Floor(v);
    corners_.Want(posts, column + WholeToInts(whole_u), row + WholeToInts(whole_v));
    hn::Store(u - whole_u, kFloats, &east_[cursor_]);
    hn::Store(v - whole_v, kFloats, &south_[cursor_]);
    cursor_ += kLanes;
  }

  void Fetch(const PagedGrid<uint16_t>& posts) {
    corners_.Fetch(posts, {{{0, 0}, {0, 1}}});
    cursor_ = 0;
    taken_ = 0;
  }

  // NaN where the ground is not known.
  HWY_INLINE Floats Next(int32_t doubt_bits) {
    const auto [north_pair, south_pair] = corners_.Next();
    const Floats east = hn::Load(kFloats, &east_[taken_]);
    const Floats south = hn::Load(kFloats, &south_[taken_]);
    taken_ += kLanes;
    const Ints north_west = LowHalf(north_pair);
    const Ints south_east = HighHalf(south_pair);
    const Ints corner = hn::IfThenElse(hn::RebindMask(kInts, east < south), LowHalf(south_pair),
                                       HighHalf(north_pair));
    const Floats level = hn::MulAdd(
        hn::Min(east, south), ToFloats(south_east - corner),
        hn::MulAdd(hn::Max(east, south), ToFloats(corner - north_west), ToFloats(north_west)));
    return hn::IfThenElse(IsKnown(hn::Max(hn::Max(north_west, south_east), corner), doubt_bits),
                          level, hn::NaN(kFloats));
  }

 private:
  Fetcher<2> corners_;
  alignas(64) std::array<float, Fetcher<2>::kCapacity> east_;
  alignas(64) std::array<float, Fetcher<2>::kCapacity> south_;
  size_t cursor_ = 0;
  size_t taken_ = 0;
};

// What one stage leaves for the next.
class WorkQueue {
 public:
  size_t size() const { return size_; }
  int32_t operator[](size_t i) const { return items_[i]; }

  // Empties the queue, and makes room for `capacity` items.
  void Restart(size_t capacity) {
    size_ = 0;
    if (items_.size() < capacity + kGroup) items_.resize(capacity + kGroup);
  }

  HWY_INLINE void AppendIf(bool wanted, int32_t item) {
    items_[size_] = item;
    size_ += static_cast<size_t>(wanted);
  }

  // Appends first + (lane << step_bits) for each wanted lane. Highway 1.0's CompressStore would
  // serve, but under GCC it copies its whole table to the stack on every call.
  HWY_INLINE void AppendLanes(Mask wanted, int32_t first, int step_bits) {
    std::array<uint8_t, 8> bits{};
    hn::StoreMaskBits(kFloats, wanted, bits.data());
    const Ints lanes = hn::PromoteTo(kInts, hn::LoadU(kBytes, kSetLanes[bits[0]].data()));
    hn::StoreU(Splat(first) + hn::ShiftLeftSame(lanes, step_bits), kInts, &items_[size_]);
    size_ += std::popcount(bits[0]);
  }

  template <typename Keep>
  HWY_INLINE void KeepIf(Keep keep) {
    const size_t count = std::exchange(size_, 0);
    for (size_t i = 0; i < count; ++i) AppendIf(keep(items_[i]), items_[i]);
  }

 private:
  static constexpr auto kSetLanes = [] {
    std::array<std::array<uint8_t, kGroup>, 1 << kGroup> table{};
    for (size_t bits = 0; bits < table.size(); ++bits) {
      size_t count = 0;
      for (uint8_t lane = 0; lane < kGroup; ++lane) {
        if ((bits >> lane & 1) != 0) table[bits][count++] = lane;
      }
    }
    return table;
  }();

  std::vector<int32_t> items_;
  size_t size_ = 0;
};

}  // namespace ridgeline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
