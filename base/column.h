// Column: a vector whose new values are unset. The workers that fill a large answer then touch its
// memory once and together, where a std::vector would first have one thread clear it all.
#pragma once

#include <memory>
#include <new>
#include <vector>

namespace ridgeline {

template <typename T>
struct UnsetAllocator : std::allocator<T> {
  UnsetAllocator() = default;
  template <typename U>
  explicit UnsetAllocator(const UnsetAllocator<U>& /*other*/) {}

  template <typename U>
  void construct(U* place) {  // NOLINT(readability-identifier-naming): the standard names it
    ::new (static_cast<void*>(place)) U;
  }
};

template <typename T>
using Column = std::vector<T, UnsetAllocator<T>>;

}  // namespace ridgeline
