// AreaIndex says whether an area holds a point, for most points at one look, and for the rest from
// the edges that are level with it.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <vector>

#include "geometry/plan.h"

namespace ridgeline {

class AreaIndex {
 public:
  // It has a corner, and at most 65,536.
  explicit AreaIndex(Area area);

  const Aabb& box() const { return box_; }
  // Adds the edges that it looks at to `edges`.
  bool Holds(const Vector3& point, uint64_t& edges) const;

 private:
  static constexpr int kSide = 128;

  int ColumnOf(double x) const;
  int RowOf(double y) const;
  void AddEdge(size_t edge);
  bool HoldsByEdges(const Vector3& point, int row) const;

  Area area_;
  bool is_ring_;
  Aabb box_;
  Vector3 cells_per_m_;
  // Of each row of cells, those that come within reach of it. Edge i ends at corner i.
  std::array<std::vector<uint16_t>, kSide> edges_;
  std::array<std::bitset<kSide>, kSide> is_near_edge_;
  std::array<std::bitset<kSide>, kSide> is_inside_;
};

}  // namespace ridgeline
