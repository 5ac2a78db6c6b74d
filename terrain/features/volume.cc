#include "terrain/features/volume.h"

#include "terrain/ground/ground_range.h"

namespace ridgeline {

Aabb AabbOf(const Ground& ground, const FeatureSet& set, const Volume& volume) {
  Aabb box = volume.is_polygon ? set.PlanAabbOf(*volume.feature)
                               : AabbOf({{volume.from, volume.to}}).GrownInPlan(volume.radius_m);
  GroundRange base;
  if (!volume.is_draped()) {
    const Vector3 beyond = volume.radius_m * PlanDirection(volume.to - volume.from);
    base.Add(volume.BaseAt(volume.from - beyond));
    base.Add(volume.BaseAt(volume.to + beyond));
  } else {
    base = GroundUnder(ground, box);
  }
  box.low.z = base.empty() ? HUGE_VAL : base.lowest_m + volume.bottom_m;
  box.high.z = base.highest_m + volume.top_m;
  return box;
}

}  // namespace ridgeline
