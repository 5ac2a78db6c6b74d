// The statuses that a leg's two ends settle by themselves.
#pragma once

#include <cmath>

#include "cpu_exact/route/leg.h"
#include "terrain/world.h"

namespace ridgeline {

// A flyer further than this from the datum has left the terrain.
inline constexpr double kHighestFlightM = 100'000;

// kInvalid or kOutside if the leg's ends make it so, and otherwise kOk.
inline RouteStatus StatusOfEnds(const World& world, const Leg& leg) {
  if (!leg.from.is_finite() || !leg.to.is_finite()) return RouteStatus::kInvalid;
  for (const Vector3* end : {&leg.from, &leg.to}) {
    if (!world.ground().Covers(*end) || std::abs(end->z) > kHighestFlightM) {
      return RouteStatus::kOutside;
    }
  }
  return RouteStatus::kOk;
}

}  // namespace ridgeline
