// Records: a column of a world's records: those that were imported, and after them any that a scene
// has added. An edited world shares the first part with its original.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "base/array.h"

namespace ridgeline {

template <typename T>
struct Records {
  size_t size() const { return imported.size() + added.size(); }

  const T& operator[](size_t i) const { return *Find(i); }
  // It must lie in one part, as all of a feature's records do.
  std::span<const T> Slice(size_t first, size_t count) const {
    return {count == 0 ? nullptr : Find(first), count};
  }

  // It writes in the room after `added`, which no reader of this looks at. So of all the results
  // for one Records, only the last may be used.
  Records With(std::span<const T> more) const {
    const size_t count = added.size() + more.size();
    const bool fits = room != nullptr && count <= room->size();
    const auto next = fits ? room : std::make_shared<Array<T>>(Array<T>::ForOverwrite(2 * count));
    if (!fits) std::ranges::copy(added.span(), next->span().begin());
    std::ranges::copy(more, next->span().subspan(added.size()).begin());
    return {imported.Share(), Array<T>(next->span().first(count), next), next};
  }

  Array<T> imported;
  Array<T> added;
  std::shared_ptr<Array<T>> room;  // which `added` begins

 private:
  const T* Find(size_t i) const {
    if (i < imported.size()) [[likely]]
      return &imported[i];
    return &added[i - imported.size()];
  }
};

}  // namespace ridgeline
