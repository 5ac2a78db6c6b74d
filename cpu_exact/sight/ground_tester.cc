// A line is cut into chords, a chord into strips, one for each cell along its longer grid axis, and
// a strip into pieces that each lie over one triangle. Over a piece the clearance is a convex
// quadratic, whose minimum is known in closed form. No ray meets a triangle here, so there is no
// seam to slip through.
#include "cpu_exact/sight/ground_tester.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "cpu_exact/sight/chord_strips.h"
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
  bool Follow(const Sheet& sheet, const Chord& chord, std::span<const Layer> later) {
    const ChordStrips strips(sheet, chord);
    return strips.AnyStops(
        backward_,
        [&](const WindowMap& windows, const GridPoint& least, const Interval& part) {
          return Passes(IsOverWindow(sheet, windows, least, LowestOver(part)));
        },
        [&](const Interval& strip) { return StripBlocks(sheet, chord, strips, strip, later); });
  }

  bool Leave(const Interval& part) {
    void_fraction_ = std::min(void_fraction_, FromObserver((part.begin + part.end) / 2));
    entry_t_.reset();
    return backward_ ? CornerBlocks(part.end) || CornerBlocks(part.begin)
                     : CornerBlocks(part.begin) || CornerBlocks(part.end);
  }

  bool Skips(const Sheet& sheet, const Chord& run) {
    return Passes(IsOverRun(sheet, run, LowestOver(run.part)));
  }

 private:
  double FromObserver(double t) const { return backward_ ? 1 - t : t; }
  double HeightAt(double t) const { return HeightOf(line_, t); }
  double LowestOver(const Interval& part) const {
    return std::min(HeightAt(part.begin), HeightAt(part.end)) - SagOver(line_, part) / 4;
  }

  bool Passes(bool is_over) {
    if (is_over) entry_t_.reset();
    return is_over;
  }

  [[gnu::noinline]] bool LaterLayersBlock(std::span<const Layer> later, const Interval& part) {
    return walk_.Walk(later, part);
  }

  // Left to itself, the compiler calls out for each triangle's posts.
  [[gnu::flatten]] bool StripBlocks(const Sheet& sheet, const Chord& chord,
                                    const ChordStrips& strips, const Interval& strip,
                                    std::span<const Layer> later) {
    // After the first void, another tells nothing unless a later layer shows through it.
    if (Passes(strips.IsOverPosts(strip, LowestOver(strip), void_fraction_ <= 1 && later.empty())))
      return false;
    // Within a strip the line crosses at most one grid line and two diagonals; rounding can add
    // one of each kind at both its ends.
    std::array<double, 10> cuts{strip.begin};
    int count = 0;
    ForEachTrianglePart(chord, strip, [&](const Interval& piece) { cuts[++count] = piece.end; });
    for (int done = 0; done < count; ++done) {
      const int i = backward_ ? count - 1 - done : done;
      const GroundPiece piece = PieceOver(sheet, chord, {cuts[i], cuts[i + 1]});
      if (piece.is_void() ? LaterLayersBlock(later, {piece.begin, piece.end}) : PieceBlocks(piece))
        return true;
    }
    return false;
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
