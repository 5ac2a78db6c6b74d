// GroundPatch: craters and berms. They move the ground's posts, on every sheet that they reach.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/tile_overlay.h"
#include "geometry/plan.h"

namespace ridgeline {

class Ground;
class Sheet;

// Posts within `top_radius_m` of the path rise by `rise_m`, and others by less, down to nothing at
// `radius_m`. Where patches overlap, their rises add up.
struct GroundPatch {
  size_t segments() const { return std::max<size_t>(path.size(), 2) - 1; }
  // Outside this it moves no post.
  Aabb BoxOf(size_t segment) const;
  // Outside this it changes no triangle.
  Aabb BoxOn(const Ground& ground, size_t segment) const;
  // How much of the rise a post of the sheet gets from one segment.
  double ShareAt(const Sheet& sheet, size_t segment, int column, int row) const;
  GridBlock PostsUnder(const Sheet& sheet, size_t segment) const;
  bool MovesAPost(const Ground& ground) const;

  std::vector<Vector3> path;  // or one point
  double radius_m = 0;
  double top_radius_m = 0;
  double rise_m = 0;
};

// About how many of the sheets' posts are in a box.
int64_t PostsIn(const Ground& ground, const Aabb& box);

}  // namespace ridgeline
