#include "engine/scene/traffic.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "engine/checks.h"
#include "engine/scene/centre.h"
#include "geometry/angles.h"

namespace ridgeline::scene {
namespace {

using Kind = RouteEvent::Kind;
using Need = Trip::Need;

// The columns of one query's routes.
struct RouteColumns {
  // What is left of a track from that time on.
  void AddRest(const Track& track, double elapsed_s) {
    const size_t leg = track.LegAt(elapsed_s);
    points.Add(track.PlaceAt(elapsed_s));
    for (size_t i = leg; i < track.way_ids().size(); ++i) {
      points.Add(track.points()[i + 1]);
      way_ids.push_back(&track.way_ids()[i]);
    }
    counts.push_back(track.points().size() - leg);
  }

  Points points;
  std::vector<uint32_t> counts;
  std::vector<const std::string*> way_ids;
};

// Only what says what is in the way, with its point in the working frame.
RouteEvent StopOf(const RouteCost& cost, const World& world) {
  RouteEvent stop{.cause = cost.cause, .point = cost.place};
  const FeatureSet& set = world.features();
  if (cost.feature != kNoFeature || cost.cause == Cause::kObstacle)
    stop.feature_class = set.ClassOf(cost.feature);
  if (cost.feature != kNoFeature) stop.feature_id = set.TextOf(set[cost.feature]).id;
  return stop;
}

// Threats stop nobody, and are dear to look for.
absl::StatusOr<CostAnswer> CostOf(const QueryContext& context, const RouteColumns& routes,
                                  TravelOptions options) {
  options.threats = {};
  return context.RunAndWait(
      CostQuery{.routes = {routes.points.view(), routes.counts, routes.way_ids},
                .frame = Frame::Working(),
                .options = std::move(options),
                .want_times = true});
}

// It is a millimetre long, so that it has a heading.
std::shared_ptr<const Track> Standstill(const Pose& pose, const EntitySpec& spec,
                                        const World& world, bool flies) {
  const Vector3 centre = CentreOf(pose, world);
  Vector3 place = pose.above_ground
                      ? centre - Vector3{0, 0, flies ? 0 : SidesOf(spec).z / 2}
                      : centre - (flies ? 0 : SidesOf(spec).z / 2) * AxesOf(pose.attitude)[2];
  if (std::isnan(place.z)) place.z = world.ground().lowest_m();
  const auto [east, north] = SineAndCosine(pose.attitude.heading_deg);
  return std::make_shared<const Track>(std::vector{place - 1e-3 * Vector3{east, north}, place},
                                       std::vector{flies ? "" : pose.way_id},
                                       std::vector<double>(2), flies);
}

bool MayBeBroken(const Trip& trip, double now_s, const ChangeIndex& changes) {
  const Track& track = *trip.course.track;
  const double reach_m = trip.options.mover.reach_m() + 1;
  if (now_s >= trip.course.end_s() || !changes.AnyIn(track.box().GrownInPlan(reach_m)))
    return false;
  for (size_t leg = track.LegAt(trip.course.ElapsedAt(now_s)); leg < track.way_ids().size();
       ++leg) {
    if (changes.AnyIn(AabbOf(std::span(track.points()).subspan(leg, 2)).GrownInPlan(reach_m)))
      return true;
  }
  return false;
}

}  // namespace

absl::StatusOr<std::vector<Trip>> Traffic::Prepare(const QueryContext& context, double now_s,
                                                   std::span<const Journey> journeys) {
  std::vector<Trip> trips;
  size_t bytes = bytes_;
  for (const Journey& journey : journeys) {
    absl::StatusOr<Trip> trip = Trip::Of(context, frame_, now_s, journey);
    if (!trip.ok())
      return About(absl::StrCat("the journey of entity ", journey.entity), trip.status());
    bytes += trip->bytes();
    RETURN_IF_ERROR(memory_.Resize(bytes));
    trips.push_back(*std::move(trip));
  }
  return trips;
}

void Traffic::Begin(Trip trip, const World& world, double now_s) {
  End(trip.entity);
  Entity& entity = entities_.at(trip.entity);
  if (trip.has_goal) trip.options.mover = MoverFor(trip);
  if (trip.course.track == nullptr) {
    trip.course.track = Standstill(entity.PoseAt(std::max(trip.course.start_s, now_s), world),
                                   entity.spec(), world, trip.options.mover.flight.has_value());
  }
  // Until it has times, it waits at its start.
  Course course = trip.course;
  if (trip.need == Need::kTimes) course.halt_s = course.start_s - 1;
  entity.Follow(std::move(course), /*begins=*/true);
  if (trip.latest.has_value()) told_[trip.entity] = *trip.latest;
  bytes_ += trip.bytes();
  trips_.emplace(trip.entity, std::move(trip));
}

void Traffic::End(uint64_t entity) {
  if (const auto gone = trips_.extract(entity)) bytes_ -= gone.mapped().bytes();
}

Mover Traffic::MoverFor(const Trip& trip) const {
  constexpr double kLargestM = 200;
  const EntitySpec& spec = entities_.at(trip.entity).spec();
  const Vector3 sides = SidesOf(spec);
  Mover mover = trip.options.mover;
  const auto fit = [&](double& own_m, double side_m) {
    own_m = std::max(own_m, std::min(side_m, kLargestM));
  };
  if (mover.flight.has_value()) {
    fit(mover.width_m, Length(sides));
    return mover;
  }
  // What is round in plan needs no room to turn.
  if (spec.shape == BodyShape::kBox || sides.x > sides.y) fit(mover.length_m, sides.x);
  fit(mover.width_m, sides.y);
  fit(mover.height_m, sides.z);
  return mover;
}

template <typename Serve>
absl::Status Traffic::InGroups(Need need, Serve serve) {
  constexpr size_t kMostInAGroup = 256;
  // Those with areas or threats of their own are few, and go alone.
  const auto are_alike = [&](const Trip& a, const Trip& b) {
    const auto is_plain = [](const Trip& own) {
      return own.options.areas.empty() && own.options.threats.observers.size() == 0;
    };
    return is_plain(a) && is_plain(b) && a.search == b.search &&
           a.options.mover == b.options.mover &&
           (need != Need::kPlan || MoverFor(a) == MoverFor(b));
  };
  Trips waiting;
  for (auto& [entity, trip] : trips_) {
    if (trip.need == need) waiting.push_back(&trip);
  }
  for (std::span<Trip*> rest = waiting; !rest.empty();) {
    const auto near = rest.first(std::min(rest.size(), 4 * kMostInAGroup));
    const auto end = std::partition(near.begin() + 1, near.end(),
                                    [&](const Trip* trip) { return are_alike(*near[0], *trip); });
    const size_t count = std::min<size_t>(end - near.begin(), kMostInAGroup);
    RETURN_IF_ERROR(serve(Trips(near.begin(), near.begin() + static_cast<ptrdiff_t>(count))));
    rest = rest.subspan(count);
  }
  return absl::OkStatus();
}

absl::Status Traffic::Dispatch(const QueryContext& context, const TimeSpan& tick,
                               const ChangeIndex& changes) {
  const double now_s = tick.from_s;
  for (auto& [entity, trip] : trips_) {
    if (trip.need == Need::kCheck && !trip.latest.has_value())
      Tell(trip, Kind::kStarted, trip.course.start_s);
    if (trip.need == Need::kNothing && !changes.empty() && MayBeBroken(trip, now_s, changes))
      trip.need = Need::kCheck;
  }
  RETURN_IF_ERROR(
      InGroups(Need::kTimes, [&](const Trips& trips) { return Time(context, trips, now_s); }));
  RETURN_IF_ERROR(
      InGroups(Need::kCheck, [&](const Trips& trips) { return Check(context, trips, now_s); }));
  return InGroups(Need::kPlan, [&](const Trips& trips) { return Plan(context, trips, now_s); });
}

absl::Status Traffic::Time(const QueryContext& context, const Trips& trips, double now_s) {
  RouteColumns routes;
  for (const Trip* trip : trips) {
    const Track& track = *trip->course.track;
    for (const Vector3& point : track.points()) routes.points.Add(point);
    for (const std::string& id : track.way_ids()) routes.way_ids.push_back(&id);
    routes.counts.push_back(track.points().size());
  }
  ASSIGN_OR_RETURN(const CostAnswer costs, CostOf(context, routes, trips[0]->options));
  auto times_s = costs.times_s.begin();
  for (size_t i = 0; i < trips.size(); times_s += routes.counts[i++]) {
    Trip& trip = *trips[i];
    const Track& track = *trip.course.track;
    if (costs.routes[i].status == RouteStatus::kOk) {
      RETURN_IF_ERROR(Start(
          trip,
          {track.points(), track.way_ids(), {times_s, times_s + routes.counts[i]}, track.flies()},
          trip.course.start_s));
      continue;
    }
    trip.course.halt_s = trip.course.start_s - 1;
    Tell(trip, Kind::kBroken, now_s, StopOf(costs.routes[i], context.world));
    trip.need = trip.replans ? Need::kPlan : Need::kNothing;
  }
  return absl::OkStatus();
}

absl::Status Traffic::Check(const QueryContext& context, const Trips& trips, double now_s) {
  constexpr double kSameHaltS = 1e-3;
  constexpr double kShortM = 0.005;
  RouteColumns routes;
  for (const Trip* trip : trips) routes.AddRest(*trip->course.track, trip->course.ElapsedAt(now_s));
  // What is left of a leg may be too short for the turn at its end.
  TravelOptions options = trips[0]->options;
  if (options.mover.flight.has_value()) options.mover.flight->turn_radius_m = 0;
  ASSIGN_OR_RETURN(const CostAnswer costs, CostOf(context, routes, std::move(options)));
  for (size_t i = 0; i < trips.size(); ++i) {
    Trip& trip = *trips[i];
    Course& course = trip.course;
    const RouteCost& cost = costs.routes[i];
    trip.need = Need::kNothing;
    if (cost.status == RouteStatus::kOk || now_s >= course.end_s()) continue;
    // It halts where it can be sent on from; and if it heeds its route, before its nose is there.
    const double short_m = kShortM + (trip.replans ? MoverFor(trip).length_m / 2 : 0);
    const double stop_m =
        course.track->DistanceAt(course.ElapsedAt(now_s)) + std::fmax(cost.distance_m - short_m, 0);
    const double halt_s = std::max(course.start_s + course.track->TimeAt(stop_m), now_s);
    if (halt_s > course.halt_s - kSameHaltS) continue;
    course.halt_s = halt_s;
    entities_.at(trip.entity).Follow(course, /*begins=*/false);
    RouteEvent stop = StopOf(cost, context.world);
    // It has gone, and so the world cannot name it.
    if (cost.cause == Cause::kOffWay)
      stop.feature_id =
          course.track->way_ids()[course.track->LegAt(course.ElapsedAt(now_s)) + cost.leg];
    Tell(trip, Kind::kBroken, now_s, stop);
    if (trip.replans) trip.need = Need::kPlan;
  }
  return absl::OkStatus();
}

absl::Status Traffic::Plan(const QueryContext& context, const Trips& trips, double now_s) {
  Points ends;
  std::vector<std::string> ways;
  ways.reserve(2 * trips.size());
  for (const Trip* trip : trips) {
    const Track& track = *trip->course.track;
    const double elapsed_s = trip->course.ElapsedAt(now_s);
    const Stance stance = track.StanceAt(context.world, elapsed_s, {});
    // A route's own heights need not be those of any floor, and where it stands they are.
    const bool stands = track.times_s().back() == 0 && track.points().size() == 2;
    Vector3 start = stands ? track.PlaceAt(elapsed_s) : stance.underside;
    if (std::isnan(start.z)) start.z = context.world.ground().lowest_m();
    ends.Add(start);
    ends.Add(trip->goal);
    ways.insert(ways.end(), {stance.way_id, trip->goal_way_id});
  }
  std::vector<const std::string*> way_ids(ways.size());
  std::ranges::transform(ways, way_ids.begin(), [](const std::string& id) { return &id; });
  PlanQuery query{
      {{ends.x, ends.y, ends.z, way_ids}}, Frame::Working(), trips[0]->options, trips[0]->search};
  query.options.mover = MoverFor(*trips[0]);
  ASSIGN_OR_RETURN(PlanAnswer answer, context.RunAndWait(query));
  for (size_t i = 0; i < trips.size(); ++i) {
    Trip& trip = *trips[i];
    PlannedRoute& planned = answer.routes[i];
    if (planned.cost.status != RouteStatus::kOk) {
      trip.need = Need::kNothing;
      Tell(trip, Kind::kNoRoute, now_s, StopOf(planned.cost, context.world));
      continue;
    }
    std::vector<Vector3> points(planned.points.size());
    for (size_t j = 0; j < points.size(); ++j) points[j] = planned.points.view()[j];
    RETURN_IF_ERROR(Start(trip,
                          {std::move(points), std::move(planned.way_ids),
                           std::move(planned.times_s), trip.course.track->flies()},
                          std::max(now_s, trip.course.start_s)));
  }
  return absl::OkStatus();
}

absl::Status Traffic::Start(Trip& trip, Track track, double start_s) {
  Trip next = trip;
  next.course = {std::make_shared<const Track>(std::move(track)), start_s, HUGE_VAL,
                 trip.course.stays_upright};
  next.need = Need::kNothing;
  next.latest.reset();
  const size_t bytes = bytes_ - trip.bytes() + next.bytes();
  RETURN_IF_ERROR(memory_.Resize(bytes));
  bytes_ = bytes;
  trip = std::move(next);
  entities_.at(trip.entity).Follow(trip.course, /*begins=*/true);
  Tell(trip, Kind::kStarted, start_s);
  return absl::OkStatus();
}

void Traffic::Tell(Trip& trip, Kind kind, double time_s, const RouteEvent& stop) {
  RouteEvent event{trip.entity,
                   trip.id,
                   kind,
                   time_s,
                   trip.latest.has_value() ? trip.latest->route : nullptr,
                   trip.course.start_s,
                   trip.course.halt_s,
                   stop.cause,
                   stop.feature_id,
                   stop.feature_class};
  if (event.route == nullptr) {
    const Track& track = *trip.course.track;
    TimedRoute route{Points(track.points()), track.way_ids(), track.times_s()};
    frame_.FromWorking(route.points);
    event.route = std::make_shared<const TimedRoute>(std::move(route));
  }
  if (stop.cause != Cause::kNone) {
    Points place({{stop.point}});
    frame_.FromWorking(place);
    event.point = place.view()[0];
  }
  trip.latest = events_.emplace_back(std::move(event));
}

std::vector<RouteEvent> Traffic::TakeEvents(const TimeSpan& tick) {
  for (auto& [entity, trip] : trips_) {
    if (trip.latest.has_value() && trip.latest->kind == Kind::kStarted &&
        trip.course.end_s() <= tick.to_s)
      Tell(trip, Kind::kArrived, trip.course.end_s());
  }
  for (const auto& [entity, event] : told_) {
    if (!trips_.contains(entity))
      events_.push_back({entity, event.journey, Kind::kEnded, tick.from_s});
  }
  std::map<uint64_t, std::vector<RouteEvent>> by_entity;
  for (RouteEvent& event : std::exchange(events_, {}))
    by_entity[event.entity].push_back(std::move(event));
  std::vector<RouteEvent> events;
  for (const auto& [entity, own] : by_entity) {
    events.insert(events.end(), own.begin(), own.end());
    told_[entity] = own.back();
    if (own.back().kind == Kind::kEnded) told_.erase(entity);
  }
  memory_.Force(bytes_);
  return events;
}

std::vector<RouteEvent> Traffic::Snapshot(size_t most) const {
  std::vector<RouteEvent> events;
  events.reserve(std::min(most, told_.size()));
  for (const auto& [entity, event] : told_) {
    if (events.size() == most) break;
    events.push_back(event);
  }
  return events;
}

}  // namespace ridgeline::scene
