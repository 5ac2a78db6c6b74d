#include "engine/scene/footing.h"

#include "engine/scene/centre.h"

namespace ridgeline::scene {
namespace {

Chassis ChassisOf(const EntitySpec& spec) {
  const Vector3 sides = SidesOf(spec);
  return {sides.x, sides.y,
          spec.shape == BodyShape::kBox ||
              (spec.shape == BodyShape::kCapsule && spec.size.length_m > 0)};
}

// Where the surface is not known, it is left over the ground, and so gets that status.
Pose PoseOf(Stance stance, const EntitySpec& spec) {
  const double half_m = SidesOf(spec).z / 2;
  const auto [x, y, z] = stance.underside;
  if (std::isnan(z)) return {{x, y, half_m}, stance.attitude, true, std::move(stance.way_id)};
  return {stance.underside + half_m * AxesOf(stance.attitude)[2], stance.attitude, false,
          std::move(stance.way_id)};
}

}  // namespace

Vector3 SidesOf(const EntitySpec& spec) {
  const auto [radius_m, length_m, width_m, height_m] = spec.size;
  if (spec.shape == BodyShape::kBox) return {length_m, width_m, height_m};
  const double across_m = 2 * radius_m;
  if (spec.shape == BodyShape::kCylinder) return {across_m, across_m, height_m};
  if (spec.shape == BodyShape::kCapsule)
    return {std::max(length_m, across_m), across_m, std::max(height_m, across_m)};
  return {across_m, across_m, across_m};
}

Pose PoseOn(const Course& course, double time_s, const EntitySpec& spec, const World& world) {
  Chassis chassis = ChassisOf(spec);
  chassis.tilts = course.track->flies() || (chassis.tilts && !course.stays_upright);
  Stance stance = course.track->StanceAt(world, course.ElapsedAt(time_s), chassis);
  return course.track->flies() ? Pose{stance.underside, stance.attitude}
                               : PoseOf(std::move(stance), spec);
}

Pose Clamped(const Pose& pose, const EntitySpec& spec, const World& world) {
  // Another simulator's deck or roof may be this much lower than ours.
  constexpr double kSunkM = 1;
  const Vector3 over =
      (pose.way_id.empty() ? CentreOf(pose, world) : pose.position) + Vector3{0, 0, kSunkM};
  return PoseOf(Clamp(world, over, pose.way_id, pose.attitude.heading_deg, ChassisOf(spec)), spec);
}

}  // namespace ridgeline::scene
