// Seeded edits, and the worlds that they should give, built from nothing.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "terrain/edits/edited_world.h"
#include "tests/support/dice.h"
#include "tests/support/worlds.h"

namespace ridgeline {

FeatureDraft Wreck(const std::string& id, const Vector3& at, double width_m, double height_m);
FeatureDraft Smoke(const std::string& id, const Vector3& at, double width_m,
                   double extinction_per_m);

// Hills that hide things, with two voids and an awkward town.
struct Countryside {
  Countryside(double spacing_m, uint64_t seed);

  Terrain terrain;
  std::shared_ptr<const World> world;
};

class RandomEditor {
 public:
  RandomEditor(const Countryside& land, uint64_t seed);

  // It is valid after those before it.
  WorldEdit Next();
  // With its ground patched here, its features copied from `edited`, and every index made anew.
  std::shared_ptr<const World> Rebuild(const World& edited) const;
  const std::set<std::string>& feature_ids() const { return present_; }

 private:
  void EditFeature(WorldEdit& edit);
  void EditPatch(WorldEdit& edit);
  Vector3 Place();

  const Countryside& land_;
  Dice dice_;
  std::vector<FeatureDraft> stock_;
  std::vector<std::string> imported_;
  std::set<std::string> present_;
  std::map<std::string, GroundPatch> patches_;
};

}  // namespace ridgeline
