#include "engine/route/validate.h"

#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "engine/checks.h"

namespace ridgeline {
namespace {

constexpr size_t kMaxAreas = 1'024;
constexpr size_t kMaxAvoidedCorners = 65'536;
constexpr size_t kMaxThreats = 1'024;
// These keep every cost finite, in the floats that searches hold too.
constexpr double kMaxPenalty = 1e6;
constexpr double kMinSpeedMPerS = 1e-3;
constexpr double kMaxSpeedMPerS = 1e4;
constexpr double kMaxGrade = 1e3;
constexpr double kMaxMetres = 1e5;

// +∞ is no limit.
absl::Status CheckBound(const char* field, double value, double least, double most) {
  return value == HUGE_VAL ? absl::OkStatus() : CheckRange(field, value, least, most);
}

absl::Status CheckFlight(const Flight& flight, double radius_m) {
  RETURN_IF_ERROR(CheckRange("radius_m", radius_m, 0, 100));
  RETURN_IF_ERROR(
      CheckRange("speed_m_per_s", flight.speed_m_per_s, kMinSpeedMPerS, kMaxSpeedMPerS));
  RETURN_IF_ERROR(CheckBound("max_altitude_m", flight.max_altitude_m, -kMaxMetres, kMaxMetres));
  RETURN_IF_ERROR(CheckBound("max_climb_grade", flight.max_climb_grade, 0, kMaxGrade));
  RETURN_IF_ERROR(CheckBound("max_descent_grade", flight.max_descent_grade, 0, kMaxGrade));
  RETURN_IF_ERROR(CheckRange("turn_radius_m", flight.turn_radius_m, 0, kMaxMetres));
  return CheckBound("ceiling_m", flight.ceiling_m, radius_m, kMaxMetres);
}

absl::Status CheckMover(const Mover& mover) {
  if (mover.flight.has_value()) return CheckFlight(*mover.flight, mover.width_m / 2);
  RETURN_IF_ERROR(CheckRange("width_m", mover.width_m, 0, 200));
  RETURN_IF_ERROR(CheckRange("length_m", mover.length_m, 0, 200));
  RETURN_IF_ERROR(CheckRange("height_m", mover.height_m, 0, 200));
  RETURN_IF_ERROR(CheckBound("max_uphill_grade", mover.off_road.uphill, 0, kMaxGrade));
  RETURN_IF_ERROR(CheckBound("max_downhill_grade", mover.off_road.downhill, 0, kMaxGrade));
  for (const double grade :
       {mover.on_road.uphill, mover.on_road.downhill, mover.on_way.uphill, mover.on_way.downhill})
    RETURN_IF_ERROR(CheckBound("max_road_grade", grade, 0, kMaxGrade));
  RETURN_IF_ERROR(CheckRange("spare_m", mover.spare_m, 0, 200));
  RETURN_IF_ERROR(CheckRange("toll.climb", mover.toll.climb, 0, kMaxPenalty));
  RETURN_IF_ERROR(CheckRange("toll.steep_descent", mover.toll.steep_descent, 0, kMaxPenalty));
  // Below this a descent would take less than no time.
  RETURN_IF_ERROR(CheckRange("toll.gentle_descent", mover.toll.gentle_descent,
                             -1 / SlopeToll::kSteepDescent, 0));
  for (const double speed : mover.speeds_m_per_s) {
    RETURN_IF_ERROR(Check(speed == 0 || (speed >= kMinSpeedMPerS && speed <= kMaxSpeedMPerS),
                          "speed_m_per_s", speed, "0, or from 0.001 to 10000"));
  }
  return absl::OkStatus();
}

absl::Status ValidateThreats(const QueryContext& context, ThreatOptions& threats) {
  RETURN_IF_ERROR(CheckColumns(threats.observers, "threats.observers"));
  RETURN_IF_ERROR(Check(threats.observers.size() <= kMaxThreats, "the number of threats",
                        threats.observers.size(), "at most 1024"));
  RETURN_IF_ERROR(ValidateSight(context, threats.curvature, threats.options));
  RETURN_IF_ERROR(CheckRange("threats.range_m", threats.range_m, 0, HUGE_VAL));
  RETURN_IF_ERROR(CheckRange("threats.cell_size_m", threats.cell_size_m, 0.25, kMaxMetres));
  return CheckRange("penalty_s_per_s", threats.penalty, 0, kMaxPenalty);
}

absl::Status ValidateArea(const Frame& frame, AreaOptions& area) {
  RETURN_IF_ERROR(ValidatePlaces(frame, area.corners, "an area to avoid"));
  if (area.corners.size() == 0)
    return absl::InvalidArgumentError("an area to avoid has no corners");
  RETURN_IF_ERROR(CheckDistance("within_m", area.within_m));
  return CheckRange("penalty_s_per_m", area.penalty_s_per_m, 0, kMaxPenalty);
}

}  // namespace

absl::Status ValidateTravel(const QueryContext& context, const Frame& frame,
                            TravelOptions& options) {
  RETURN_IF_ERROR(CheckMover(options.mover));
  RETURN_IF_ERROR(ValidateThreats(context, options.threats));
  RETURN_IF_ERROR(Check(options.areas.size() <= kMaxAreas, "the number of areas to avoid",
                        options.areas.size(), "at most 1024"));
  size_t corners = 0;
  for (AreaOptions& area : options.areas) {
    RETURN_IF_ERROR(ValidateArea(frame, area));
    corners += area.corners.size();
  }
  return Check(corners <= kMaxAvoidedCorners, "the number of the areas' corners", corners,
               "at most 65536");
}

absl::Status ValidateRoutes(const QueryContext& context, const Frame& frame, const Mover& mover,
                            Polylines& routes, const char* name) {
  const bool flies = mover.flight.has_value();
  RETURN_IF_ERROR(flies ? CheckColumns(routes.points, name)
                        : ValidatePlaces(frame, routes.points, name));
  const Limits& limits = context.limits();
  RETURN_IF_ERROR(CheckLimit(routes.points.size(), limits.items, "points", "max_items"));
  RETURN_IF_ERROR(CheckLimit(routes.size(), limits.items, "routes", "max_items"));
  size_t points = 0;
  size_t legs = 0;
  for (size_t i = 0; i < routes.size(); ++i) {
    points += routes.PointsOf(i);
    legs += routes.LegsOf(i);
  }
  if (points != routes.points.size()) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "%s has %d points, and %s", name, routes.points.size(),
        routes.point_counts.empty() ? "segments need two each"
                                    : absl::StrFormat("its point_counts add up to %d", points)));
  }
  if (!routes.way_ids.empty() && routes.way_ids.size() != legs) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%s has %d legs and %d way_ids, and needs one for each or none", name, legs,
                        routes.way_ids.size()));
  }
  if (flies) routes.way_ids = {};
  return absl::OkStatus();
}

}  // namespace ridgeline
