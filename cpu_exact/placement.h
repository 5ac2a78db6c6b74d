// Puts a point on the terrain, and settles every status that one point can.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string_view>

#include "terrain/sight_line.h"
#include "terrain/world.h"

namespace ridgeline {

struct PlacedPoint {
  // Whether it is in a tunnel, or on a way that the ground or a mapped solid covers. No proof about
  // the terrain holds for its lines, which begin in its way's corridor.
  bool is_covered() const { return corridor.index != kNoFeature; }
  // As a culler may be told of it.
  Vector3 ForCulling() const {
    return status == PointStatus::kOk && !is_covered() ? point : Vector3{point.x, point.y, NAN};
  }

  Vector3 point;  // with an absolute height; meaningful if the status is kOk
  PointStatus status = PointStatus::kInvalid;
  BvhItem corridor{kNoFeature};  // the segment that it is on, if it is covered
};

// An absolute height over a void is kOk: a line from there may still be known to be blocked.
inline PlacedPoint Place(const World& world, const Vector3& working, bool above_ground) {
  if (!working.is_finite()) return {{}, PointStatus::kInvalid};
  Vector3 point = working;
  const GroundPoint under = world.ground().Find(point);
  if (!world.ground().Covers(under)) return {point, PointStatus::kOutside};
  const double ground_m = under.at.z;
  const double clearance_m = above_ground ? point.z : point.z - ground_m;
  if (clearance_m < -kTouchDepthM) return {point, PointStatus::kBelowGround};
  if (above_ground) point.z += ground_m;
  return {point, std::isnan(point.z) ? PointStatus::kNoData : PointStatus::kOk};
}

PlacedPoint PlaceOnWay(const World& world, const Vector3& working, bool above_ground,
                       std::string_view way_id);

// The id may be empty.
inline PlacedPoint Place(const World& world, const Vector3& working, bool above_ground,
                         std::string_view way_id) {
  return way_id.empty() ? Place(world, working, above_ground)
                        : PlaceOnWay(world, working, above_ground, way_id);
}

// Continues a sentence that begins with the point's name. Takes any status but kOk.
inline const char* FaultOf(PointStatus status) {
  static constexpr std::array kFaults{
      "has a coordinate that is not finite",
      "is off the terrain; check its CRS, and that x is the easting or longitude",
      "is not on the way that it names", "is below the ground",
      "is above a void, so its height is not known"};
  return kFaults[static_cast<size_t>(status)];
}

// The status of a line, if its ends alone decide it.
inline std::optional<SightStatus> StatusFromEnds(PointStatus from, PointStatus to) {
  switch (std::min(from, to)) {
    case PointStatus::kInvalid:
      return SightStatus::kInvalid;
    case PointStatus::kOutside:
      return SightStatus::kOutside;
    case PointStatus::kOffWay:
      return SightStatus::kOffWay;
    case PointStatus::kBelowGround:
      return SightStatus::kBelowGround;
    case PointStatus::kNoData:
      return SightStatus::kNoData;
    case PointStatus::kOk:
      break;
  }
  return std::nullopt;
}

}  // namespace ridgeline
