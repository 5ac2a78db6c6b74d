// OriginalWorld: a world that scenes edit, with an index of its ids that is made when it is first
// needed.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "terrain/world.h"

namespace ridgeline {

class OriginalWorld {
 public:
  explicit OriginalWorld(std::shared_ptr<const World> world) : world_(std::move(world)) {}

  const std::shared_ptr<const World>& world() const { return world_; }
  // Or kNoFeature. Safe to call from many threads.
  uint32_t FindFeature(const std::string& id) const;

 private:
  const std::shared_ptr<const World> world_;
  mutable std::once_flag indexed_;
  mutable std::vector<std::pair<size_t, uint32_t>> by_hash_;
};

}  // namespace ridgeline
