#include "engine/scene/sight/pair_forecast.h"

#include <algorithm>
#include <cmath>

#include "cull/temporal/swept_sight.h"

namespace ridgeline::scene {

double TimeToClose(const Endpoint& a, const Endpoint& b, double range_m) {
  const auto speed = [](const SpeedBound& speed_bound) {
    return Length({speed_bound.plan_m_per_s, speed_bound.climb_m_per_s});
  };
  const double gap_m = Length(b.point.at - a.point.at) - range_m;
  return std::copysign(std::max(std::abs(gap_m) - 1e-3, 0.0), gap_m) /
         (speed(a.point.speed_bound) + speed(b.point.speed_bound) + 1e-9);
}

double PairForecast::ClearFor(const Endpoint& observer, const Endpoint& target) const {
  if (!observer.is_aloft || !target.is_aloft) return 0;
  const double life_s = lines_.ClearFor(observer.point, target.point);
  return life_s > 0 ? std::min(life_s, -TimeToClose(observer, target, observer.range_m)) : 0;
}

bool PairForecast::IsClearOnTheWay(const Endpoint& still, const Endpoint& mover, const Vector3& to,
                                   double seconds) const {
  // Only the observer has a range.
  const double range_m = std::min(still.range_m, mover.range_m);
  if (range_m != HUGE_VAL &&
      -TimeToClose(still, mover, range_m) - TemporalBound::kSlackS < seconds) {
    return false;
  }
  return IsClearInside(world_, {still.point.at, mover.point.at, to}, question_.curvature,
                       lines_.proofs());
}

}  // namespace ridgeline::scene
