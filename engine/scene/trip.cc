#include "engine/scene/trip.h"

#include <algorithm>

#include "base/status_macros.h"
#include "cpu_exact/placement.h"
#include "cpu_exact/roadway.h"
#include "engine/checks.h"
#include "engine/route/cost_model.h"
#include "engine/scene/validate.h"

namespace ridgeline::scene {
namespace {

// An event, with its route, must fit a message.
constexpr size_t kMaxRoutePoints = 32'768;

absl::StatusOr<std::shared_ptr<const Track>> TrackOf(const Frame& frame, const TimedRoute& route,
                                                     bool flies) {
  const PointColumns given = route.points.view();
  RETURN_IF_ERROR(
      CheckColumns(given, "route.points", flies || frame.is_earth_centred() || !given.z.empty()));
  const size_t count = given.size();
  RETURN_IF_ERROR(Check(count >= 2 && count <= kMaxRoutePoints, "the number of its route's points",
                        count, "from 2 to 32768"));
  RETURN_IF_ERROR(Check(route.way_ids.empty() || route.way_ids.size() == count - 1,
                        "the number of way_ids", route.way_ids.size(), "that of the legs, or 0"));
  RETURN_IF_ERROR(Check(route.times_s.empty() || route.times_s.size() == count,
                        "the number of times_s", route.times_s.size(), "that of the points, or 0"));
  for (const double time_s : route.times_s) RETURN_IF_ERROR(CheckTime("times_s", time_s));
  if (!std::ranges::is_sorted(route.times_s) || (!route.times_s.empty() && route.times_s[0] < 0))
    return absl::InvalidArgumentError("times_s must not fall, or be negative");
  for (const std::string& id : route.way_ids)
    RETURN_IF_ERROR(CheckName("a way's id", id, /*may_be_empty=*/true));

  const Points working = frame.ToWorking(given);
  std::vector<Vector3> points(count);
  for (size_t i = 0; i < count; ++i) {
    points[i] = working.view()[i];
    RETURN_IF_ERROR(CheckNumbers("a point of its route", points[i]));
  }
  return std::make_shared<const Track>(
      std::move(points),
      route.way_ids.empty() || flies ? std::vector<std::string>(count - 1) : route.way_ids,
      route.times_s.empty() ? std::vector<double>(count) : route.times_s, flies);
}

// Makes them the trip's own, in the working frame with absolute heights.
absl::Status KeepColumns(const World& world, const Frame& frame, Trip& trip) {
  trip.columns = std::make_shared<std::deque<Points>>();
  for (AreaOptions& area : trip.options.areas)
    area.corners = trip.columns->emplace_back(frame.ToWorking(area.corners)).view();
  PointColumns& threats = trip.options.threats.observers;
  Points& eyes = trip.columns->emplace_back(frame.ToWorking(threats));
  for (size_t i = 0; i < eyes.size(); ++i) {
    if (frame.above_ground()) eyes.z[i] += FloorHeight(world, threats.WayOf(i), eyes.view()[i]);
  }
  threats = eyes.view();
  return CostModel::Create(world, trip.options, Frame::Working()).status();
}

absl::Status PlaceGoal(const World& world, const Frame& frame, const Journey& journey,
                       const Vector3& goal, Trip& trip) {
  RETURN_IF_ERROR(CheckNumbers("goal", goal));
  RETURN_IF_ERROR(CheckName("goal_way_id", journey.goal_way_id, /*may_be_empty=*/true));
  trip.goal = frame.ToWorking(Points({{goal}}).view()).view()[0];
  trip.goal_way_id = journey.goal_way_id;
  if (!world.ground().Covers(trip.goal))
    return absl::InvalidArgumentError(std::string("its goal ") + FaultOf(PointStatus::kOutside));
  if (frame.above_ground())
    trip.goal.z +=
        std::fmax(FloorHeight(world, trip.goal_way_id, trip.goal), world.ground().lowest_m());
  return absl::OkStatus();
}

Trip::Need NeedAfter(const RouteEvent& event, bool replans) {
  using enum RouteEvent::Kind;
  if (event.kind == kBroken && replans) return Trip::Need::kPlan;
  // The scene may have been edited since its last tick.
  return event.kind == kArrived ? Trip::Need::kNothing : Trip::Need::kCheck;
}

}  // namespace

absl::StatusOr<Trip> Trip::Of(const QueryContext& context, const Frame& frame, double now_s,
                              const Journey& journey) {
  PlanQuery asked{.frame = frame, .options = journey.options, .search = journey.search};
  RETURN_IF_ERROR(Validate(context, asked));
  const Mover& mover = asked.options.mover;
  const bool flies = mover.flight.has_value();
  Trip trip{.entity = journey.entity,
            .id = journey.id,
            .options = asked.options,
            .search = asked.search,
            .replans = journey.replans,
            .has_goal = journey.goal.has_value(),
            .course = {.start_s = journey.time_s.value_or(now_s),
                       .stays_upright = mover.walks() || mover.floats}};
  RETURN_IF_ERROR(CheckTime("time_s", trip.course.start_s));
  RETURN_IF_ERROR(KeepColumns(context.world, frame, trip));

  if (journey.goal.has_value() == (journey.route.points.size() > 0))
    return absl::InvalidArgumentError("it needs either a route or a goal");
  if (journey.goal.has_value()) {
    RETURN_IF_ERROR(PlaceGoal(context.world, frame, journey, *journey.goal, trip));
    trip.need = Need::kPlan;
  } else {
    ASSIGN_OR_RETURN(trip.course.track, TrackOf(frame, journey.route, flies));
    if (!std::ranges::all_of(trip.course.track->points(), [&](const Vector3& point) {
          return context.world.ground().Covers(point);
        }))
      return absl::InvalidArgumentError(std::string("a point of its route ") +
                                        FaultOf(PointStatus::kOutside));
    trip.goal = trip.course.track->points().back();
    trip.goal_way_id = trip.course.track->way_ids().back();
    trip.need = journey.route.times_s.empty() ? Need::kTimes : Need::kCheck;
  }
  if (!journey.resumed.has_value()) return trip;

  const RouteEvent& event = trip.latest.emplace(*journey.resumed);
  if (event.route == nullptr || event.entity != trip.entity ||
      event.kind >= RouteEvent::Kind::kEnded || std::isnan(event.halt_s))
    return absl::InvalidArgumentError("resumed must be its latest event");
  RETURN_IF_ERROR(CheckTime("resumed.start_s", event.start_s));
  ASSIGN_OR_RETURN(trip.course.track, TrackOf(frame, *event.route, flies));
  trip.course.start_s = event.start_s;
  trip.course.halt_s = event.halt_s;
  trip.need = NeedAfter(event, trip.replans);
  return trip;
}

size_t Trip::bytes() const {
  constexpr size_t kBytesOfAPoint = 384;
  constexpr size_t kBytesOfAnArea = 256;
  size_t bytes = 4 * sizeof(Trip) + goal_way_id.size();
  for (const Points& points : *columns) bytes += kBytesOfAnArea + points.size() * sizeof(Vector3);
  if (course.track == nullptr) return bytes;
  for (const std::string& way_id : course.track->way_ids())
    bytes += kBytesOfAPoint + 4 * way_id.size();
  return bytes;
}

}  // namespace ridgeline::scene
