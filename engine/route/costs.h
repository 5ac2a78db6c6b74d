// A CostQuery asks what it takes a mover to follow each of some routes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cpu_exact/route/leg.h"
#include "cpu_exact/route/mover.h"
#include "engine/query.h"
#include "geometry/body.h"
#include "terrain/sight_options.h"

namespace ridgeline {

struct AreaOptions {
  PointColumns corners;  // a point, a segment or a polygon
  double within_m = 0;
  std::optional<double> penalty_s_per_m;
};

struct ThreatOptions {
  PointColumns observers;
  Curvature curvature;
  SightOptions options;
  double range_m = HUGE_VAL;
  std::optional<double> cell_size_m;
  double penalty = 10;  // seconds for each second in view
};

struct TravelOptions {
  Mover mover = Mover::Foot();
  std::vector<AreaOptions> areas;
  ThreatOptions threats;
};

// Routes end to end. One with fewer than two points is kInvalid.
struct Polylines {
  size_t size() const { return point_counts.empty() ? points.size() / 2 : point_counts.size(); }
  size_t PointsOf(size_t route) const { return point_counts.empty() ? 2 : point_counts[route]; }
  size_t LegsOf(size_t route) const { return std::max<size_t>(PointsOf(route), 1) - 1; }

  PointColumns points;
  std::span<const uint32_t> point_counts;  // If empty, each route is a segment.
  // For each leg, the id of the way that it follows. A leg with none, or an empty one, lies on the
  // ground, as all do if this is empty.
  WayIds way_ids;
};

struct RouteCost {
  RouteStatus status = RouteStatus::kInvalid;
  Effort effort{NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
  // The first obstruction.
  Cause cause = Cause::kNone;
  uint32_t feature = kNoFeature;
  uint32_t leg = 0;
  double distance_m = NAN;
  Vector3 place{NAN, NAN, NAN};
};

// Of bodies that follow routes. A position is the middle of the underside, with an absolute height.
struct RoutePoses {
  std::vector<uint32_t> counts;  // for each route; 0 unless it is kOk
  std::vector<double> times_s;
  Points positions;
  std::vector<Attitude> attitudes;
  std::vector<std::string> way_ids;
};

struct CostAnswer {
  std::vector<RouteCost> routes;
  // If asked for: when each point is reached, from its route's start. NaN unless that is kOk.
  std::vector<double> times_s;
  RoutePoses poses;
  // If asked for: each route's, in the order in which it enters them.
  std::vector<uint32_t> crossing_counts;
  std::vector<Crossing> crossings;
};

struct CostQuery {
  using Answer = CostAnswer;

  Polylines routes;
  Frame frame;
  TravelOptions options;
  ClassMask crossed = 0;  // the classes whose crossings are wanted
  bool want_times = false;
  std::optional<double> pose_step_s;  // It asks for poses, and for times too.
};

absl::Status Validate(const QueryContext& context, CostQuery& query);
void Run(const QueryContext& context, const CostQuery& query, Done<CostAnswer> done);

}  // namespace ridgeline
