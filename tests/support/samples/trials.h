// Seeded terrains and lines that are chosen to be awkward.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/oracles/oracle.h"
#include "tests/support/worlds.h"

namespace ridgeline {

struct NamedTerrain {
  const char* name;
  Terrain (*make)(uint64_t seed);
};
void PrintTo(const NamedTerrain& terrain, std::ostream* out);

Terrain RoughFarFromOrigin(uint64_t seed);
Terrain CoarseSea(uint64_t seed);
std::vector<NamedTerrain> AwkwardTerrains();

// Random lines, and lines along edges, through posts, on the ground and just grazing it.
struct Trial {
  Trial(const Terrain& terrain, bool above_ground, double refraction, size_t count, uint64_t seed);

  SightQuery Query(bool want_hits = false) const;
  // Describes each line whose status, or hit, is not the oracle's.
  std::vector<std::string> Mistakes(const SightAnswer& answer) const;

  bool above_ground;
  double refraction;
  LineSample lines;
  std::vector<std::optional<OracleAnswer>> expected;
};

// RIDGELINE_SEED, or else 1.
uint64_t TestSeed();

}  // namespace ridgeline
