// Judges one line against the solids of an EdgeMap, a vector of edges at a time.
// gpu_kernels/edge_cull.glsl makes the same proofs.
// Highway includes this once for each instruction set, hence the toggling guard.
#if defined(RIDGELINE_CPU_EXACT_SIMD_EDGES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef RIDGELINE_CPU_EXACT_SIMD_EDGES_INL_H_
#undef RIDGELINE_CPU_EXACT_SIMD_EDGES_INL_H_
#else
#define RIDGELINE_CPU_EXACT_SIMD_EDGES_INL_H_
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "cpu_exact/simd_support-inl.h"
#include "terrain/cull_batch.h"
#include "terrain/cull_margin.h"
#include "terrain/edge_map.h"

HWY_BEFORE_NAMESPACE();
namespace ridgeline::HWY_NAMESPACE {

// A line of a batch with its ends lifted. Heights are in the edge map's metres.
struct LiftedLine {
  std::array<int32_t, 2> from, to;  // in fixed point
  float from_m, to_m, sag_m, margin_m;
  int32_t classes;
};

// A straight path in plan, in cells from the corner of some cell.
struct Heading {
  float u, v;
  float du, dv;  // a unit vector
  float length;
};

// Edges in the axes of a heading.
struct EdgeLanes {
  HWY_INLINE EdgeLanes(const EdgeMap::Block& block, int first, const Heading& path)
      : block(block), first(first) {
    const auto offset = [&](const EdgeMap::Block::Column& steps, float start) {
      return hn::MulSub(ToFloats(Load(steps)), Splat(1.0F / EdgeMap::kStepsPerCell), Splat(start));
    };
    u0 = offset(block.u0, path.u);
    v0 = offset(block.v0, path.v);
    u1 = offset(block.u1, path.u);
    v1 = offset(block.v1, path.v);
    aside0 = hn::MulSub(v0, Splat(path.du), u0 * Splat(path.dv));
    aside1 = hn::MulSub(v1, Splat(path.du), u1 * Splat(path.dv));
    radius = ToFloats(Load(block.radius)) * Splat(1.0F / EdgeMap::kStepsPerCell);
  }

  HWY_INLINE Ints Load(const EdgeMap::Block::Column& column) const {
    return hn::PromoteTo(kInts, hn::LoadU(hn::Rebind<int16_t, decltype(kInts)>(), &column[first]));
  }
  HWY_INLINE Mask IsOf(int32_t classes) const {
    return hn::RebindMask(kFloats, hn::And(Load(block.classes), Splat(classes)) > Splat(0));
  }
  // Whether the path, run on both ways, comes within `reach` of an edge.
  HWY_INLINE Mask IsNear(Floats reach) const {
    return hn::And(hn::Min(aside0, aside1) <= reach, hn::Max(aside0, aside1) >= hn::Neg(reach));
  }
  // The stretch of the path outside which it does not.
  HWY_INLINE std::array<Floats, 2> WhereNear(const Heading& path, Floats reach) const {
    const Floats along0 = hn::MulAdd(u0, Splat(path.du), v0 * Splat(path.dv));
    const Floats along1 = hn::MulAdd(u1, Splat(path.du), v1 * Splat(path.dv));
    const Floats per_aside = Splat(1.0F) / hn::Max(hn::Abs(aside0 - aside1), Splat(1e-9F));
    const Floats to_go = hn::IfThenElse(aside0 < aside1, hn::Neg(aside0), aside0);
    const auto along = [&](Floats aside) {
      const Floats share = hn::Min(hn::Max(aside * per_aside, Splat(0.0F)), Splat(1.0F));
      return hn::MulAdd(share, along1 - along0, along0);
    };
    const Floats enters = along(to_go - reach);
    const Floats leaves = along(to_go + reach);
    return {hn::Min(enters, leaves) - reach, hn::Max(enters, leaves) + reach};
  }
  // Whether it surely crosses one between its own ends, given WhereNear.
  HWY_INLINE Mask IsCrossed(const Heading& path, Floats margin, Floats begin, Floats end) const {
    return hn::And(
        hn::And(hn::Min(aside0, aside1) < hn::Neg(margin), hn::Max(aside0, aside1) > margin),
        hn::And(begin > Splat(0.0F), end < Splat(path.length)));
  }

  const EdgeMap::Block& block;
  int first;
  Floats u0, v0, u1, v1, aside0, aside1, radius;
};

class EdgeWalk {
 public:
  HWY_INLINE EdgeWalk(const EdgeMap& map, const CullMargin& margin, const LiftedLine& line)
      : map_(map), line_(line) {
    std::array<float, 2> offset;
    std::array<float, 2> extent;
    for (int axis = 0; axis < 2; ++axis) {
      const int bits = map.layout.cell_bits[axis];
      const float per_unit = 1 / static_cast<float>(1 << bits);
      start_[axis] = (line.from[axis] >> bits) - map.layout.first_cell[axis];
      offset[axis] = static_cast<float>(line.from[axis] & ((1 << bits) - 1)) * per_unit;
      extent[axis] = static_cast<float>(line.to[axis] - line.from[axis]) * per_unit;
    }
    const float length = std::sqrt(extent[0] * extent[0] + extent[1] * extent[1]);
    const float per_length = 1 / length;
    path_ = {offset[0], offset[1], extent[0] * per_length, extent[1] * per_length, length};
    margin_ = margin.edge_fixed + margin.edge_per_cell * length;
    climb_m_ = (line.to_m - line.from_m - line.sag_m) * per_length;
    bend_m_ = line.sag_m * per_length * per_length;
    // The line is tested at the ends of a stretch, and dips between them: once over a step of the
    // walk, and once more over a footprint.
    const float longest = std::min(length, std::max(map.layout.widest_cells, 1.5F * kTileSide));
    over_m_ = line.margin_m + bend_m_ * longest * longest / 2;
  }

  HWY_INLINE Verdict Run() {
    if (std::min(line_.from_m, line_.to_m) - line_.sag_m / 4 - over_m_ > map_.layout.ceiling_m) {
      return Verdict::kClear;
    }
    if (!(margin_ < EdgeMap::kPadCells / 2)) return Verdict::kUndecided;
    if (FindsBlocker()) return Verdict::kBlocked;
    const bool clear =
        !in_doubt_ && IsOutside(0, line_.from_m) && IsOutside(path_.length, line_.to_m);
    return clear ? Verdict::kClear : Verdict::kUndecided;
  }

 private:
  static constexpr int kTileSide = 1 << EdgeMap::kTileBits;
  // Takes the walk over a cell's border, whichever way its arithmetic rounds.
  static constexpr float kNudge = EdgeMap::kPadCells / 4;

  struct Place {
    int column;
    int row;
  };

  HWY_INLINE float HeightAt(float s) const { return line_.from_m + s * (climb_m_ + s * bend_m_); }
  HWY_INLINE Floats HeightAt(Floats s) const {
    return hn::MulAdd(s, hn::MulAdd(s, Splat(bend_m_), Splat(climb_m_)), Splat(line_.from_m));
  }
  // Beyond the map it is a cell of the border, which knows of nothing that is out there.
  HWY_INLINE Place PlaceAt(float s) const {
    const auto cell = [s](int start, float offset, float step, int tiles) {
      return std::clamp(start + static_cast<int>(std::floor(offset + s * step)), 0,
                        tiles * kTileSide - 1);
    };
    return {cell(start_[0], path_.u, path_.du, map_.tiles.columns()),
            cell(start_[1], path_.v, path_.dv, map_.tiles.rows())};
  }
  HWY_INLINE const EdgeMap::Tile& TileAt(Place place) const {
    return map_.tiles(place.column >> EdgeMap::kTileBits, place.row >> EdgeMap::kTileBits);
  }
  HWY_INLINE const EdgeMap::Cell& CellAt(Place place) const {
    return map_.cells[TileAt(place).first_cell + (place.row & (kTileSide - 1)) * kTileSide +
                      (place.column & (kTileSide - 1))];
  }
  HWY_INLINE Heading PathIn(Place place) const {
    return {path_.u - static_cast<float>(place.column - start_[0]),
            path_.v - static_cast<float>(place.row - start_[1]), path_.du, path_.dv, path_.length};
  }

  HWY_INLINE bool FindsBlocker() {
    const float per_du = path_.du == 0 ? 1e30F : 1 / path_.du;
    const float per_dv = path_.dv == 0 ? 1e30F : 1 / path_.dv;
    const auto at_column = [&](int column) {
      return (static_cast<float>(column - start_[0]) - path_.u) * per_du;
    };
    const auto at_row = [&](int row) {
      return (static_cast<float>(row - start_[1]) - path_.v) * per_dv;
    };
    const int east = per_du > 0 ? 1 : 0;
    const int south = per_dv > 0 ? 1 : 0;
    const int columns = map_.tiles.columns() * kTileSide;
    const int rows = map_.tiles.rows() * kTileSide;
    const float end = std::min({path_.length, at_column(east * columns), at_row(south * rows)});
    float s = std::max({0.0F, at_column((1 - east) * columns), at_row((1 - south) * rows)});
    while (s <= end) {
      const Place place = PlaceAt(s);
      const auto leave = [&](int side) {
        return kNudge + std::max(s, std::min(at_column((place.column & -side) + east * side),
                                             at_row((place.row & -side) + south * side)));
      };
      const auto passes_over = [&](float next, float ceiling_m) {
        return std::min(HeightAt(s), HeightAt(std::min(next, path_.length))) - over_m_ > ceiling_m;
      };
      float next = leave(kTileSide);
      if (!passes_over(next, TileAt(place).ceiling_m)) {
        next = leave(1);
        const EdgeMap::Cell& cell = CellAt(place);
        if (!passes_over(next, cell.ceiling_m) && CellBlocks(cell, PathIn(place))) return true;
      }
      s = next;
    }
    return false;
  }

  template <typename Visit>
  HWY_INLINE bool AnyEdges(const EdgeMap::Cell& cell, const Heading& path, Visit visit) const {
    for (uint32_t i = cell.first_block; i < cell.first_block + cell.blocks; ++i) {
      for (int first = 0; first < EdgeMap::kBlockEdges; first += kLanes) {
        if (visit(EdgeLanes(map_.blocks[i], first, path))) return true;
      }
    }
    return false;
  }

  HWY_INLINE bool CellBlocks(const EdgeMap::Cell& cell, const Heading& path) {
    return AnyEdges(cell, path, [&](const EdgeLanes& edges) {
      const Floats reach = edges.radius + Splat(margin_);
      const auto [begin, end] = edges.WhereNear(path, reach);
      const Mask near = hn::And(hn::And(edges.IsOf(line_.classes), edges.IsNear(reach)),
                                hn::And(end >= Splat(0.0F), begin <= Splat(path.length)));
      const Floats first_m = HeightAt(hn::Max(begin, Splat(0.0F)));
      const Floats last_m = HeightAt(hn::Min(end, Splat(path.length)));
      const auto height = [&](Ints drop) {
        return hn::NegMulAdd(ToFloats(drop), Splat(1.0F / EdgeMap::kStepsPerMetre),
                             Splat(cell.ceiling_m));
      };
      const Mask over =
          hn::Min(first_m, last_m) - Splat(over_m_) > height(edges.Load(edges.block.ceiling_drop));
      const Ints floor_drop = edges.Load(edges.block.floor_drop);
      const Mask under =
          hn::And(hn::RebindMask(kFloats, floor_drop < Splat(int32_t{EdgeMap::kNoFloor})),
                  hn::Max(first_m, last_m) + Splat(line_.margin_m) < height(floor_drop));
      in_doubt_ |= Any(hn::AndNot(over, near));
      return Any(hn::And(hn::And(near, under), edges.IsCrossed(path, Splat(margin_), begin, end)));
    });
  }

  // Whether an end is over all solids, or in no footprint. Going to it from the cell's reference
  // point, each edge that is crossed enters or leaves one.
  HWY_INLINE bool IsOutside(float s, float height_m) const {
    const Place place = PlaceAt(s);
    const EdgeMap::Cell& cell = CellAt(place);
    if (height_m - over_m_ > cell.ceiling_m) return true;
    const Heading line = PathIn(place);
    const auto [u, v] = EdgeMap::kReference;
    const float du = line.u + s * line.du - u;
    const float dv = line.v + s * line.dv - v;
    const float length = std::sqrt(du * du + dv * dv);
    if (length > 1) return true;  // off the map
    if (length < margin_) return false;
    const Heading path{u, v, du / length, dv / length, length};
    int footprints = cell.footprints;
    const bool unsure = AnyEdges(cell, path, [&](const EdgeLanes& edges) {
      const Floats margin = Splat(margin_);
      const auto [begin, end] = edges.WhereNear(path, margin);
      const Mask near =
          hn::And(hn::And(hn::And(edges.IsOf(kAllClasses), edges.radius == Splat(0.0F)),
                          edges.IsNear(margin)),
                  hn::And(end >= Splat(0.0F), begin <= Splat(length)));
      const Mask enters = edges.aside0 > edges.aside1;
      footprints += static_cast<int>(hn::CountTrue(kFloats, hn::And(enters, near))) -
                    static_cast<int>(hn::CountTrue(kFloats, hn::AndNot(enters, near)));
      return Any(hn::AndNot(edges.IsCrossed(path, margin, begin, end), near));
    });
    return !unsure && footprints == 0;
  }

  const EdgeMap& map_;
  const LiftedLine& line_;
  std::array<int, 2> start_;  // the cell that path_ counts from
  Heading path_;
  float margin_;  // in cells
  float climb_m_, bend_m_;
  float over_m_;  // the margin for passing over
  bool in_doubt_ = false;
};

}  // namespace ridgeline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
