// The lowest and highest ground along a path, or under an area, of the working frame.
#pragma once

#include <cmath>
#include <span>

#include "geometry/plan.h"
#include "terrain/ground/ground.h"

namespace ridgeline {

// Over the known ground alone.
struct GroundRange {
  bool empty() const { return lowest_m > highest_m; }
  void Add(double height_m) {
    has_void = has_void || std::isnan(height_m);
    lowest_m = std::fmin(lowest_m, height_m);
    highest_m = std::fmax(highest_m, height_m);
  }

  double lowest_m = HUGE_VAL;
  double highest_m = -HUGE_VAL;
  bool has_void = false;  // or goes off the terrain
};

GroundRange GroundAlong(const Ground& ground, Path path);
// Holes are rings too. An area that no one sheet knows takes in the hidden parts of those under it.
GroundRange GroundUnder(const Ground& ground, std::span<const Path> rings);
GroundRange GroundUnder(const Ground& ground, const Aabb& box);
// Of the posts round a box, which is quick. It is empty if there are more than `max_posts`.
GroundRange PostsRound(const Ground& ground, const Aabb& box, int64_t max_posts);

}  // namespace ridgeline
