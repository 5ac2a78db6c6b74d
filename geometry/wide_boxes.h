// WideBoxes: the boxes of a Bvh, eight to a node, for asking only whether a segment meets any.
// Every clear line in a scene asks that of its wrecks, and here it takes a quarter of the time.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "geometry/vector3.h"

namespace ridgeline {

// Relative to a tree's origin, and rounded outward with a centimetre to spare.
struct PackedAabb {
  std::array<float, 3> low;
  std::array<float, 3> high;
};

class WideBoxes {
 public:
  explicit WideBoxes(std::vector<PackedAabb> boxes);

  // As Bvh::MayMeet, relative to its origin.
  bool MayMeet(const Vector3& from, const Vector3& to, const Vector3& reach) const;

 private:
  static constexpr uint32_t kWidth = 8;
  using Lanes = std::array<float, kWidth>;
  struct Node {
    std::array<Lanes, 3> low;
    std::array<Lanes, 3> high;
  };

  static void Arrange(std::span<PackedAabb> boxes, size_t group);

  // From the leaves' up to the root's. The children of node i are the nodes from 8 i.
  std::vector<std::vector<Node>> levels_;
};

}  // namespace ridgeline
