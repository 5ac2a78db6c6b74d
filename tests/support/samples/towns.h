// Seeded towns, and lines through them, that are chosen to be awkward.
#pragma once

#include <string>
#include <vector>

#include "tests/support/oracles/feature_oracle.h"
#include "tests/support/samples/trials.h"

namespace ridgeline {

// About 400 m square, with coarse, fine and oblong cells, voids, and coordinates in the millions.
std::vector<NamedTerrain> TownGrounds();

// Every shape of feature, overlapping: jagged, holed, aligned, raised, huge and paper-thin.
std::vector<FeatureDraft> AwkwardTown(const Terrain& terrain, uint64_t seed);

// Random lines, and lines that graze corners and roofs, stand upright or end inside things.
struct TownTrial {
  TownTrial(const Terrain& terrain, const World& world, bool above_ground, double refraction,
            ClassMask classes, size_t count, uint64_t seed);

  SightQuery Query(bool want_hits = false) const;
  OracleLine Line(size_t i) const {
    return {lines.from.view()[i], lines.to.view()[i], above_ground, refraction};
  }
  // Describes each line whose status, hit or blocker is not the oracle's.
  std::vector<std::string> Mistakes(const SightAnswer& answer) const;

  bool above_ground;
  double refraction;
  ClassMask classes;
  LineSample lines;
  std::vector<std::optional<TownAnswer>> expected;
};

}  // namespace ridgeline
