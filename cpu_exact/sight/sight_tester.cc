#include "cpu_exact/sight/sight_tester.h"

#include <algorithm>
#include <optional>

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

}  // namespace

SightResult TestSight(const World& world, const SightLine& line, const SightTest& test) {
  SightResult result = test.sample_steps > 0
                           ? SampleGround(world, line, test.sample_steps, test.find_hit)
                           : TestGround(world, line);
  const bool grounded = result.status == SightStatus::kBlocked;
  if (grounded && !test.find_hit) return result;
  const double within = grounded ? result.hit.fraction : 1;
  if (const std::optional<Hit> solid =
          FindSolid(world, line, test.classes, test.find_hit, within)) {
    return {SightStatus::kBlocked, *solid, result.void_fraction};
  }
  if (grounded) {
    const Vector3 point = line.At(result.hit.fraction);
    result.hit.normal = world.ground().NormalAt(point);
    result.hit.feature = SeaAt(world, point);
    if (result.hit.feature == kNoFeature) result.hit.feature = BuildingInTerrainAt(world, point);
  }
  return result;
}

}  // namespace ridgeline
