#include "base/array.h"

#include <sys/mman.h>
#include <new>

#include "base/spill.h"

namespace ridgeline {

std::shared_ptr<void> AllocateArray(size_t bytes) {
  if (std::shared_ptr<void> spilt = Spill::Allocate(bytes)) return spilt;
  // Queries read at random, so with 4 KiB pages nearly every read would miss the TLB too.
  constexpr size_t kHugePageBytes = size_t{2} << 20;
  const std::align_val_t alignment{bytes >= kHugePageBytes ? kHugePageBytes : 128};
  void* memory = ::operator new(bytes, alignment);
  if (bytes >= kHugePageBytes) madvise(memory, bytes, MADV_HUGEPAGE);
  return {memory, [alignment](void* owned) { ::operator delete(owned, alignment); }};
}

}  // namespace ridgeline
