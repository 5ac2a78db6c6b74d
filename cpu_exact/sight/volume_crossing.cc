#include "cpu_exact/sight/volume_crossing.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "cpu_exact/cover_crossing.h"
#include "cpu_exact/sight/chord_strips.h"
#include "terrain/ground/walk.h"

namespace ridgeline {
namespace {

constexpr Interval kNoInterval{HUGE_VAL, -HUGE_VAL};
constexpr Interval kEverywhere{-HUGE_VAL, HUGE_VAL};

// A height over some base, as x goes from 0 to 1: start + x · slope + x² · bend, with bend ≥ 0.
struct Parabola {
  double start, slope, bend;

  // These forms of the roots do not cancel when the bend is tiny.
  Interval AtMost(double level) const {
    if (level == -HUGE_VAL) return kNoInterval;
    if (bend == 0) return WhereBetween(start, slope, -HUGE_VAL, level);
    const double discriminant = slope * slope - 4 * bend * (start - level);
    if (!(discriminant > 0)) return kNoInterval;
    const double q = -(slope + std::copysign(std::sqrt(discriminant), slope)) / 2;
    const auto [first, second] = std::minmax({q / bend, (start - level) / q});
    return {first, second};
  }
};

// Adds the parts of `piece` in which the line is from `low_m` to `high_m` over a linear base.
void AddBand(const SightRay& ray, const GroundPiece& piece, double low_m, double high_m,
             Intervals& intervals) {
  const double length = piece.end - piece.begin;
  const double start_m = ray.line.At(piece.begin).z - piece.begin_m;
  const double end_m = ray.line.At(piece.end).z - piece.end_m;
  const double bend_m = ray.line.sag_m * length * length;
  // Most pieces are plainly over the band, or in it.
  const double least_m = std::min(start_m, end_m) - bend_m / 4 - kTouchDepthM;
  if (least_m > high_m) return;
  if (least_m > low_m && std::max(start_m, end_m) + kTouchDepthM < high_m)
    return Append({piece.begin, piece.end}, intervals);
  const Parabola height{start_m, end_m - start_m - bend_m, bend_m};
  const Interval under_top = height.AtMost(high_m).Within({});
  // A level line that lies on the bottom is inside, as one that lies on the top is.
  const bool on_bottom = start_m == low_m && end_m == low_m && bend_m == 0;
  const Interval under_bottom = on_bottom ? kNoInterval : height.AtMost(low_m);
  const auto add = [&](const Interval& part) {
    if (part.empty()) return;
    Append({std::lerp(piece.begin, piece.end, part.begin),
            std::lerp(piece.begin, piece.end, part.end)},
           intervals);
  };
  if (under_bottom.empty()) return add(under_top);
  add(under_top.Within({kEverywhere.begin, under_bottom.begin}));
  add(under_top.Within({under_bottom.end, kEverywhere.end}));
}

// Adds where a line is from `low_m` to `high_m` over the ground, and stops once one interval is
// longer than `enough`.
class BandWalk {
 public:
  BandWalk(const Ground& ground, const SightRay& ray, double low_m, double high_m, double enough,
           Intervals& inside)
      : ground_(ground),
        ray_(ray),
        low_m_(low_m),
        high_m_(high_m),
        enough_(enough),
        inside_(inside) {}

  // All return whether it has stopped. The rest are for the LayerWalk.
  bool Walk(const Interval& interval) {
    return walk_.Walk(ground_.LayersNear(AabbOf({{ray_.line.from, ray_.line.to}})), interval);
  }

  [[gnu::flatten]] bool Follow(const Sheet& sheet, const Chord& chord,
                               std::span<const Layer> later) {
    const ChordStrips strips(sheet, chord);
    return strips.AnyStops(
        /*backward=*/false,
        [&](const WindowMap& windows, const GridPoint& least, const Interval& part) {
          return IsOverWindow(sheet, windows, least, HighestGroundFor(part));
        },
        [&](const Interval& strip) {
          if (strips.IsOverPosts(strip, HighestGroundFor(strip), later.empty())) return false;
          WalkChord(sheet, {chord.from, chord.to, strip}, [&](const GroundPiece& piece) {
            piece.is_void() ? WalkLater(later, piece)
                            : AddBand(ray_, piece, low_m_, high_m_, inside_);
          });
          return !inside_.empty() && inside_.back().end - inside_.back().begin > enough_;
        });
  }
  static bool Leave(const Interval& /*part*/) { return false; }
  bool Skips(const Sheet& sheet, const Chord& run) const {
    return IsOverRun(sheet, run, HighestGroundFor(run.part));
  }

 private:
  // Over lower ground, that part of the line is above the band.
  double HighestGroundFor(const Interval& part) const {
    const double length = part.end - part.begin;
    return std::min(ray_.line.At(part.begin).z, ray_.line.At(part.end).z) -
           ray_.line.sag_m * length * length / 4 - high_m_ - kTouchDepthM;
  }
  [[gnu::noinline]] void WalkLater(std::span<const Layer> later, const GroundPiece& piece) {
    walk_.Walk(later, {piece.begin, piece.end});
  }

  const Ground& ground_;
  const SightRay& ray_;
  const double low_m_;
  const double high_m_;
  const double enough_;
  Intervals& inside_;
  LayerWalk<BandWalk> walk_{ray_.line.from, ray_.line.to, /*backward=*/false, *this};
};

// Calls `visit(a, b)` for the polygon's edges that may be within a few millimetres of a point.
template <typename Visit>
void ForEachEdgeAt(const World& world, const Feature& polygon, const Vector3& point, Visit visit) {
  constexpr double kNearM = 4 * kTouchDepthM;
  const Aabb near = Aabb{point, point}.GrownInPlan(kNearM);
  world.index().ForEachEdge(
      world.features(), polygon, [&](const Aabb& run) { return run.MeetsInPlan(near); },
      [&](const Vector3& a, const Vector3& b) {
        const double aside = PlanCross(b - a, point - a);
        if (aside * aside <= kNearM * kNearM * PlanDot(b - a, b - a)) visit(a, b);
      });
}

}  // namespace

Intervals IntervalsOver(const World& world, const SightRay& ray, const Volume& volume,
                        double depth_m) {
  if (volume.is_polygon) return OverPolygon(world, ray, *volume.feature, -depth_m);
  Intervals over;
  if (volume.radius_m > depth_m) {
    Append(WhereNear(ray, volume.from, volume.to, volume.radius_m - depth_m).Within({}), over);
  }
  return over;
}

Intervals IntervalsIn(const World& world, const SightRay& ray, const Volume& volume, double depth_m,
                      double enough) {
  const double low_m = volume.bottom_m + depth_m;
  const double high_m = volume.top_m - depth_m;
  Intervals inside;
  if (low_m > high_m) return inside;
  if (volume.feature->is_land_cover()) {
    // Pixels are many, so they are read only where the line is low enough.
    BandWalk(world.ground(), ray, low_m, high_m, HUGE_VAL, inside).Walk({});
    const std::vector<Interval> lows(inside.begin(), inside.end());
    inside.clear();
    for (const Interval& low : lows) {
      for (const Interval& over :
           OverCover(world.features().land_cover, volume.feature->cover(), ray, low, 0))
        Append(over, inside);
    }
    return inside;
  }
  for (const Interval& over : IntervalsOver(world, ray, volume, depth_m)) {
    if (!volume.is_draped()) {
      AddBand(ray,
              {over.begin, over.end, volume.BaseAt(ray.At(over.begin)),
               volume.BaseAt(ray.At(over.end))},
              low_m, high_m, inside);
    } else if (BandWalk(world.ground(), ray, low_m, high_m, enough, inside).Walk(over)) {
      break;
    }
  }
  return inside;
}

bool IsPlainlyDeep(const World& world, const Volume& volume, const Vector3& inside) {
  const double height_m = inside.z - volume.BaseAt(inside);
  bool is_deep = volume.is_polygon && !volume.is_draped() &&
                 std::min(height_m - volume.bottom_m, volume.top_m - height_m) > 2 * kTouchDepthM;
  if (is_deep) {
    ForEachEdgeAt(world, *volume.feature, inside,
                  [&](const Vector3& /*a*/, const Vector3& /*b*/) { is_deep = false; });
  }
  return is_deep;
}

Vector3 NormalAt(const World& world, const Volume& volume, const Vector3& point) {
  double to_side_m = HUGE_VAL;
  Vector3 side;
  if (volume.is_polygon) {
    ForEachEdgeAt(world, *volume.feature, point, [&](const Vector3& a, const Vector3& b) {
      const double distance_m = DistanceToSegment(point, a, b);
      if (distance_m >= to_side_m) return;
      to_side_m = distance_m;
      side = LeftOf(PlanDirection(a - b));
    });
  } else {
    const Vector3 offset = OffsetFromSegment(point, volume.from, volume.to);
    to_side_m = std::abs(volume.radius_m - PlanLength(offset));
    side = PlanDirection(offset);
  }

  const double base_m =
      volume.is_draped() ? world.ground().HeightNearest(point) : volume.BaseAt(point);
  const double to_top_m = std::abs(point.z - base_m - volume.top_m);
  const double to_bottom_m = std::abs(point.z - base_m - volume.bottom_m);
  if (to_side_m < std::min(to_top_m, to_bottom_m)) return Normalised(side);
  const Vector3 up = volume.is_draped()
                         ? world.ground().NormalAt(point)
                         : Normalised({base_m - volume.BaseAt(point + Vector3{1, 0}),
                                       base_m - volume.BaseAt(point + Vector3{0, 1}), 1});
  return to_top_m <= to_bottom_m ? up : Normalised(-1 * up);
}

}  // namespace ridgeline
