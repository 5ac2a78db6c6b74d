// A second opinion on routes, written from docs/routes.md and sharing no code with the product.
#pragma once

#include <vector>

#include "tests/support/worlds.h"

namespace ridgeline {

struct Walked {
  double ascent_m = 0;
  double time_s = 0;
};

// On foot over bare ground, in so many equal steps.
Walked WalkInSteps(const Terrain& terrain, const Vector3& from, const Vector3& to, int steps);

// Dijkstra's search over the posts of flat or hilly bare ground, each with eight neighbours.
// Takes columns and rows.
double CheapestOverPosts(const Terrain& terrain, std::pair<int, int> start,
                         std::pair<int, int> goal);

}  // namespace ridgeline
