// Each stage runs over a whole chunk of lines and queues what it cannot settle for the next, so no
// loop has a branch that depends on the terrain.
//
//   1. Ends    (a lane a line)   over every summit? Lift the ends; buried just beyond one?
//   2. Sample  (a lane a point)  buried at one of a few points along the way?
//   3. Spans   (a lane a span)   over the ceiling of 64 cells, then of 8? under their floor?
//   4. Strips  (a lane a cell)   the clearance at every triangle edge of the spans that remain.
//   5. Solids  in simd_solids-inl.h, for the lines that the ground does not block.
//
// A line that wants its hit is not dropped when it is blocked. Each doubt cuts it short, and what
// is left is its head start.
//
// For sampled sight, the query's own samples take the place of stages 2 to 4.
// gpu_kernels/sight/sight_cull.comp makes the same proofs, a line to a thread.
#include "cull/simd_culler.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <tuple>

#include "cull/broad_phase/broad_phase_culler.h"
#include "cull/pairs/pair_culler.h"
#include "cull/sight/matrix_culler.h"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cull/simd_culler.cc"
#include <hwy/foreach_target.h>  // must come before highway.h
#include <hwy/highway.h>

#include "cull/sight/simd_solids-inl.h"
#include "cull/sight/simd_tracks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ridgeline::HWY_NAMESPACE {
namespace {

// A queued span is one word: its line's place in the chunk, above the number of its first strip.
constexpr int kStripBits = 18;
constexpr int kWholeSpanCells = kGroup * BoundMaps::kCoarseSpanCells;
static_assert(kMaxPostsPerSide + 2 * kWholeSpanCells < (1 << kStripBits));
static_assert(BoundMaps::kFineSpanCells == kGroup &&
              BoundMaps::kCoarseSpanCells == kGroup * kGroup);

// As fractions of the line.
constexpr std::array<float, kGroup> kSampleFractions{0.03F, 0.1F,  0.24F, 0.41F,
                                                     0.59F, 0.76F, 0.9F,  0.97F};
// From the observer, near whom most first hits are.
constexpr std::array<float, kGroup> kHitSampleFractions{0.1F,  0.16F, 0.23F, 0.32F,
                                                        0.43F, 0.56F, 0.71F, 0.88F};

// What has been found out about a line, as bits.
constexpr uint8_t kInDoubt = 1;
constexpr uint8_t kBlocked = 2;
constexpr uint8_t kMayBeBuried = 4;  // an absolute end is not proved to be above the ground

Verdict VerdictFor(uint8_t proof_bits) {
  static constexpr std::array kVerdicts{Verdict::kClear,           Verdict::kUndecided,
                                        Verdict::kBlocked,         Verdict::kBlocked,
                                        Verdict::kUndecided,       Verdict::kUndecided,
                                        Verdict::kBlockedOrBuried, Verdict::kBlockedOrBuried};
  return kVerdicts[proof_bits];
}

// For lines that are all on one sheet, which with kBent bends them.
template <bool kBent>
class ChunkCuller {
 public:
  void Cull(const World& world, int sheet, const CullMargin& margin, SightBatch& batch) {
    bounds_ = &world.ground().sheets()[sheet].bounds();
    doubt_bits_ = bounds_->doubt_bits();
    edges_ = &world.edges();
    fraction_bits_ = FractionBits(*bounds_);
    // The last vector runs past the batch, into lines that may be another world's.
    for (size_t line = batch.size(); line % kLanes != 0; ++line) batch.Withdraw(line);
    for (size_t first = 0; first < batch.size(); first += kChunkLines) {
      TestEnds(margin.sheets[sheet], batch, first, std::min(kChunkLines, batch.size() - first));
      Follow</*kAlongU=*/true, /*kForHits=*/false>(along_u_);
      Follow</*kAlongU=*/false, /*kForHits=*/false>(along_v_);
      Follow</*kAlongU=*/true, /*kForHits=*/true>(hits_u_);
      Follow</*kAlongU=*/false, /*kForHits=*/true>(hits_v_);
      for (const WorkQueue* lines : {&hits_u_, &hits_v_}) GiveHeadStarts(*lines, batch, first);
      Sample</*kAlongU=*/true>(sampled_u_, &batch.options[first]);
      Sample</*kAlongU=*/false>(sampled_v_, &batch.options[first]);
      if (!edges_->empty()) PassSolids(margin, batch, first);
      for (size_t vector = 0; vector < vectors_.size(); ++vector) {
        const size_t line = vectors_[vector];
        std::transform(&proof_bits_[line], &proof_bits_[line] + kLanes,
                       &batch.verdicts[first + line], VerdictFor);
      }
    }
  }

 private:
  using LineLanes = HWY_NAMESPACE::LineLanes<kBent>;
  using Track = HWY_NAMESPACE::Track<kBent>;

  std::array<WorkQueue*, 6> Queues() {
    return {&along_u_, &along_v_, &hits_u_, &hits_v_, &sampled_u_, &sampled_v_};
  }

  void TestEnds(const CullMargin::OverGround& margin, SightBatch& batch, size_t first,
                size_t count) {
    const double solids =
        bounds_->ToLevels(edges_->layout.base_m + edges_->layout.ceiling_m) * (1 + 0x1p-20);
    const Floats ceiling =
        Splat(bounds_->ceiling() == kUnknownLevel
                  ? kUnreachable
                  : static_cast<float>(std::max<double>(bounds_->ceiling(), solids)));
    const PagedGrid<uint16_t>& posts = bounds_->posts();
    vectors_.Restart(count);
    for (size_t i = 0; i < count; i += kLanes) {
      const LineLanes lines(batch, first + i, fraction_bits_);
      if (hn::AllTrue(kFloats, lines.PassesOver(ceiling, margin))) {
        std::fill_n(&batch.verdicts[first + i], kLanes, Verdict::kClear);
        continue;
      }
      vectors_.AppendIf(true, static_cast<int32_t>(i));
      const auto want = [&](const typename LineLanes::End& end, Floats t) {
        surface_.Want(posts, end.column, end.row, end.u, end.v);
        const auto [u, v] = lines.OffsetAt(end, t);
        surface_.Want(posts, end.column, end.row, u, v);
      };
      want(lines.from, lines.EndSample());
      want(lines.to, hn::Neg(lines.EndSample()));
    }
    surface_.Fetch(posts);

    for (WorkQueue* lines : Queues()) lines->Restart(count);
    for (size_t vector = 0; vector < vectors_.size(); ++vector) {
      JudgeEnds(margin, batch, first, vectors_[vector]);
    }
  }

  // Unknown ground is NaN. It leaves an absolute end alone, and a lifted one with no proof.
  HWY_INLINE void JudgeEnds(const CullMargin::OverGround& margin, const SightBatch& batch,
                            size_t first, int32_t i) {
    LineLanes lines(batch, first + i, fraction_bits_);
    const Floats under_from = surface_.Next(doubt_bits_);
    const Floats near_from = surface_.Next(doubt_bits_);
    const Floats under_to = surface_.Next(doubt_bits_);
    const Floats near_to = surface_.Next(doubt_bits_);
    const Mask lifted = hn::LoadU(kFloats, &batch.lift[first + i]) > Splat(0.0F);
    lines.from.z += hn::IfThenElseZero(lifted, under_from);
    lines.to.z += hn::IfThenElseZero(lifted, under_to);

    lines.TakeInSkew();
    const Floats doubt = lines.Margin(margin);
    const Mask open =
        hn::And(lines.length >= Splat(SightBatch::kShortestCells), doubt < Splat(kUnreachable));
    const Ints options = hn::LoadU(kInts, &batch.options[first + i]);
    const Mask sampled =
        hn::RebindMask(kFloats, hn::ShiftRight<SightBatch::kStepsShift>(options) > Splat(0));
    const Mask wants_hit =
        hn::RebindMask(kFloats, hn::TestBit(options, Splat(SightBatch::kWantsHit)));
    const Mask from_clear = lines.from.z - doubt > under_from;
    const Mask ends_clear = hn::And(from_clear, lines.to.z - doubt > under_to);
    const Floats t = lines.EndSample();
    const Mask blocked = hn::And(hn::AndNot(sampled, open),
                                 hn::Or(lines.HeightAt(t) + doubt < near_from,
                                        lines.HeightAt(Splat(1.0F) - t) + doubt < near_to));
    const Ints proof_bits = hn::Or(
        hn::Or(Where(hn::Not(hn::And(open, ends_clear)), kInDoubt), Where(blocked, kBlocked)),
        Where(hn::Not(hn::Or(lifted, ends_clear)), kMayBeBuried));
    hn::StoreU(hn::DemoteTo(kBytes, proof_bits), kBytes, &proof_bits_[i]);

    const Mask survives = hn::AndNot(blocked, open);
    tracks_.Set(i, lines, doubt);
    const auto queue = [&](Mask wanted, WorkQueue& along_u, WorkQueue& along_v) {
      along_u.AppendLanes(hn::AndNot(lines.along_v, wanted), i << kStripBits, kStripBits);
      along_v.AppendLanes(hn::And(lines.along_v, wanted), i << kStripBits, kStripBits);
    };
    queue(hn::AndNot(hn::Or(sampled, wants_hit), survives), along_u_, along_v_);
    if (Any(wants_hit)) {
      queue(hn::And(wants_hit, open), hits_u_, hits_v_);
      hn::Store(hn::IfThenElseZero(from_clear,
                                   lines.length - hn::IfThenZeroElse(ends_clear, Splat(1.0F))),
                kFloats, &clear_for_[i]);
    }
    if (Any(sampled)) queue(hn::And(sampled, survives), sampled_u_, sampled_v_);
  }

  template <bool kAlongU, bool kForHits>
  void Follow(WorkQueue& queued) {
    if constexpr (kForHits) TestFirstStrips<kAlongU>(queued);
    WorkQueue& lines = kForHits ? further_ : queued;
    TestSamples<kAlongU, kForHits>(lines, [](const Track& track, int32_t /*span*/, int part) {
      const auto& fractions = kForHits ? kHitSampleFractions : kSampleFractions;
      const Floats x = hn::LoadU(kFloats, &fractions[part]) * track.length;
      return kForHits ? track.FromObserver(x) : x;
    });
    if constexpr (!kForHits) DropBlocked(lines);

    size_t max_spans = 0;
    for (size_t i = 0; i < lines.size(); ++i)
      max_spans += tracks_.strips[LineOf(lines[i])] / kWholeSpanCells + 1;
    spans_.Restart(max_spans);
    for (size_t i = 0; i < lines.size(); ++i) {
      for (int32_t strip = 0; strip < tracks_.strips[LineOf(lines[i])]; strip += kWholeSpanCells) {
        spans_.AppendIf(true, lines[i] + strip);
      }
    }
    SplitSpans<kAlongU, kForHits>(bounds_->coarse());
    SplitSpans<kAlongU, kForHits>(bounds_->fine());
    TestStrips<kAlongU, kForHits>();
  }

  // Most hits are in those. It leaves in `further_` the lines that pass them.
  template <bool kAlongU>
  void TestFirstStrips(const WorkQueue& lines) {
    spans_.Restart(lines.size());
    for (size_t i = 0; i < lines.size(); ++i) {
      const int32_t line = LineOf(lines[i]);
      const int32_t last = std::max(tracks_.strips[line] - kGroup, 0);
      spans_.AppendIf(true, lines[i] + last * static_cast<int>(tracks_.observer[line] > 0));
    }
    TestStrips<kAlongU, /*kForHits=*/true>();
    further_.Restart(lines.size());
    for (size_t i = 0; i < lines.size(); ++i)
      further_.AppendIf(clear_for_[LineOf(lines[i])] >= kGroup - 1, lines[i]);
  }

  void GiveHeadStarts(const WorkQueue& lines, SightBatch& batch, size_t first) const {
    for (size_t queued = 0; queued < lines.size(); ++queued) {
      const int32_t i = LineOf(lines[queued]);
      const float cells = clear_for_[i] - (kBent ? SightBatch::kBentSlackCells : 0);
      const float s = std::max(cells, 0.0F) / tracks_.length[i];
      const float t = kBent ? s - batch.skew[first + i] * s * (1 - s) : s;
      batch.head_starts[first + i] = (proof_bits_[i] & (kInDoubt | kBlocked)) == 0 ? 1 : t;
    }
  }

  void DropBlocked(WorkQueue& spans) {
    spans.KeepIf([&](int32_t span) { return (proof_bits_[LineOf(span)] & kBlocked) == 0; });
  }

  // NaN, from unknown ground, fails both comparisons and so leaves the line in doubt.
  HWY_INLINE void Judge(const Track& track, int32_t span, Floats clearance) {
    proof_bits_[LineOf(span)] |=
        static_cast<int>(Any(clearance < hn::Neg(track.margin))) * kBlocked |
        static_cast<int>(!hn::AllTrue(kFloats, clearance > track.margin)) * kInDoubt;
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
            visit(Track(tracks_, LineOf(spans[i])), spans[i], part);
          }
        }
      };
      for_each(want);
      fetch();
      for_each(use);
    }
  }

  static int32_t LineOf(int32_t span) { return span >> kStripBits; }
  static int32_t FirstStrip(int32_t span) { return span & ((1 << kStripBits) - 1); }

  // Takes the clearance at `samples(track, span, part)` cells along each queued line.
  template <bool kAlongU, bool kForHits = false, typename Fractions>
  HWY_INLINE void TestSamples(const WorkQueue& spans, Fractions fractions) {
    InPasses(
        spans,
        [&](const Track& track, int32_t span, int part) {
          const Floats x = fractions(track, span, part);
          const auto [column, row] = InGridOrder<kAlongU>(track.major_post, track.minor_post);
          const auto [u, v] = InGridOrder<kAlongU>(x + track.major_offset, track.MinorAt(x));
          surface_.Want(bounds_->posts(), column, row, u, v);
        },
        [&] { surface_.Fetch(bounds_->posts()); },
        [&](const Track& track, int32_t span, int part) {
          const Floats x = fractions(track, span, part);
          const Floats clearance = track.HeightAt(x) - surface_.Next(doubt_bits_);
          Judge(track, span, clearance);
          if constexpr (kForHits)
            KeepLeast(clearance < hn::Neg(track.margin), track.FromObserver(x),
                      clear_for_[LineOf(span)]);
        });
  }

  // Each round takes eight samples from all along a line, so that a blocked one leaves early. A
  // span's strip is here its round.
  template <bool kAlongU>
  void Sample(const WorkQueue& lines, const int32_t* options) {
    const auto steps = [options](int32_t span) {
      return options[LineOf(span)] >> SightBatch::kStepsShift;
    };
    const auto rounds = [&](int32_t span) { return (steps(span) + kGroup - 2) / kGroup; };
    spans_.Restart(lines.size());
    for (size_t i = 0; i < lines.size(); ++i) spans_.AppendIf(rounds(lines[i]) > 0, lines[i]);
    for (int round = 0; spans_.size() > 0; ++round) {
      TestSamples<kAlongU>(spans_, [&](const Track& track, int32_t span, int part) {
        const Ints sample = hn::Iota(kInts, part) * Splat(rounds(span)) + Splat(round + 1);
        const Floats t = ToFloats(hn::Min(sample, Splat(steps(span) - 1))) *
                         Splat(1 / static_cast<float>(steps(span)));
        if constexpr (!kBent) return t * track.length;
        return hn::MulAdd(Splat(tracks_.skew[LineOf(span)]), hn::NegMulAdd(t, t, t), t) *
               track.length;
      });
      spans_.KeepIf([&](int32_t span) {
        return (proof_bits_[LineOf(span)] & kBlocked) == 0 && round + 1 < rounds(span);
      });
    }
  }

  void PassSolids(const CullMargin& margin, const SightBatch& batch, size_t first) {
    spans_.Restart(kChunkLines);
    for (const WorkQueue* lines : Queues()) {
      for (size_t i = 0; i < lines->size(); ++i) {
        const int32_t line = LineOf((*lines)[i]);
        spans_.AppendIf((proof_bits_[line] & kBlocked) == 0 &&
                            (batch.options[first + line] & SightBatch::kClassBits) != 0,
                        line);
      }
    }
    const auto metres_per_level = static_cast<float>(1 / bounds_->levels_per_m());
    const auto shift_m = static_cast<float>(bounds_->base_m() - edges_->layout.base_m);
    solids_.Restart(*edges_, margin);
    for (size_t queued = 0; queued < spans_.size(); ++queued) {
      const int32_t i = spans_[queued];
      const std::array<std::array<int32_t, 2>, 2> ends{
          {{batch.from_x[first + i], batch.from_y[first + i]},
           {batch.to_x[first + i], batch.to_y[first + i]}}};
      const std::array heights_m{tracks_.from_z[i] * metres_per_level + shift_m,
                                 tracks_.to_z[i] * metres_per_level + shift_m};
      // A line is most often blocked near its lower end.
      const auto low = static_cast<size_t>(heights_m[1] < heights_m[0]);
      solids_.Add({ends[low], ends[1 - low], heights_m[low], heights_m[1 - low],
                   batch.sag[first + i] * metres_per_level,
                   tracks_.margin[i] * metres_per_level * CullMargin::kAmongSolids,
                   batch.options[first + i] & SightBatch::kClassBits});
    }
    solids_.Cull();
    for (size_t queued = 0; queued < spans_.size(); ++queued) {
      const Verdict verdict = solids_.VerdictOf(queued);
      proof_bits_[spans_[queued]] |= static_cast<int>(verdict == Verdict::kBlocked) * kBlocked |
                                     static_cast<int>(verdict == Verdict::kUndecided) * kInDoubt;
    }
  }

  // Replaces each queued span with those of its eighths that do not pass over their windows.
  template <bool kAlongU, bool kForHits>
  void SplitSpans(const WindowMap& windows) {
    const int cells = windows.span_cells;
    const int cell_bits = std::countr_zero(static_cast<unsigned>(cells));
    const int stride_bits = windows.stride_bits;
    parts_.Restart(spans_.size() * kGroup);
    InPasses(
        spans_,
        [&](const Track& track, int32_t span, int part) {
          const SpanLanes lanes(track, FirstStrip(span) + part * cells, cells);
          const Floats least_minor = track.LeastMinor(lanes.x0, lanes.x1, cells);
          const auto [column, row] =
              InGridOrder<kAlongU>(track.major_post + hn::Min(lanes.strip, track.strips),
                                   track.minor_post + WholeToInts(hn::Floor(least_minor)));
          windows_.Want(windows.ranges, hn::ShiftRightSame(column, stride_bits),
                        hn::ShiftRightSame(row, stride_bits));
        },
        [&] { windows_.Fetch(windows.ranges, {{{0, 0}}}); },
        [&](const Track& track, int32_t span, int part) {
          const SpanLanes lanes(track, FirstStrip(span) + part * cells, cells);
          const Ints range = windows_.Next()[0];
          const Mask known = hn::And(lanes.on_track, IsKnown(HighHalf(range)));
          const Floats low_end = hn::Min(track.HeightAt(lanes.x0), track.HeightAt(lanes.x1));
          const Floats dip = track.DipOver(cells);
          const Mask over =
              hn::And(known, low_end - dip - track.margin > ToFloats(HighHalf(range)));
          const Mask under = hn::And(known, low_end + track.margin < ToFloats(LowHalf(range)));
          proof_bits_[LineOf(span)] |= static_cast<int>(Any(under)) * kBlocked;
          Mask left = hn::AndNot(over, lanes.on_track);
          if constexpr (kForHits) {
            const Floats first = track.FromObserver(lanes.x0);
            const Floats last = track.FromObserver(lanes.x1);
            float& cut = clear_for_[LineOf(span)];
            KeepLeast(under, hn::Max(first, last), cut);
            left = hn::And(left, hn::Min(first, last) < Splat(cut));
          }
          parts_.AppendLanes(left, span + part * cells, cell_bits);
        });
    std::swap(spans_, parts_);
    if constexpr (!kForHits) DropBlocked(spans_);
  }

  template <bool kAlongU, bool kForHits>
  void TestStrips() {
    const PagedGrid<uint16_t>& posts = bounds_->posts();
    // A read is two posts of a row, so a strip takes three if it lies along u and four otherwise.
    auto& fetcher = std::get<kAlongU ? 0 : 1>(strips_);
    InPasses(
        spans_,
        [&](const Track& track, int32_t span, int part) {
          const StripLanes lanes(track, FirstStrip(span) + part);
          const auto [column, row] = InGridOrder<kAlongU>(
              track.major_post + lanes.strip, track.minor_post + WholeToInts(lanes.first_cell));
          fetcher.Want(posts, column, row);
        },
        [&] {
          if constexpr (kAlongU) {
            fetcher.Fetch(posts, {{{0, 0}, {0, 1}, {0, 2}}});
          } else {
            fetcher.Fetch(posts, {{{0, 0}, {1, 0}, {0, 1}, {1, 1}}});
          }
        },
        [&](const Track& track, int32_t span, int part) __attribute__((always_inline)) {
          const StripLanes lanes(track, FirstStrip(span) + part);
          const StripPosts corners = Unpack(fetcher.Next());
          const StripCrossings crossings(track, lanes, corners, doubt_bits_);
          const Floats least = crossings.LeastClearance();
          Judge(track, span, least);
          if constexpr (kForHits) {
            const auto far_side = crossings.FarSide();
            if (hn::AllTrue(kFloats,
                            hn::And(least > track.margin, far_side.clearance > track.margin)))
              return;
            Judge(track, span, hn::IfThenElse(hn::IsNaN(least), least, far_side.clearance));
            KeepLeast(crossings.ClearFor(far_side), clear_for_[LineOf(span)]);
          }
        });
  }

  Tracks tracks_;
  std::array<uint8_t, kChunkLines> proof_bits_;
  // For hits, in cells from the observer: to the first doubt that has been found. No more is
  // tested.
  alignas(64) Tracks::Column<float> clear_for_;
  SurfaceSampler surface_;
  SolidCuller solids_;
  Fetcher<1> windows_;
  std::tuple<Fetcher<3>, Fetcher<4>> strips_;
  WorkQueue vectors_, along_u_, along_v_, hits_u_, hits_v_, sampled_u_, sampled_v_, further_,
      spans_, parts_;
  const BoundMaps* bounds_ = nullptr;
  const EdgeMap* edges_ = nullptr;
  int fraction_bits_ = 0;
  int32_t doubt_bits_ = 0;
};

}  // namespace

void CullSight(const World& world, int sheet, const CullMargin& margin, SightBatch& batch) {
  if (world.ground().sheets()[sheet].map().is_aligned()) {
    thread_local const auto culler = std::make_unique<ChunkCuller<false>>();
    culler->Cull(world, sheet, margin, batch);
  } else {
    thread_local const auto culler = std::make_unique<ChunkCuller<true>>();
    culler->Cull(world, sheet, margin, batch);
  }
}

const char* InstructionSet() { return hwy::TargetName(HWY_TARGET); }

}  // namespace ridgeline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ridgeline {

HWY_EXPORT(CullSight);
HWY_EXPORT(InstructionSet);

std::string SimdCuller::hardware() const { return HWY_DYNAMIC_DISPATCH(InstructionSet)(); }

void SimdCuller::CullUndecided(CullBatch& batch) {
  CullUndecided(batch.lines);
  CullUndecided(batch.matrices);
}

void SimdCuller::CullUndecided(MatrixBatch& matrices) const {
  CullMatrices(world_, matrices, [this](SightBatch& lines) {
    HWY_DYNAMIC_DISPATCH(CullSight)(world_, 0, margin_, lines);
  });
}

void SimdCuller::CullUndecided(SightBatch& lines) const {
  size_t next = 0;
  for (const auto& [world, first, end] : lines.edited) {
    if (!world->ground().is_patched()) continue;
    CullUndecidedIn(world_, margin_, next, first, lines);
    CullUndecidedIn(*world, CullMargin::For(*world), first, end, lines);
    next = end;
  }
  CullUndecidedIn(world_, margin_, next, lines.size(), lines);
}

void SimdCuller::CullUndecidedIn(const World& world, const CullMargin& margin, size_t begin,
                                 size_t end, SightBatch& lines) {
  thread_local std::vector<std::pair<int32_t, uint32_t>> by_sheet;
  thread_local SightBatch gathered;
  by_sheet.clear();
  for (uint32_t i = begin; i < end; ++i) {
    if (lines.verdicts[i] == Verdict::kUndecided) by_sheet.emplace_back(lines.sheet[i], i);
  }
  if (!std::ranges::is_sorted(by_sheet)) std::ranges::sort(by_sheet);
  for (auto first = by_sheet.begin(); first != by_sheet.end();) {
    const int sheet = first->first;
    const std::span own(first,
                        std::upper_bound(first, by_sheet.end(), std::pair(sheet, UINT32_MAX)));
    gathered.Resize(own.size());
    gathered.ForgetVerdicts();
    SightBatch::ForEachColumn([&](auto column) {
      for (size_t i = 0; i < own.size(); ++i)
        (gathered.*column)[i] = (lines.*column)[own[i].second];
    });
    HWY_DYNAMIC_DISPATCH(CullSight)(world, sheet, margin, gathered);
    for (size_t i = 0; i < own.size(); ++i) {
      lines.verdicts[own[i].second] = gathered.verdicts[i];
      lines.head_starts[own[i].second] = gathered.head_starts[i];
    }
    first += std::ssize(own);
  }
}

absl::Status SimdCuller::Submit(CullBatch& batch) {
  SightBatch& lines = batch.lines;
  const bool is_patched = lines.has_patched_ground();
  if (world_.ground().is_composite() ||
      (is_patched && lines.edited[0].end - lines.edited[0].first < lines.size())) {
    lines.ForgetVerdicts();
    CullUndecided(lines);
  } else if (is_patched) {
    const World& edited = *lines.edited[0].world;
    HWY_DYNAMIC_DISPATCH(CullSight)(edited, 0, CullMargin::For(edited), lines);
  } else if (lines.size() > 0) {
    HWY_DYNAMIC_DISPATCH(CullSight)(world_, 0, margin_, lines);
  }
  batch.matrices.ForgetVerdicts();
  CullUndecided(batch.matrices);
  if (batch.pairs.size() > 0) CullPairs(world_.coverage(), batch.pairs);
  CullBroadPhases(batch.broad_phases);
  return absl::OkStatus();
}

}  // namespace ridgeline
#endif
