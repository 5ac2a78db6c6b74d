// Where a pose puts an entity in one world.
#pragma once

#include "cpu_exact/roadway.h"
#include "engine/scene/motion.h"
#include "terrain/world.h"

namespace ridgeline::scene {

// With an absolute height, which is NaN if that needs ground that is not known.
inline Vector3 CentreOf(const Pose& pose, const World& world) {
  if (!pose.above_ground) return pose.position;
  return pose.position + Vector3{0, 0, FloorHeight(world, pose.way_id, pose.position)};
}

}  // namespace ridgeline::scene
