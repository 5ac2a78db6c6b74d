// The Flexible Collision Library, as an oracle and as a peer. Its headers stay in the one file.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "loadtest/entities.h"

namespace ridgeline {

// At time t of the step; negative if they overlap. Empty if FCL gives up.
std::optional<double> FclSignedDistance(const Entity& a, const Entity& b, double t = 0);

struct PeerContact {
  PairKey pair;
  double depth_m;
};

// Spheres that stand still.
class FclSpheres {
 public:
  static constexpr const char* kName = "FCL";

  explicit FclSpheres(std::span<const Entity> spheres);
  ~FclSpheres();

  // Builds a tree, and finds all contacts, in no order.
  std::vector<PeerContact> Collide() const;

 private:
  struct Objects;
  std::unique_ptr<Objects> objects_;
};

}  // namespace ridgeline
