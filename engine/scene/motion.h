// A Motion is an entity's dead-reckoning model: its pose at one time, and how that changes.
#pragma once

#include <cmath>
#include <string>

#include "geometry/body.h"

namespace ridgeline::scene {

struct Pose {
  bool operator==(const Pose&) const = default;

  Vector3 position;
  Attitude attitude;
  bool above_ground = false;  // It is, too, if the scene's frame says so.
  std::string way_id;         // that it is on, whose roadway is then its ground
};

// The body turns and its centre moves independently, as in the world-frame models of DIS.
struct Motion {
  bool travels() const { return velocity != Vector3{} || acceleration != Vector3{}; }
  bool is_static() const { return !travels() && turn_per_s == Attitude{}; }

  Vector3 VelocityAt(double at_s) const {
    return velocity + (at_s - time_s.value_or(0)) * acceleration;
  }
  Vector3 PositionAt(double at_s) const {
    const double age_s = at_s - time_s.value_or(0);
    return pose.position + age_s * (velocity + age_s / 2 * acceleration);
  }
  Pose At(double at_s) const {
    const double age_s = at_s - time_s.value_or(0);
    return {PositionAt(at_s),
            Turned(pose.attitude, {age_s * turn_per_s.heading_deg, age_s * turn_per_s.pitch_deg,
                                   age_s * turn_per_s.roll_deg}),
            pose.above_ground, pose.way_id};
  }

  std::optional<double> time_s;  // by default, the scene's when it is given
  Pose pose;
  Vector3 velocity;
  Vector3 acceleration;
  Attitude turn_per_s;  // about its own axes
  bool jumps = false;
  // It rests on the surface under it, and a box or a lying capsule is tilted to suit.
  bool is_clamped = false;
};

}  // namespace ridgeline::scene
