#include "cpu_exact/obstacle_tester.h"

#include <algorithm>
#include <cmath>

#include "cpu_exact/mesh_slice.h"
#include "cpu_exact/sphere_sweep.h"
#include "cpu_exact/way_lookup.h"
#include "terrain/volume.h"

namespace ridgeline {
namespace {

double BeginOf(const Stretch& stretch) { return stretch.empty() ? HUGE_VAL : stretch.begin; }
double BeginOf(const Stretches& stretches) {
  return stretches.empty() ? HUGE_VAL : stretches.front().begin;
}

// The least of `first_stop(triangle)` over the mesh's triangles that are near the line.
template <typename FirstStop>
double FirstStopInMesh(const World& world, const PlanLine& line, uint32_t mesh, double reach_m,
                       FirstStop first_stop) {
  const Stretches near = OverPolygon(world, line, world.features()[mesh], reach_m);
  if (near.empty()) return HUGE_VAL;
  const PlanLine part(line.from + near.front().begin * line.step,
                      line.from + near.back().end * line.step);
  double first = HUGE_VAL;
  for (const BoxTree* tree : {&world.index().opaque, &world.index().glass}) {
    part.SearchBeside(*tree, reach_m, [&](TreeItem item) {
      const Triangle& triangle = world.features().triangles[item.index];
      if (triangle.feature == mesh) first = std::min(first, first_stop(triangle));
    });
  }
  return first;
}

double FirstGroundAbove(const Ground& ground, const PlanLine& line, const Stretches& stretches,
                        double height_m) {
  double first = HUGE_VAL;
  for (const Stretch& stretch : stretches) {
    WalkGround(ground, ground.ToGrid(line.from), ground.ToGrid(line.from + line.step), stretch,
               [&](const GroundPiece& piece) {
                 if (piece.is_void()) return;
                 const Stretch high =
                     WhereBetween(piece.begin_m, piece.end_m - piece.begin_m, height_m, HUGE_VAL)
                         .Within({});
                 if (!high.empty())
                   first = std::min(first, std::lerp(piece.begin, piece.end, high.begin));
               });
  }
  return first;
}

// Maps show a gate, a tunnel's portal or a passage as a vertex that its obstacle shares with the
// road.
bool OpensFor(const FeatureSet& set, TreeItem item, const Feature& road) {
  const Feature& obstacle = set[item.index];
  const auto is_shared = [&](const Vector3& vertex) { return HasVertexAt(set, road, vertex); };
  if (IsBySegment(obstacle))
    return std::ranges::any_of(set.vertices.Slice(item.vertex, 2), is_shared);
  return set.TextOf(obstacle).kind == "roof" ||
         std::ranges::any_of(set.PathsOf(obstacle), [&](const PathRange& ring) {
           return std::ranges::any_of(set.VerticesOf(ring), is_shared);
         });
}

// How near an obstacle must be to stop a mover that follows a road, or NaN if it cannot. A mapped
// road is known to be passable, and the shapes beside it are seldom as exact as a mover's width.
double ReachOnRoad(const FeatureSet& set, TreeItem item, const Feature& road) {
  constexpr double kTouchM = 1e-6;
  const Feature& obstacle = set[item.index];
  if (obstacle.feature_class != FeatureClass::kWater) return kTouchM;
  // Bridges often end a little short of the bank, so the whole road must be in the water.
  if (!IsBySegment(obstacle)) return -road.width_m / 2;
  // A stream goes under it. A river's guessed banks would cut the roads that run along them.
  if (FordingFor(set, obstacle) == Fording::kStreams) return NAN;
  return obstacle.has(Feature::kWidthGuessed) ? kTouchM - obstacle.width_m / 2 : kTouchM;
}

}  // namespace

double FirstStopOnGround(const World& world, const PlanLine& line, TreeItem item,
                         const Mover& mover, uint32_t road) {
  const FeatureSet& set = world.features();
  const Feature& feature = set[item.index];
  const double reach_m = road == kNoFeature ? mover.reach_m() : ReachOnRoad(set, item, set[road]);
  if (std::isnan(reach_m)) return HUGE_VAL;
  if (feature.shape == Shape::kMesh) {
    return FirstStopInMesh(world, line, item.index, reach_m, [&](const Triangle& triangle) {
      return BeginOf(OverRing(line, SliceOf(world, triangle, mover.height_m), reach_m));
    });
  }
  const Stretches over = OverItem(world, line, item, reach_m);
  if (over.empty() || (road != kNoFeature && feature.feature_class != FeatureClass::kWater &&
                       OpensFor(set, item, set[road])))
    return HUGE_VAL;
  const bool is_raised = feature.footing == Footing::kLevel && feature.bottom_m != -HUGE_VAL;
  if (!is_raised) return BeginOf(over);
  return FirstGroundAbove(world.ground(), line, over, feature.bottom_m - mover.height_m + 1e-3);
}

double FirstStopInFlight(const World& world, const PlanLine& line, TreeItem item, double radius_m) {
  const FeatureSet& set = world.features();
  const Feature& feature = set[item.index];
  if (feature.substance == Substance::kNone || feature.feature_class == FeatureClass::kSmoke) {
    return HUGE_VAL;
  }
  if (feature.shape == Shape::kMesh) {
    return FirstStopInMesh(world, line, item.index, radius_m, [&](const Triangle& triangle) {
      return FirstTouch({line.from, line.step, radius_m}, set.CornersOf(triangle), {});
    });
  }
  const Volume volume = VolumeOf(set, item, feature.substance);
  for (const Stretch& over : OverItem(world, line, item, radius_m)) {
    double first = HUGE_VAL;
    if (volume.is_draped()) {
      first = FirstTouch({line.from - Vector3{0, 0, volume.top_m}, line.step, radius_m},
                         world.ground(), over);
    } else {
      const double base_m = volume.BaseAt(line.from);
      const double grade =
          volume.BaseAt(line.from + PlanDirection(volume.to - volume.from)) - base_m;
      const double clear_m = radius_m * std::hypot(1, grade);
      const double rise_m = line.step.z - (volume.BaseAt(line.from + line.step) - base_m);
      first = BeginOf(over.Within(WhereBetween(line.from.z - base_m, rise_m,
                                               volume.bottom_m - clear_m, volume.top_m + clear_m)));
    }
    if (first != HUGE_VAL) return first;
  }
  return HUGE_VAL;
}

}  // namespace ridgeline
