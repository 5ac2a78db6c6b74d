// A lane takes a line, and a round takes it over one triangle. The pieces and the arithmetic are
// those that ground_tester.cc would come to, with none of its branches. Whatever is not plain, such
// as a void, a post or a touch, is left to that.
#include "cpu_exact/sight/head_starts.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "cpu_exact/sight/ground_tester.h"
#include "terrain/ground/chords.h"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu_exact/sight/head_starts.cc"
#include <hwy/foreach_target.h>  // must come before highway.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ridgeline::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<double> kDoubles;
constexpr size_t kWidth = hn::MaxLanes(kDoubles);
using Doubles = hn::Vec<decltype(kDoubles)>;
using Flags = hn::Mask<decltype(kDoubles)>;

// Beyond so many, a walk that can pass over windows is the faster.
constexpr int kMostTriangles = 12;
// Far more than a culler's rounding, and far less than most pieces.
constexpr double kProbeCells = 2e-3;

HWY_INLINE Doubles All(double value) { return hn::Set(kDoubles, value); }
HWY_INLINE Doubles OffWhole(Doubles cells) { return hn::Abs(cells - hn::Round(cells)); }
HWY_INLINE Flags IsAtEdge(Doubles u, Doubles v) {
  return hn::Min(hn::Min(OffWhole(u), OffWhole(v)), OffWhole(u - v)) < All(2 * kRimCells);
}

class TriangleSteps {
 public:
  explicit TriangleSteps(const Sheet& sheet) : sheet_(sheet) {}

  [[gnu::flatten]] HWY_INLINE void Add(const SightLine& given, HeadStart& head_start) {
    // Not a branch, which for lines in no order would be a toss-up.
    const auto backward = static_cast<size_t>(
        given.to.x == given.from.x ? given.is_backward() : given.to.x < given.from.x);
    const std::array ends{&given.from, &given.to};
    const Vector3& from = *ends[backward];
    const Vector3& to = *ends[1 - backward];
    const SheetMap& map = sheet_.map();
    const Chord chord =
        map.is_aligned()
            ? Chord{map.ToGrid(from), map.ToGrid(to), {}}
            : ChordAt(from, to, backward != 0 ? 1 - head_start.fraction : head_start.fraction);
    const std::array<double, kLineRows> values{chord.from.u,
                                               chord.from.v,
                                               chord.to.u - chord.from.u,
                                               chord.to.v - chord.from.v,
                                               chord.part.begin,
                                               chord.part.end,
                                               from.z,
                                               to.z,
                                               given.sag_m,
                                               static_cast<double>(backward),
                                               head_start.fraction};
    for (size_t row = 0; row < kLineRows; ++row) rows_[row][count_] = values[row];
    results_[count_++] = &head_start;
  }

  void Run() {
    for (int round = 0; round < kMostTriangles && count_ > 0; ++round) {
      for (size_t row = 0; row < kRows; ++row) hn::StoreU(All(NAN), kDoubles, &rows_[row][count_]);
      for (size_t i = 0; i < count_; i += kWidth) FindPieces(i);
      for (size_t i = 0; i < count_; i += kWidth) FindTriangles(i);
      ReadPosts();
      for (size_t i = 0; i < count_; i += kWidth) TestPieces(i);
      KeepThoseThatPass();
    }
  }

 private:
  // A line has its ends in order, so its observer is at t = 0 or, if it is backward, at t = 1.
  enum Row : uint8_t {
    kU,
    kV,
    kDu,
    kDv,
    kChordBegin,
    kChordEnd,
    kFromZ,
    kToZ,
    kSag,
    kBackward,
    kHeadStart,
    kLineRows,
    // Of the next piece. It begins at NaN if it is not plain.
    kBegin = kLineRows,
    kEnd,
    kColumn,
    kRow,
    kIsNorthEast,
    kNorthWest,
    kCorner,
    kSouthEast,
    kOutcome,
    kRisePerU,
    kRisePerV,
    kRows
  };
  static constexpr double kUnsure = 0;
  static constexpr double kPasses = 1;
  static constexpr double kHits = 2;

  HWY_INLINE Doubles Get(Row row, size_t i) const { return hn::Load(kDoubles, &rows_[row][i]); }
  HWY_INLINE void Put(Row row, size_t i, Doubles values) {
    hn::Store(values, kDoubles, &rows_[row][i]);
  }
  // Turns either way of counting into the other.
  HWY_INLINE Doubles FromObserver(size_t i, Doubles t) const {
    return hn::IfThenElse(Get(kBackward, i) > All(0), All(1) - t, t);
  }

  HWY_NOINLINE Chord ChordAt(const Vector3& from, const Vector3& to, double t) const {
    const Chords chords(sheet_.map(), from, to);
    if (chords.count() == 0) return {{NAN, NAN}, {NAN, NAN}};
    const int number = std::min(chords.Meeting({t, t})[0], chords.count() - 1);
    return chords.Between(chords.KnotOf(number), chords.KnotOf(number + 1));
  }

  HWY_INLINE void FindPieces(size_t i) {
    const Doubles u = Get(kU, i);
    const Doubles v = Get(kV, i);
    const Doubles du = Get(kDu, i);
    const Doubles dv = Get(kDv, i);
    const Doubles head_start = Get(kHeadStart, i);
    const Doubles probe =
        FromObserver(i, head_start + All(kProbeCells) / hn::Max(hn::Abs(du), hn::Abs(dv)));
    Doubles begin = Get(kChordBegin, i);
    Doubles end = Get(kChordEnd, i);
    Doubles edges_passed = All(0);  // between the head start and the probe
    const auto cut = [&](Doubles start, Doubles step) HWY_ATTR {
      const Flags is_still = step == All(0);
      const Doubles side = hn::Floor(start + probe * step);
      const Doubles low = hn::IfThenElse(is_still, All(-HUGE_VAL), (side - start) / step);
      const Doubles high = hn::IfThenElse(is_still, All(HUGE_VAL), (side + All(1) - start) / step);
      begin = hn::Max(begin, hn::Min(low, high));
      end = hn::Min(end, hn::Max(low, high));
      const Doubles entered = hn::Min(FromObserver(i, low), FromObserver(i, high));
      edges_passed += hn::IfThenElseZero(entered > hn::Max(head_start - All(1e-9), All(0)), All(1));
    };
    cut(u, du);
    cut(v, dv);
    cut(u - v, du - dv);
    // The triangle before each must be proved, and only the one at a head start is.
    const Flags is_next = edges_passed <= hn::IfThenElseZero(head_start > All(0), All(1));
    Put(kBegin, i,
        hn::IfThenElse(hn::And(is_next, hn::And(begin < probe, probe < end)), begin, All(NAN)));
    Put(kEnd, i, end);
  }

  HWY_INLINE std::array<Doubles, 2> GridAt(size_t i, Doubles t) const {
    return {Get(kU, i) + t * Get(kDu, i), Get(kV, i) + t * Get(kDv, i)};
  }

  HWY_INLINE Flags PassesPost(size_t i, Doubles t) const {
    const auto [u, v] = GridAt(i, t);
    return hn::And(hn::Max(OffWhole(u), OffWhole(v)) < All(kRimCells),
                   hn::And(t > All(0), t < All(1)));
  }

  HWY_INLINE void FindTriangles(size_t i) {
    const Doubles begin = Get(kBegin, i);
    const Doubles end = Get(kEnd, i);
    const auto [u, v] = GridAt(i, (begin + end) * All(0.5));
    // The terrain's edge cuts the cells of the ring.
    const Flags is_inside = hn::And(hn::And(u >= All(1), u < All(sheet_.columns())),
                                    hn::And(v >= All(1), v < All(sheet_.rows())));
    // At a post, or along an edge, a walk's rounding chooses where the piece ends.
    const Flags is_plain = hn::AndNot(
        hn::Or(hn::Or(PassesPost(i, begin), PassesPost(i, end)), IsAtEdge(u, v)), is_inside);
    const Doubles column = hn::IfThenElse(is_plain, hn::Floor(u), All(0));
    const Doubles row = hn::IfThenElse(is_plain, hn::Floor(v), All(0));
    Put(kBegin, i, hn::IfThenElse(is_plain, begin, All(NAN)));
    Put(kColumn, i, column);
    Put(kRow, i, row);
    Put(kIsNorthEast, i, hn::IfThenElseZero(u - column >= v - row, All(1)));
  }

  // With nothing else in the loop, the cache misses overlap.
  HWY_INLINE void ReadPosts() {
    for (size_t i = 0; i < count_; ++i) {
      const auto column = static_cast<int>(rows_[kColumn][i]);
      const auto row = static_cast<int>(rows_[kRow][i]);
      const auto east = static_cast<int>(rows_[kIsNorthEast][i]);
      rows_[kNorthWest][i] = sheet_.PostAt(column, row);
      rows_[kCorner][i] = sheet_.PostAt(column + east, row + 1 - east);
      rows_[kSouthEast][i] = sheet_.PostAt(column + 1, row + 1);
    }
  }

  HWY_INLINE Doubles ClearanceAt(size_t i, Doubles t, Doubles rise_per_u,
                                 Doubles rise_per_v) const {
    const auto [u, v] = GridAt(i, t);
    const Doubles ground_m =
        Get(kNorthWest, i) + (u - Get(kColumn, i)) * rise_per_u + (v - Get(kRow, i)) * rise_per_v;
    const Doubles from_m = Get(kFromZ, i);
    const Doubles to_m = Get(kToZ, i);
    const Doubles line_m = from_m + t * (to_m - from_m) - Get(kSag, i) * t * (All(1) - t);
    return hn::IfThenElse(t == All(1), to_m, line_m) - ground_m;
  }

  HWY_INLINE void TestPieces(size_t i) {
    const Flags backward = Get(kBackward, i) > All(0);
    const Doubles begin = Get(kBegin, i);
    const Doubles end = Get(kEnd, i);
    const Doubles entry = hn::IfThenElse(backward, end, begin);
    const Doubles exit = hn::IfThenElse(backward, begin, end);
    const Flags is_north_east = Get(kIsNorthEast, i) > All(0);
    const Doubles to_corner = Get(kCorner, i) - Get(kNorthWest, i);
    const Doubles from_corner = Get(kSouthEast, i) - Get(kCorner, i);
    const Doubles rise_per_u = hn::IfThenElse(is_north_east, to_corner, from_corner);
    const Doubles rise_per_v = hn::IfThenElse(is_north_east, from_corner, to_corner);
    const Doubles entry_m = ClearanceAt(i, entry, rise_per_u, rise_per_v);
    const Doubles exit_m = ClearanceAt(i, exit, rise_per_u, rise_per_v);
    const Doubles length = end - begin;
    const Doubles sag_m = Get(kSag, i) * length * length;

    const Doubles slope = exit_m - entry_m - sag_m;
    const Doubles root = hn::Sqrt(hn::Max(slope * slope - All(4) * sag_m * entry_m, All(0)));
    const Doubles run = hn::Min(All(2) * entry_m / (root - slope), All(1)) * length;
    const Doubles touch_m = All(kTouchDepthM);
    const Flags hits = hn::And(entry_m > touch_m, exit_m < hn::Neg(touch_m));
    const Flags passes = hn::And(entry_m > touch_m + sag_m, exit_m > touch_m + sag_m);
    const Doubles reached =
        hn::IfThenElse(hits, hn::IfThenElse(backward, entry - run, entry + run), exit);
    Put(kHeadStart, i,
        hn::IfThenElse(hn::Or(hits, passes), FromObserver(i, reached), Get(kHeadStart, i)));
    Put(kOutcome, i,
        hn::IfThenElse(hits, All(kHits), hn::IfThenElse(passes, All(kPasses), All(kUnsure))));
    const auto [u, v] = GridAt(i, reached);
    Put(kRisePerU, i, hn::IfThenElse(IsAtEdge(u, v), All(NAN), rise_per_u));
    Put(kRisePerV, i, rise_per_v);
  }

  HWY_INLINE void KeepThoseThatPass() {
    std::array<uint16_t, kLinesAdvancedAtOnce> kept;
    size_t count = 0;
    for (size_t i = 0; i < count_; ++i) {
      *results_[i] = {rows_[kHeadStart][i], rows_[kOutcome][i] == kHits, rows_[kRisePerU][i],
                      rows_[kRisePerV][i]};
      kept[count] = i;
      count += static_cast<size_t>(rows_[kOutcome][i] == kPasses);
    }
    for (size_t i = 0; i < count; ++i) {
      results_[i] = results_[kept[i]];
      for (size_t row = 0; row < kLineRows; ++row) rows_[row][i] = rows_[row][kept[i]];
    }
    count_ = count;
  }

  const Sheet& sheet_;
  size_t count_ = 0;
  alignas(64) std::array<std::array<double, kLinesAdvancedAtOnce + 8>, kRows> rows_;
  std::array<HeadStart*, kLinesAdvancedAtOnce> results_;
};

}  // namespace

void AdvanceOnSheet(const Sheet& sheet, std::span<const SightLine> lines,
                    std::span<HeadStart> head_starts) {
  for (size_t first = 0; first < lines.size(); first += kLinesAdvancedAtOnce) {
    std::array<size_t, kLinesAdvancedAtOnce> open;
    size_t count = 0;
    for (size_t i = first; i < std::min(first + kLinesAdvancedAtOnce, lines.size()); ++i) {
      open[count] = i;
      count += static_cast<size_t>(head_starts[i].fraction < 1);
    }
    TriangleSteps steps(sheet);
    for (const size_t i : std::span(open).first(count)) steps.Add(lines[i], head_starts[i]);
    steps.Run();
  }
}

}  // namespace ridgeline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ridgeline {

HWY_EXPORT(AdvanceOnSheet);

void Advance(const Ground& ground, std::span<const SightLine> lines,
             std::span<HeadStart> head_starts) {
  if (!ground.is_composite())
    HWY_DYNAMIC_DISPATCH(AdvanceOnSheet)(ground.sheets()[0], lines, head_starts);
}

bool AllowsHeadStart(const World& world, const SightLine& line, double head_start) {
  HeadStart advanced{head_start};
  Advance(world.ground(), {&line, 1}, {&advanced, 1});
  const SightResult whole = TestGround(world, line);
  const SightResult rest = FinishGround(world, line, advanced);
  return whole.status == rest.status && whole.hit.fraction == rest.hit.fraction &&
         whole.void_fraction == rest.void_fraction;
}

}  // namespace ridgeline
#endif
