#include "cpu_exact/route/leg_meter.h"

#include <algorithm>
#include <cmath>

#include "terrain/sight_line.h"

namespace ridgeline {
namespace {

// Enough that no sensible detour is dearer, so such a road is taken only to get somewhere on it.
constexpr double kLocalRoadPenaltySPerM = 5;

}  // namespace

void LegMeter::Begin(double length_m, bool names_way) {
  names_way_ = names_way;
  length_m_ = length_m;
  sliver_ = length_m > 2 * kTouchDepthM ? kTouchDepthM / length_m : 0.5;
  if (next_change_ > 0) depths_ = back_depths_ = {};
  changes_.clear();
  next_change_ = 0;
  zone_end_ = 0;
  effort_ = {.length_m = length_m};
  penalty_s_ = back_penalty_s_ = back_s_ = back_exposed_s_ = 0;
  stop_ = {};
  stops_back_ = false;
  first_void_ = HUGE_VAL;
  knows_climb_ = true;
}

void LegMeter::Mark(const Interval& interval, size_t layer, uint32_t feature, int heading) {
  changes_.push_back(
      {interval.begin, static_cast<uint8_t>(layer), 1, static_cast<int8_t>(heading), feature});
  changes_.push_back(
      {interval.end, static_cast<uint8_t>(layer), -1, static_cast<int8_t>(heading), feature});
}

void LegMeter::EnterNextZone() {
  if (zone_end_ == 0) std::ranges::sort(changes_, {}, &Change::at);
  for (; next_change_ < changes_.size() && changes_[next_change_].at <= zone_end_; ++next_change_) {
    const Change& change = changes_[next_change_];
    if (change.heading >= 0) depths_[change.layer] += change.by;
    if (change.heading <= 0) back_depths_[change.layer] += change.by;
  }
  zone_end_ = next_change_ < changes_.size() ? changes_[next_change_].at : HUGE_VAL;
  surface_ = next_change_ == 0 ? Surface::kGround : TopOf(depths_);
  back_surface_ = next_change_ == 0 ? Surface::kGround : TopOf(back_depths_);
}

// A way lies over a ford, a ford over a forest, and all over other land cover. Of several ways, the
// mover takes the fastest.
Surface LegMeter::TopOf(const Depths& depths) const {
  Surface top = Surface::kGround;
  for (size_t i = 1; i < kSurfaces; ++i) {
    const auto other = static_cast<Surface>(i);
    if (other >= Surface::kScrub && top != Surface::kGround) break;
    if (depths[i] > 0 && (!IsRoadway(top) || travel_.mover.speed(other) > travel_.mover.speed(top)))
      top = other;
  }
  return top;
}

bool LegMeter::IsTooSteep(Surface surface, double run_m, double rise_m) const {
  const Mover& mover = travel_.mover;
  const GradeLimits& most = names_way_           ? mover.on_way
                            : IsRoadway(surface) ? mover.on_road
                                                 : mover.off_road;
  return most.Forbid(run_m, rise_m);
}

uint32_t LegMeter::FeatureOfZone(size_t layer) const {
  const auto so_far = std::span(changes_).first(next_change_);
  uint32_t least = kNoFeature;
  for (const Change& change : so_far) {
    if (change.layer != layer || change.feature >= least) continue;
    int depth = 0;
    for (const Change& other : so_far) depth += other.feature == change.feature ? other.by : 0;
    if (depth > 0) least = change.feature;
  }
  return least;
}

void LegMeter::Go(const GroundPiece& piece) {
  if (piece.is_void()) [[unlikely]] {
    if (!names_way_) return MeetVoid(piece);
    knows_climb_ = knows_climb_ && piece.end - piece.begin <= sliver_;
    return Go({piece.begin, piece.end, 0, 0});
  }
  const double rise_m = piece.end_m - piece.begin_m;
  (rise_m > 0 ? effort_.ascent_m : effort_.descent_m) += std::abs(rise_m);
  const double share = piece.end - piece.begin;
  if (share > sliver_ && std::abs(rise_m) > effort_.max_grade * share * length_m_) {
    effort_.max_grade = std::abs(rise_m) / (share * length_m_);
  }
  for (double begin = piece.begin; begin < piece.end;) {
    while (zone_end_ <= begin) EnterNextZone();
    const double end = std::min(piece.end, zone_end_);
    GoInZone(begin, end, end - begin == share ? rise_m : rise_m * (end - begin) / share);
    begin = end;
  }
}

void LegMeter::MeetRules(double begin, double run_m) {
  if (depths_[kClosed] > 0 && run_m > kTouchDepthM) {
    if (!IsRoadway(surface_) && begin <= stop_.fraction)
      StopForward({begin, Cause::kClosedWay, FeatureOfZone(kClosed)});
    if (!IsRoadway(back_surface_)) StopBack();
  }
  const auto penalty_s = [run_m](const Depths& depths) {
    int roads = 0;
    for (size_t i = 0; i < kSurfaces; ++i)
      roads += IsRoadway(static_cast<Surface>(i)) ? depths[i] : 0;
    return roads > 0 && roads == depths[kLocal] ? kLocalRoadPenaltySPerM * run_m : 0;
  };
  effort_.penalty_s += penalty_s(depths_);
  back_penalty_s_ += penalty_s(back_depths_);
}

void LegMeter::GoInZone(double begin, double end, double rise_m) {
  const Mover& mover = travel_.mover;
  const double run_m = (end - begin) * length_m_;
  const double speed = mover.speed(surface_);
  const double back_speed = mover.speed(back_surface_);
  const bool counts = end - begin > sliver_;
  if (IsTooSteep(surface_, run_m, rise_m)) StopForward({begin, Cause::kTooSteep});
  if (speed == 0 && counts && begin <= stop_.fraction)
    StopForward({begin, Cause::kSurface, FeatureOfZone(static_cast<size_t>(surface_))});
  if (IsTooSteep(back_surface_, run_m, -rise_m) || (back_speed == 0 && counts)) StopBack();

  if ((depths_[kClosed] | depths_[kLocal] | back_depths_[kLocal]) != 0) MeetRules(begin, run_m);

  const double seconds = speed == 0 ? 0 : mover.toll.LevelMetres(run_m, rise_m) / speed;
  const double back_s = back_speed == 0 ? 0 : mover.toll.LevelMetres(run_m, -rise_m) / back_speed;
  effort_.time_s += seconds;
  back_s_ += back_s;
  if (depths_[kExposed] == 0) return;
  effort_.exposed_m += run_m;
  effort_.exposed_s += seconds;
  back_exposed_s_ += back_s;
}

void LegMeter::Fly(double rise_m) {
  (rise_m > 0 ? effort_.ascent_m : effort_.descent_m) = std::abs(rise_m);
  effort_.max_grade = NAN;
  back_s_ = effort_.time_s = std::hypot(length_m_, rise_m) / travel_.mover.flight->speed_m_per_s;
  double share = 0;
  for (const Change& change : changes_) share -= change.by * change.at;
  effort_.exposed_m = share * length_m_;
  back_exposed_s_ = effort_.exposed_s = share * effort_.time_s;
}

void LegMeter::MeetVoid(const GroundPiece& piece) {
  if (piece.end - piece.begin > sliver_) first_void_ = std::min(first_void_, piece.begin);
}

LegCost LegMeter::Finish() const {
  LegCost cost{RouteStatus::kOk, effort_, stop_};
  cost.effort.penalty_s += penalty_s_ + travel_.exposure_penalty * effort_.exposed_s;
  if (first_void_ != HUGE_VAL || !knows_climb_) cost.effort.ascent_m = cost.effort.descent_m = NAN;
  if (first_void_ != HUGE_VAL) {
    cost.status = RouteStatus::kNoData;
    if (!stop_.exists()) cost.obstruction = {first_void_, Cause::kVoid};
  } else if (!stops_back_) {
    cost.back_penalty_s = back_penalty_s_ + penalty_s_ + travel_.exposure_penalty * back_exposed_s_;
    cost.back_cost_s = back_s_ + cost.back_penalty_s;
  }
  if (stop_.exists()) cost.status = RouteStatus::kImpassable;
  return cost;
}

}  // namespace ridgeline
