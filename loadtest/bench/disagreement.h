// Tells a wrong answer from a peer's rounding.
#pragma once

#include "cpu_exact/sight/sight_tester.h"
#include "terrain/world.h"

namespace ridgeline::bench {

// Whether our answer and the peer's, for a flat-earth line with absolute heights among buildings,
// differ by more than the peer's rounding explains. A difference is excused only if ours is the
// exact tester's answer, and the line gives the peer's when it is moved a little. To both, a void
// is empty space.
inline bool Disagree(const World& world, const Vector3& from, const Vector3& to, bool we_see,
                     bool peer_sees) {
  // A float 30 km from the origin is good to 2 mm, a ray takes several such roundings, and steep
  // ground turns them into as much height again. A wall needs no such allowance.
  constexpr double kPeerRoundingM = 0.02;
  constexpr double kPeerRoundingAsideM = 0.005;
  if (we_see == peer_sees) return false;
  const auto sees = [&](const Vector3& shift) {
    const SightLine line{from + shift, to + shift};
    return TestSight(world, line, {MaskOf(FeatureClass::kBuilding)}).status !=
           SightStatus::kBlocked;
  };
  if (we_see != sees({})) return true;
  const Vector3 aside = kPeerRoundingAsideM * LeftOf(PlanDirection(to - from));
  for (const Vector3& shift : {Vector3{0, 0, kPeerRoundingM}, aside}) {
    if (sees(shift) == peer_sees || sees(-1 * shift) == peer_sees) return false;
  }
  return true;
}

}  // namespace ridgeline::bench
