// Most hits are of bare ground, and Advance has found them. PlainHits knows those, of which
// TestSight would have no more to say, and so saves a call that costs more than finding them did.
#pragma once

#include <array>
#include <cmath>

#include "cpu_exact/sight/sight_result.h"
#include "cull/sight/solid_panorama.h"
#include "terrain/features/sea.h"

namespace ridgeline {

class PlainHits {
 public:
  explicit PlainHits(const World& world)
      : world_(world),
        has_solids_(!world.index().solids.empty() || !world.index().opaque.empty()),
        is_all_bare_(world.census().features_in_terrain == 0),
        sea_level_m_(SeaLevelOf(world).value_or(-HUGE_VAL)) {}

  // `solids` may be null.
  bool MeetsNoSolid(const SightLine& line, double within, const SolidPanorama* solids) const {
    return !has_solids_ || (solids != nullptr && solids->Along(line).IsClear(within));
  }

  // Whether the line's first hit is one of them.
  bool Include(const SightLine& line, const HeadStart& found,
               const SolidPanorama* solids = nullptr) const {
    return found.ends_at_hit && is_all_bare_ && MeetsNoSolid(line, found.fraction, solids) &&
           std::abs(line.At(found.fraction).z - sea_level_m_) > kSeaSlackM;
  }

  Vector3 NormalOf(const HeadStart& found, const Vector3& hit) const {
    const Sheet& sheet = world_.ground().sheets()[0];
    if (std::isnan(found.rise_per_u) || !sheet.map().is_aligned())
      return world_.ground().NormalAt(hit);
    return Facet{.rise_per_u = found.rise_per_u, .rise_per_v = found.rise_per_v}.Normal(steps_);
  }

 private:
  const World& world_;
  const bool has_solids_;
  const bool is_all_bare_;
  const double sea_level_m_;
  const std::array<GridPoint, 2> steps_ =
      world_.ground().sheets()[0].map().StepsAt(world_.ground().box().low);
};

}  // namespace ridgeline
