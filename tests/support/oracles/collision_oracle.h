// Checks contacts with the terrain by brute force: at many instants, against every triangle of the
// ground and every solid as a physics engine would mesh it. It knows nothing of resting.
#pragma once

#include <string>
#include <vector>

#include "loadtest/solid_meshes.h"
#include "tests/support/samples/collisions.h"

namespace ridgeline {

class CollisionOracle {
 public:
  explicit CollisionOracle(const World& world);

  // Whether it stays clear of voids and of the terrain's edge, as it must to be judged.
  bool CanJudge(const Entity& entity, double within_m) const;
  std::vector<std::string> Mistakes(const std::vector<Entity>& entities, double within_m,
                                    const Collisions& answer) const;

 private:
  struct Part {
    uint32_t feature;  // or kNoFeature
    Aabb box;
    Hull hull;
  };
  struct Trial;

  double GapAt(const Trial& trial, double t) const;
  std::string MistakeIn(const Trial& trial, const Contact* contact, const Proximity* proximity,
                        double within_m) const;

  const World& world_;
  std::vector<Part> parts_;
};

}  // namespace ridgeline
