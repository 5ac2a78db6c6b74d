#include "terrain/ground/data_extent.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ridgeline {

bool Encloses(const Outline& outline, double u, double v) {
  bool inside = false;
  const GridPoint* from = &outline.back();
  for (const GridPoint& to : outline) {
    if ((from->v > v) != (to.v > v) &&
        u < from->u + (v - from->v) / (to.v - from->v) * (to.u - from->u)) {
      inside = !inside;
    }
    from = &to;
  }
  return inside;
}

DataExtent::DataExtent(int columns, int rows, std::vector<Outline> outlines)
    : outlines_(std::move(outlines)),
      blocks_((columns + 2) / kBlockCells + 1, (rows + 2) / kBlockCells + 1, Block::kOutside) {
  for (const Outline& outline : outlines_) {
    for (size_t i = 0; i < outline.size(); ++i) {
      MarkBorder(outline[i], outline[(i + 1) % outline.size()]);
    }
  }
  // Blocks that no border separates are alike, so one test serves each run of them.
  for (int row = 0; row < blocks_.rows(); ++row) {
    Block previous = Block::kBorder;
    for (int column = 0; column < blocks_.columns(); ++column) {
      Block& block = blocks_(column, row);
      if (block != Block::kBorder && previous != Block::kBorder) {
        block = previous;
      } else if (block != Block::kBorder &&
                 AnyOutlineEncloses((column + 0.5) * kBlockCells, (row + 0.5) * kBlockCells)) {
        block = Block::kInside;
      }
      previous = block;
    }
  }
}

void DataExtent::MarkBorder(const GridPoint& from, const GridPoint& to) {
  const auto block_of = [](double coordinate, int count) {
    return std::clamp(static_cast<int>(std::floor(coordinate / kBlockCells)), 0, count - 1);
  };
  // Steps of at most a cell, each marking a cell all round, leave no gap.
  const int steps = 1 + static_cast<int>(std::hypot(to.u - from.u, to.v - from.v));
  for (int step = 0; step <= steps; ++step) {
    const double u = std::lerp(from.u, to.u, static_cast<double>(step) / steps);
    const double v = std::lerp(from.v, to.v, static_cast<double>(step) / steps);
    for (const double corner_v : {v - 1, v + 1}) {
      for (const double corner_u : {u - 1, u + 1}) {
        blocks_(block_of(corner_u, blocks_.columns()), block_of(corner_v, blocks_.rows())) =
            Block::kBorder;
      }
    }
  }
}

bool DataExtent::AnyOutlineEncloses(double u, double v) const {
  return std::ranges::any_of(outlines_,
                             [&](const Outline& outline) { return Encloses(outline, u, v); });
}

}  // namespace ridgeline
