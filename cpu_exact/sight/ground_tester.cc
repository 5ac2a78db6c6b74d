// A line is cut into chords, a chord into strips, one for each cell along its longer grid axis, and
// a strip into pieces that each lie over one triangle. Over a piece the clearance is a convex
// quadratic, whose minimum is known in closed form. No ray meets a triangle here, so there is no
// seam to slip through.
#include "cpu_exact/sight/ground_tester.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "terrain/ground/walk.h"

namespace ridgeline {
namespace {

// A line that lies on the ground is not under it, whichever way its arithmetic rounds.
constexpr double kOnSurfaceM = 1e-7;

// The clearance over a piece, as x goes from 0 at its start to 1 at its end.
struct Clearance {
  double start_m;
  double end_m;
  double sag_m;

  double initial_slope() const { return end_m - start_m - sag_m; }

  // Symmetric in the two ends to the last bit, so both directions of walk reach the same status.
  double Least() const {
    const double low = std::min(start_m, end_m);
    const double slope = std::max(start_m, end_m) - low - sag_m;
    return slope >= 0 ? low : low - slope * slope / (4 * sag_m);
  }

  // Requires Least() < 0. This form of the root does not cancel when sag_m is tiny.
  double FirstZero() const {
    if (start_m <= 0) return 0;
    const double slope = initial_slope();
    const double root = std::sqrt(std::max(slope * slope - 4 * sag_m * start_m, 0.0));
    return std::min(2 * start_m / (root - slope), 1.0);
  }
};

// Exact at the ends, even if the other is astronomically high.
double HeightOf(const SightLine& line, double t) { return t == 1 ? line.to.z : line.At(t).z; }
double SagOver(const SightLine& line, const Interval& part) {
  return line.sag_m * (part.end - part.begin) * (part.end - part.begin);
}

// Walks a line from the observer's end. All arithmetic is done on the line with its ends in a
// fixed order; the observer's end decides only the order in which pieces are visited.
class GroundTest {
 public:
  GroundTest(const Ground& ground, const SightLine& line)
      : ground_(ground),
        line_(line.InOrder()),
        backward_(line.is_backward()),
        walk_(line_.from, line_.to, backward_, *this) {}

  SightResult Run(double head_start) {
    const Interval left = backward_ ? Interval{0, 1 - head_start} : Interval{head_start, 1};
    if (walk_.Walk(ground_.LayersNear(AabbOf({{line_.from, line_.to}})), left))
      return {SightStatus::kBlocked, {FromObserver(hit_t_)}, void_fraction_};
    return {void_fraction_ <= 1 ? SightStatus::kNoData : SightStatus::kVisible, {}, void_fraction_};
  }

  // The rest are for the LayerWalk, and return whether the line is blocked.
  bool Follow(const Sheet& sheet, const Chord& chord, std::span<const Layer> later);

  bool Leave(const Interval& part) {
    void_fraction_ = std::min(void_fraction_, FromObserver((part.begin + part.end) / 2));
    entry_t_.reset();
    return backward_ ? CornerBlocks(part.end) || CornerBlocks(part.begin)
                     : CornerBlocks(part.begin) || CornerBlocks(part.end);
  }

  bool Skips(const Sheet& sheet, const Chord& run) {
    const GridPoint a = run.At(run.part.begin);
    const GridPoint b = run.At(run.part.end);
    const WindowMap& windows = sheet.bounds().coarse();
    return sheet.inside().Holds(a) && sheet.inside().Holds(b) &&
           std::max(std::abs(b.u - a.u), std::abs(b.v - a.v)) <= windows.span_cells - 2 &&
           PassesOver(sheet, windows, {std::min(a.u, b.u) - 0.5, std::min(a.v, b.v) - 0.5},
                      run.part);
  }

 private:
  class Strips;

  double FromObserver(double t) const { return backward_ ? 1 - t : t; }
  double HeightAt(double t) const { return HeightOf(line_, t); }
  double LowestOver(const Interval& part) const {
    return std::min(HeightAt(part.begin), HeightAt(part.end)) - SagOver(line_, part) / 4;
  }

  // Whether a part of the line is wholly over the window from `least`.
  bool PassesOver(const Sheet& sheet, const WindowMap& windows, const GridPoint& least,
                  const Interval& part) {
    const uint16_t ceiling =
        windows.At(static_cast<int>(least.u + kRimCells), static_cast<int>(least.v + kRimCells))
            .ceiling;
    // Half a level covers the posts' rounding, and the other half all rounding here.
    const bool over =
        ceiling != kUnknownLevel && sheet.bounds().ToLevels(LowestOver(part)) > ceiling + 1.0;
    if (over) entry_t_.reset();
    return over;
  }

  bool PieceBlocks(const GroundPiece& piece) {
    Clearance clearance{HeightAt(piece.begin) - piece.begin_m, HeightAt(piece.end) - piece.end_m,
                        SagOver(line_, {piece.begin, piece.end})};
    if (backward_) std::swap(clearance.start_m, clearance.end_m);
    const double least_m = clearance.Least();
    if (least_m < -kOnSurfaceM) {
      const double run = clearance.FirstZero() * (piece.end - piece.begin);
      hit_t_ = entry_t_.value_or(backward_ ? piece.end - run : piece.begin + run);
      entry_t_ = hit_t_;
    }
    if (clearance.end_m >= -kOnSurfaceM) entry_t_.reset();
    return least_m < -kTouchDepthM;
  }

  // A line over a void can touch known ground at a single post, which no piece then lies over.
  bool CornerBlocks(double t) {
    hit_t_ = t;
    return HeightAt(t) - ground_.Find(line_.At(t)).at.z < -kTouchDepthM;
  }

  const Ground& ground_;
  const SightLine line_;
  const bool backward_;
  LayerWalk<GroundTest> walk_;
  // Where the line went under the surface, while it stays there.
  std::optional<double> entry_t_;
  double hit_t_ = 0;
  double void_fraction_ = HUGE_VAL;
};

// One chord's part of the test. The major axis is mirrored if need be, so that strips count upward.
class GroundTest::Strips {
 public:
  Strips(GroundTest& test, const Sheet& sheet, const Chord& chord, std::span<const Layer> later)
      : test_(test), sheet_(sheet), chord_(chord), later_(later) {
    const double du = chord.to.u - chord.from.u;
    const double dv = chord.to.v - chord.from.v;
    const bool along_u = std::abs(du) >= std::abs(dv);
    major_length_ = std::abs(along_u ? du : dv);
    major_start_ = std::copysign(1, along_u ? du : dv) * (along_u ? chord.from.u : chord.from.v);
    first_ = static_cast<int>(std::floor(major_start_ + chord.part.begin * major_length_));
    end_ = std::max(static_cast<int>(std::ceil(major_start_ + chord.part.end * major_length_)),
                    first_ + 1);
  }

  bool AnyBlocks() {
    const auto by_fine_windows = [this](int first, int end) {
      return AnySpan(first, end, sheet_.bounds().fine(), [this](int fine, int fine_end) {
        return AnyInOrder(fine_end - fine, [&](int i) { return StripBlocks(fine + i); });
      });
    };
    return end_ - first_ <= BoundMaps::kFineSpanCells
               ? by_fine_windows(first_, end_)
               : AnySpan(first_, end_, sheet_.bounds().coarse(), by_fine_windows);
  }

 private:
  template <typename Blocks>
  bool AnyInOrder(int count, Blocks blocks) const {
    for (int i = 0; i < count; ++i) {
      if (blocks(test_.backward_ ? count - 1 - i : i)) return true;
    }
    return false;
  }

  // Tries `blocks` on each span of strips that does not pass wholly over its window.
  template <typename Blocks>
  bool AnySpan(int first, int end, const WindowMap& windows, Blocks blocks) {
    const int span = windows.span_cells;
    return AnyInOrder((end - first + span - 1) / span, [&](int i) {
      const int begin = first + i * span;
      const int stop = std::min(begin + span, end);
      const Interval part{StartOf(begin), StartOf(stop)};
      const GridPoint a = chord_.At(part.begin);
      const GridPoint b = chord_.At(part.end);
      return !test_.PassesOver(sheet_, windows, {std::min(a.u, b.u), std::min(a.v, b.v)}, part) &&
             blocks(begin, stop);
    });
  }

  // For one strip, against the corners of the cells that it touches.
  bool PassesOverPosts(const Interval& strip) const {
    const GridPoint a = chord_.At(strip.begin);
    const GridPoint b = chord_.At(strip.end);
    const double lowest_m = test_.LowestOver(strip);
    const int west = static_cast<int>(std::min(a.u, b.u) + kRimCells);
    const int north = static_cast<int>(std::min(a.v, b.v) + kRimCells);
    const int east = static_cast<int>(std::max(a.u, b.u) - kRimCells) + 1;
    const int south = static_cast<int>(std::max(a.v, b.v) - kRimCells) + 1;
    // After the first void, another tells nothing unless a later layer shows through it.
    const bool skips_voids = test_.void_fraction_ <= 1 && later_.empty();
    // A line along a grid line has no cell of its own, and only the pieces can tell if it is known.
    bool over = east > west && south > north;
    // With no early exit, the cache misses overlap.
    for (const int row : {north, (north + south) / 2, south}) {
      for (const int column : {west, (west + east) / 2, east}) {
        const float post_m = sheet_.PostAt(column, row);
        over &= skips_voids ? !(lowest_m <= post_m) : lowest_m > post_m;
      }
    }
    return over;
  }

  double StartOf(int strip) const {
    const auto [begin, end] = chord_.part;
    if (strip == first_) return begin;
    return strip == end_ ? end : std::clamp((strip - major_start_) / major_length_, begin, end);
  }

  [[gnu::noinline]] bool LaterLayersBlock(const Interval& part) {
    return test_.walk_.Walk(later_, part);
  }

  // Left to itself, the compiler calls out for each triangle's posts.
  [[gnu::flatten]] bool StripBlocks(int strip) {
    const Interval part{StartOf(strip), StartOf(strip + 1)};
    if (PassesOverPosts(part)) {
      test_.entry_t_.reset();
      return false;
    }
    // Within a strip the line crosses at most one grid line and two diagonals; rounding can add
    // one of each kind at both its ends.
    std::array<double, 10> cuts{part.begin};
    int count = 0;
    ForEachTrianglePart(chord_, part, [&](const Interval& piece) { cuts[++count] = piece.end; });
    return AnyInOrder(count, [&](int i) {
      const GroundPiece piece = PieceOver(sheet_, chord_, {cuts[i], cuts[i + 1]});
      return piece.is_void() ? LaterLayersBlock({piece.begin, piece.end})
                             : test_.PieceBlocks(piece);
    });
  }

  GroundTest& test_;
  const Sheet& sheet_;
  const Chord& chord_;
  const std::span<const Layer> later_;
  double major_start_;
  double major_length_;
  int first_;
  int end_;
};

bool GroundTest::Follow(const Sheet& sheet, const Chord& chord, std::span<const Layer> later) {
  return Strips(*this, sheet, chord, later).AnyBlocks();
}

}  // namespace

SightResult TestGround(const World& world, const SightLine& line) {
  return GroundTest(world.ground(), line).Run(0);
}

SightResult FinishGround(const World& world, const SightLine& line, HeadStart proved) {
  const double head_start = proved.fraction;
  if (proved.ends_at_hit) return {SightStatus::kBlocked, {head_start}};
  if (head_start >= 1) return {};
  if (head_start == 0) return TestGround(world, line);
  // It goes back a cell, so as not to cut the piece that is hit, which would change its last bits.
  const Ground& ground = world.ground();
  const int sheet = ground.is_composite() ? std::max(ground.Find(line.At(head_start)).sheet, 0) : 0;
  const double back =
      1.5 * ground.sheets()[sheet].map().widest_cell_m() / PlanLength(line.to - line.from);
  return GroundTest(ground, line).Run(std::max(head_start - back, 0.0));
}

SightResult SampleGround(const World& world, const SightLine& line, int steps, bool find_hit) {
  const Ground& ground = world.ground();
  const SightLine in_order = line.InOrder();
  SightResult result;
  for (int step = 0; step <= steps; ++step) {
    const double fraction = 1.0 * step / steps;
    const int ordered = line.is_backward() ? steps - step : step;
    const Vector3 point = ordered == steps ? in_order.to : in_order.At(1.0 * ordered / steps);
    const double clearance_m = point.z - ground.Find(point).at.z;
    if (clearance_m < -kTouchDepthM) {
      result.status = SightStatus::kBlocked;
      if (!find_hit || step == 0) return result;
      const double before = (step - 1.0) / steps;
      const SightResult last =
          TestGround(world, {line.At(before), point, line.sag_m / steps / steps});
      result.hit.fraction = last.status == SightStatus::kBlocked
                                ? std::lerp(before, fraction, last.hit.fraction)
                                : fraction;
      return result;
    }
    if (std::isnan(clearance_m) && result.status == SightStatus::kVisible) {
      result = {SightStatus::kNoData, {}, fraction};
    }
  }
  return result;
}

}  // namespace ridgeline
