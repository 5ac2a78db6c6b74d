// Judges lines against the solids of an EdgeMap. As over the ground, each stage runs over many
// lines and queues what it cannot settle:
//
//   1. Tiles  (a lane a strip of tiles)  over their ceilings?
//   2. Cells  (a lane a strip of cells)  over theirs?
//   3. Edges  (a lane an edge)           over it? through it?
//   4. Ends                              in a footprint?
//
// gpu_kernels/sight/edge_cull.glsl makes the same proofs.
// Highway includes this once for each instruction set, hence the toggling guard.
#if defined(RIDGELINE_CULL_SIMD_SOLIDS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef RIDGELINE_CULL_SIMD_SOLIDS_INL_H_
#undef RIDGELINE_CULL_SIMD_SOLIDS_INL_H_
#else
#define RIDGELINE_CULL_SIMD_SOLIDS_INL_H_
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "cull/margin.h"
#include "cull/sight/sight_batch.h"
#include "cull/sight/simd_edges-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ridgeline::HWY_NAMESPACE {

// A line of a batch with its ends lifted. Heights are in the edge map's metres.
struct LiftedLine {
  std::array<int32_t, 2> from, to;  // in fixed point
  float from_m, to_m, sag_m, margin_m;
  int32_t classes;
};

// A line in the edge map's cells. It is cut in strips across its longer ("major") axis, which is
// mirrored if need be so that strips count upward: strip n is then column or row ~n.
struct EdgeTrack {
  HWY_INLINE EdgeTrack(const EdgeMap& map, const CullMargin& terms, const LiftedLine& line)
      : from_m(line.from_m), to_m(line.to_m), under_m(line.margin_m), classes(line.classes) {
    std::array<float, 2> offset;
    std::array<float, 2> extent;
    for (int axis = 0; axis < 2; ++axis) {
      const int bits = map.layout.cell_bits;
      const float per_unit = 1 / static_cast<float>(1 << bits);
      start[axis] = (line.from[axis] >> bits) - map.layout.first_cell[axis];
      offset[axis] = static_cast<float>(line.from[axis] & ((1 << bits) - 1)) * per_unit;
      extent[axis] = static_cast<float>(line.to[axis] - line.from[axis]) * per_unit;
    }
    const float length = std::sqrt(extent[0] * extent[0] + extent[1] * extent[1]);
    const float per_length = 1 / length;
    path = {offset[0], offset[1], extent[0] * per_length, extent[1] * per_length, length};
    margin = terms.edge_fixed + terms.edge_per_cell * length;
    climb_m = (line.to_m - line.from_m - line.sag_m) * per_length;
    bend_m = line.sag_m * per_length * per_length;
    // The line is tested at the ends of an interval, and dips between them: once over a strip, and
    // once more over a footprint.
    const float longest =
        std::min(length, std::max(map.layout.widest_cells, 1.5F * EdgeMap::kTileSide));
    over_m = line.margin_m + bend_m * longest * longest / 2;

    major = static_cast<int>(std::abs(extent[1]) > std::abs(extent[0]));
    mirror = -static_cast<int>(extent[major] < 0);
    first_strip = start[major] ^ mirror;
    strip_offset = std::abs(offset[major] + static_cast<float>(mirror));
    last_strip = first_strip + static_cast<int>(strip_offset + std::abs(extent[major]));
    per_strip = length / std::abs(extent[major]);
    minor_offset = offset[1 - major];
    minor_step = extent[1 - major] * per_length;
  }

  HWY_INLINE Floats HeightAt(Floats s) const {
    return hn::MulAdd(s, hn::MulAdd(s, Splat(bend_m), Splat(climb_m)), Splat(from_m));
  }
  HWY_INLINE Heading PathIn(int column, int row) const {
    return {path.u - static_cast<float>(column - start[0]),
            path.v - static_cast<float>(row - start[1]), path.du, path.dv, path.length};
  }

  std::array<int, 2> start;  // the cell that `path` counts from
  Heading path;
  float margin;  // in cells
  float from_m, to_m, climb_m, bend_m;
  float under_m, over_m;  // the margins for passing under and over
  int32_t classes;
  int major, mirror, first_strip, last_strip;
  float strip_offset, per_strip, minor_offset, minor_step;
  bool in_doubt = false;
  bool blocked = false;
};

class SolidCuller {
 public:
  void Restart(const EdgeMap& map, const CullMargin& margin) {
    map_ = &map;
    margin_ = &margin;
    tracks_.clear();
    spans_.clear();
    parts_.clear();
  }

  HWY_INLINE void Add(const LiftedLine& line) {
    const auto index = static_cast<int32_t>(tracks_.size());
    tracks_.push_back(EdgeTrack(*map_, *margin_, line));
    EdgeTrack& track = tracks_.back();
    const float lowest_m = std::min(line.from_m, line.to_m) - line.sag_m / 4 - track.over_m;
    if (lowest_m > map_->layout.ceiling_m) return;
    track.in_doubt = !(track.margin < EdgeMap::kPadCells / 2) || track.path.length == 0;
    if (track.in_doubt) return;
    for (int strip = track.first_strip & -kTileSide; strip <= track.last_strip;
         strip += kGroup * kTileSide) {
      spans_.push_back({index, strip});
    }
  }

  void Cull() {
    InPasses</*kTiles=*/true>(spans_, [this](const Span* spans) {
      for (size_t i = 0; i < low_.size(); ++i) {
        const Span& span = spans[low_[i] / kPlacesPerSpan];
        parts_.push_back({span.track, span.first_strip + low_[i] % kGroup * kTileSide});
      }
    });
    // Most lines that are blocked are blocked early, so each one's first span goes first.
    for (const bool first : {true, false}) {
      spans_.resize(parts_.size());
      size_t count = 0;
      int32_t previous = -1;
      for (const Span& part : parts_) {
        spans_[count] = part;
        count +=
            static_cast<size_t>(((part.track != previous) == first) & !tracks_[part.track].blocked);
        previous = part.track;
      }
      spans_.resize(count);
      InPasses</*kTiles=*/false>(spans_, [this](const Span* spans) { TestCells(spans); });
    }
  }

  // Of the lines in the order that they were added.
  HWY_INLINE Verdict VerdictOf(size_t index) const {
    const EdgeTrack& track = tracks_[index];
    if (track.blocked) return Verdict::kBlocked;
    const bool clear = !track.in_doubt && IsOutside(track, 0, track.from_m) &&
                       IsOutside(track, track.path.length, track.to_m);
    return clear ? Verdict::kClear : Verdict::kUndecided;
  }

 private:
  static constexpr int kTileSide = EdgeMap::kTileSide;
  static_assert(kTileSide == kGroup);
  // In a strip a line stays within two tiles or cells: those at its start, and those at its end.
  static constexpr int kPlacesPerSpan = 2 * kGroup;
  static constexpr size_t kSpansPerPass = 32;

  // Eight strips of one track.
  struct Span {
    int32_t track;
    int32_t first_strip;
  };
  template <typename T>
  using Places = std::array<T, kSpansPerPass * kPlacesPerSpan>;

  // Names the places under some of a span's strips. Off the line or the map, `lows_` is
  // unreachable.
  template <bool kTiles>
  HWY_INLINE void Want(const Span& span, int part, size_t first_place) {
    constexpr int kBits = kTiles ? EdgeMap::kTileBits : 0;
    const EdgeTrack& track = tracks_[span.track];
    const Ints strip = hn::ShiftLeft<kBits>(hn::Iota(kInts, part)) + Splat(span.first_strip);
    const Floats strips_in = ToFloats(strip - Splat(track.first_strip)) - Splat(track.strip_offset);
    const Floats begin = hn::Max(strips_in * Splat(track.per_strip), Splat(0.0F));
    const Floats end = hn::Min((strips_in + Splat(1.0F * (1 << kBits))) * Splat(track.per_strip),
                               Splat(track.path.length));
    const Floats low_m = hn::Min(track.HeightAt(begin), track.HeightAt(end)) - Splat(track.over_m);
    const auto minor_at = [&](Floats s) {
      const Floats cells =
          hn::Floor(hn::MulAdd(s, Splat(track.minor_step), Splat(track.minor_offset)));
      return hn::ShiftRight<kBits>(WholeToInts(cells) + Splat(track.start[1 - track.major]));
    };
    const Ints major = hn::ShiftRight<kBits>(hn::Xor(strip, Splat(track.mirror)));
    const Ints first = minor_at(begin);
    // Only rounding takes it further, and the places' padding covers that.
    const Ints second = hn::Min(hn::Max(minor_at(end), first - Splat(1)), first + Splat(1));
    const auto along_v = Splat(track.major) == Splat(1);
    const auto want = [&](Ints minor, Mask wanted, size_t place) {
      const auto clamp = [&](Ints value, int tiles) {
        return hn::Min(hn::Max(value, Splat(0)), Splat((tiles * kTileSide >> kBits) - 1));
      };
      const Ints column = hn::IfThenElse(along_v, minor, major);
      const Ints row = hn::IfThenElse(along_v, major, minor);
      const Ints on_column = clamp(column, map_->tiles.columns());
      const Ints on_row = clamp(row, map_->tiles.rows());
      const Mask on_map = hn::RebindMask(kFloats, hn::And(on_column == column, on_row == row));
      constexpr int kToTiles = EdgeMap::kTileBits - kBits;
      hn::Store(hn::ShiftRight<kToTiles>(on_row) * Splat(map_->tiles.columns()) +
                    hn::ShiftRight<kToTiles>(on_column),
                kInts, &tiles_[place]);
      hn::Store(hn::IfThenElse(hn::And(wanted, on_map), low_m, Splat(kUnreachable)), kFloats,
                &lows_m_[place]);
      if constexpr (!kTiles) {
        hn::Store(column, kInts, &columns_[place]);
        hn::Store(row, kInts, &rows_[place]);
        const Ints within = Splat(kTileSide - 1);
        hn::Store(hn::ShiftLeft<EdgeMap::kTileBits>(hn::And(row, within)) + hn::And(column, within),
                  kInts, &cells_[place]);
      }
    };
    want(first, begin <= end, first_place + part);
    want(second, hn::AndNot(hn::RebindMask(kFloats, first == second), begin <= end),
         first_place + kGroup + part);
  }

  // Leaves in `low_` the places that a line does not pass over, or for tiles the strips with such a
  // place, and calls `use` with the pass's spans.
  template <bool kTiles, typename Use>
  HWY_INLINE void InPasses(const std::vector<Span>& spans, Use use) {
    const EdgeMap::Tile* tiles = map_->tiles.values().data();
    const EdgeMap::Cell* cells = map_->cells.span().data();
    for (size_t first = 0; first < spans.size(); first += kSpansPerPass) {
      const size_t places = std::min(kSpansPerPass, spans.size() - first) * kPlacesPerSpan;
      for (size_t place = 0; place < places; place += kPlacesPerSpan) {
        for (int part = 0; part < kGroup; part += kLanes)
          Want<kTiles>(spans[first + place / kPlacesPerSpan], part, place);
      }
      for (size_t place = 0; place < places; ++place) {
        if constexpr (kTiles) {
          ceilings_m_[place] = tiles[tiles_[place]].ceiling_m;
        } else {
          cells_[place] += static_cast<int32_t>(tiles[tiles_[place]].first_cell);
          ceilings_m_[place] = cells[cells_[place]].ceiling_m;
        }
      }
      low_.Restart(places);
      const auto is_low = [this](int32_t place) {
        return hn::Load(kFloats, &lows_m_[place]) <= hn::Load(kFloats, &ceilings_m_[place]);
      };
      for (int32_t place = 0; place < static_cast<int32_t>(places); place += kPlacesPerSpan) {
        for (int32_t part = place; part < place + kGroup; part += kLanes) {
          if constexpr (kTiles) {
            low_.AppendLanes(hn::Or(is_low(part), is_low(part + kGroup)), part, 0);
          } else {
            low_.AppendLanes(is_low(part), part, 0);
            low_.AppendLanes(is_low(part + kGroup), part + kGroup, 0);
          }
        }
      }
      use(&spans[first]);
    }
  }

  HWY_INLINE void TestCells(const Span* spans) {
    // Most cells have two or three blocks, and asking how many would cost a mispredicted branch.
    constexpr size_t kAhead = 8;
    constexpr size_t kAheadBytes = 3 * sizeof(EdgeMap::Block);
    const auto* blocks = reinterpret_cast<const char*>(map_->blocks.span().data());
    for (size_t i = 0; i < low_.size() + kAhead; ++i) {
      if (i < low_.size()) {
        const EdgeMap::Cell& cell = map_->cells[cells_[low_[i]]];
        const size_t last = std::max(cell.blocks, 1U) * sizeof(EdgeMap::Block) - 1;
        for (size_t at = 0; at < kAheadBytes; at += 64) {
          __builtin_prefetch(blocks + cell.first_block * sizeof(EdgeMap::Block) +
                             std::min(at, last));
        }
      }
      if (i < kAhead) continue;
      const int32_t place = low_[i - kAhead];
      EdgeTrack& track = tracks_[spans[place / kPlacesPerSpan].track];
      if (!track.blocked)
        TestCell(track, map_->cells[cells_[place]], track.PathIn(columns_[place], rows_[place]),
                 lows_m_[place]);
    }
  }

  // May leave out edges whose ceilings are under `low_m`.
  template <typename Visit>
  HWY_INLINE void ForEachEdge(const EdgeMap::Cell& cell, const Heading& path, float low_m,
                              Visit visit) const {
    const float deepest = (cell.ceiling_m - low_m) * EdgeMap::kStepsPerMetre;
    for (uint32_t i = cell.first_block;
         i < cell.first_block + cell.blocks && map_->blocks[i].ceiling_drop[0] <= deepest; ++i) {
      for (int first = 0; first < EdgeMap::kBlockEdges; first += kLanes)
        visit(EdgeLanes(map_->blocks[i], first, path));
    }
  }

  HWY_INLINE void TestCell(EdgeTrack& track, const EdgeMap::Cell& cell, const Heading& path,
                           float low_m) const {
    Mask in_doubt = hn::FirstN(kFloats, 0);
    Mask blocked = in_doubt;
    ForEachEdge(cell, path, low_m, [&](const EdgeLanes& edges) {
      const Floats reach = edges.radius + Splat(track.margin);
      const auto [begin, end] = edges.WhereNear(path, reach);
      const Mask near = hn::And(hn::And(edges.IsOf(track.classes), edges.IsNear(reach)),
                                hn::And(end >= Splat(0.0F), begin <= Splat(path.length)));
      const Floats first_m = track.HeightAt(hn::Max(begin, Splat(0.0F)));
      const Floats last_m = track.HeightAt(hn::Min(end, Splat(path.length)));
      const auto height = [&](Ints drop) {
        return hn::NegMulAdd(ToFloats(drop), Splat(1.0F / EdgeMap::kStepsPerMetre),
                             Splat(cell.ceiling_m));
      };
      const Mask over = hn::Min(first_m, last_m) - Splat(track.over_m) >
                        height(edges.Load(edges.block.ceiling_drop));
      const Ints floor_drop = edges.Load(edges.block.floor_drop);
      const Mask under =
          hn::And(hn::RebindMask(kFloats, floor_drop < Splat(int32_t{EdgeMap::kNoFloor})),
                  hn::Max(first_m, last_m) + Splat(track.under_m) < height(floor_drop));
      in_doubt = hn::Or(in_doubt, hn::AndNot(over, near));
      blocked = hn::Or(blocked, hn::And(hn::And(near, under),
                                        edges.IsCrossed(path, Splat(track.margin), begin, end)));
    });
    track.in_doubt |= Any(in_doubt);
    track.blocked = Any(blocked);
  }

  // Whether an end is over all solids, or in no footprint. Going to it from the cell's reference
  // point, each edge that is crossed enters or leaves one.
  HWY_INLINE bool IsOutside(const EdgeTrack& track, float s, float height_m) const {
    const float u = track.path.u + s * track.path.du;
    const float v = track.path.v + s * track.path.dv;
    const int column = track.start[0] + static_cast<int>(std::floor(u));
    const int row = track.start[1] + static_cast<int>(std::floor(v));
    const EdgeMap::Cell* cell = map_->CellAt(column, row);
    if (cell == nullptr || height_m - track.over_m > cell->ceiling_m) return true;
    const auto [from_u, from_v] = EdgeMap::kReference;
    const float du = u - std::floor(u) - from_u;
    const float dv = v - std::floor(v) - from_v;
    const float length = std::sqrt(du * du + dv * dv);
    if (length < track.margin) return false;
    const Heading path{from_u, from_v, du / length, dv / length, length};
    int footprints = cell->footprints;
    bool unsure = false;
    ForEachEdge(*cell, path, -kUnreachable, [&](const EdgeLanes& edges) {
      const Floats margin = Splat(track.margin);
      const auto [begin, end] = edges.WhereNear(path, margin);
      const Mask bounds_footprint = hn::And(edges.IsOf(kAllClasses), edges.radius == Splat(0.0F));
      const Mask near = hn::And(hn::And(bounds_footprint, edges.IsNear(margin)),
                                hn::And(end >= Splat(0.0F), begin <= Splat(length)));
      const Mask enters = edges.aside0 > edges.aside1;
      footprints += static_cast<int>(hn::CountTrue(kFloats, hn::And(enters, near))) -
                    static_cast<int>(hn::CountTrue(kFloats, hn::AndNot(enters, near)));
      unsure |= Any(hn::AndNot(edges.IsCrossed(path, margin, begin, end), near));
    });
    return !unsure && footprints == 0;
  }

  const EdgeMap* map_ = nullptr;
  const CullMargin* margin_ = nullptr;
  std::vector<EdgeTrack> tracks_;
  std::vector<Span> spans_, parts_;
  WorkQueue low_;
  alignas(64) Places<int32_t> tiles_, cells_, columns_, rows_;
  Places<float> lows_m_, ceilings_m_;
};

}  // namespace ridgeline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
