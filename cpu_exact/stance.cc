#include "cpu_exact/stance.h"

#include <algorithm>
#include <array>

#include "cpu_exact/roadway.h"
#include "cpu_exact/route/floors.h"
#include "cpu_exact/sight/solid_tester.h"
#include "geometry/angles.h"
#include "terrain/ground/walk.h"

namespace ridgeline {
namespace {

// Slopes are measured over no less.
constexpr double kLeastBaseM = 0.2;

Vector3 Toward(double heading_deg) {
  const auto [east, north] = SineAndCosine(heading_deg);
  return {east, north};
}

// `slope` is the rise of a metre east and a metre north.
Attitude OnSlope(const Vector3& slope, double heading_deg, const Chassis& chassis) {
  if (!chassis.tilts || !slope.is_finite()) return {heading_deg};
  const Vector3 ahead = Toward(heading_deg);
  const Vector3 forward = Normalised(ahead + Vector3{0, 0, PlanDot(slope, ahead)});
  const Attitude tilted =
      AttitudeFrom(forward, Cross(Normalised({-slope.x, -slope.y, 1}), forward));
  return {heading_deg, tilted.pitch_deg, tilted.roll_deg};
}

// Along one direction.
template <typename Height>
Vector3 SlopeAlong(const Vector3& place, const Vector3& direction, double base_m, Height height_m) {
  const Vector3 half = std::max(base_m, kLeastBaseM) / 2 * direction;
  const double ahead_m = height_m(place + half);
  const double behind_m = height_m(place - half);
  // Where the surface ends, half of the body still bears on it.
  double rise_m = ahead_m - behind_m;
  if (std::isnan(rise_m))
    rise_m = 2 * std::fmax(ahead_m - height_m(place), height_m(place) - behind_m);
  return (std::isnan(rise_m) ? 0 : rise_m / std::max(base_m, kLeastBaseM)) * direction;
}

Stance RestOnWay(const World& world, const Vector3& place, std::string_view id, double heading_deg,
                 const Chassis& chassis) {
  const auto height_m = [&](const Vector3& at) { return FloorHeight(world, id, at); };
  const Vector3 slope = chassis.tilts
                            ? SlopeAlong(place, Toward(heading_deg), chassis.length_m, height_m)
                            : Vector3{};
  return {
      {place.x, place.y, height_m(place)}, OnSlope(slope, heading_deg, chassis), std::string(id)};
}

}  // namespace

Stance RestOnGround(const World& world, const Vector3& place, double heading_deg,
                    const Chassis& chassis) {
  const Ground& ground = world.ground();
  Stance stance{{place.x, place.y, ground.HeightAt(place)}, {heading_deg}};
  if (std::isnan(stance.underside.z)) return stance;
  if (const auto floor = MeshUnder(world, stance.underside + Vector3{0, 0, kSillM}, kSillM))
    return RestOnWay(world, place, IdOf(world.features(), Floor::Near(floor->first, floor->second)),
                     heading_deg, chassis);

  if (chassis.tilts) {
    const auto height_m = [&](const Vector3& at) { return ground.HeightAt(at); };
    const Vector3 ahead = Toward(heading_deg);
    stance.attitude = OnSlope(SlopeAlong(place, ahead, chassis.length_m, height_m) +
                                  SlopeAlong(place, LeftOf(ahead), chassis.width_m, height_m),
                              heading_deg, chassis);
  }
  // The ground is highest at a corner or a crease, and a crease that passes under the body crosses
  // its sides or its diagonals.
  const Axes axes = AxesOf(stance.attitude);
  const Vector3 nose = chassis.length_m / 2 * axes[0];
  const Vector3 side = chassis.width_m / 2 * axes[1];
  const std::array corners{nose + side, nose - side, side - nose, -1 * nose - side};
  double lift_m = 0;
  for (size_t i = 0; i < corners.size() && chassis.length_m + chassis.width_m > 0; ++i) {
    for (size_t j = 0; j < i; ++j) {
      const Vector3 from = stance.underside + corners[i];
      const Vector3 to = stance.underside + corners[j];
      WalkSegment(ground, from, to, {}, [&](const GroundPiece& piece) {
        lift_m = std::fmax(lift_m, std::fmax(piece.begin_m - std::lerp(from.z, to.z, piece.begin),
                                             piece.end_m - std::lerp(from.z, to.z, piece.end)));
      });
    }
  }
  stance.underside.z += lift_m;
  return stance;
}

Stance Clamp(const World& world, const Vector3& point, std::string_view way_id, double heading_deg,
             const Chassis& chassis) {
  using enum FeatureClass;
  if (!way_id.empty()) return RestOnWay(world, point, way_id, heading_deg, chassis);
  const double ground_m = world.ground().HeightAt(point);
  if (point.z > ground_m) {
    const SightLine down{point, {point.x, point.y, ground_m}};
    const std::optional<Hit> top =
        FindSolid(world, down, MaskOf(kBuilding) | MaskOf(kBridge), /*first=*/true, 1);
    if (top.has_value() && top->normal.z > 0) {
      const FeatureSet& set = world.features();
      const Feature& feature = set[top->feature];
      if (feature.footing == Footing::kDeck)
        return RestOnWay(world, point, set.TextOf(feature).id, heading_deg, chassis);
      return {down.At(top->fraction),
              OnSlope(-1 / top->normal.z * top->normal, heading_deg, chassis)};
    }
  }
  return RestOnGround(world, point, heading_deg, chassis);
}

}  // namespace ridgeline
