#include "cull/pairs/pair_batch.h"

#include "geometry/plan_line.h"
#include "terrain/world.h"

namespace ridgeline {

PairBatch::SweptFootprint FootprintFor(const World& world, const Vector3& from, const Vector3& to,
                                       double reach_m, ClassMask classes) {
  const Bvh& plans = world.index().plans;
  if (plans.has_added() && PlanLine(from, to).IsBeside(plans, reach_m, Bvh::Scope::kAdded))
    return {};
  const CoverageMap::Layout& layout = world.coverage().layout;
  const Aabb inner = layout.scope.GrownInPlan(-reach_m);
  if (!inner.MeetsInPlan({from, from}) || !inner.MeetsInPlan({to, to})) return {};
  const double per_m = 1 / layout.pixel_m;
  const Vector3 a = per_m * (from - layout.origin);
  const Vector3 b = per_m * (to - layout.origin);
  return {{static_cast<float>(a.x), static_cast<float>(a.y), static_cast<float>(b.x),
           static_cast<float>(b.y), static_cast<float>(reach_m * per_m + layout.margin_pixels)},
          classes};
}

}  // namespace ridgeline
