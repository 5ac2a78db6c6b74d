// The geometry of sight lines, spans and strips, a vector at a time.
// Highway includes this once for each instruction set, hence the toggling guard.
#if defined(RIDGELINE_CULL_SIMD_TRACKS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef RIDGELINE_CULL_SIMD_TRACKS_INL_H_
#undef RIDGELINE_CULL_SIMD_TRACKS_INL_H_
#else
#define RIDGELINE_CULL_SIMD_TRACKS_INL_H_
#endif

#include <hwy/highway.h>

#include <array>
#include <cstdint>
#include <vector>

#include "cull/margin.h"
#include "cull/sight/sight_batch.h"
#include "cull/simd_support-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ridgeline::HWY_NAMESPACE {

// Each line of a chunk takes four samples, which are fetched together.
inline constexpr size_t kChunkLines = Fetcher<2>::kCapacity / 4;

// Most blocked ground-level lines are blocked by the slope that an end stands on.
inline constexpr float kEndSampleCells = 2.5F;

// The lines in one vector of a batch. With kBent, they are on a sheet that bends them.
template <bool kBent>
struct LineLanes {
  // In floats relative to the post north-west of it.
  struct End {
    Ints column, row;
    Floats u, v, z;
  };

  HWY_INLINE LineLanes(const SightBatch& batch, size_t first, int fraction_bits)
      : sag(hn::LoadU(kFloats, &batch.sag[first])) {
    const auto load = [&](const std::vector<int32_t>& units) {
      return hn::LoadU(kInts, &units[first]);
    };
    const auto cells = [&](Ints units) {
      return ToFloats(units) * Splat(1 / static_cast<float>(1 << fraction_bits));
    };
    const auto end = [&](Ints u, Ints v, const std::vector<float>& z) {
      const Ints fraction_mask = Splat((1 << fraction_bits) - 1);
      return End{hn::ShiftRightSame(u, fraction_bits), hn::ShiftRightSame(v, fraction_bits),
                 cells(hn::And(u, fraction_mask)), cells(hn::And(v, fraction_mask)),
                 hn::LoadU(kFloats, &z[first])};
    };
    from = end(load(batch.from_u), load(batch.from_v), batch.from_z);
    to = end(load(batch.to_u), load(batch.to_v), batch.to_z);
    const Ints du_units = load(batch.to_u) - load(batch.from_u);
    const Ints dv_units = load(batch.to_v) - load(batch.from_v);
    du = cells(du_units);
    dv = cells(dv_units);
    along_v = hn::RebindMask(kFloats, hn::Abs(du_units) < hn::Abs(dv_units));
    length = hn::Max(hn::Abs(du), hn::Abs(dv));
    per_length = Splat(1.0F) / hn::Max(length, Splat(SightBatch::kShortestCells));
    if constexpr (kBent) {
      skew = hn::LoadU(kFloats, &batch.skew[first]);
      curl = hn::LoadU(kFloats, &batch.curl[first]);
      stray = hn::LoadU(kFloats, &batch.stray[first]);
    }
  }

  // Once the ends are lifted. A climb that is uneven along the major axis is one more sag.
  HWY_INLINE void TakeInSkew() {
    if constexpr (kBent) sag = hn::MulAdd(to.z - from.z, skew, sag);
  }

  // From an end, to the point that is the fraction t of the way from it; t is negative from `to`.
  HWY_INLINE std::array<Floats, 2> OffsetAt(const End& end, Floats t) const {
    const Floats u = hn::MulAdd(t, du, end.u);
    const Floats v = hn::MulAdd(t, dv, end.v);
    if constexpr (!kBent) return {u, v};
    const Floats across = curl * hn::NegMulAdd(t, t, hn::Abs(t));
    return {u + hn::IfThenElseZero(along_v, across), v + hn::IfThenZeroElse(along_v, across)};
  }

  HWY_INLINE Floats Margin(const CullMargin::OverGround& margin) const {
    const Floats widest_gap = hn::Min(per_length, Splat(1.0F));
    const Floats dip = kBent ? hn::Abs(sag) : sag;
    return (kBent ? stray + Splat(margin.fixed) : Splat(margin.fixed)) +
           Splat(margin.per_cell) * length +
           Splat(margin.per_level) * (hn::Abs(from.z) + hn::Abs(to.z) + dip) *
               hn::Max(per_length, Splat(1.0F)) +
           Splat(margin.per_sag) * dip * widest_gap * widest_gap;
  }
  HWY_INLINE Floats HeightAt(Floats t) const {
    return hn::MulAdd(t, hn::MulAdd(t, sag, to.z - from.z - sag), from.z);
  }
  // Levels are not negative, so what is proved before the ends are lifted holds afterwards.
  HWY_INLINE Mask PassesOver(Floats ceiling, const CullMargin::OverGround& margin) const {
    return hn::Min(from.z, to.z) - sag * Splat(0.25F) - Margin(margin) > ceiling;
  }
  // How far in from each end to sample, as a fraction of the line.
  HWY_INLINE Floats EndSample() const {
    return hn::Min(Splat(kEndSampleCells) * per_length, Splat(0.5F));
  }

  End from, to;
  Floats sag, du, dv, length, per_length;
  Floats skew{}, curl{}, stray{};
  Mask along_v;
};

// A chunk's lines as the later stages follow them: forward along the longer ("major") grid axis, in
// floats relative to the post before the start. The cells' diagonals look alike from either axis.
struct Tracks {
  template <typename T>
  using Column = std::array<T, kChunkLines>;

  // `lines` has its ends lifted, and goes in at `first`.
  template <bool kBent>
  HWY_INLINE void Set(size_t first, const LineLanes<kBent>& lines, Floats line_margin) {
    using End = typename LineLanes<kBent>::End;
    const Mask backward = hn::IfThenElse(lines.along_v, lines.dv, lines.du) < Splat(0.0F);
    const auto pick = [](Mask mask, auto yes, auto no) {
      return hn::IfThenElse(hn::RebindMask(hn::DFromV<decltype(yes)>(), mask), yes, no);
    };
    const auto in_order = [&](const End& unless_backward, const End& other) {
      const Ints column = pick(backward, other.column, unless_backward.column);
      const Ints row = pick(backward, other.row, unless_backward.row);
      const Floats u = pick(backward, other.u, unless_backward.u);
      const Floats v = pick(backward, other.v, unless_backward.v);
      // Here (column, u) is the major axis and (row, v) the minor.
      return End{pick(lines.along_v, row, column), pick(lines.along_v, column, row),
                 pick(lines.along_v, v, u), pick(lines.along_v, u, v),
                 pick(backward, other.z, unless_backward.z)};
    };
    const End start = in_order(lines.from, lines.to);
    const End end = in_order(lines.to, lines.from);
    const Floats drift = pick(lines.along_v, lines.du, lines.dv) * lines.per_length;
    const Floats line_slope = pick(backward, hn::Neg(drift), drift);

    const auto store = [first](auto values, auto& column) {
      hn::Store(values, hn::DFromV<decltype(values)>(), &column[first]);
    };
    store(start.column, major_post);
    store(start.row, minor_post);
    store(end.column - start.column + Where(end.u > Splat(0.0F), 1), strips);
    store(start.u, major_offset);
    store(start.v, minor_offset);
    store(lines.length, length);
    store(hn::IfThenElseZero(backward, lines.length), observer);
    if constexpr (kBent) {
      store(pick(backward, hn::Neg(lines.skew), lines.skew), skew);
      store(hn::MulAdd(lines.curl, lines.per_length, line_slope), slope);
      store(hn::Neg(lines.curl) * lines.per_length * lines.per_length, turn);
    } else {
      store(line_slope, slope);
      // Dividing by zero gives crossings that are infinite or NaN, which no strip contains.
      store(Splat(1.0F) / line_slope, per_slope);
      store(Splat(1.0F) / (Splat(1.0F) - line_slope), per_diagonal);
    }
    store(start.z, z);
    store((end.z - start.z - lines.sag) * lines.per_length, climb);
    store(lines.sag * lines.per_length * lines.per_length, bend);
    store(line_margin, margin);
    store(lines.from.z, from_z);
    store(lines.to.z, to_z);
  }

  alignas(64) Column<int32_t> major_post, minor_post;
  Column<int32_t> strips;                    // whole or part cells along the major axis
  Column<float> major_offset, minor_offset;  // of the start from its post
  Column<float> length;                      // in cells along the major axis
  Column<float> observer;                    // where the batch's start is on it: 0, or its length
  Column<float> slope, per_slope;            // minor cells per major cell, from −1 to 1
  Column<float> skew;                        // as the batch has it, but going forward
  Column<float> turn;            // on a bent line, x cells add x² · turn to the minor axis
  Column<float> per_diagonal;    // major cells from one diagonal to the next
  Column<float> z, climb, bend;  // after x cells the height is z + x · climb + x² · bend
  Column<float> margin;
  Column<float> from_z, to_z;  // lifted, and in the batch's order
};

// One track, in every lane. The compiler drops the loads of whatever goes unused.
template <bool kBent>
struct Track {
  HWY_INLINE Track(const Tracks& all, size_t i)
      : major_post(Splat(all.major_post[i])),
        minor_post(Splat(all.minor_post[i])),
        strips(Splat(all.strips[i])),
        major_offset(Splat(all.major_offset[i])),
        minor_offset(Splat(all.minor_offset[i])),
        length(Splat(all.length[i])),
        observer(Splat(all.observer[i])),
        slope(Splat(all.slope[i])),
        turn(Splat(all.turn[i])),
        per_slope(Splat(all.per_slope[i])),
        per_diagonal(Splat(all.per_diagonal[i])),
        z(Splat(all.z[i])),
        climb(Splat(all.climb[i])),
        bend(Splat(all.bend[i])),
        margin(Splat(all.margin[i])) {}

  // `x` counts cells along the major axis, from the start.
  HWY_INLINE Floats HeightAt(Floats x) const {
    return hn::MulAdd(x, hn::MulAdd(x, bend, climb), z);
  }
  // Turns either way of counting into the other.
  HWY_INLINE Floats FromObserver(Floats x) const { return hn::Abs(x - observer); }
  HWY_INLINE Floats MinorAt(Floats x) const {
    return hn::MulAdd(x, kBent ? hn::MulAdd(x, turn, slope) : slope, minor_offset);
  }
  // Over a span of at most `cells`: how far its height dips under its ends'.
  HWY_INLINE Floats DipOver(int cells) const {
    return (kBent ? hn::Max(bend, Splat(0.0F)) : bend) *
           Splat(static_cast<float>(cells * cells) / 4);
  }
  // No point of such a span is further back on the minor axis. Only a shallow line can turn in it.
  HWY_INLINE Floats LeastMinor(Floats x0, Floats x1, int cells) const {
    const Floats least = hn::Min(MinorAt(x0), MinorAt(x1));
    if constexpr (!kBent) return least;
    const Floats bulge = hn::Max(turn, Splat(0.0F)) * Splat(static_cast<float>(cells * cells) / 4);
    return hn::Max(least - hn::IfThenElseZero(hn::Abs(slope) < Splat(0.5F), bulge),
                   ToFloats(hn::Neg(minor_post)));
  }

  Ints major_post, minor_post, strips;
  Floats major_offset, minor_offset, length, observer, slope, turn, per_slope, per_diagonal, z,
      climb, bend, margin;
};

// Eighths of a span, cut to the track.
struct SpanLanes {
  template <bool kBent>
  HWY_INLINE SpanLanes(const Track<kBent>& track, int32_t first_strip, int cells)
      : strip(hn::Iota(kInts, 0) * Splat(cells) + Splat(first_strip)) {
    const Floats start = ToFloats(strip) - track.major_offset;
    x0 = hn::Min(hn::Max(start, Splat(0.0F)), track.length);
    x1 = hn::Min(start + Splat(static_cast<float>(cells)), track.length);
    on_track = start < track.length;
  }

  Ints strip;
  Floats x0, x1;
  Mask on_track;
};

// In one strip a track stays within two cells. Lanes past its end repeat its last strip.
struct StripLanes {
  template <bool kBent>
  HWY_INLINE StripLanes(const Track<kBent>& track, int32_t first_strip)
      : strip(hn::Min(hn::Iota(kInts, 0) + Splat(first_strip), track.strips - Splat(1))),
        x(ToFloats(strip) - track.major_offset) {
    const Floats entry = track.MinorAt(x);
    slope = kBent ? hn::MulAdd(x + x + Splat(1.0F), track.turn, track.slope) : track.slope;
    // Beyond its ends the track may leave the map, but nothing is tested there.
    first_cell = hn::Max(hn::Floor(entry + hn::Min(slope, Splat(0.0F))),
                         ToFloats(hn::Neg(track.minor_post)));
    minor = entry - first_cell;
  }

  Ints strip;
  Floats x;           // of the strip's near side
  Floats slope;       // of its chord across the strip
  Floats first_cell;  // on the minor axis
  Floats minor;       // where the track crosses the near side, from 0 to 2
};

// The six posts of a strip's two cells, in order along the minor axis.
struct StripPosts {
  std::array<Ints, 3> near;
  std::array<Ints, 3> far;
};

// From three reads along u, or four along v.
HWY_INLINE StripPosts Unpack(const std::array<Ints, 3>& rows) {
  return {{LowHalf(rows[0]), LowHalf(rows[1]), LowHalf(rows[2])},
          {HighHalf(rows[0]), HighHalf(rows[1]), HighHalf(rows[2])}};
}
HWY_INLINE StripPosts Unpack(const std::array<Ints, 4>& pairs) {
  return {{LowHalf(pairs[0]), HighHalf(pairs[0]), HighHalf(pairs[1])},
          {LowHalf(pairs[2]), HighHalf(pairs[2]), HighHalf(pairs[3])}};
}

// Where a track meets the edges of a strip's triangles. It crosses the near side, and up to three
// edges inside the strip.
template <bool kBent>
class StripCrossings {
 public:
  struct Crossing {
    Floats s;          // from 0 on the near side to 1 on the far
    Floats clearance;  // infinite if that is not on the track
  };

  HWY_INLINE StripCrossings(const Track<kBent>& track, const StripLanes& lanes,
                            const StripPosts& posts, int32_t doubt_bits)
      : track_(track),
        lanes_(lanes),
        posts_(posts),
        begin_(hn::Max(hn::Neg(lanes.x), Splat(0.0F))),
        end_(hn::Min(track.length - lanes.x, Splat(1.0F))) {
    const auto& [near, far] = posts;
    const Floats one = Splat(1.0F);
    const Floats per_slope = kBent ? one / lanes.slope : track.per_slope;
    const Floats per_diagonal = kBent ? one / (one - lanes.slope) : track.per_diagonal;
    const Floats past_middle = lanes.minor - one;
    crossings_ = {AtSide(Splat(0.0F), past_middle, near),
                  AtEdge(past_middle * hn::Neg(per_slope), near[1], far[1]),
                  AtEdge(lanes.minor * per_diagonal, near[0], far[1]),
                  AtEdge(past_middle * per_diagonal, near[1], far[2])};
    known_ = IsKnown(hn::Max(hn::Max(hn::Max(near[0], near[1]), hn::Max(near[2], far[0])),
                             hn::Max(far[1], far[2])),
                     doubt_bits);
  }

  // NaN over unknown ground.
  HWY_INLINE Floats LeastClearance() const {
    const auto& [a, b, c, d] = crossings_;
    const Floats least =
        hn::Min(hn::Min(a.clearance, b.clearance), hn::Min(c.clearance, d.clearance));
    return hn::IfThenElse(known_, least, hn::NaN(kFloats));
  }

  // The rest are for hits, which need each strip to be proved by itself.
  HWY_INLINE Crossing FarSide() const {
    return AtSide(Splat(1.0F), lanes_.minor - Splat(1.0F) + lanes_.slope, posts_.far);
  }
  // In cells from the observer: the last crossing before any that is in doubt. It is infinite if
  // none is.
  HWY_INLINE Floats ClearFor(const Crossing& far_side) const {
    const Floats entry =
        hn::Min(track_.FromObserver(lanes_.x + begin_), track_.FromObserver(lanes_.x + end_));
    const auto& [a, b, c, d] = crossings_;
    const std::array all{a, b, c, d, far_side};
    std::array<Floats, 5> places;
    Floats first_doubt = hn::IfThenElse(known_, Splat(kUnreachable), entry);
    HWY_UNROLL(5)
    for (size_t i = 0; i < all.size(); ++i) {
      places[i] = track_.FromObserver(lanes_.x + all[i].s);
      first_doubt = hn::IfThenElse(all[i].clearance > track_.margin, first_doubt,
                                   hn::Min(first_doubt, places[i]));
    }
    Floats last_clear = entry;
    HWY_UNROLL(5)
    for (size_t i = 0; i < all.size(); ++i) {
      const Mask counts = hn::And(all[i].clearance < Splat(kUnreachable), places[i] < first_doubt);
      last_clear = hn::Max(last_clear, hn::IfThenElseZero(counts, places[i]));
    }
    return hn::IfThenElse(first_doubt < Splat(kUnreachable), last_clear, first_doubt);
  }

 private:
  HWY_INLINE Crossing At(Floats s, Floats ground) const {
    return {s, hn::IfThenElse(hn::And(s >= begin_, s <= end_),
                              track_.HeightAt(lanes_.x + s) - ground, Splat(kUnreachable))};
  }
  HWY_INLINE Crossing AtEdge(Floats s, Ints from, Ints to) const {
    return At(s, hn::MulAdd(s, ToFloats(to - from), ToFloats(from)));
  }
  HWY_INLINE Crossing AtSide(Floats s, Floats past_middle, const std::array<Ints, 3>& side) const {
    const Floats zero = Splat(0.0F);
    return At(s, hn::MulAdd(hn::Max(past_middle, zero), ToFloats(side[2] - side[1]),
                            hn::MulAdd(hn::Min(past_middle, zero), ToFloats(side[1] - side[0]),
                                       ToFloats(side[1]))));
  }

  const Track<kBent>& track_;
  const StripLanes& lanes_;
  const StripPosts& posts_;
  const Floats begin_, end_;  // the track's interval of the strip
  std::array<Crossing, 4> crossings_;
  Mask known_;
};

}  // namespace ridgeline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
