// The one place that says where a roadway is. A road, bridge or tunnel is level from side to side,
// with a clear corridor over it, whatever the ground and the map's buildings make of that.
#pragma once

#include <optional>
#include <string_view>

#include "cpu_exact/route/way_lookup.h"

namespace ridgeline {

// A position that is this far beyond the side of a way may still name it.
inline constexpr double kShoulderM = 1;
inline constexpr double kCorridorHeightM = 5;

// The point of that way's centre line which is nearest to `point`, at the height of its roadway;
// NaN if that is not known. On a square or a mesh's floor it is under the point itself. Empty if no
// such way is there.
std::optional<WayPoint> FindRoadway(const World& world, std::string_view id, const Vector3& point);

// Takes a point of a line's centre.
double RoadwayHeight(const World& world, const WayPoint& at);

// What heights above the ground count from: the way's roadway, or with no id the ground. May be
// NaN.
double FloorHeight(const World& world, std::string_view id, const Vector3& point);

// The fraction of a step along the way at which a scene's patch has first cut it, or +∞.
double FirstCut(const World& world, uint32_t way, const Vector3& from, const Vector3& to);

}  // namespace ridgeline
