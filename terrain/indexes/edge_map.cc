#include "terrain/indexes/edge_map.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "terrain/features/volume.h"
#include "terrain/ground/ground.h"
#include "terrain/indexes/solid_outlines.h"

namespace ridgeline {
namespace {

// About two houses. Smaller cells mean more steps for a clear line, and larger ones more edges.
constexpr double kCellM = 32;
constexpr double kMaxEdgeTiles = 1 << 23;
constexpr int kTileSide = EdgeMap::kTileSide;
// With these, an edge that a cell knows of has both ends within the ±4 cells of its 16 bits.
constexpr double kMaxRadiusCells = 0.25;
constexpr double kLongestEdgeCells = 2;

float RoundUp(double value) {
  return std::nextafter(static_cast<float>(value), std::numeric_limits<float>::infinity());
}

// Round the solids, as far as they are on the grid.
Aabb BoxOfSolids(const Ground& ground, const FeatureSet& set) {
  Aabb box;
  for (const Feature& feature : set.features.imported.span()) {
    if (feature.shape != Shape::kMesh && !HasVolumes(feature, Substance::kSolid)) continue;
    const Aabb own = set.PlanAabbOf(feature).GrownInPlan(feature.trunk_width_m / 2);
    box.Extend(own.low);
    box.Extend(own.high);
  }
  return box.Within(ground.box());
}

// Goes over the outlines twice: to size and bound the cells, and then to fill their blocks.
class EdgeMapBuilder {
 public:
  EdgeMapBuilder(const Ground& ground, const Aabb& solids)
      : ground_(ground),
        base_m_(std::isnan(ground.lowest_m()) ? 0 : ground.lowest_m()),
        cells_(kTileSide * kTileSide) {
    const Vector3 size = solids.high - solids.low;
    const double cell_m = std::max(kCellM, std::sqrt(size.x * size.y / kMaxEdgeTiles) / kTileSide);
    const Aabb terrain = ground.box().GrownInPlan(cell_m);
    // As many bits as a positive int32_t leaves, and few enough to be exact as a float.
    const int spare_bits = 30 - std::ilogb(PlanLength(terrain.high - terrain.low) / cell_m);
    map_.layout = {.west_m = terrain.low.x,
                   .north_m = terrain.high.y,
                   .base_m = base_m_,
                   .cell_m = cell_m,
                   .cell_bits = std::clamp(spare_bits, 0, 20)};
    // A spare cell all round lets a culler cut its line to the map without a margin.
    const Vector3 first = ToMap({solids.low.x, solids.high.y});
    map_.layout.first_cell = {static_cast<int>(first.x) - 1, static_cast<int>(first.y) - 1};
    const Vector3 last = ToMap({solids.high.x, solids.low.y});
    map_.tiles = Grid<EdgeMap::Tile>(static_cast<int>(last.x + 1) / kTileSide + 1,
                                     static_cast<int>(last.y + 1) / kTileSide + 1);
  }

  EdgeMap Build(const FeatureSet& set) && {
    const double max_radius_m = kMaxRadiusCells * map_.layout.cell_m;
    ForEachSolidOutline(ground_, set, max_radius_m, [this](const auto& solid) { Measure(solid); });
    uint32_t blocks = 0;
    for (EdgeMap::Cell& cell : cells_) {
      cell.blocks = (cell.blocks + EdgeMap::kBlockEdges - 1) / EdgeMap::kBlockEdges;
      cell.first_block = std::exchange(blocks, blocks + cell.blocks);
    }
    map_.blocks = Array<EdgeMap::Block>(blocks, {});
    filled_.resize(cells_.size());
    ForEachSolidOutline(ground_, set, max_radius_m, [this](const auto& solid) { Fill(solid); });
    for (size_t i = 0; i < cells_.size(); ++i) SortEdges(cells_[i], filled_[i]);
    map_.cells = ToArray(cells_);
    return std::move(map_);
  }

 private:
  Vector3 ToMap(const Vector3& working) const {
    const EdgeMap::Layout& layout = map_.layout;
    return {(working.x - layout.west_m) / layout.cell_m - layout.first_cell[0],
            (layout.north_m - working.y) / layout.cell_m - layout.first_cell[1]};
  }
  int Columns() const { return map_.tiles.columns() * kTileSide; }
  int Rows() const { return map_.tiles.rows() * kTileSide; }
  static std::array<int, 2> CellsBetween(double low, double high, int count) {
    return {static_cast<int>(std::clamp<double>(std::floor(low), 0, count)),
            static_cast<int>(std::clamp<double>(std::floor(high), -1, count - 1))};
  }

  size_t IndexOf(int column, int row) {
    EdgeMap::Tile& tile = map_.tiles(column / kTileSide, row / kTileSide);
    if (tile.first_cell == 0) {
      tile.first_cell = cells_.size();
      cells_.resize(cells_.size() + kTileSide * kTileSide);
    }
    return tile.first_cell + row % kTileSide * kTileSide + column % kTileSide;
  }

  EdgeMap::Cell& Raise(int column, int row, double ceiling_m) {
    const size_t index = IndexOf(column, row);
    for (float* bound : {&cells_[index].ceiling_m, &map_.layout.ceiling_m,
                         &map_.tiles(column / kTileSide, row / kTileSide).ceiling_m}) {
      *bound = std::max(*bound, RoundUp(ceiling_m - base_m_));
    }
    return cells_[index];
  }

  double RadiusCells(const OutlineEdge& edge) const { return edge.radius_m / map_.layout.cell_m; }

  // Calls `visit(column, row, a, b)` for each short piece of the edge, in each cell that it nears.
  template <typename Visit>
  void ForEachPlace(const OutlineEdge& edge, Visit visit) const {
    // Rows count southward, which mirrors the plan; swapping the ends keeps the solid on the left.
    const Vector3 from = ToMap(edge.to);
    const Vector3 step = ToMap(edge.from) - from;
    const double reach = RadiusCells(edge) + EdgeMap::kPadCells;
    const Interval kept = Interval{}
                              .Within(WhereBetween(from.x, step.x, -1, Columns() + 1))
                              .Within(WhereBetween(from.y, step.y, -1, Rows() + 1));
    if (kept.empty()) return;
    const int pieces =
        1 + static_cast<int>(PlanLength(step) * (kept.end - kept.begin) / kLongestEdgeCells);
    for (int piece = 0; piece < pieces; ++piece) {
      const Vector3 a = from + std::lerp(kept.begin, kept.end, 1.0 * piece / pieces) * step;
      const Vector3 b = from + std::lerp(kept.begin, kept.end, (piece + 1.0) / pieces) * step;
      const auto [first_row, last_row] =
          CellsBetween(std::min(a.y, b.y) - reach, std::max(a.y, b.y) + reach, Rows());
      for (int row = first_row; row <= last_row; ++row) {
        const Interval near =
            Interval{}.Within(WhereBetween(a.y, b.y - a.y, row - reach, row + 1 + reach));
        if (near.empty()) continue;
        const auto [west, east] =
            std::minmax({std::lerp(a.x, b.x, near.begin), std::lerp(a.x, b.x, near.end)});
        const auto [first, last] = CellsBetween(west - reach, east + reach, Columns());
        for (int column = first; column <= last; ++column) visit(column, row, a, b);
      }
    }
  }

  void Measure(const SolidOutline& solid) {
    for (const OutlineEdge& edge : solid.edges) {
      ForEachPlace(edge, [&](int column, int row, const Vector3& /*a*/, const Vector3& /*b*/) {
        ++Raise(column, row, edge.ceiling_m).blocks;  // Counts edges, for now.
      });
    }
    if (solid.edges.front().radius_m == 0) CountFootprint(solid);
  }

  void CountFootprint(const SolidOutline& solid) {
    const auto [reference_u, reference_v] = EdgeMap::kReference;
    Aabb box;
    crossings_.clear();
    for (const OutlineEdge& edge : solid.edges) {
      const Vector3 a = ToMap(edge.from) - Vector3{reference_u, reference_v};
      const Vector3 b = ToMap(edge.to) - Vector3{reference_u, reference_v};
      box.Extend(a);
      const auto [first, last] = CellsBetween(std::min(a.y, b.y), std::max(a.y, b.y), Rows());
      for (int row = first; row <= last; ++row) {
        if ((a.y > row) == (b.y > row)) continue;
        crossings_.emplace_back(row, a.x + (row - a.y) / (b.y - a.y) * (b.x - a.x));
      }
    }
    map_.layout.widest_cells =
        std::max(map_.layout.widest_cells, RoundUp(PlanLength(box.high - box.low)));
    std::ranges::sort(crossings_);
    for (size_t i = 1; i < crossings_.size(); i += 2) {
      const auto [first, last] =
          CellsBetween(crossings_[i - 1].second + 1, crossings_[i].second, Columns());
      for (int column = first; column <= last; ++column) {
        ++Raise(column, crossings_[i].first, solid.edges.front().ceiling_m).footprints;
      }
    }
  }

  void Fill(const SolidOutline& solid) {
    for (const OutlineEdge& edge : solid.edges) {
      ForEachPlace(edge, [&](int column, int row, const Vector3& a, const Vector3& b) {
        const size_t index = IndexOf(column, row);
        const uint32_t place = filled_[index]++;
        const EdgeMap::Cell& cell = cells_[index];
        EdgeMap::Block& block = map_.blocks[cell.first_block + place / EdgeMap::kBlockEdges];
        const auto set = [place](EdgeMap::Block::Column& lanes, double value) {
          lanes[place % EdgeMap::kBlockEdges] =
              static_cast<int16_t>(std::min<double>(value, EdgeMap::kNoFloor));
        };
        const auto steps = [](double cells) { return cells * EdgeMap::kStepsPerCell; };
        const auto drop = [&](double height_m) {
          return (cell.ceiling_m - (height_m - base_m_)) * EdgeMap::kStepsPerMetre;
        };
        set(block.u0, std::round(steps(a.x - column)));
        set(block.v0, std::round(steps(a.y - row)));
        set(block.u1, std::round(steps(b.x - column)));
        set(block.v1, std::round(steps(b.y - row)));
        set(block.radius, std::ceil(steps(RadiusCells(edge))));
        set(block.classes, MaskOf(solid.feature_class));
        set(block.ceiling_drop, std::floor(drop(edge.ceiling_m)));
        set(block.floor_drop, std::ceil(drop(edge.floor_m)));
      });
    }
  }

  void SortEdges(const EdgeMap::Cell& cell, uint32_t count) {
    using Block = EdgeMap::Block;
    constexpr std::array kColumns{&Block::ceiling_drop, &Block::floor_drop, &Block::u0,
                                  &Block::v0,           &Block::u1,         &Block::v1,
                                  &Block::radius,       &Block::classes};
    const auto for_each_value = [&](auto visit) {
      for (uint32_t edge = 0; edge < count; ++edge) {
        Block& block = map_.blocks[cell.first_block + edge / EdgeMap::kBlockEdges];
        for (size_t i = 0; i < kColumns.size(); ++i)
          visit((block.*kColumns[i])[edge % EdgeMap::kBlockEdges], sorted_[edge][i]);
      }
    };
    sorted_.resize(count);
    for_each_value([](int16_t& stored, int16_t& copy) { copy = stored; });
    std::ranges::sort(sorted_);
    for_each_value([](int16_t& stored, int16_t& copy) { stored = copy; });
  }

  const Ground& ground_;
  const double base_m_;
  EdgeMap map_;
  std::vector<EdgeMap::Cell> cells_;
  std::vector<std::array<int16_t, 8>> sorted_;
  std::vector<uint32_t> filled_;                   // edges so far, by cell
  std::vector<std::pair<int, double>> crossings_;  // row, then column
};

}  // namespace

EdgeMap EdgeMap::Of(const Ground& ground, const FeatureSet& set) {
  const Aabb solids = BoxOfSolids(ground, set).GrownInPlan(1);
  if (!(solids.low.x <= solids.high.x && solids.low.y <= solids.high.y)) return {};
  return EdgeMapBuilder(ground, solids).Build(set);
}

}  // namespace ridgeline
