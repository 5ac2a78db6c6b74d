// A WorkMeter adds up the time that one call's queries spend in each stage, on whatever threads.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>

namespace ridgeline {

// kSearch is all that runs outside the pipeline: routes, floods, a scene's own bookkeeping, and
// what follows a job, such as laying out the next or writing the reply.
enum class WorkStage : uint8_t { kQueue, kPrepare, kCull, kExact, kSearch };

// A batch that several calls share is divided among them by their numbers of queries.
class WorkMeter {
 public:
  using Seconds = std::chrono::duration<double>;

  // Of the waits for a first turn that a call's jobs have, only the longest is kept.
  void NoteWait(Seconds time) {
    std::atomic<int64_t>& longest = nanoseconds_[static_cast<size_t>(WorkStage::kQueue)];
    const auto wait = static_cast<int64_t>(1e9 * time.count());
    for (int64_t seen = longest; seen < wait && !longest.compare_exchange_weak(seen, wait);) {
    }
  }
  void Add(WorkStage stage, Seconds time) {
    nanoseconds_[static_cast<size_t>(stage)].fetch_add(static_cast<int64_t>(1e9 * time.count()),
                                                       std::memory_order_relaxed);
  }
  double seconds(WorkStage stage) const {
    return 1e-9 * static_cast<double>(nanoseconds_[static_cast<size_t>(stage)].load());
  }
  // Without the wait in queues.
  double work_s() const {
    return seconds(WorkStage::kPrepare) + seconds(WorkStage::kCull) + seconds(WorkStage::kExact) +
           seconds(WorkStage::kSearch);
  }
  void Reset() {
    for (std::atomic<int64_t>& stage : nanoseconds_) stage = 0;
  }

 private:
  std::array<std::atomic<int64_t>, static_cast<size_t>(WorkStage::kSearch) + 1> nanoseconds_{};
};

// Charges this thread's processor time to kSearch while it lasts, so waits do not count. The meter
// may be null. Within another timer, it does nothing.
class SearchTimer {
 public:
  explicit SearchTimer(WorkMeter* meter);
  SearchTimer(const SearchTimer&) = delete;
  SearchTimer& operator=(const SearchTimer&) = delete;
  ~SearchTimer();

  // Whether this thread has one, which already counts any batch that the thread runs.
  static bool IsRunning();
  // Charges what this thread's timer has counted so far, for a call that is about to end.
  static void Flush();

 private:
  WorkMeter* const meter_;
  WorkMeter::Seconds start_{};
};

}  // namespace ridgeline
