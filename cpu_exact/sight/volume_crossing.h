// Where a line is inside a volume.
#pragma once

#include "cpu_exact/sight/sight_ray.h"
#include "terrain/features/volume.h"
#include "terrain/world.h"

namespace ridgeline {

// Where the line is at least `depth_m` inside the volume: in plan alone, and then in space.
Intervals IntervalsOver(const World& world, const SightRay& ray, const Volume& volume,
                        double depth_m = 0);
// It may leave out the rest once an interval is longer than `enough`.
Intervals IntervalsIn(const World& world, const SightRay& ray, const Volume& volume,
                      double depth_m = 0, double enough = HUGE_VAL);

// A quick test, which may deny it, that a point of the volume is over a millimetre deep in it.
bool IsPlainlyDeep(const World& world, const Volume& volume, const Vector3& inside);

// The outward normal of the face that is nearest to a point on the volume's surface.
Vector3 NormalAt(const World& world, const Volume& volume, const Vector3& point);

}  // namespace ridgeline
