#include "cpu_exact/route/leg_tester.h"

#include <algorithm>
#include <numbers>
#include <utility>

#include "cpu_exact/roadway.h"
#include "cpu_exact/route/floors.h"
#include "cpu_exact/route/leg_ends.h"
#include "cpu_exact/route/obstacle_tester.h"
#include "cpu_exact/route/sphere_sweep.h"
#include "cpu_exact/route/way_lookup.h"
#include "cull/pairs/pair_batch.h"
#include "terrain/features/volume.h"
#include "terrain/sight_line.h"

namespace ridgeline {
namespace {

using enum FeatureClass;

// Land cover that only slows a mover is of this class. It also keeps a mask from being empty, which
// would mean unpaired.
constexpr ClassMask kAlways = MaskOf(kGround);
constexpr ClassMask kOnGround = MaskOf(kBuilding) | MaskOf(kWall) | MaskOf(kFence) |
                                MaskOf(kForest) | MaskOf(kWater) | MaskOf(kRoad) |
                                MaskOf(kObstacle) | MaskOf(kTree) | MaskOf(kBridge);
constexpr ClassMask kOnWay = kOnGround & ~MaskOf(kForest);
constexpr ClassMask kInAir = MaskOf(kBuilding) | MaskOf(kWall) | MaskOf(kFence) | MaskOf(kTree) |
                             MaskOf(kForest) | MaskOf(kBridge) | MaskOf(kObstacle);

std::optional<Surface> SurfaceOfFeature(const FeatureSet& set, uint32_t index, const Mover& mover) {
  const FeatureClass of = set[index].feature_class;
  if ((MaskOf(of) & mover.classes) == 0 || set[index].has(Feature::kUnderground))
    return std::nullopt;
  if (set[index].is_land_cover()) return SurfaceOf(set[index].cover(), mover);
  if (of == kForest) return Surface::kForest;
  if (of == kWater && !mover.floats) return Surface::kFord;
  return of == kRoad || of == kWater ? SurfaceOfWay(set, index, mover) : std::nullopt;
}

bool RoadsDiffer(const Mover& mover) {
  return mover.on_road != mover.off_road ||
         std::ranges::any_of(
             std::array{Surface::kPath, Surface::kTrack, Surface::kRoad, Surface::kMainRoad},
             [&](Surface way) { return mover.speed(way) != mover.speed(Surface::kGround); });
}

WayPoint NearestOf(const FeatureSet& set, std::span<const BvhItem> segments, const Vector3& point) {
  WayPoint nearest;
  for (const BvhItem segment : segments) {
    const WayPoint own = NearestOnSegment(set, segment, point);
    if (own.away_m < nearest.away_m) nearest = own;
  }
  return nearest;
}

}  // namespace

LegTester::LegTester(const World& world, const Travel& travel, ClassMask crossed)
    : world_(world),
      travel_(travel),
      crossed_(crossed),
      roads_differ_(RoadsDiffer(travel.mover)),
      meter_(travel) {}

const LegTester::Role& LegTester::RoleOf(uint32_t feature) {
  Role& role = roles_[feature % roles_.size()];
  if (role.feature == feature) return role;
  const FeatureSet& set = world_.features();
  const Mover& mover = travel_.mover;
  return role = {feature,
                 IsObstacle(set, feature, mover),
                 set.ClassOf(feature) == kRoad && IsClosedWay(set, feature, mover),
                 set[feature].has(LocalTo(mover.access)),
                 SurfaceOfFeature(set, feature, mover),
                 SurfaceOfWay(set, feature, mover)};
}

double LegTester::ReachM() const { return std::max(travel_.mover.reach_m(), kWaySlackM); }

ClassMask LegTester::ClassesFor(const Leg& leg) const {
  const ClassMask usual = travel_.mover.flight.has_value() ? kInAir
                          : leg.way == kNoFeature          ? kOnGround
                                                           : kOnWay;
  const ClassMask named =
      leg.way < world_.features().size() ? MaskOf(world_.features().ClassOf(leg.way)) : 0;
  return kAlways | (usual & travel_.mover.classes) | named | crossed_;
}

PairBatch::SweptFootprint LegTester::FootprintFor(const Leg& leg) const {
  return ridgeline::FootprintFor(world_, leg.from, leg.to, ReachM(), ClassesFor(leg));
}

std::span<const BvhItem> LegTester::LookUp(const Leg& leg) {
  if (StatusOfEnds(world_, leg) != RouteStatus::kOk) return {};
  return candidates_.FromIndex({leg.from, leg.to}, ReachM(), ClassesFor(leg));
}

std::span<const BvhItem> LegTester::LookUp(const Leg& leg, const PairBatch& pairs,
                                           size_t footprint) {
  return pairs.ranges[footprint].is_paired() ? candidates_.FromPairs(pairs, footprint)
                                             : LookUp(leg);
}

LegCost LegTester::Cost(const Leg& leg, std::span<const BvhItem> candidates) {
  if (const RouteStatus status = StatusOfEnds(world_, leg); status != RouteStatus::kOk) {
    return {status};
  }
  const PlanLine line(leg.from, leg.to);
  meter_.Begin(PlanLength(line.step), leg.way != kNoFeature);
  if (!travel_.areas.empty()) MeetAreas(line);
  if (travel_.exposure != nullptr) {
    for (const Interval& interval : travel_.exposure->WhereExposed(leg)) meter_.Expose(interval);
  }
  if (travel_.mover.flight.has_value()) {
    Fly(line, candidates);
  } else if (leg.way == kNoFeature) {
    GoOverGround(leg, line, candidates);
  } else if (IsIndoors(world_.features(), leg)) {
    GoOverFloor(leg, candidates);
  } else {
    FollowWay(leg, line, candidates);
  }
  return meter_.Finish();
}

LegCost LegTester::CostIfPassable(const Leg& leg, std::span<const BvhItem> candidates) {
  stops_early_ = true;
  const LegCost cost = Cost(leg, candidates);
  stops_early_ = false;
  return cost;
}

void LegTester::MeetAreas(const PlanLine& line) {
  const double reach_m = travel_.mover.reach_m();
  const Aabb box = AabbOf({{line.from, line.from + line.step}}).GrownInPlan(reach_m);
  for (const AvoidedArea& area : travel_.areas) {
    if (!area.box.MeetsInPlan(box)) continue;
    if (area.penalty_s_per_m.has_value()) {
      for (const Interval& in : OverRing(line, area.ring, area.within_m)) {
        meter_.Penalise(*area.penalty_s_per_m * (in.end - in.begin) * PlanLength(line.step));
      }
    } else if (const Intervals in = OverRing(line, area.ring, area.within_m + reach_m);
               !in.empty()) {
      meter_.Stop({in.front().begin, Cause::kAvoidedArea});
    }
  }
}

void LegTester::Fly(const PlanLine& line, std::span<const BvhItem> candidates) {
  const Mover& mover = travel_.mover;
  const Ground& ground = world_.ground();
  const auto stop_at = [this](double fraction, Cause cause, uint32_t feature = kNoFeature) {
    if (fraction != HUGE_VAL) meter_.Stop({fraction, cause, feature});
  };
  const auto stay_under = [&](const Interval& part, double begin_m, double end_m, double limit_m) {
    if (std::max(begin_m, end_m) <= limit_m + kTouchDepthM) return;
    const double share = begin_m >= limit_m ? 0 : (limit_m - begin_m) / (end_m - begin_m);
    stop_at(std::lerp(part.begin, part.end, share), Cause::kCeiling);
  };
  const auto is_too_steep = [&](double rise_m) {
    const double grade =
        rise_m > 0 ? mover.flight->max_climb_grade : mover.flight->max_descent_grade;
    return std::abs(rise_m) > grade * line.plan_length_m + kTouchDepthM;
  };
  if (is_too_steep(line.step.z)) meter_.StopForward({0, Cause::kTooSteep});
  if (is_too_steep(-line.step.z)) meter_.StopBack();
  stay_under({}, line.from.z, line.from.z + line.step.z, mover.flight->max_altitude_m);
  WalkSegment(ground, line.from, line.from + line.step, {}, [&](const GroundPiece& piece) {
    if (piece.is_void()) return meter_.MeetVoid(piece);
    stay_under({piece.begin, piece.end}, line.from.z + piece.begin * line.step.z - piece.begin_m,
               line.from.z + piece.end * line.step.z - piece.end_m, mover.flight->ceiling_m);
  });
  stop_at(FirstTouch({line.from, line.step, mover.reach_m()}, ground, {}), Cause::kObstacle);
  for (const BvhItem item : candidates) {
    if ((MaskOf(world_.features().ClassOf(item.index)) & mover.classes) == 0) continue;
    if (stops_early_ && meter_.is_stopped()) return;
    stop_at(FirstStopInFlight(world_, line, item, mover.reach_m()), Cause::kObstacle, item.index);
  }
  meter_.Fly(line.step.z);
}

double LegTester::CosineTo(const PlanLine& line, BvhItem road) const {
  const FeatureSet& set = world_.features();
  if (PlanDot(line.step, line.step) == 0) return 0;
  // There is no way across a square that does not use it.
  if (!IsBySegment(set[road.index])) return 1;
  return PlanDot(line.ahead,
                 PlanDirection(set.vertices[road.vertex + 1] - set.vertices[road.vertex]));
}

// Against its direction, a one-way road is no better than its verge.
int LegTester::HeadingOn(const PlanLine& line, BvhItem road) const {
  constexpr double kAcross = 0.01;  // as a cosine
  if (!travel_.mover.obeys_oneway || !world_.features()[road.index].has(Feature::kOneWay)) return 0;
  const double cosine = CosineTo(line, road);
  return cosine > kAcross ? 1 : cosine < -kAcross ? -1 : 0;
}

// An open road carries a mover over mapped water, as a ford, a causeway or a pier.
double LegTester::FirstStopAtWater(const PlanLine& line, BvhItem water,
                                   std::span<const BvhItem> candidates) {
  Intervals wet = OverItem(world_, line, water, travel_.mover.reach_m());
  if (wet.empty()) return HUGE_VAL;
  Intervals dry;
  for (const BvhItem item : candidates) {
    if (!IsRoadway(RoleOf(item.index).surface.value_or(Surface::kGround))) continue;
    for (const Interval& over : OverItem(world_, line, item, 0)) dry.push_back(over);
  }
  Unite(dry);
  wet = Subtract(wet, dry);
  return wet.empty() ? HUGE_VAL : wet.front().begin;
}

void LegTester::MeetObstacles(const Leg& leg, const PlanLine& line,
                              std::span<const BvhItem> candidates) {
  const FeatureSet& set = world_.features();
  const bool is_on_deck = IsOnDeck(set, leg);
  for (const BvhItem item : candidates) {
    if (!RoleOf(item.index).is_obstacle) continue;
    const Feature& obstacle = set[item.index];
    const bool is_gate = obstacle.has(Feature::kGate);
    if (is_on_deck && !is_gate) continue;
    const bool may_be_spanned = leg.way == kNoFeature && obstacle.feature_class == kWater &&
                                !is_gate && set.IsImported(item.index);
    const double first = may_be_spanned ? FirstStopAtWater(line, item, candidates)
                                        : FirstStopOnGround(world_, line, item, travel_.mover,
                                                            leg.way, stops_early_);
    if (first == HUGE_VAL) continue;
    meter_.Stop({first, Cause::kObstacle, item.index});
    if (stops_early_) return;
  }
}

// With all but open roads. Returns whether one of those could make a difference.
bool LegTester::CoverLand(const PlanLine& line, std::span<const BvhItem> candidates) {
  // A closed road may be crossed, at over 45°.
  constexpr double kAlongCosine = std::numbers::sqrt2 / 2;
  bool roads_matter = roads_differ_;
  for (const BvhItem item : candidates) {
    const Role& role = RoleOf(item.index);
    const bool trespasses = role.is_closed_road && std::abs(CosineTo(line, item)) > kAlongCosine;
    if (!trespasses && (role.is_obstacle || !role.surface.has_value())) continue;
    if (!trespasses && IsRoadway(*role.surface)) {
      roads_matter = roads_matter || role.is_local_road;
      continue;
    }
    for (const Interval& over : OverItem(world_, line, item, 0)) {
      trespasses ? meter_.Trespass(over, item.index)
                 : meter_.Cover(over, *role.surface, item.index);
      roads_matter = true;
    }
  }
  return roads_matter;
}

void LegTester::CoverRoads(const Leg& leg, const PlanLine& line,
                           std::span<const BvhItem> candidates) {
  // On a road, another matters only if it is faster, or spares the mover a local road's penalty.
  double to_beat_m_per_s = 0;
  if (leg.way != kNoFeature && !RoleOf(leg.way).is_local_road)
    to_beat_m_per_s = travel_.mover.speed(RoleOf(leg.way).as_way.value_or(Surface::kGround));
  for (const BvhItem item : candidates) {
    const Role& role = RoleOf(item.index);
    const Surface surface = role.surface.value_or(Surface::kGround);
    if (item.index == leg.way || !IsRoadway(surface) ||
        travel_.mover.speed(surface) <= to_beat_m_per_s)
      continue;
    for (const Interval& over : OverItem(world_, line, item, 0)) {
      const int heading = HeadingOn(line, item);
      meter_.Cover(over, surface, item.index, heading);
      if (role.is_local_road) meter_.Intrude(over, heading);
    }
  }
}

void LegTester::GoOverGround(const Leg& leg, const PlanLine& line,
                             std::span<const BvhItem> candidates) {
  MeetObstacles(leg, line, candidates);
  if (stops_early_ && meter_.is_stopped()) return;
  // A road lies over all else.
  const bool is_on_way = leg.way != kNoFeature;
  if (is_on_way ? roads_differ_ : CoverLand(line, candidates)) CoverRoads(leg, line, candidates);
  if (travel_.mover.floats) return meter_.Go({0, 1, 0, 0});
  const Ground& ground = world_.ground();
  WalkSegment(ground, leg.from, leg.to, {}, [this](const GroundPiece& piece) { meter_.Go(piece); });
}

void LegTester::FollowWay(const Leg& leg, const PlanLine& line,
                          std::span<const BvhItem> candidates) {
  const FeatureSet& set = world_.features();
  absl::InlinedVector<BvhItem, 4> segments;
  Intervals on;
  for (const BvhItem item : candidates) {
    if (item.index != leg.way) continue;
    const Intervals own = OverItem(world_, line, item, kWaySlackM);
    if (!own.empty()) segments.push_back(item);
    on.insert(on.end(), own.begin(), own.end());
  }
  const std::optional<Surface> surface = segments.empty() ? std::nullopt : RoleOf(leg.way).as_way;
  if (!surface.has_value()) {
    meter_.Stop(segments.empty() ? Obstruction{0, Cause::kOffWay}
                                 : Obstruction{0, Cause::kClosedWay, leg.way});
    return meter_.MeetVoid({0, 1, NAN, NAN});
  }
  Unite(on);
  if (on.front() != Interval{})
    meter_.Stop({on.front().begin > 0 ? 0 : on.front().end, Cause::kOffWay, leg.way});
  HeedOneWay(leg, line, segments);
  meter_.Cover({}, *surface, leg.way);
  if (set[leg.way].has(LocalTo(travel_.mover.access))) meter_.Intrude({}, 0);
  if (surface == Surface::kWaterway) {
    if (travel_.mover.floats) MeetObstacles(leg, line, candidates);
    meter_.Go({0, 1, 0, 0});
  } else if (set[leg.way].footing == Footing::kDeck) {
    MeetObstacles(leg, line, candidates);
    GoOverDeck(leg, line, segments, candidates);
  } else {
    const bool heeds_craters = (travel_.mover.classes & MaskOf(FeatureClass::kObstacle)) != 0;
    if (const double cut = FirstCut(world_, leg.way, leg.from, leg.to);
        heeds_craters && cut != HUGE_VAL)
      meter_.Stop({cut, Cause::kObstacle});
    GoOverGround(leg, line, candidates);
  }
}

void LegTester::GoOverFloor(const Leg& leg, std::span<const BvhItem> candidates) {
  const FloorWalk walk = travel_.mover.walks() ? WalkFloor(world_, leg, travel_.mover)
                                               : FloorWalk{{}, {0, Cause::kClosedWay, leg.way}};
  if (walk.stop.exists()) meter_.Stop(walk.stop);
  meter_.Cover({}, Surface::kPath, leg.way);
  for (const GroundPiece& piece : walk.pieces) {
    StopOnDeck(leg, piece, candidates);
    meter_.Go(piece);
  }
}

void LegTester::HeedOneWay(const Leg& leg, const PlanLine& line,
                           std::span<const BvhItem> segments) {
  const FeatureSet& set = world_.features();
  if (!travel_.mover.obeys_oneway || !set[leg.way].has(Feature::kOneWay)) return;
  const uint32_t vertex = NearestOf(set, segments, Between(leg.from, leg.to, 0.5)).segment.vertex;
  const double ahead_m =
      PlanDot(line.step, PlanDirection(set.vertices[vertex + 1] - set.vertices[vertex]));
  if (ahead_m < -kTouchDepthM) meter_.StopForward({0, Cause::kOneWay, leg.way});
  if (ahead_m > kTouchDepthM) meter_.StopBack();
}

// What maps show across a bridge is under it. Only a scene's obstacle can rise through its deck,
// and only one that is a mesh can be in a tunnel.
void LegTester::StopOnDeck(const Leg& leg, const GroundPiece& deck,
                           std::span<const BvhItem> candidates) {
  constexpr double kOverDeckM = 0.1;
  const FeatureSet& set = world_.features();
  if ((travel_.mover.classes & MaskOf(kObstacle)) == 0) return;
  const double radius_m = travel_.mover.side_m();
  const auto at = [&](double t, double deck_m) {
    const Vector3 place = Between(leg.from, leg.to, t);
    return Vector3{place.x, place.y, deck_m + kOverDeckM + radius_m};
  };
  for (const BvhItem item : candidates) {
    if (set.ClassOf(item.index) != kObstacle ||
        (set[leg.way].has(Feature::kUnderground) && set[item.index].shape != Shape::kMesh))
      continue;
    const PlanLine line(at(deck.begin, deck.begin_m), at(deck.end, deck.end_m));
    const double first = FirstStopInFlight(world_, line, item, radius_m);
    if (first == HUGE_VAL) continue;
    meter_.Stop({std::lerp(deck.begin, deck.end, first), Cause::kObstacle, item.index});
  }
}

// A deck's slope can change only at its vertices.
void LegTester::GoOverDeck(const Leg& leg, const PlanLine& line, std::span<const BvhItem> segments,
                           std::span<const BvhItem> candidates) {
  const FeatureSet& set = world_.features();
  std::vector<double> knots{1};
  for (const BvhItem segment : segments) {
    const double along_m = line.Along(set.vertices[segment.vertex]);
    if (along_m > kWaySlackM && along_m < line.plan_length_m - kWaySlackM) {
      knots.push_back(along_m / line.plan_length_m);
    }
  }
  std::ranges::sort(knots);
  GroundPiece piece{.end = 0, .end_m = NearestOf(set, segments, leg.from).place.z};
  for (const double knot : knots) {
    piece = {piece.end, knot, piece.end_m,
             NearestOf(set, segments, Between(leg.from, leg.to, knot)).place.z};
    StopOnDeck(leg, piece, candidates);
    meter_.Go(piece);
  }
}

void LegTester::FindCrossings(const Leg& leg, std::span<const BvhItem> candidates,
                              std::vector<Crossing>& crossings) const {
  const PlanLine line(leg.from, leg.to);
  const double length_m = PlanLength(line.step);
  Intervals over;
  for (size_t i = 0; i < candidates.size(); ++i) {
    const uint32_t feature = candidates[i].index;
    if ((MaskOf(world_.features().ClassOf(feature)) & crossed_) == 0) continue;
    for (const Interval& part : OverItem(world_, line, candidates[i], 0)) over.push_back(part);
    if (i + 1 < candidates.size() && candidates[i + 1].index == feature) continue;
    if (over.size() > 1) Unite(over);
    for (const Interval& part : over) {
      if (part.end > part.begin)
        crossings.push_back({feature, part.begin * length_m, part.end * length_m});
    }
    over.clear();
  }
}

}  // namespace ridgeline
