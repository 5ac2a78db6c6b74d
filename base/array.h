// Array: a flat array of fixed size, whose memory is its own or is part of a database.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace ridgeline {

// From the heap, or from the thread's Spill.
std::shared_ptr<void> AllocateArray(size_t bytes);

template <typename T>
class Array {
 public:
  static_assert(std::is_trivially_copyable_v<T>);

  Array() = default;
  Array(size_t size, const T& fill) { std::uninitialized_fill_n(Allocate(size), size, fill); }
  explicit Array(std::span<const T> values) {
    std::uninitialized_copy(values.begin(), values.end(), Allocate(values.size()));
  }
  // `owner` keeps `values` alive. They may be read-only memory, so the array must stay const.
  Array(std::span<const T> values, std::shared_ptr<const void> owner)
      : values_(const_cast<T*>(values.data()), values.size()), owner_(std::move(owner)) {}

  // Its pages stay untouched until they are written, by whichever threads do that.
  static Array ForOverwrite(size_t size) {
    Array array;
    array.Allocate(size);
    return array;
  }

  Array(const Array& other) : Array(other.span()) {}
  Array(Array&& other) noexcept
      : values_(std::exchange(other.values_, {})), owner_(std::move(other.owner_)) {}
  Array& operator=(Array other) noexcept {
    std::swap(values_, other.values_);
    std::swap(owner_, other.owner_);
    return *this;
  }

  // Another owner of the same memory, so both must stay const.
  Array Share() const { return Array(span(), owner_); }

  size_t size() const { return values_.size(); }
  bool empty() const { return values_.empty(); }
  size_t bytes() const { return values_.size_bytes(); }

  T& operator[](size_t i) { return values_[i]; }
  const T& operator[](size_t i) const { return values_[i]; }
  std::span<T> span() { return values_; }
  std::span<const T> span() const { return values_; }

 private:
  T* Allocate(size_t size) {
    std::shared_ptr<void> memory = AllocateArray(size * sizeof(T));
    values_ = {static_cast<T*>(memory.get()), size};
    owner_ = std::move(memory);
    return values_.data();
  }

  std::span<T> values_;
  std::shared_ptr<const void> owner_;
};

// Gives the vector's memory back.
template <typename T>
Array<T> ToArray(std::vector<T>& values) {
  return Array<T>(std::exchange(values, {}));
}

// Fills the parts of a world from a database file. Each such part lists its members in
//
//   template <typename Self, typename Visit>
//   static void ForEachMember(Self& self, Visit&& visit);  // visit("name", self.member)
//
// A change to an index's members, or to how they are built, needs a new kVersion there.
struct StoredParts;

}  // namespace ridgeline
