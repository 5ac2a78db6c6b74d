#pragma once

#include "cpu_exact/sight_tester.h"
#include "terrain/world.h"

namespace ridgeline::bench {

// Whether our answer and the peer's, for a flat-earth line with absolute heights, differ by more
// than the peer's rounding explains. A difference is excused only if ours is the exact tester's
// answer and the line grazes the ground.
inline bool Disagree(const World& world, const Vector3& from, const Vector3& to, bool we_see,
                     bool peer_sees) {
  // A float 30 km from the origin is good to 2 mm, a ray takes several such roundings, and steep
  // ground turns them into as much height again.
  constexpr double kPeerRoundingM = 0.02;
  if (we_see == peer_sees) return false;
  const auto sees = [&](double raise_m) {
    const auto raised = [&](const Vector3& end) {
      return world.ground().ToGrid({end.x, end.y, end.z + raise_m});
    };
    return TestSight(world, {raised(from), raised(to)}).status == SightStatus::kVisible;
  };
  return we_see != sees(0) || sees(kPeerRoundingM) == sees(-kPeerRoundingM);
}

}  // namespace ridgeline::bench
