// Grid coordinates on one sheet: u counts columns eastward, v counts rows southward, and the
// raster's first post is at (1, 1).
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace ridgeline {

// A point this near to known ground, in cells, is on it. Without the allowance, rounding would
// decide whether a line along the rim of a void crosses that void.
inline constexpr double kRimCells = 1e-6;

// With a height in metres in the terrain's datum.
struct GridPoint {
  double u = 0;
  double v = 0;
  double z = 0;
};

// A closed ring; heights are ignored.
using Outline = std::vector<GridPoint>;

struct GridBox {
  // False for NaN.
  bool Holds(const GridPoint& point) const {
    return point.u >= west && point.v >= north && point.u <= east && point.v <= south;
  }
  GridBox Grown(double cells) const {
    return {west - cells, north - cells, east + cells, south + cells};
  }
  GridPoint Clamp(const GridPoint& point) const {
    return {std::clamp(point.u, west, east), std::clamp(point.v, north, south), point.z};
  }
  // Anticlockwise in the working frame, and closed by its last edge.
  Outline Corners() const { return {{west, south}, {east, south}, {east, north}, {west, north}}; }

  double west, north, east, south;
};

// Columns and rows of cells, by the grid coordinates of their north-west posts.
struct CellBlock {
  bool empty() const { return first[0] > last[0] || first[1] > last[1]; }
  int64_t posts() const { return int64_t{last[0] - first[0] + 2} * (last[1] - first[1] + 2); }
  // In cells, along its longer side.
  int span() const { return std::max(last[0] - first[0], last[1] - first[1]) + 1; }
  GridBox box() const { return {1.0 * first[0], 1.0 * first[1], last[0] + 1.0, last[1] + 1.0}; }

  // The western or northern one first.
  std::array<CellBlock, 2> Halves() const {
    const size_t axis = last[0] - first[0] + 1 == span() ? 0 : 1;
    std::array halves{*this, *this};
    halves[0].last[axis] = (first[axis] + last[axis]) / 2;
    halves[1].first[axis] = halves[0].last[axis] + 1;
    return halves;
  }

  // Calls `visit(column, row, north_east_half)`.
  template <typename Visit>
  void ForEachHalfCell(Visit visit) const {
    for (int row = first[1]; row <= last[1]; ++row) {
      for (int column = first[0]; column <= last[0]; ++column) {
        for (const bool half : {false, true}) visit(column, row, half);
      }
    }
  }

  // Calls `visit(column, row)` for the corners of its cells.
  template <typename Visit>
  void ForEachPost(Visit visit) const {
    for (int row = first[1]; !empty() && row <= last[1] + 1; ++row) {
      for (int column = first[0]; column <= last[0] + 1; ++column) visit(column, row);
    }
  }

  std::array<int, 2> first;
  std::array<int, 2> last;
};

}  // namespace ridgeline
