// CoalSpheres: spheres that stand still, in coal, which is the successor of FCL.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "loadtest/fcl_peer.h"

namespace ridgeline::bench {

class CoalSpheres {
 public:
  static constexpr const char* kName = "coal";

  explicit CoalSpheres(std::span<const Entity> spheres);
  ~CoalSpheres();

  // As FclSpheres::Collide.
  std::vector<PeerContact> Collide() const;

 private:
  struct Objects;
  std::unique_ptr<Objects> objects_;
};

}  // namespace ridgeline::bench
