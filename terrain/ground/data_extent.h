// DataExtent: the part of a resampled sheet that the source files cover. They do not fill its grid,
// and the rest must read as `outside`, not as a void in the data.
#pragma once

#include <cstdint>
#include <vector>

#include "base/grid.h"
#include "terrain/ground/grid_point.h"

namespace ridgeline {

bool Encloses(const Outline& outline, double u, double v);

class DataExtent {
 public:
  DataExtent(int columns, int rows, std::vector<Outline> outlines);

  // Requires a point that the sheet spans.
  bool Contains(double u, double v) const {
    const Block block =
        blocks_(static_cast<int>(u) / kBlockCells, static_cast<int>(v) / kBlockCells);
    return block == Block::kBorder ? AnyOutlineEncloses(u, v) : block == Block::kInside;
  }

  const std::vector<Outline>& outlines() const { return outlines_; }
  size_t bytes() const { return blocks_.bytes(); }

 private:
  enum class Block : uint8_t { kOutside, kInside, kBorder };
  static constexpr int kBlockCells = 8;

  void MarkBorder(const GridPoint& from, const GridPoint& to);
  bool AnyOutlineEncloses(double u, double v) const;

  std::vector<Outline> outlines_;
  Grid<Block> blocks_;
};

}  // namespace ridgeline
