// GroundPatch: craters and berms. They move the ground's posts, on every sheet that they reach.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "geometry/plan.h"

namespace ridgeline {

class Ground;
class World;

// Posts within `top_radius_m` of the path rise by `rise_m`, and others by less, down to nothing at
// `radius_m`. Where patches overlap, their rises add up.
struct GroundPatch {
  // One for each segment. Outside them it changes no triangle.
  std::vector<Aabb> BoxesOn(const Ground& ground) const;
  bool MovesAPost(const Ground& ground) const;

  std::vector<Vector3> path;  // or one point
  double radius_m = 0;
  double top_radius_m = 0;
  double rise_m = 0;
};

// About how many of the sheets' posts are in a box.
int64_t PostsIn(const Ground& ground, const Aabb& box);

// The ground of `world` with all of `patches`, given `before`, which is right outside `changed`.
// The sea stays level.
Ground Repatch(const World& world, const Ground& before,
               std::span<const GroundPatch* const> patches, std::span<const Aabb> changed);

}  // namespace ridgeline
