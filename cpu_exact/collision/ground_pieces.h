// The ground as convex pieces: under each known triangle, a solid column.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "cpu_exact/collision/piece_search.h"
#include "terrain/world.h"

namespace ridgeline {

struct GroundTriangle {
  double HeightAt(const Vector3& point) const {
    return corners[0].z - PlanDot(up, point - corners[0]) / up.z;
  }

  std::array<Vector3, 3> corners;  // anticlockwise
  Vector3 up;
};

// Columns and rows of cells, by the grid coordinates of their north-west posts.
struct CellBlock {
  // Those that meet a box of the working frame.
  static CellBlock Under(const Ground& ground, const Box& box);

  bool empty() const { return first[0] > last[0] || first[1] > last[1]; }
  // In cells, along its longer side.
  int span() const { return std::max(last[0] - first[0], last[1] - first[1]) + 1; }
  // The western or northern one first.
  std::array<CellBlock, 2> Halves() const;

  // Calls `visit(column, row, north_east_half)`.
  template <typename Visit>
  void ForEachHalfCell(Visit visit) const {
    for (int row = first[1]; row <= last[1]; ++row) {
      for (int column = first[0]; column <= last[0]; ++column) {
        for (const bool half : {false, true}) visit(column, row, half);
      }
    }
  }

  std::array<int, 2> first;
  std::array<int, 2> last;
};

// One half of a cell, counted from `origin`. Empty if it is a void.
std::optional<GroundTriangle> TriangleOf(const Ground& ground, int column, int row,
                                         bool north_east_half, const Vector3& origin);

// Earlier and nearer ones tend to come first.
void ForEachGroundPiece(const World& world, const PieceSearch& search, TakePiece take);

}  // namespace ridgeline
