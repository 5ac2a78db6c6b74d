// The rules that every queue and budget shares.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>

#include "absl/status/status.h"

namespace ridgeline {

// A client with fewer requests than this unfinished is not flooding, however long they take.
inline constexpr size_t kFewRequests = 16;

// The first three quarters of a limit go to whoever asks.
inline bool IsScarce(size_t limit, size_t total) { return total > limit - limit / 4; }

// How much more a client that holds `own` of `total` may take. Of the last quarter it may hold only
// a quarter of what is free, so those who flood always leave room for those who do not.
inline size_t RoomFor(size_t limit, size_t total, size_t own) {
  if (total == 0) return limit;
  const auto less = [](size_t a, size_t b) { return a - std::min(a, b); };
  return std::max(less(limit - limit / 4, total), less((less(limit, total) + 3) / 4, own));
}
inline bool HasRoom(size_t limit, size_t total, size_t own, size_t more) {
  return more <= RoomFor(limit, total, own);
}

// RESOURCE_EXHAUSTED, for a request that is sound and may succeed later.
absl::Status Busy(const char* limit_name, const std::string& cause);
// As Busy, after HasRoom has said no. A request that could never fit gets a plain error instead.
absl::Status NoRoom(const char* limit_name, size_t limit, size_t wanted, const char* unit);
// The limit's name, if the status came from Busy.
std::optional<std::string> BusyLimit(const absl::Status& status);

}  // namespace ridgeline
