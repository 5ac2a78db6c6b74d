// PairList: pairs that the slices of a job find, on any thread, and the memory that they take.
#pragma once

#include <atomic>
#include <map>
#include <utility>
#include <vector>

#include "base/mutex.h"
#include "engine/query.h"
#include "engine/scene/sight/pair_set.h"

namespace ridgeline::scene {

class PairList {
 public:
  explicit PairList(const QueryContext& context) : memory_(context.Reserve(MemoryUse::kQueries)) {}

  size_t size() const { return size_; }
  bool has_failed() const { return has_failed_; }

  // They are kept in the order of `key`, which no other call has.
  void Add(size_t key, std::vector<Slots> pairs) {
    if (pairs.empty()) return;
    const absl::Status reserved = memory_.Grow((pairs.capacity() + pairs.size()) * sizeof(Slots));
    size_ += pairs.size();
    const MutexLock lock(mutex_);
    status_.Update(reserved);
    has_failed_ = !status_.ok();
    if (status_.ok()) parts_[key] = std::move(pairs);
  }

  absl::StatusOr<std::vector<Slots>> Take() {
    const MutexLock lock(mutex_);
    if (!status_.ok()) return status_;
    std::vector<Slots> all;
    all.reserve(size_);
    for (const auto& [key, pairs] : std::exchange(parts_, {}))
      all.insert(all.end(), pairs.begin(), pairs.end());
    memory_.Force(all.size() * sizeof(Slots));
    return all;
  }

 private:
  Reservation memory_;
  std::atomic<size_t> size_ = 0;
  std::atomic<bool> has_failed_ = false;
  Mutex mutex_;
  absl::Status status_ ABSL_GUARDED_BY(mutex_);
  std::map<size_t, std::vector<Slots>> parts_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace ridgeline::scene
