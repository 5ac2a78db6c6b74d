// Each stage runs over a whole chunk of lines and queues what it cannot settle for the next, so no
// loop has a branch that depends on the terrain.
//
//   1. Screen  (a lane a line)   over every summit? Lift the ends; buried just beyond one?
//   2. Probe   (a lane a point)  buried at one of a few points along the way?
//   3. Spans   (a lane a span)   over the ceiling of 64 cells, then of 8? under their floor?
//   4. Strips  (a lane a cell)   the clearance at every triangle edge of the spans that remain.
//
// gpu_kernels/sight_cull.comp makes the same proofs, a line to a thread.
#include "cpu_exact/simd_culler.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <memory>
#include <tuple>
#include <vector>

#include "cpu_exact/track.h"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu_exact/simd_culler.cc"
#include <hwy/foreach_target.h>  // must come before highway.h
#include <hwy/highway.h>

#include "cpu_exact/simd_support-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ridgeline::HWY_NAMESPACE {
namespace {

constexpr size_t kChunkLines = Fetcher<2>::kCapacity / 4;

// A queued span is one word: its track's index above the number of its first strip.
constexpr int kStripBits = 18;
constexpr int kWholeSpanCells = kGroup * BoundMaps::kCoarseSpanCells;
static_assert(kMaxPostsPerSide + 2 * kWholeSpanCells < (1 << kStripBits));
static_assert(BoundMaps::kFineSpanCells == kGroup &&
              BoundMaps::kCoarseSpanCells == kGroup * kGroup);

// Most blocked ground-level lines are blocked by the slope that an end stands on.
constexpr float kEndProbeCells = 2.5F;

// As fractions of the line.
constexpr std::array<float, kGroup> kProbes{0.03F, 0.1F, 0.24F, 0.41F, 0.59F, 0.76F, 0.9F, 0.97F};

// The lines in one vector of a batch.
struct LineLanes {
  // In floats relative to the post north-west of it.
  struct End {
    Ints column, row;
    Floats u, v, z;
  };

  HWY_INLINE LineLanes(const CullBatch& batch, size_t first, int fraction_bits)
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
    per_length = Splat(1.0F) / hn::Max(length, Splat(1.0F));
  }

  HWY_INLINE Floats Margin(const CullMargin& margin) const {
    return Splat(margin.fixed) + Splat(margin.per_cell) * length +
           Splat(margin.per_level) * (hn::Abs(from.z) + hn::Abs(to.z) + sag) +
           Splat(margin.per_sag) * sag * per_length * per_length;
  }
  HWY_INLINE Floats HeightAt(Floats t) const {
    return hn::MulAdd(t, hn::MulAdd(t, sag, to.z - from.z - sag), from.z);
  }
  // Levels are not negative, so what is proved before the ends are lifted holds afterwards.
  HWY_INLINE Mask PassesOver(Floats ceiling, const CullMargin& margin) const {
    return hn::Min(from.z, to.z) - sag * Splat(0.25F) - Margin(margin) > ceiling;
  }
  // How far in from each end to probe, as a fraction of the line.
  HWY_INLINE Floats EndProbe() const {
    return hn::Min(Splat(kEndProbeCells) * per_length, Splat(0.5F));
  }

  End from, to;
  Floats sag, du, dv, length, per_length;
  Mask along_v;
};

// `x` counts cells along the track's major axis, from its start.
HWY_INLINE Floats HeightAlong(const Track& track, Floats x) {
  return hn::MulAdd(x, hn::MulAdd(x, Splat(track.bend), Splat(track.climb)), Splat(track.z));
}
HWY_INLINE Floats MinorAlong(const Track& track, Floats x) {
  return hn::MulAdd(x, Splat(track.slope), Splat(track.minor_offset));
}

// NaN, from unknown ground, fails both comparisons and so leaves the track in doubt.
HWY_INLINE void Judge(Track& track, Floats clearance) {
  const Floats margin = Splat(track.margin);
  track.blocked |= Any(clearance < hn::Neg(margin));
  track.in_doubt |= !hn::AllTrue(kFloats, clearance > margin);
}

// Eighths of a span, cut to the track.
struct SpanLanes {
  HWY_INLINE SpanLanes(const Track& track, int32_t first_strip, int cells)
      : strip(hn::Iota(kInts, 0) * Splat(cells) + Splat(first_strip)) {
    const Floats start = ToFloats(strip) - Splat(track.major_offset);
    const Floats length = Splat(track.length);
    x0 = hn::Min(hn::Max(start, Splat(0.0F)), length);
    x1 = hn::Min(start + Splat(static_cast<float>(cells)), length);
    on_track = start < length;
  }

  Ints strip;
  Floats x0, x1;
  Mask on_track;
};

// In one strip a track stays within two cells. Lanes past its end repeat its last strip.
struct StripLanes {
  HWY_INLINE StripLanes(const Track& track, int32_t first_strip)
      : strip(hn::Min(hn::Iota(kInts, 0) + Splat(first_strip), Splat(track.strips - 1))),
        x(ToFloats(strip) - Splat(track.major_offset)) {
    const Floats entry = MinorAlong(track, x);
    // Beyond its ends the track may leave the map, but nothing is tested there.
    first_cell = hn::Max(hn::Floor(entry + hn::Min(Splat(track.slope), Splat(0.0F))),
                         ToFloats(Splat(-track.minor_post)));
    minor = entry - first_cell;
  }

  Ints strip;
  Floats x;           // of the strip's near side
  Floats first_cell;  // on the minor axis
  Floats minor;       // where the track crosses the near side, from 0 to 2
};

// The six posts of a strip's two cells, in order along the minor axis.
struct StripPosts {
  std::array<Ints, 3> near;
  std::array<Ints, 3> far;
};

// A track crosses a strip's near side and up to three edges inside it. NaN over unknown ground.
HWY_INLINE Floats LeastClearance(const Track& track, const StripLanes& lanes,
                                 const StripPosts& posts) {
  const Floats zero = Splat(0.0F);
  const Floats one = Splat(1.0F);
  // The track's stretch of the strip, from 0 on the near side to 1 on the far.
  const Floats begin = hn::Max(hn::Neg(lanes.x), zero);
  const Floats end = hn::Min(Splat(track.length) - lanes.x, one);
  const auto clearance = [&](Floats s, Floats ground) {
    return hn::IfThenElse(hn::And(s >= begin, s <= end), HeightAlong(track, lanes.x + s) - ground,
                          Splat(kUnreachable));
  };
  const auto crossing = [&](Floats s, Ints from, Ints to) {
    return clearance(s, hn::MulAdd(s, ToFloats(to - from), ToFloats(from)));
  };
  const auto& [near, far] = posts;
  const Floats past_middle = lanes.minor - one;
  const Floats near_side = hn::MulAdd(
      hn::Max(past_middle, zero), ToFloats(near[2] - near[1]),
      hn::MulAdd(hn::Min(past_middle, zero), ToFloats(near[1] - near[0]), ToFloats(near[1])));
  const Floats least =
      hn::Min(hn::Min(clearance(zero, near_side),
                      crossing(past_middle * Splat(-track.per_slope), near[1], far[1])),
              hn::Min(crossing(lanes.minor * Splat(track.per_skew), near[0], far[1]),
                      crossing(past_middle * Splat(track.per_skew), near[1], far[2])));
  const Ints highest = hn::Max(hn::Max(hn::Max(near[0], near[1]), hn::Max(near[2], far[0])),
                               hn::Max(far[1], far[2]));
  return hn::IfThenElse(IsKnown(highest), least, hn::NaN(kFloats));
}

class ChunkCuller {
 public:
  void Cull(const BoundMaps& bounds, const CullMargin& margin, CullBatch& batch) {
    bounds_ = &bounds;
    fraction_bits_ = FractionBits(bounds);
    // The last vector runs past the batch, into lines that may be another world's.
    for (size_t line = batch.size(); line % kLanes != 0; ++line) batch.Withdraw(line);
    for (size_t first = 0; first < batch.size(); first += kChunkLines) {
      Screen(margin, batch, first, std::min(kChunkLines, batch.size() - first));
      Follow</*kAlongU=*/true>(batch, first, along_u_);
      Follow</*kAlongU=*/false>(batch, first, along_v_);
    }
  }

 private:
  void Screen(const CullMargin& margin, CullBatch& batch, size_t first, size_t count) {
    const Floats ceiling =
        Splat(bounds_->ceiling() == kUnknownLevel ? kUnreachable
                                                  : static_cast<float>(bounds_->ceiling()));
    const Grid<uint16_t>& posts = bounds_->posts();
    vectors_.Restart(count);
    for (size_t i = 0; i < count; i += kLanes) {
      const LineLanes lines(batch, first + i, fraction_bits_);
      if (hn::AllTrue(kFloats, lines.PassesOver(ceiling, margin))) {
        StoreVerdicts(Splat(static_cast<int32_t>(Verdict::kClear)), &batch.verdicts[first + i]);
        continue;
      }
      vectors_.AppendIf(true, static_cast<int32_t>(i));
      const auto want = [&](const LineLanes::End& end, Floats t) {
        surface_.Want(posts, end.column, end.row, end.u, end.v);
        surface_.Want(posts, end.column, end.row, hn::MulAdd(t, lines.du, end.u),
                      hn::MulAdd(t, lines.dv, end.v));
      };
      want(lines.from, lines.EndProbe());
      want(lines.to, hn::Neg(lines.EndProbe()));
    }
    surface_.Fetch(posts);

    along_u_.Restart(count);
    along_v_.Restart(count);
    for (size_t vector = 0; vector < vectors_.size(); ++vector) {
      JudgeEnds(margin, batch, first, vectors_[vector]);
    }
  }

  // Unknown ground is NaN. It leaves an absolute end alone, and a lifted one with no proof.
  HWY_INLINE void JudgeEnds(const CullMargin& margin, CullBatch& batch, size_t first, int32_t i) {
    LineLanes lines(batch, first + i, fraction_bits_);
    const Floats under_from = surface_.Next();
    const Floats near_from = surface_.Next();
    const Floats under_to = surface_.Next();
    const Floats near_to = surface_.Next();
    const Mask lifted = hn::LoadU(kFloats, &batch.lift[first + i]) > Splat(0.0F);
    lines.from.z += hn::IfThenElseZero(lifted, under_from);
    lines.to.z += hn::IfThenElseZero(lifted, under_to);

    const Floats doubt = lines.Margin(margin);
    const Mask open = hn::And(lines.length >= Splat(1.0F), doubt < Splat(kUnreachable));
    const Mask ends_clear =
        hn::And(lines.from.z - doubt > under_from, lines.to.z - doubt > under_to);
    const Floats t = lines.EndProbe();
    const Mask blocked = hn::And(open, hn::Or(lines.HeightAt(t) + doubt < near_from,
                                              lines.HeightAt(Splat(1.0F) - t) + doubt < near_to));
    const Mask standing = hn::Or(lifted, ends_clear);
    StoreVerdicts(hn::Or(VerdictWhere(hn::And(standing, blocked), Verdict::kBlocked),
                         VerdictWhere(hn::AndNot(standing, blocked), Verdict::kBlockedOrBuried)),
                  &batch.verdicts[first + i]);

    hn::StoreU(lines.from.z, kFloats, &from_z_[i]);
    hn::StoreU(lines.to.z, kFloats, &to_z_[i]);
    hn::StoreU(doubt, kFloats, &margins_[i]);
    hn::StoreU(hn::IfThenElseZero(ends_clear, Splat(1.0F)), kFloats, &ends_clear_[i]);
    const Mask survives = hn::AndNot(blocked, open);
    along_u_.AppendLanes(hn::AndNot(lines.along_v, survives), i, 0);
    along_v_.AppendLanes(hn::And(lines.along_v, survives), i, 0);
  }

  template <bool kAlongU>
  void Follow(CullBatch& batch, size_t first, const WorkQueue& survivors) {
    size_t most_spans = 0;
    spans_.Restart(survivors.size());
    for (size_t i = 0; i < survivors.size(); ++i) {
      const int32_t line = survivors[i];
      tracks_[i] =
          TrackOf<kAlongU>(batch, first + line, fraction_bits_,
                           {from_z_[line], to_z_[line], margins_[line], ends_clear_[line] != 0});
      most_spans += tracks_[i].strips / kWholeSpanCells + 1;
      spans_.AppendIf(true, static_cast<int32_t>(i << kStripBits));
    }
    Probe<kAlongU>(spans_);

    spans_.Restart(most_spans);
    for (size_t i = 0; i < survivors.size(); ++i) {
      int32_t strip = 0;
      do {
        spans_.AppendIf(!tracks_[i].blocked, static_cast<int32_t>(i << kStripBits) + strip);
        strip += kWholeSpanCells;
      } while (strip < tracks_[i].strips);
    }
    SplitSpans<kAlongU>(bounds_->coarse());
    SplitSpans<kAlongU>(bounds_->fine());
    TestStrips<kAlongU>();

    for (size_t i = 0; i < survivors.size(); ++i) {
      batch.verdicts[first + survivors[i]] = tracks_[i].verdict();
    }
  }

  // For the eight parts of each span: `want` names what to read, `fetch` reads it for many spans
  // at once, and `use` takes it up. Both get the track, the span and the vector's first part.
  template <typename Want, typename Fetch, typename Use>
  HWY_INLINE void InPasses(const WorkQueue& spans, Want want, Fetch fetch, Use use) {
    constexpr size_t kSpansPerPass = Fetcher<1>::kCapacity / kGroup;
    for (size_t begin = 0; begin < spans.size(); begin += kSpansPerPass) {
      const size_t end = std::min(begin + kSpansPerPass, spans.size());
      const auto for_each = [&](auto visit) {
        for (size_t i = begin; i < end; ++i) {
          for (int part = 0; part < kGroup; part += kLanes) {
            visit(tracks_[spans[i] >> kStripBits], spans[i], part);
          }
        }
      };
      for_each(want);
      fetch();
      for_each(use);
    }
  }

  static int32_t FirstStrip(int32_t span) { return span & ((1 << kStripBits) - 1); }

  template <bool kAlongU>
  void Probe(const WorkQueue& lines) {
    const auto probes = [](const Track& track, int part) {
      return hn::LoadU(kFloats, &kProbes[part]) * Splat(track.length);
    };
    InPasses(
        lines,
        [&](const Track& track, int32_t /*span*/, int part) {
          const Floats x = probes(track, part);
          const auto [column, row] = InGridOrder<kAlongU>(track.major_post, track.minor_post);
          const auto [u, v] =
              InGridOrder<kAlongU>(x + Splat(track.major_offset), MinorAlong(track, x));
          surface_.Want(bounds_->posts(), Splat(column), Splat(row), u, v);
        },
        [&] { surface_.Fetch(bounds_->posts()); },
        [&](Track& track, int32_t /*span*/, int part) {
          Judge(track, HeightAlong(track, probes(track, part)) - surface_.Next());
        });
  }

  // Replaces each queued span with those of its eighths that do not pass over their windows.
  template <bool kAlongU>
  void SplitSpans(const WindowMap& windows) {
    const int cells = windows.span_cells;
    const int cell_bits = std::countr_zero(static_cast<unsigned>(cells));
    const int stride_bits = windows.stride_bits;
    parts_.Restart(spans_.size() * kGroup);
    InPasses(
        spans_,
        [&](const Track& track, int32_t span, int part) {
          const SpanLanes lanes(track, FirstStrip(span) + part * cells, cells);
          const Floats least_minor =
              hn::Min(MinorAlong(track, lanes.x0), MinorAlong(track, lanes.x1));
          const auto [column, row] = InGridOrder<kAlongU>(
              Splat(track.major_post) + hn::Min(lanes.strip, Splat(track.strips)),
              Splat(track.minor_post) + WholeToInts(hn::Floor(least_minor)));
          windows_.Want(windows.ranges, hn::ShiftRightSame(column, stride_bits),
                        hn::ShiftRightSame(row, stride_bits));
        },
        [&] { windows_.Fetch(windows.ranges, {{{0, 0}}}); },
        [&](Track& track, int32_t span, int part) {
          const SpanLanes lanes(track, FirstStrip(span) + part * cells, cells);
          const Ints range = windows_.Next()[0];
          const Mask known = hn::And(lanes.on_track, IsKnown(HighHalf(range)));
          const Floats low_end =
              hn::Min(HeightAlong(track, lanes.x0), HeightAlong(track, lanes.x1));
          const Floats dip = Splat(track.bend * static_cast<float>(cells * cells) / 4);
          const Floats margin = Splat(track.margin);
          const Mask over = hn::And(known, low_end - dip - margin > ToFloats(HighHalf(range)));
          track.blocked |= Any(hn::And(known, low_end + margin < ToFloats(LowHalf(range))));
          parts_.AppendLanes(hn::AndNot(over, lanes.on_track), span + part * cells, cell_bits);
        });
    std::swap(spans_, parts_);
    spans_.KeepIf([&](int32_t span) { return !tracks_[span >> kStripBits].blocked; });
  }

  template <bool kAlongU>
  void TestStrips() {
    const Grid<uint16_t>& posts = bounds_->posts();
    // A read is two posts of a row, so a strip takes three if it lies along u and four otherwise.
    auto& fetcher = std::get<kAlongU ? 0 : 1>(strips_);
    InPasses(
        spans_,
        [&](const Track& track, int32_t span, int part) {
          const StripLanes lanes(track, FirstStrip(span) + part);
          const auto [column, row] =
              InGridOrder<kAlongU>(Splat(track.major_post) + lanes.strip,
                                   Splat(track.minor_post) + WholeToInts(lanes.first_cell));
          fetcher.Want(posts, column, row);
        },
        [&] {
          if constexpr (kAlongU) {
            fetcher.Fetch(posts, {{{0, 0}, {0, 1}, {0, 2}}});
          } else {
            fetcher.Fetch(posts, {{{0, 0}, {1, 0}, {0, 1}, {1, 1}}});
          }
        },
        [&](Track& track, int32_t span, int part) {
          const StripLanes lanes(track, FirstStrip(span) + part);
          Judge(track, LeastClearance(track, lanes, Unpack(fetcher.Next())));
        });
  }

  static HWY_INLINE StripPosts Unpack(const std::array<Ints, 3>& rows) {
    return {{LowHalf(rows[0]), LowHalf(rows[1]), LowHalf(rows[2])},
            {HighHalf(rows[0]), HighHalf(rows[1]), HighHalf(rows[2])}};
  }
  static HWY_INLINE StripPosts Unpack(const std::array<Ints, 4>& pairs) {
    return {{LowHalf(pairs[0]), HighHalf(pairs[0]), HighHalf(pairs[1])},
            {LowHalf(pairs[2]), HighHalf(pairs[2]), HighHalf(pairs[3])}};
  }

  std::array<Track, kChunkLines> tracks_;
  std::array<float, kChunkLines> from_z_, to_z_, margins_, ends_clear_;
  SurfaceSampler surface_;
  Fetcher<1> windows_;
  std::tuple<Fetcher<3>, Fetcher<4>> strips_;
  WorkQueue vectors_, along_u_, along_v_, spans_, parts_;
  const BoundMaps* bounds_ = nullptr;
  int fraction_bits_ = 0;
};

}  // namespace

void CullSight(const BoundMaps& bounds, const CullMargin& margin, CullBatch& batch) {
  thread_local const auto culler = std::make_unique<ChunkCuller>();
  culler->Cull(bounds, margin, batch);
}

const char* InstructionSet() { return hwy::TargetName(HWY_TARGET); }

}  // namespace ridgeline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ridgeline {

HWY_EXPORT(CullSight);
HWY_EXPORT(InstructionSet);

std::string SimdCuller::hardware() const { return HWY_DYNAMIC_DISPATCH(InstructionSet)(); }

absl::Status SimdCuller::Submit(CullBatch& batch) {
  HWY_DYNAMIC_DISPATCH(CullSight)(bounds_, margin_, batch);
  return absl::OkStatus();
}

}  // namespace ridgeline
#endif
