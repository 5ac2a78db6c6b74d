#include "cpu_exact/route/floors.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "cpu_exact/plan_crossing.h"
#include "cpu_exact/roadway.h"
#include "cpu_exact/route/mesh_slice.h"

namespace ridgeline {
namespace {

constexpr double kFloorBandM = 1;
constexpr double kStrideM = 0.1;
// Doors and stairs are built to 2 m, and people stoop.
constexpr double kStooped = 0.85;

// Calls `visit(triangle)` for those whose boxes meet this one.
template <typename Visit>
void ForEachTriangleIn(const World& world, const Aabb& area, Visit visit) {
  for (const Bvh* tree : {&world.index().opaque, &world.index().glass}) {
    const Aabb near{area.low - tree->origin(), area.high - tree->origin()};
    tree->Search(
        [&](const PackedAabb& box) {
          const bool meets =
              box.low[2] <= near.high.z && box.high[2] >= near.low.z &&
              near.MeetsInPlan({{box.low[0], box.low[1]}, {box.high[0], box.high[1]}});
          return meets ? 0 : HUGE_VAL;
        },
        [&](BvhItem item) {
          visit(world.features().triangles[item.index]);
          return HUGE_VAL;
        });
  }
}

// NaN if it is not over or under the point, or is too steep to stand on.
double HeightOn(const std::array<Vector3, 3>& corners, const Vector3& point) {
  constexpr double kOnEdge = 1e-9;
  const auto& [a, b, c] = corners;
  const Vector3 normal = Cross(b - a, c - a);
  if (std::abs(normal.z) <= PlanLength(normal)) return NAN;
  const double toward_b = PlanCross(point - a, c - a) / normal.z;
  const double toward_c = PlanCross(b - a, point - a) / normal.z;
  if (std::min({toward_b, toward_c, 1 - toward_b - toward_c}) < -kOnEdge) return NAN;
  return a.z + toward_b * (b.z - a.z) + toward_c * (c.z - a.z);
}

// Calls `visit(mesh, height)` for each surface at the point, between two heights.
template <typename Visit>
void ForEachSurface(const World& world, const Vector3& point, double low_m, double high_m,
                    Visit visit) {
  const FeatureSet& set = world.features();
  ForEachTriangleIn(
      world, {{point.x, point.y, low_m}, {point.x, point.y, high_m}},
      [&](const Triangle& triangle) {
        const double height_m = HeightOn(set.CornersOf(triangle), point);
        if (height_m >= low_m && height_m <= high_m && set[triangle.feature].shape == Shape::kMesh)
          visit(triangle.feature, height_m);
      });
}

// Over a level part of the leg.
Obstruction FirstInTheWay(const World& world, const Leg& leg, const GroundPiece& part,
                          const Mover& mover) {
  const FeatureSet& set = world.features();
  const std::array ends{Between(leg.from, leg.to, part.begin), Between(leg.from, leg.to, part.end)};
  const PlanLine line(ends[0], ends[1]);
  Aabb band = AabbOf(ends).GrownInPlan(mover.side_m());
  band.low.z = part.begin_m + kSillM;
  band.high.z = part.begin_m + std::max(kStooped * mover.height_m, kSillM);
  Obstruction first;
  ForEachTriangleIn(world, band, [&](const Triangle& triangle) {
    if ((MaskOf(set.ClassOf(triangle.feature)) & mover.classes) == 0) return;
    const MeshSlice slice = SliceBetween(set.CornersOf(triangle), band.low.z, band.high.z);
    const Intervals over = slice.empty() ? Intervals() : OverRing(line, slice, mover.side_m());
    if (!over.empty())
      first.KeepFirst({std::lerp(part.begin, part.end, over.front().begin), Cause::kObstacle,
                       triangle.feature});
  });
  return first;
}

}  // namespace

std::string IdOf(const FeatureSet& set, const Floor& floor) {
  return absl::StrFormat("%s@%.1f", std::string(set.TextOf(set[floor.mesh]).id),
                         floor.near_m + 0.0);
}

std::optional<Floor> FindFloor(const World& world, std::string_view id, const Vector3& point) {
  const size_t at = id.rfind('@');
  double near_m = 0;
  if (at == std::string_view::npos || !absl::SimpleAtod(std::string(id.substr(at + 1)), &near_m) ||
      !(std::abs(near_m) < 1e5))
    return std::nullopt;
  const FeatureSet& set = world.features();
  std::optional<Floor> floor;
  world.index().plans.SearchInPlan(Aabb{point, point}.GrownInPlan(kShoulderM), [&](BvhItem item) {
    const Feature& mesh = set[item.index];
    if (mesh.shape == Shape::kMesh && set.TextOf(mesh).id == id.substr(0, at) &&
        near_m > mesh.bottom_m - kFloorBandM && near_m < mesh.top_m + kFloorBandM)
      floor = {item.index, near_m};
  });
  return floor;
}

double HeightOf(const World& world, const Floor& floor, const Vector3& point) {
  double highest_m = world.ground().HeightAt(point);
  if (std::abs(highest_m - floor.near_m) > kFloorBandM) highest_m = NAN;
  ForEachSurface(world, point, floor.near_m - kFloorBandM, floor.near_m + kFloorBandM,
                 [&](uint32_t mesh, double height_m) {
                   if (mesh == floor.mesh) highest_m = std::fmax(highest_m, height_m);
                 });
  return highest_m;
}

std::optional<std::pair<uint32_t, double>> MeshUnder(const World& world, const Vector3& point,
                                                     double depth_m) {
  std::optional<std::pair<uint32_t, double>> highest;
  ForEachSurface(world, point, point.z - depth_m, point.z, [&](uint32_t mesh, double height_m) {
    if (!highest.has_value() || height_m > highest->second) highest = {mesh, height_m};
  });
  return highest;
}

FloorWalk WalkFloor(const World& world, const Leg& indoors, const Mover& mover) {
  constexpr double kLevelM = 0.02;
  const Floor floor = FloorOf(indoors);
  const Aabb site =
      world.features().PlanAabbOf(world.features()[floor.mesh]).GrownInPlan(kShoulderM);
  const double strides = std::max(std::ceil(PlanLength(indoors.to - indoors.from) / kStrideM), 1.0);
  FloorWalk walk;
  const double start_m = HeightOf(world, floor, indoors.from);
  GroundPiece level{0, 0, start_m, start_m};
  const auto end_level = [&] {
    walk.pieces.push_back(level);
    walk.stop.KeepFirst(FirstInTheWay(world, indoors, level, mover));
  };
  if (std::isnan(start_m)) return {{}, {0, Cause::kOffWay, floor.mesh}};
  bool is_over_gap = false;
  for (int64_t stride = 1; level.end < 1 && !walk.stop.exists(); ++stride) {
    const double t = static_cast<double>(stride) / strides;
    const Vector3 at = Between(indoors.from, indoors.to, t);
    const double height_m = site.HoldsInPlan(at) ? HeightOf(world, floor, at) : NAN;
    const bool is_step = std::abs(height_m - level.end_m) <= kStairM;
    // One stride may fall between two treads.
    if (!is_step && (std::exchange(is_over_gap, true) || t == 1 || height_m > level.end_m)) {
      walk.stop.KeepFirst(
          {level.end, height_m > level.end_m ? Cause::kObstacle : Cause::kOffWay, floor.mesh});
    }
    if (!is_step) continue;
    is_over_gap = false;
    if (std::abs(height_m - level.end_m) > kLevelM) {
      end_level();
      walk.pieces.push_back({level.end, t, level.end_m, height_m});
      level = {t, t, height_m, height_m};
    }
    level.end = t;
  }
  end_level();
  return walk;
}

}  // namespace ridgeline
