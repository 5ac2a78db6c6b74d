// From a request's routes to legs, and from the legs' costs back to a route's.
#pragma once

#include <span>
#include <vector>

#include "engine/route/costs.h"
#include "terrain/world.h"

namespace ridgeline {

// Points in the working frame, as a Leg takes them.
std::vector<Vector3> ToLegEnds(const World& world, const PointColumns& points, const Frame& frame,
                               const Mover& mover);

// Leaves the place of any obstruction in the working frame.
RouteCost SumLegs(const World& world, const Mover& mover, std::span<const Leg> legs,
                  std::span<const LegCost> costs);
// When each of its points is reached, or NaN.
std::vector<double> TimesAlong(const RouteCost& route, std::span<const LegCost> costs);

// The point at this fraction of the leg: on the ground, on its deck, or in the air.
Vector3 PlaceOnLeg(const World& world, const Mover& mover, const Leg& leg, double fraction);
void ConvertObstructions(const Frame& frame, std::span<RouteCost> routes);

}  // namespace ridgeline
