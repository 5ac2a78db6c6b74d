// Rests a body on the surface under it.
#pragma once

#include <string>
#include <string_view>

#include "geometry/body.h"
#include "terrain/world.h"

namespace ridgeline {

// What of a body bears on the surface.
struct Chassis {
  double length_m = 0;
  double width_m = 0;
  bool tilts = false;  // Otherwise it stays upright.
};

// Headings count from the working frame's north.
struct Stance {
  Vector3 underside;  // its middle, whose height is NaN if the surface's is not known
  Attitude attitude;
  std::string way_id;
};

// It touches the ground and is nowhere in it; or it is on a mesh's floor, just over the ground.
Stance RestOnGround(const World& world, const Vector3& place, double heading_deg,
                    const Chassis& chassis);

// On that way. With no id, on the highest ground, deck, roof or sea that is under `point`, or on
// the ground if the point is in it or in a building.
Stance Clamp(const World& world, const Vector3& point, std::string_view way_id, double heading_deg,
             const Chassis& chassis);

}  // namespace ridgeline
