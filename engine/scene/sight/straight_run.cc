#include "engine/scene/sight/straight_run.h"

#include <algorithm>
#include <optional>

#include "cull/temporal/swept_sight.h"
#include "terrain/ground/walk.h"

namespace ridgeline::scene {
namespace {

// More than rounding, and far less than any proof has to spare.
constexpr double kAstrayM = 1e-7;
// A proof costs about as much as testing a line in this many ticks.
constexpr double kMinTicks = 2;

}  // namespace

void StraightRun::Follow(const Vector3& place, const Motion& motion, const TimeSpan& tick,
                         const Ground& ground) {
  broken_end_s_ = -HUGE_VAL;
  is_new_ = tick.to_s >= end_s_;
  if (!is_new_ && !(Length(begin_ + (tick.to_s - begin_s_) * velocity_ - place) <= astray_m_)) {
    broken_end_s_ = end_s_;
    last_break_s_ = tick.to_s;
    is_new_ = true;
  }
  if (is_new_) Begin(place, motion, tick, ground);
  is_long_ = end_s_ - tick.to_s > kMinTicks * tick.length_s();
}

void StraightRun::Begin(const Vector3& place, const Motion& motion, const TimeSpan& tick,
                        const Ground& ground) {
  Forget();
  if (motion.acceleration != Vector3{}) return;
  // It is trusted for as long as it has kept to its model. One tick is enough to see if it does.
  const double trusted_s = std::max(tick.to_s - last_break_s_, 1.5 * tick.length_s());
  const SheetMap& map = ground.sheets()[std::max(ground.Find(place).sheet, 0)].map();
  const double most_m = std::min(SightForecast::kMaxDriftM,
                                 std::hypot(map.layout().spacing_x_m, map.layout().spacing_y_m));
  astray_m_ = map.is_aligned() ? kAstrayM : SweptSight::kMaxBendM;
  const double most_s =
      std::min({trusted_s, SightForecast::kLongestS, most_m / PlanLength(motion.velocity)});
  std::optional<GroundPiece> first;
  WalkSegment(ground, place, place + most_s * motion.velocity, {},
              [&first](const GroundPiece& piece) { first = first.value_or(piece); });
  if (!first.has_value() || first->is_void() || !(first->end * most_s > 0)) return;
  const double length_s = first->end * most_s;
  velocity_ = motion.velocity;
  if (motion.pose.above_ground) velocity_.z += (first->end_m - first->begin_m) / length_s;
  begin_ = place;
  begin_s_ = tick.to_s;
  end_ = place + length_s * velocity_;
  end_s_ = tick.to_s + length_s;
}

}  // namespace ridgeline::scene
