// BulletPeer: a Bullet collision world, in single precision, with its dynamic AABB tree.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "loadtest/fcl_peer.h"
#include "loadtest/solid_meshes.h"

namespace ridgeline::bench {

class BulletPeer {
 public:
  static constexpr const char* kName = "Bullet";
  // Its margins round a box's corners by 3 cm, and the solids' round ends are faceted.
  static constexpr double kRoundingM = 0.03 + kFacetErrorM;

  // Takes spheres and boxes.
  BulletPeer(std::span<const SolidMesh> solids, std::span<const Entity> entities);
  ~BulletPeer();

  // Puts the entities at their starts, and gives each pair that is within the rounding of touching
  // at least once, in no order. The world keeps its tree and pairs for the next call.
  std::vector<PeerContact> Collide(std::span<const Entity> entities);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ridgeline::bench
