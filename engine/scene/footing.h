// How an entity's shape stands on a surface, or follows a track.
#pragma once

#include <memory>

#include "cpu_exact/route/track.h"
#include "engine/scene/scene.h"

namespace ridgeline::scene {

// A track, on the scene's clock.
struct Course {
  double ElapsedAt(double time_s) const { return std::min(time_s, halt_s) - start_s; }
  double end_s() const { return std::min(start_s + track->times_s().back(), halt_s); }

  std::shared_ptr<const Track> track;
  double start_s = 0;
  double halt_s = HUGE_VAL;
  bool stays_upright = false;
};

// Its length, width and height, whatever its shape.
Vector3 SidesOf(const EntitySpec& spec);

Pose PoseOn(const Course& course, double time_s, const EntitySpec& spec, const World& world);
Pose Clamped(const Pose& pose, const EntitySpec& spec, const World& world);

}  // namespace ridgeline::scene
