#pragma once

#include <chrono>
#include <cstddef>

namespace ridgeline {

struct SceneLimits {
  size_t scenes = 64;
  size_t members = 64;                     // of each
  size_t unread_bytes = size_t{16} << 20;  // for each member
  // For a member that is cut off, and for those that a lost scene waits for.
  std::chrono::duration<double> expiry = std::chrono::seconds(30);
};

}  // namespace ridgeline
