#include "cpu_exact/sight/sight_tester.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "cpu_exact/feature_lookup.h"
#include "cpu_exact/sight/ground_tester.h"
#include "cpu_exact/sight/solid_tester.h"
#include "terrain/features/sea.h"

namespace ridgeline {
namespace {

// Where the ground's heights include a building, its walls are slopes up to a cell outside it.
uint32_t BuildingInTerrainAt(const World& world, const Vector3& place) {
  if (world.census().features_in_terrain == 0) return kNoFeature;
  const int sheet = std::max(world.ground().Find(place).sheet, 0);
  for (const double reach_m : {0.0, world.ground().sheets()[sheet].map().widest_cell_m()}) {
    for (const uint32_t near :
         FeaturesIn(world, {{place}, reach_m}, MaskOf(FeatureClass::kBuilding))) {
      if (world.features()[near].has(Feature::kInTerrain)) return near;
    }
  }
  return kNoFeature;
}

// Where the sheet changes, a hit that lies on neither is on the step between them.
std::optional<Vector3> StepNormalAt(const Ground& ground, const Vector3& hit, const Vector3& step) {
  constexpr double kAsideM = 0.05;
  if (!ground.is_composite() || PlanLength(step) == 0) return std::nullopt;
  const Vector3 ahead = PlanDirection(step);
  const GroundPoint before = ground.Find(hit - kAsideM * ahead);
  const GroundPoint after = ground.Find(hit + kAsideM * ahead);
  if (before.sheet == after.sheet || std::isnan(before.at.z + after.at.z)) return std::nullopt;
  for (const int number : {before.sheet, after.sheet}) {
    const Sheet& sheet = ground.sheets()[number];
    const GridPoint at = sheet.map().edges().Clamp(sheet.map().ToGrid(hit));
    if (std::abs(sheet.HeightAt(at.u, at.v) - hit.z) < 2 * kTouchDepthM) return std::nullopt;
  }
  // A sheet ends on a whole or half column or row, or its void does on a diagonal.
  Vector3 normal;
  double nearest_m = HUGE_VAL;
  for (const int number : {before.sheet, after.sheet}) {
    const SheetMap& map = ground.sheets()[number].map();
    const GridPoint at = map.ToGrid(hit);
    const auto [east, north] = map.StepsAt(hit);
    for (const auto& [u, v] : {std::pair(2, 0), {0, 2}, {1, -1}}) {
      const Vector3 across{u * east.u + v * east.v, u * north.u + v * north.v};
      // Such lines run on beyond their edges, but only an edge has a sheet on each side.
      const Vector3 aside = kAsideM * PlanDirection({-across.y, across.x});
      const Vector3 back = hit - kAsideM * ahead;
      const double away_m = std::abs(std::remainder(u * at.u + v * at.v, 1)) / PlanLength(across);
      if (away_m >= nearest_m ||
          ground.Find(back + 3 * aside).sheet != ground.Find(back - 3 * aside).sheet)
        continue;
      nearest_m = away_m;
      normal = PlanDirection(PlanDot(across, ahead) > 0 ? -1 * across : across);
    }
  }
  return nearest_m < kAsideM ? normal : -1 * ahead;
}

}  // namespace

SightResult TestSight(const World& world, const SightLine& line, const SightTest& test) {
  SightResult result = test.sample_steps > 0
                           ? SampleGround(world, line, test.sample_steps, test.find_hit)
                       : test.find_hit ? FinishGround(world, line, test.head_start)
                                       : TestGround(world, line);
  const bool grounded = result.status == SightStatus::kBlocked;
  if (grounded && !test.find_hit) return result;
  const double within = grounded ? result.hit.fraction : 1;
  if (const std::optional<Hit> solid =
          FindSolid(world, line, test.classes, test.find_hit, within, test.solids)) {
    return {SightStatus::kBlocked, *solid, result.void_fraction};
  }
  if (grounded) {
    const Vector3 point = line.At(result.hit.fraction);
    if (test.finds_ground_normal) {
      result.hit.normal = StepNormalAt(world.ground(), point, line.to - line.from)
                              .value_or(world.ground().NormalAt(point));
    }
    result.hit.feature = SeaAt(world, point);
    if (result.hit.feature == kNoFeature) result.hit.feature = BuildingInTerrainAt(world, point);
  }
  return result;
}

}  // namespace ridgeline
