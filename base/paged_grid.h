// PagedGrid: a read-only grid that may lie in a file, and be in memory only in part.
//
// It has an address for every value, and a page that is absent reads as zeros. No stored value is
// zero, so a reader that finds anything else has the truth, and one that finds zero asks the Pager.
// Readers therefore take no locks and pin nothing, and any page may be dropped at any time.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "absl/status/status.h"
#include "base/grid.h"
#include "base/tile_overlay.h"

namespace ridgeline {

// Safe to share between threads. What it cannot read comes back with all its bits set, and counts
// as a failure.
class Pager {
 public:
  virtual ~Pager() = default;

  // Gives one value, and brings its page in.
  virtual void Load(const void* place, std::span<std::byte> value) = 0;
  // Gives any number, and keeps nothing.
  virtual void Copy(const void* first, std::span<std::byte> values) = 0;

  virtual uint64_t failures() const = 0;
  virtual absl::Status last_failure() const = 0;
};

// Copies share their values.
template <typename T>
class PagedGrid {
 public:
  PagedGrid() = default;
  // Without a pager it is all in memory, and may hold zeros.
  explicit PagedGrid(Grid<T> values, std::shared_ptr<Pager> pager = nullptr)
      : values_(std::move(values)), pager_(std::move(pager)) {}
  PagedGrid(const PagedGrid& other)
      : values_(other.values_.Share()), pager_(other.pager_), overlay_(other.overlay_) {}
  PagedGrid(PagedGrid&&) noexcept = default;
  PagedGrid& operator=(PagedGrid&&) noexcept = default;
  PagedGrid& operator=(const PagedGrid&) = delete;
  ~PagedGrid() = default;

  int columns() const { return values_.columns(); }
  int rows() const { return values_.rows(); }
  size_t size() const { return values_.values().size(); }
  size_t bytes() const { return values_.bytes(); }
  bool is_paged() const { return pager_ != nullptr; }

  T operator()(int column, int row) const {
    if (overlay_ != nullptr) {
      if (const T* changed = overlay_->Find(column, row)) return *changed;
    }
    return Stored(column, row);
  }
  // Null unless a scene has changed it.
  const TileOverlay<T>* overlay() const { return overlay_.get(); }
  // Sets each value of the blocks to `value(column, row)`, in this copy alone.
  template <typename Value>
  void Overlay(const StaleBlocks& blocks, Value value) {
    TileOverlay<T> next = overlay_ != nullptr ? *overlay_ : TileOverlay<T>(columns(), rows());
    blocks.ForEach([&](const GridBlock& block) {
      next.Rewrite(block, value, [this](int column, int row) { return Stored(column, row); });
    });
    overlay_ = std::make_shared<const TileOverlay<T>>(std::move(next));
  }

  // The rest pass over any overlay.
  T Stored(int column, int row) const { return At(&values_(column, row)); }
  T operator[](size_t i) const { return At(data() + i); }

  // With the value under it. GCC drops a call that only prefetches, unless it is inlined.
  [[gnu::always_inline]] void Prefetch(int column, int row) const {
    __builtin_prefetch(&values_(column, row));
    __builtin_prefetch(&values_(column, row) + columns());
  }

  // For kernels that look for zeros themselves.
  const T* data() const { return values_.values().data(); }

  void Copy(size_t first, std::span<T> into) const {
    if (is_paged()) return pager_->Copy(data() + first, std::as_writable_bytes(into));
    std::copy_n(data() + first, into.size(), into.begin());
  }

  // For whoever is still making it, and has handed out no copy.
  Grid<T>& unshared() { return values_; }

 private:
  using Bits = std::conditional_t<sizeof(T) == 1, uint8_t,
                                  std::conditional_t<sizeof(T) == 2, uint16_t, uint32_t>>;

  T At(const T* place) const {
    // Volatile, since a second look might find the page gone.
    using Seen [[gnu::may_alias]] = const volatile Bits;
    const Bits bits = *reinterpret_cast<Seen*>(place);
    if (bits == 0 && is_paged()) [[unlikely]]
      return Load(place);
    return std::bit_cast<T>(bits);
  }
  [[gnu::noinline, gnu::cold]] T Load(const T* place) const {
    T value{};
    pager_->Load(place, std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

  Grid<T> values_;
  std::shared_ptr<Pager> pager_;
  std::shared_ptr<const TileOverlay<T>> overlay_;
};

}  // namespace ridgeline
