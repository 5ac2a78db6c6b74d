// Occluders: the entities that block one question's sight, as they stand at the end of a tick.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/scene/sight/endpoint_set.h"
#include "geometry/disc_grid.h"

namespace ridgeline::scene {

class Occluders {
 public:
  static constexpr size_t kBytesOfABlocker = 640;

  void Update(const Tick& tick, const Groups& groups);

  // Whether one that has come, gone or moved since the last update is, or was, near the line.
  bool MayHaveChanged(const Endpoint& observer, const Endpoint& target) const {
    return changed_.AnyAlong(observer.point.at, target.point.at,
                             [](uint32_t /*number*/) { return true; });
  }
  // By any but the line's own two.
  bool Blocks(const Endpoint& observer, const Endpoint& target, Curvature curvature) const;

 private:
  struct Blocker {
    Disc disc() const { return {centre, core.BallRadiusM()}; }

    uint64_t id;
    Vector3 centre;
    Core core;
  };

  std::vector<Blocker> blockers_;  // in the order of their ids
  DiscGrid all_;
  DiscGrid changed_;
};

}  // namespace ridgeline::scene
