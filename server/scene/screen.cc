#include "server/scene/screen.h"

#include <utility>

#include "cpu_exact/body_sight.h"

namespace ridgeline::scene {

// A line is taken as straight beside a body, and so may meet it a little outside its own box.
Box Screen::Blocker::box() const {
  const Vector3 half = core.HalfExtents() + 0.1 * core.BallRadiusM() * Vector3{0, 0, 1};
  return {centre - half, centre + half};
}

void Screen::Update(const Tick& tick, const Groups& groups) {
  const PostLayout& layout = tick.world.ground().layout();
  const Vector3 origin{layout.west_m, layout.north_m};
  BoxTree::Builder changed(origin);
  const std::vector<Blocker> before = std::exchange(blockers_, {});
  auto old = before.begin();
  for (const Entity* entity : MembersOf(groups, tick)) {
    for (; old != before.end() && old->id < entity->id(); ++old) changed.Add(old->box(), {});
    if (old != before.end() && old->id == entity->id() && !entity->is_stirred()) {
      blockers_.push_back(*old++);
      continue;
    }
    const Attitude& attitude = entity->end().attitude;
    const std::optional<Core> core =
        Core::Of(entity->spec().shape, entity->spec().size, attitude, attitude);
    if (!core.has_value() || core->BallRadiusM() == 0 ||
        !(Length(entity->centre() - origin) < kFurthestBodyM)) {
      continue;
    }
    blockers_.push_back({entity->id(), entity->centre(), *core});
    Box box = blockers_.back().box();
    // After a short step, one box for both places halves the tree.
    if (old != before.end() && old->id == entity->id() &&
        Length(old->centre - entity->centre()) < core->BallRadiusM()) {
      box.Extend(old->box().low);
      box.Extend(old++->box().high);
    }
    changed.Add(box, {});
  }
  for (; old != before.end(); ++old) changed.Add(old->box(), {});
  changed_ = std::move(changed).Finish();
  if (changed_.empty()) return;
  BoxTree::Builder all(origin);
  for (uint32_t i = 0; i < blockers_.size(); ++i) all.Add(blockers_[i].box(), {i});
  all_ = std::move(all).Finish();
}

bool Screen::MayHaveChanged(const Course& course) const {
  bool is_near = false;
  course.Search(changed_, [&](TreeItem /*item*/) {
    is_near = true;
    return -HUGE_VAL;
  });
  return is_near;
}

bool Screen::Blocks(const Course& course, uint64_t observer, uint64_t target) const {
  bool blocks = false;
  course.Search(all_, [&](TreeItem item) {
    const Blocker& blocker = blockers_[item.index];
    blocks = blocker.id != observer && blocker.id != target &&
             ridgeline::Blocks(blocker.core, blocker.centre, course);
    return blocks ? -HUGE_VAL : HUGE_VAL;
  });
  return blocks;
}

}  // namespace ridgeline::scene
