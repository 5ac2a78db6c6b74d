// Turns lets a page's newer question cancel its older one. HTTP/1 cannot: a handler does not hear
// that its connection has closed. Safe to use from any thread.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <stop_token>
#include <string>
#include <utility>

#include "base/mutex.h"

namespace ridgeline {

class Turns {
 public:
  // Stops the page's earlier turns. Requests can overtake each other, so the result is stopped
  // already if a later one has begun.
  std::stop_token Begin(const std::string& page, uint64_t number) {
    const MutexLock lock(mutex_);
    if (pages_.size() == kMaxPages && !pages_.contains(page)) {
      pages_.erase(std::ranges::min_element(pages_, {},
                                            [](const auto& named) { return named.second.used; }));
    }
    Turn& latest = pages_[page];
    latest.used = ++uses_;
    if (number < latest.number) {
      const std::stop_source overtaken;
      overtaken.request_stop();
      return overtaken.get_token();
    }
    if (number > latest.number) std::exchange(latest.stop, {}).request_stop();
    latest.number = number;
    return latest.stop.get_token();
  }

 private:
  static constexpr size_t kMaxPages = 256;

  struct Turn {
    uint64_t number = 0;
    uint64_t used = 0;
    std::stop_source stop;
  };

  Mutex mutex_;
  std::map<std::string, Turn> pages_ ABSL_GUARDED_BY(mutex_);
  uint64_t uses_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace ridgeline
