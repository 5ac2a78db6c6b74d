// JoltPeer: Jolt's broad phase and its shape-against-shape tests, in single precision.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "loadtest/fcl_peer.h"
#include "loadtest/solid_meshes.h"

namespace ridgeline::bench {

class JoltPeer {
 public:
  static constexpr const char* kName = "Jolt";
  // Its convex radius rounds a box's corners by 3 cm, and the solids' round ends are faceted.
  static constexpr double kRoundingM = 0.03 + kFacetErrorM;

  // Takes spheres and boxes.
  JoltPeer(std::span<const SolidMesh> solids, std::span<const Entity> entities);
  ~JoltPeer();

  // Puts the entities at their starts, and gives each pair that overlaps, in no order.
  std::vector<PeerContact> Collide(std::span<const Entity> entities, int threads = 1);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ridgeline::bench
