#include "engine/scene/sight/occluders.h"

#include <algorithm>
#include <utility>

#include "cpu_exact/sight/body_sight.h"

namespace ridgeline::scene {

void Occluders::Update(const Tick& tick, const Groups& groups) {
  std::vector<Disc> changed;
  const std::vector<Blocker> before = std::exchange(blockers_, {});
  auto old = before.begin();
  for (const Entity* entity : MembersOf(groups, tick)) {
    for (; old != before.end() && old->id < entity->id(); ++old) changed.push_back(old->disc());
    if (old != before.end() && old->id == entity->id() && !entity->is_stirred()) {
      blockers_.push_back(*old++);
      continue;
    }
    const Attitude& attitude = entity->end().attitude;
    const std::optional<Core> core =
        Core::Of(entity->spec().body_shape(), entity->spec().size, attitude, attitude);
    if (!core.has_value() || core->BallRadiusM() == 0 || !entity->centre().is_finite()) continue;
    changed.push_back(
        blockers_.emplace_back(Blocker{entity->id(), entity->centre(), *core}).disc());
    // After a short step, one disc holds both places.
    if (old == before.end() || old->id != entity->id()) continue;
    const double reach_m = PlanLength(old->centre - entity->centre()) + old->disc().radius_m;
    if (reach_m > 2 * changed.back().radius_m) continue;
    changed.back().radius_m = std::max(changed.back().radius_m, reach_m);
    ++old;
  }
  for (; old != before.end(); ++old) changed.push_back(old->disc());

  const Aabb scope = tick.world.ground().box().GrownInPlan(1);
  changed_ = DiscGrid(changed, scope);
  if (changed.empty()) return;
  std::vector<Disc> all(blockers_.size());
  std::ranges::transform(blockers_, all.begin(), &Blocker::disc);
  all_ = DiscGrid(all, scope);
}

bool Occluders::Blocks(const Endpoint& observer, const Endpoint& target,
                       Curvature curvature) const {
  return all_.AnyAlong(observer.point.at, target.point.at, [&](uint32_t number) {
    const auto& [id, centre, core] = blockers_[number];
    return id != observer.id && id != target.id &&
           ridgeline::Blocks(core, centre,
                             SightRay(LineBetween(observer.point.at, target.point.at, curvature)));
  });
}

}  // namespace ridgeline::scene
