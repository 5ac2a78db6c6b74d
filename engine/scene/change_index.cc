#include "engine/scene/change_index.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "geometry/interval.h"
#include "geometry/plan_line.h"

namespace ridgeline::scene {

ChangeIndex::ChangeIndex(const WorldChanges& changes, const Vector3& origin)
    : moves_ground_(!changes.ground.empty()) {
  Bvh::Builder all(origin);
  Bvh::Builder may_block(origin);
  Bvh::Builder may_clear(origin);
  for (const std::vector<WorldChange>* list : {&changes.features, &changes.ground}) {
    for (const WorldChange& change : *list) {
      const BvhItem item{static_cast<uint32_t>(boxes_.size())};
      boxes_.push_back(change.box);
      const uint32_t bit = item.index < 32 ? 1U << item.index : 0;
      may_block_bits_ |= change.may_block ? bit : 0;
      may_clear_bits_ |= change.may_clear ? bit : 0;
      all.Add(change.box, item);
      if (change.may_block) may_block.Add(change.box, item);
      if (change.may_clear) may_clear.Add(change.box, item);
    }
  }
  all_ = std::move(all).Finish();
  // As additions, which have wide boxes, since so many lines are asked about.
  const Bvh none = Bvh::Builder(origin).Finish();
  may_block_ = none.With(std::move(may_block), {});
  may_clear_ = none.With(std::move(may_clear), {});
}

bool ChangeIndex::AnyIn(const Aabb& area) const {
  bool any = false;
  all_.SearchInPlan(area, [&any](BvhItem /*item*/) { any = true; });
  return any;
}

double ChangeIndex::SecondsUnchanged(const MovingPoint& from, const MovingPoint& to,
                                     Curvature curvature, bool is_clear, uint32_t near) const {
  const Bvh& tree = is_clear ? may_block_ : may_clear_;
  const bool are_few = boxes_.size() <= 32;
  near &= is_clear ? may_block_bits_ : may_clear_bits_;
  if (are_few ? near == 0 : tree.empty()) return HUGE_VAL;
  const Vector3 step = to.at - from.at;
  const double sag_m = curvature.Sag(PlanDot(step, step));
  if (from.speed_bound.is_still() && to.speed_bound.is_still()) {
    const Vector3 dip{0, 0, sag_m / 8};
    const Vector3 reach{kNearLineM, kNearLineM, dip.z + kNearLineM};
    bool meets = !are_few && tree.MayMeet(from.at - dip, to.at - dip, reach);
    for (; are_few && near != 0 && !meets; near &= near - 1) {
      const Aabb& box = boxes_[std::countr_zero(near)];
      Interval inside;
      for (const auto axis : {&Vector3::x, &Vector3::y, &Vector3::z}) {
        inside =
            inside.Within(WhereBetween(from.at.*axis - dip.*axis, step.*axis,
                                       box.low.*axis - reach.*axis, box.high.*axis + reach.*axis));
      }
      meets = !inside.empty();
    }
    return meets ? 0 : HUGE_VAL;
  }
  // No point of the line moves faster than the faster end, but for the change in its sag.
  const double plan_m_per_s =
      std::max(from.speed_bound.plan_m_per_s, to.speed_bound.plan_m_per_s) + 1e-9;
  const double stretch_m_per_s = 2 * plan_m_per_s;
  const double m_per_s =
      plan_m_per_s + std::max(from.speed_bound.climb_m_per_s, to.speed_bound.climb_m_per_s) +
      curvature.Sag((2 * PlanLength(step) + stretch_m_per_s * SightForecast::kLongestS) *
                    stretch_m_per_s) /
          4;
  double seconds = HUGE_VAL;
  const auto heed = [&](const Aabb& box) {
    const Vector3 centre = Between(box.low, box.high, 0.5);
    const Vector3 half = 0.5 * (box.high - box.low);
    const double away_m = DistanceToSegment(centre, from.at, to.at) - PlanLength(half);
    if (away_m > kNearProofM) return;
    double own_s = (away_m - kNearLineM) / plan_m_per_s;
    if (std::isfinite(half.z)) {
      const double t =
          std::clamp(Dot(centre - from.at, step) / (Dot(step, step) + 1e-12), 0.0, 1.0);
      const double gap_m =
          Length(from.at + t * step - centre) - Length(half) - sag_m / 4 - kNearLineM;
      own_s = std::max(own_s, gap_m / m_per_s);
    }
    seconds = std::clamp(own_s, 0.0, std::min(seconds, SightForecast::kLongestS));
  };
  if (are_few) {
    for (; near != 0; near &= near - 1) heed(boxes_[std::countr_zero(near)]);
    return seconds;
  }
  const PlanLine line(from.at, to.at);
  tree.Search(line.Nearness(tree, kNearProofM), [&](BvhItem item) {
    heed(boxes_[item.index]);
    return seconds > 0 ? HUGE_VAL : -HUGE_VAL;
  });
  return seconds;
}

}  // namespace ridgeline::scene
