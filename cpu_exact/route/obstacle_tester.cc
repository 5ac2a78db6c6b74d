#include "cpu_exact/route/obstacle_tester.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "cpu_exact/route/mesh_slice.h"
#include "cpu_exact/route/sphere_sweep.h"
#include "cpu_exact/route/way_lookup.h"
#include "terrain/features/volume.h"

namespace ridgeline {
namespace {

double BeginOf(const Interval& interval) { return interval.empty() ? HUGE_VAL : interval.begin; }
double BeginOf(const Intervals& intervals) {
  return intervals.empty() ? HUGE_VAL : intervals.front().begin;
}

// The least of `first_stop(triangle)` over the mesh's triangles that are near the line. With a
// `band_height_m`, only those that may have a slice count. With `any_will_do`, it is the first that
// is found.
template <typename FirstStop>
double FirstStopInMesh(const World& world, const PlanLine& line, uint32_t mesh, double reach_m,
                       std::optional<double> band_height_m, bool any_will_do,
                       FirstStop first_stop) {
  const Intervals near = OverPolygon(world, line, world.features()[mesh], reach_m);
  if (near.empty()) return HUGE_VAL;
  const std::array ends{line.from + near.front().begin * line.step,
                        line.from + near.back().end * line.step};
  const PlanLine part(ends[0], ends[1]);
  std::optional<SliceBand> band;
  if (band_height_m.has_value())
    band.emplace(world, AabbOf(ends).GrownInPlan(reach_m), *band_height_m);
  double first = HUGE_VAL;
  const auto is_done = [&] { return first == 0 || (any_will_do && first != HUGE_VAL); };
  for (const Bvh* tree : {&world.index().opaque, &world.index().glass}) {
    if (is_done()) break;
    const auto nearness = part.Nearness(*tree, reach_m);
    tree->Search(
        [&](const PackedAabb& box) {
          return band.has_value() && band->RulesOut(box) ? HUGE_VAL : nearness(box);
        },
        [&](BvhItem item) {
          const Triangle& triangle = world.features().triangles[item.index];
          if (triangle.feature == mesh) first = std::min(first, first_stop(triangle));
          return is_done() ? -HUGE_VAL : HUGE_VAL;
        });
  }
  return first;
}

// How much higher or lower than its middle a mover's sides may be, beside something of that slope.
double TiltM(const Ground& ground, const PlanLine& line, const GroundPiece& piece,
             const Vector3& slope, const Mover& mover) {
  const Vector3 up = ground.NormalAt(line.from + (piece.begin + piece.end) / 2 * line.step);
  return std::fmax(std::numbers::sqrt2 * mover.reach_m() * PlanLength(slope + 1 / up.z * up), 0);
}

// Where the mover's top first comes above that height.
double FirstTopAbove(const Ground& ground, const PlanLine& line, const Intervals& intervals,
                     double height_m, const Mover& mover) {
  double first = HUGE_VAL;
  for (const Interval& interval : intervals) {
    WalkSegment(ground, line.from, line.from + line.step, interval, [&](const GroundPiece& piece) {
      if (piece.is_void()) return;
      const double floor_m = height_m - mover.height_m - TiltM(ground, line, piece, {}, mover);
      const Interval high =
          WhereBetween(piece.begin_m, piece.end_m - piece.begin_m, floor_m, HUGE_VAL).Within({});
      if (!high.empty()) first = std::min(first, std::lerp(piece.begin, piece.end, high.begin));
    });
  }
  return first;
}

// A mover on the ground steps onto a deck that is flush with it, and passes under one that is high.
double FirstStopAtDeck(const World& world, const PlanLine& line, const Intervals& over,
                       const Volume& deck, const Mover& mover) {
  constexpr double kKerbM = 0.1;
  const Vector3 along = PlanDirection(deck.to - deck.from);
  const Vector3 slope = (deck.BaseAt(deck.from + along) - deck.from.z) * along;
  // A mover gets on and off at the deck's end, however the bank slopes; but a long one would
  // ground.
  const auto is_end = [&](const Vector3& at) {
    return std::min(PlanLength(at - deck.from), PlanLength(at - deck.to)) <= kWaySlackM;
  };
  const bool joins = mover.length_m == 0 && (is_end(line.from) || is_end(line.from + line.step));
  double first = HUGE_VAL;
  for (const Interval& interval : over) {
    WalkSegment(
        world.ground(), line.from, line.from + line.step, interval, [&](const GroundPiece& piece) {
          if (piece.is_void()) return;
          const double begin_m = deck.BaseAt(line.from + piece.begin * line.step) - piece.begin_m;
          const double end_m = deck.BaseAt(line.from + piece.end * line.step) - piece.end_m;
          const double tilt_m = TiltM(world.ground(), line, piece, slope, mover);
          const Interval in = WhereBetween(begin_m, end_m - begin_m, kKerbM - (joins ? 0 : tilt_m),
                                           mover.height_m - deck.bottom_m + tilt_m)
                                  .Within({});
          if (!in.empty()) first = std::min(first, std::lerp(piece.begin, piece.end, in.begin));
        });
  }
  return first;
}

// A gate stands across the whole of the way that it is on, and across no other.
double FirstStopAtGate(const FeatureSet& set, const PlanLine& line, BvhItem gate, uint32_t way) {
  double first = HUGE_VAL;
  for (const Vector3& post : set.vertices.Slice(gate.vertex, 2)) {
    const double along_m = line.Along(post);
    if (along_m < -kWaySlackM || along_m > line.plan_length_m + kWaySlackM ||
        std::abs(line.Aside(post)) > set[way].width_m / 2 + kWaySlackM ||
        NearestOnWay(set, way, post).away_m > kWaySlackM) {
      continue;
    }
    first = std::min(first, std::clamp(along_m / line.plan_length_m, 0.0, 1.0));
  }
  return first;
}

// How near an obstacle must be to stop a mover that follows a road, or NaN if it cannot. The map
// says that traffic passes, so whatever else it puts in the way is over it, under it or misplaced.
double ReachOnRoad(const FeatureSet& set, BvhItem item, const Feature& road, const Mover& mover) {
  const Feature& obstacle = set[item.index];
  const bool is_water = obstacle.feature_class == FeatureClass::kWater;
  if (obstacle.footing == Footing::kDeck) return NAN;
  // A square is open round what stands in it, and right up to the walls.
  if (set.IsImported(item.index))
    return road.shape == Shape::kPolygon && !is_water ? -kWaySlackM : NAN;
  return is_water && FordingFor(set, obstacle) == Fording::kStreams ? NAN : mover.side_m();
}

// Whether the line keeps under something draped that leaves the ground free, as wires do.
bool PassesUnder(const Ground& ground, const PlanLine& line, const Interval& interval,
                 double bottom_m) {
  bool is_under = true;
  WalkSegment(ground, line.from, line.from + line.step, interval, [&](const GroundPiece& piece) {
    is_under = is_under && line.from.z + piece.begin * line.step.z - piece.begin_m < bottom_m &&
               line.from.z + piece.end * line.step.z - piece.end_m < bottom_m;
  });
  return is_under;
}

}  // namespace

double FirstStopOnGround(const World& world, const PlanLine& line, BvhItem item, const Mover& mover,
                         uint32_t road, bool any_will_do) {
  const FeatureSet& set = world.features();
  const Feature& feature = set[item.index];
  if (road != kNoFeature && feature.has(Feature::kGate))
    return FirstStopAtGate(set, line, item, road);
  const double reach_m =
      road == kNoFeature ? mover.reach_m() : ReachOnRoad(set, item, set[road], mover);
  if (std::isnan(reach_m)) return HUGE_VAL;
  if (feature.shape == Shape::kMesh) {
    return FirstStopInMesh(world, line, item.index, reach_m, mover.height_m, any_will_do,
                           [&](const Triangle& triangle) {
                             const MeshSlice slice = SliceOf(world, triangle, mover.height_m);
                             return slice.empty() ? HUGE_VAL
                                                  : BeginOf(OverRing(line, slice, reach_m));
                           });
  }
  const double crown_m = IsBySegment(feature) ? (feature.width_m - SolidWidthM(feature)) / 2 : 0;
  const Intervals over = OverItem(world, line, item, reach_m - crown_m);
  if (feature.footing == Footing::kDeck)
    return FirstStopAtDeck(world, line, over, VolumeOf(set, item, Substance::kSolid), mover);
  const bool is_raised = feature.footing == Footing::kLevel && feature.bottom_m != -HUGE_VAL;
  if (!is_raised) return BeginOf(over);
  return FirstTopAbove(world.ground(), line, over, feature.bottom_m + 1e-3, mover);
}

double FirstStopInFlight(const World& world, const PlanLine& line, BvhItem item, double radius_m) {
  const FeatureSet& set = world.features();
  const Feature& feature = set[item.index];
  if (feature.substance == Substance::kNone || feature.feature_class == FeatureClass::kSmoke) {
    return HUGE_VAL;
  }
  double first = HUGE_VAL;
  if (feature.triangles > 0) {
    first = FirstStopInMesh(world, line, item.index, radius_m, std::nullopt, /*any_will_do=*/false,
                            [&](const Triangle& triangle) {
                              return FirstTouch({line.from, line.step, radius_m},
                                                set.CornersOf(triangle), {});
                            });
  }
  if (feature.shape == Shape::kMesh) return first;
  if (feature.has_roof() && RoofOver(set, world.index(), item.index, line.from, 0).has_value())
    return 0;
  const Volume volume = VolumeOf(set, item, feature.substance);
  for (const Interval& over : OverItem(world, line, item, radius_m)) {
    if (over.begin >= first) break;
    if (volume.is_draped()) {
      const bool has_room = feature.feature_class != FeatureClass::kTree &&
                            feature.feature_class != FeatureClass::kForest &&
                            volume.bottom_m != -HUGE_VAL;
      if (has_room && PassesUnder(world.ground(), line, over, volume.bottom_m - radius_m)) continue;
      first =
          std::min(first, FirstTouch({line.from - Vector3{0, 0, volume.top_m}, line.step, radius_m},
                                     world.ground(), over));
    } else {
      const double base_m = volume.BaseAt(line.from);
      const double grade =
          volume.BaseAt(line.from + PlanDirection(volume.to - volume.from)) - base_m;
      const double clear_m = radius_m * std::hypot(1, grade);
      const double rise_m = line.step.z - (volume.BaseAt(line.from + line.step) - base_m);
      first = std::min(first, BeginOf(over.Within(WhereBetween(line.from.z - base_m, rise_m,
                                                               volume.bottom_m - clear_m,
                                                               volume.top_m + clear_m))));
    }
  }
  return first;
}

}  // namespace ridgeline
