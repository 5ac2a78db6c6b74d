// Sight from a point that is covered: along its way's corridor, and on from where that lets it out.
#pragma once

#include <array>

#include "cpu_exact/sight/sight_tester.h"

namespace ridgeline {

// Of a line's two ends, as their PlacedPoints have them.
using Corridors = std::array<BvhItem, 2>;

struct CorridorSight {
  SightResult result;
  // What is left of the line between its corridors. It may be empty.
  Interval open;
};

// As TestSight, but always exact.
CorridorSight TestFromCorridors(const World& world, const SightLine& line,
                                const Corridors& corridors, const SightTest& test);

// Only the air dims the rest of the line. Unless transmittances are wanted, one that obscures may
// be 0.
double Transmittance(const World& world, const SightLine& line, const Interval& open,
                     const SightOptions& options);

}  // namespace ridgeline
