// EdgeMap: the conservative picture of solid features that cullers prove things against: the edges
// of their outlines, rounded to 16 bits and sorted into square cells.
//
// A line that passes over every edge that it may cross, and has neither end over a footprint, is
// clear. One that surely crosses an edge below its floor is blocked. Edges keep their shape to a
// few millimetres, whatever the spacing of the ground's posts.
//
// Positions are in the map's own cells, which run east and south from the terrain's north-west
// corner in the working frame, where outlines are straight. Heights are metres above its base.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "base/array.h"
#include "base/grid.h"
#include "terrain/features/features.h"
#include "terrain/ground/ground.h"

namespace ridgeline {

struct EdgeMap {
  static constexpr uint32_t kVersion = 2;
  static constexpr int kTileBits = 3;
  static constexpr int kTileSide = 1 << kTileBits;  // in cells
  static constexpr int kBlockEdges = 8;
  static constexpr int kStepsPerCell = 8192;
  static constexpr int kStepsPerMetre = 32;
  static constexpr int16_t kNoFloor = 0x7FFF;
  // A cell knows of all that is this near it, so a walk from cell to cell need not be exact.
  static constexpr float kPadCells = 1.0F / 64;
  // A point in each cell that grid-aligned outlines are unlikely to pass through.
  static constexpr std::array<float, 2> kReference{0.48171997F, 0.51708984F};
  static constexpr float kNothing = -1e30F;

  struct Layout {
    double units_per_m() const { return std::ldexp(1 / cell_m, cell_bits); }

    double west_m = 0;
    double north_m = 0;
    double base_m = 0;
    double cell_m = 1;
    std::array<int32_t, 2> first_cell{};  // of the first tile
    int32_t cell_bits = 0;                // fixed-point units to a cell, as a power of two
    int32_t unused = 0;                   // so that a database holds no padding
    float ceiling_m = kNothing;
    float widest_cells = 0;  // no footprint is longer across
  };
  // The first tile's worth of cells is empty, and stands for every empty tile.
  struct Tile {
    float ceiling_m = kNothing;
    uint32_t first_cell = 0;
  };
  struct Cell {
    float ceiling_m = kNothing;
    uint32_t first_block = 0;
    uint32_t blocks = 0;
    int32_t footprints = 0;  // that hold the reference point
  };
  // Eight edges, in columns. A cell's are in order, highest first. Unused places have no class.
  struct alignas(16) Block {
    using Column = std::array<int16_t, kBlockEdges>;

    // Steps from the cell's north-west corner.
    Column u0, v0, u1, v1;
    // In steps. An edge with none bounds a footprint, which lies on its left in (u, v).
    Column radius;
    Column classes;
    // Steps down from the cell's ceiling: to above the solid, and to where the edge is surely
    // solid.
    Column ceiling_drop, floor_drop;
  };

  // A floor holds for a pane that is this far inside the solid, and this much shorter at each end.
  static constexpr double kPaneDepthM = 0.002;
  static constexpr double kPaneTrimM = 0.006;

  static EdgeMap Of(const Ground& ground, const FeatureSet& set);

  bool empty() const { return cells.empty(); }
  // Null off the map, where there are no solids.
  const Cell* CellAt(int column, int row) const {
    if (column < 0 || row < 0 || column >= tiles.columns() * kTileSide ||
        row >= tiles.rows() * kTileSide)
      return nullptr;
    return &cells[tiles(column / kTileSide, row / kTileSide).first_cell +
                  row % kTileSide * kTileSide + column % kTileSide];
  }

  template <typename Self, typename Visit>
  static void ForEachMember(Self& self, Visit&& visit) {
    visit("layout", self.layout);
    visit("tiles", self.tiles);
    visit("cells", self.cells);
    visit("blocks", self.blocks);
  }

  Layout layout;
  Grid<Tile> tiles;
  Array<Cell> cells;
  Array<Block> blocks;
};

}  // namespace ridgeline
