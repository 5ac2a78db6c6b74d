// MemoryBudget: the one count of the bytes that requests and scenes make a server hold. Whatever
// can grow with a request takes a Reservation first. Safe to use from any thread.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "base/mutex.h"

namespace ridgeline {

// The workers' time is shared evenly between clients, however many requests each sends.
using ClientId = uint64_t;

inline constexpr const char* kMemoryLimit = "max_memory_bytes";

enum class MemoryUse : uint8_t { kScenes, kNews, kQueries, kSearches, kMessages };
inline constexpr std::array kMemoryUses{"scenes", "news", "queries", "searches", "messages"};

struct MemoryUsage {
  size_t limit = 0;
  size_t total = 0;
  size_t peak = 0;
  std::array<size_t, kMemoryUses.size()> by_use{};
};

class MemoryBudget {
 public:
  void SetLimit(size_t bytes);
  MemoryUsage usage() const;

 private:
  friend class Reservation;
  // A scene that holds much must still be able to run its ticks, so each use is a holder of its
  // own.
  using Holder = std::pair<ClientId, MemoryUse>;

  size_t HeldBy(const Holder& holder) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Move(const Holder& holder, size_t from, size_t to) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  mutable Mutex mutex_;
  MemoryUsage usage_ ABSL_GUARDED_BY(mutex_) = {.limit = SIZE_MAX / 4};
  std::map<Holder, size_t> held_ ABSL_GUARDED_BY(mutex_);
};

// Gives its bytes back when it is destroyed. With an error, it stays as it was.
class Reservation {
 public:
  Reservation(std::shared_ptr<MemoryBudget> budget, ClientId client, MemoryUse use)
      : budget_(std::move(budget)), holder_(client, use) {}
  Reservation(Reservation&& other) noexcept
      : budget_(std::move(other.budget_)),
        holder_(std::move(other.holder_)),
        bytes_(other.bytes_) {}
  Reservation& operator=(Reservation&&) = delete;
  ~Reservation();

  absl::Status Grow(size_t more);
  absl::Status Resize(size_t bytes);
  // For bytes that another reservation has just given back, or that it holds more than.
  void Force(size_t bytes);

  size_t bytes() const;
  // By how much it could grow now.
  size_t room() const;

 private:
  absl::Status TryFor(size_t bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(budget_->mutex_);

  std::shared_ptr<MemoryBudget> budget_;
  MemoryBudget::Holder holder_;
  size_t bytes_ = 0;  // under the budget's lock
};

}  // namespace ridgeline
