#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <new>
#include <span>
#include <vector>

namespace ridgeline {

// Queries read the maps at random, so with 4 KiB pages nearly every read would miss the TLB too.
template <typename T>
struct HugePageAllocator {
  using value_type = T;
  static constexpr size_t kHugePageBytes = size_t{2} << 20;

  HugePageAllocator() = default;
  template <typename U>
  explicit HugePageAllocator(const HugePageAllocator<U>& /*other*/) {}

  T* allocate(size_t count) {
    const size_t bytes = count * sizeof(T);
    void* memory = ::operator new(bytes, Alignment(count));
    if (bytes >= kHugePageBytes) madvise(memory, bytes, MADV_HUGEPAGE);
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, size_t count) { ::operator delete(memory, Alignment(count)); }
  bool operator==(const HugePageAllocator&) const = default;

 private:
  static std::align_val_t Alignment(size_t count) {
    return std::align_val_t{count * sizeof(T) >= kHugePageBytes ? kHugePageBytes : 64};
  }
};

// A flat, row-major array. Row 0 is the northernmost.
template <typename T>
class Grid {
 public:
  Grid() = default;
  Grid(int columns, int rows, T fill = T{})
      : columns_(columns), rows_(rows), values_(static_cast<size_t>(columns) * rows, fill) {}

  int columns() const { return columns_; }
  int rows() const { return rows_; }
  size_t bytes() const { return values_.size() * sizeof(T); }

  T& operator()(int column, int row) { return values_[Index(column, row)]; }
  const T& operator()(int column, int row) const { return values_[Index(column, row)]; }

  std::span<T> values() { return values_; }
  std::span<const T> values() const { return values_; }

 private:
  size_t Index(int column, int row) const { return static_cast<size_t>(row) * columns_ + column; }

  int columns_ = 0;
  int rows_ = 0;
  std::vector<T, HugePageAllocator<T>> values_;
};

}  // namespace ridgeline
