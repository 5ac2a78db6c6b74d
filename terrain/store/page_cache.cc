#include "terrain/store/page_cache.h"

#include <sys/mman.h>
#include <unistd.h>
#include <algorithm>
#include <cstring>
#include <utility>

namespace ridgeline {
namespace {

constexpr std::chrono::seconds kRetryAfter{1};
constexpr std::byte kUnreadable{0xFF};

}  // namespace

PageCache::PageCache(std::shared_ptr<const DatabaseFile> file, std::vector<BlockedArray> arrays,
                     size_t max_bytes)
    : file_(std::move(file)),
      arrays_(std::move(arrays)),
      page_bytes_(sysconf(_SC_PAGESIZE)),
      max_pages_(std::max<size_t>(max_bytes / page_bytes_, 1)),
      starts_{0} {
  for (const BlockedArray& array : arrays_)
    starts_.push_back(starts_.back() + (array.bytes / page_bytes_ + 1) * page_bytes_);
}

absl::StatusOr<std::shared_ptr<PageCache>> PageCache::Over(std::shared_ptr<const DatabaseFile> file,
                                                           std::vector<BlockedArray> arrays,
                                                           size_t max_bytes) {
  std::shared_ptr<PageCache> cache(new PageCache(std::move(file), std::move(arrays), max_bytes));
  // Shared, since private memory would count against limits on the heap before it is used.
  void* memory = mmap(nullptr, cache->starts_.back(), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED)
    return SystemError(cache->file_->path(), "cannot be given address space");
  cache->memory_ = static_cast<std::byte*>(memory);
  madvise(memory, cache->starts_.back(), MADV_NOHUGEPAGE);
  // A core dump would bring every page into being.
  madvise(memory, cache->starts_.back(), MADV_DONTDUMP);
  return cache;
}

PageCache::~PageCache() {
  if (memory_ != nullptr) munmap(memory_, starts_.back());
}

size_t PageCache::ArrayAt(size_t offset) const {
  return std::ranges::upper_bound(starts_, offset) - starts_.begin() - 1;
}

void PageCache::Load(const void* place, std::span<std::byte> value) {
  const size_t offset = static_cast<const std::byte*>(place) - memory_;
  const size_t page = offset - offset % page_bytes_;
  std::ranges::fill(value, kUnreadable);
  if (failures_ > 0 && HasJustFailed(page)) {
    ++failures_;
    return;
  }
  const size_t array = ArrayAt(offset);
  const size_t first = page - starts_[array];
  std::vector<uint64_t> words(page_bytes_ / sizeof(uint64_t));
  const std::span bytes = std::as_writable_bytes(std::span(words))
                              .first(std::min(page_bytes_, arrays_[array].bytes - first));
  const absl::Status read = file_->Read(arrays_[array], first, bytes);
  if (read.ok()) {
    std::memcpy(value.data(), &bytes[offset - page], value.size());
    return Keep(page, words);
  }
  Hold(page);  // Looking at it has given it memory.
  const MutexLock lock(mutex_);
  last_failure_ = read;
  retry_times_[page] = std::chrono::steady_clock::now() + kRetryAfter;
  ++failures_;
}

bool PageCache::HasJustFailed(size_t page) {
  const MutexLock lock(mutex_);
  const auto found = retry_times_.find(page);
  if (found == retry_times_.end()) return false;
  if (std::chrono::steady_clock::now() < found->second) return true;
  retry_times_.erase(found);
  return false;
}

void PageCache::Keep(size_t page, std::span<const uint64_t> words) {
  // By whole words, so that a reader finds each value either absent or complete.
  auto* into = reinterpret_cast<uint64_t*>(memory_ + page);
  for (const uint64_t word : words) std::atomic_ref(*into++).store(word, std::memory_order_relaxed);
  Hold(page);
}

void PageCache::Hold(size_t page) {
  MutexLock lock(mutex_);
  pages_.push_back(page);
  if (pages_.size() <= max_pages_) return;
  const size_t oldest = pages_.front();
  pages_.pop_front();
  retry_times_.erase(oldest);
  lock.unlock();
  madvise(memory_ + oldest, page_bytes_, MADV_REMOVE);
}

void PageCache::Copy(const void* first, std::span<std::byte> values) {
  const size_t offset = static_cast<const std::byte*>(first) - memory_;
  const size_t array = ArrayAt(offset);
  const absl::Status read = file_->Read(arrays_[array], offset - starts_[array], values);
  if (read.ok()) return;
  std::ranges::fill(values, kUnreadable);
  const MutexLock lock(mutex_);
  last_failure_ = read;
  ++failures_;
}

absl::Status PageCache::last_failure() const {
  const MutexLock lock(mutex_);
  return last_failure_;
}

}  // namespace ridgeline
