#include "engine/scene/entity.h"

#include <algorithm>
#include <utility>

namespace ridgeline::scene {

void Entity::Describe(const EntitySpec& spec) {
  // No proof rests on where its sensors look.
  const double range_m = spec_.range_m();
  spec_.sensors = spec.sensors;
  is_described_anew_ = is_described_anew_ || spec != spec_ || spec.range_m() != range_m;
  spec_ = spec;
}

void Entity::Steer(const Motion& motion) {
  // A jump stands even if another motion follows it within the tick.
  const bool jumps = motion.jumps || (is_steered_ && motion_.jumps);
  motion_ = motion;
  motion_.jumps = jumps;
  course_ = {};
  is_steered_ = true;
}

void Entity::Follow(Course course, bool begins) {
  Steer({.jumps = begins});
  course_ = std::move(course);
}

Pose Entity::PoseAt(double time_s, const World& world) const {
  if (course_.track != nullptr) return PoseOn(course_, time_s, spec_, world);
  return motion_.is_clamped ? Clamped(motion_.At(time_s), spec_, world) : motion_.At(time_s);
}

// Routes bend up and down, so its bound has room for a slope as steep as most.
void Entity::Foresee(double now_s) {
  constexpr double kUsualGrade = 0.3;
  Vector3 velocity =
      now_s < course_.end_s() ? course_.track->VelocityAt(course_.ElapsedAt(now_s)) : Vector3{};
  if (!course_.track->flies()) velocity.z = kUsualGrade * PlanLength(velocity);
  motion_ = {.time_s = now_s, .pose = {centre_}, .velocity = velocity};
}

void Entity::Advance(const TimeSpan& tick, const World& world, const ChangeIndex& changes) {
  const bool is_new = std::exchange(is_new_, false);
  const bool is_other = std::exchange(is_described_anew_, false) || is_new;
  const bool is_steered = std::exchange(is_steered_, false);
  const bool is_on_course = course_.track != nullptr;
  const bool may_lose_footing =
      changes.moves_ground() ||
      (!changes.empty() && (is_on_course || motion_.is_clamped || !end_.way_id.empty()));
  const bool stands = is_on_course ? tick.from_s >= course_.end_s() : motion_.is_static();
  if (is_settled() && !is_other && !is_steered && !may_lose_footing && stands &&
      speed_bound().is_still()) {
    is_renewed_ = false;
    return;
  }
  const Pose before = end_;
  const bool appears = is_new || (is_steered && motion_.jumps);
  start_ =
      appears
          ? PoseAt(std::clamp(motion_.time_s.value_or(tick.from_s), tick.from_s, tick.to_s), world)
          : before;
  end_ = PoseAt(tick.to_s, world);
  const Vector3 last_centre = std::exchange(centre_, CentreOf(end_, world));
  status_ = PointAbove(0, world).status;
  if (is_on_course) Foresee(tick.to_s);

  // With no height there is nothing to bound, until it has one again.
  const bool stays_unplaced = std::isnan(last_centre.z) && std::isnan(centre_.z);
  const Vector3 step = stays_unplaced ? Vector3{} : centre_ - last_centre;
  if (is_other) bound_.Begin(motion_, tick.to_s, world);
  is_renewed_ = is_other || !bound_.Follow(step, tick.length_s(), motion_, tick.to_s, world);
  const bool is_quiet = !is_other && start_ == before && end_ == before && step == Vector3{};
  quiet_ticks_ = is_quiet ? std::min(quiet_ticks_ + 1, 2) : 0;
}

}  // namespace ridgeline::scene
