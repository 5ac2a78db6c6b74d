// PageCache: the Pager of a database's blocked arrays. It reads a page when it is first wanted,
// checks it, and copies it into memory of its own, so nothing that befalls the file can change an
// answer or raise a signal. When it is full, the page that came first goes.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "base/mutex.h"
#include "base/paged_grid.h"
#include "terrain/store/database_file.h"

namespace ridgeline {

class PageCache final : public Pager {
 public:
  static absl::StatusOr<std::shared_ptr<PageCache>> Over(std::shared_ptr<const DatabaseFile> file,
                                                         std::vector<BlockedArray> arrays,
                                                         size_t max_bytes);
  PageCache(const PageCache&) = delete;
  PageCache& operator=(const PageCache&) = delete;
  ~PageCache() override;

  // Where the values of one of the arrays are, or will be.
  std::span<const std::byte> PlaceOf(size_t array) const {
    return {memory_ + starts_[array], arrays_[array].bytes};
  }

  void Load(const void* place, std::span<std::byte> value) override;
  void Copy(const void* first, std::span<std::byte> values) override;
  uint64_t failures() const override { return failures_; }
  absl::Status last_failure() const override;

 private:
  PageCache(std::shared_ptr<const DatabaseFile> file, std::vector<BlockedArray> arrays,
            size_t max_bytes);

  size_t ArrayAt(size_t offset) const;
  bool HasJustFailed(size_t page);
  void Keep(size_t page, std::span<const uint64_t> words);
  void Hold(size_t page);

  const std::shared_ptr<const DatabaseFile> file_;
  const std::vector<BlockedArray> arrays_;
  const size_t page_bytes_;
  const size_t max_pages_;
  std::vector<size_t> starts_;  // of each array in `memory_`, and then the end
  std::byte* memory_ = nullptr;
  std::atomic<uint64_t> failures_ = 0;

  mutable Mutex mutex_;
  std::deque<size_t> pages_ ABSL_GUARDED_BY(mutex_);
  absl::Status last_failure_ ABSL_GUARDED_BY(mutex_);
  // A batch over a bad page would otherwise read it again for every post.
  std::map<size_t, std::chrono::steady_clock::time_point> retry_times_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace ridgeline
