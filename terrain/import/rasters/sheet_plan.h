// A SheetPlan is one rectangle of a mosaic that its tiles fill, and its place in the working frame.
// Tiles in any other shape make several, so that no sheet holds posts that no file has.
#pragma once

#include <array>
#include <vector>

#include "terrain/ground/sheet.h"
#include "terrain/import/rasters/working_frame.h"

namespace ridgeline {

struct SheetPlan {
  // A pixel of the mosaic, on the sheet's grid.
  GridPoint ToGrid(const Eigen::Vector2d& pixel) const;

  Eigen::AlignedBox2i pixels;
  std::vector<size_t> tiles;  // that it reads, in order
  // Whether its columns, and its rows, run the other way from the mosaic's.
  std::array<bool, 2> flips{};
  SheetMap map;
};

// Empty if some part of the mosaic bends too much in the frame, and must be resampled.
absl::StatusOr<std::vector<SheetPlan>> PlanSheets(const Mosaic& mosaic, const WorkingFrame& frame);

}  // namespace ridgeline
