#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "server/planning/evaluator.h"
#include "server/planning/roadmap.h"

namespace ridgeline {

// A passable leg between an end of the route and a node, in the direction of travel.
struct Gate {
  Node node;
  Leg leg;
  double cost_s;
};

struct SearchEnds {
  // With their heights, or NaN.
  Vector3 start;
  Vector3 goal;
  std::vector<Gate> entries;
  std::vector<Gate> exits;
  // A passable leg from one end to the other, if there is one.
  std::optional<Leg> direct;
  double direct_cost_s = HUGE_VAL;
};

// The cheapest route in the roadmap, or an empty one if there is none. An allowance is the share
// that ups and downs are taken to add to any distance. It narrows the search, and may cost a
// little.
absl::StatusOr<Route> FindCheapest(Roadmap& roadmap, Evaluator& evaluator, const SearchEnds& ends,
                                   double allowance = 0);

}  // namespace ridgeline
