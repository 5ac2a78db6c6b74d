#include "cpu_exact/placement.h"

#include "cpu_exact/roadway.h"
#include "cpu_exact/sight/solid_tester.h"

namespace ridgeline {

PlacedPoint PlaceOnWay(const World& world, const Vector3& working, bool above_ground,
                       std::string_view way_id) {
  if (!working.is_finite()) return {{}, PointStatus::kInvalid};
  if (!world.ground().Covers(working)) return {working, PointStatus::kOutside};
  const std::optional<WayPoint> on = FindRoadway(world, way_id, working);
  if (!on.has_value()) return {working, PointStatus::kOffWay};
  const Vector3 point = working + Vector3{0, 0, above_ground ? on->place.z : 0};
  const double clearance_m = above_ground ? working.z : working.z - on->place.z;
  if (clearance_m < -kTouchDepthM) return {point, PointStatus::kBelowGround};
  if (std::isnan(point.z)) return {point, PointStatus::kNoData};

  const Feature& way = world.features()[on->segment.index];
  const bool is_buried = point.z - world.ground().HeightAt(point) < -kTouchDepthM;
  if (way.shape != Shape::kLine || std::isnan(clearance_m))
    return {point, is_buried ? PointStatus::kBelowGround : PointStatus::kOk};
  const auto is_in_solid = [&] {
    const SightLine stub{point, point + Vector3{0, 0, 10 * kTouchDepthM}};
    return FindSolid(world, stub, ~MaskOf(FeatureClass::kObstacle), /*first=*/false, 1).has_value();
  };
  const bool is_covered = is_buried || (clearance_m <= kCorridorHeightM &&
                                        (way.has(Feature::kUnderground) || is_in_solid()));
  return {point, PointStatus::kOk, is_covered ? on->segment : BvhItem{kNoFeature}};
}

}  // namespace ridgeline
