#include "cpu_exact/route/track.h"

#include <algorithm>
#include <numbers>

#include "cpu_exact/roadway.h"

namespace ridgeline {

Track::Track(std::vector<Vector3> points, std::vector<std::string> way_ids,
             std::vector<double> times_s, bool flies)
    : points_(std::move(points)),
      way_ids_(std::move(way_ids)),
      times_s_(std::move(times_s)),
      distances_m_(points_.size()),
      flies_(flies),
      box_(AabbOf(points_)) {
  for (size_t i = 1; i < points_.size(); ++i)
    distances_m_[i] = distances_m_[i - 1] + PlanLength(points_[i] - points_[i - 1]);
}

Track::Spot Track::Find(const std::vector<double>& marks, double mark) {
  const size_t leg = std::upper_bound(marks.begin() + 1, marks.end() - 1, mark) - marks.begin() - 1;
  const double span = marks[leg + 1] - marks[leg];
  if (span == 0) return {leg, mark < marks[leg] ? 0.0 : 1.0};
  return {leg, std::clamp((mark - marks[leg]) / span, 0.0, 1.0)};
}

double Track::DistanceAt(double time_s) const {
  const auto [leg, fraction] = Find(times_s_, time_s);
  return std::lerp(distances_m_[leg], distances_m_[leg + 1], fraction);
}

double Track::TimeAt(double distance_m) const {
  const auto [leg, fraction] = Find(distances_m_, distance_m);
  return std::lerp(times_s_[leg], times_s_[leg + 1], fraction);
}

size_t Track::LegAt(double time_s) const { return Find(times_s_, time_s).leg; }

Vector3 Track::PlaceOf(Spot spot) const {
  return spot.fraction == 1 ? points_[spot.leg + 1]
                            : Between(points_[spot.leg], points_[spot.leg + 1], spot.fraction);
}

Vector3 Track::PlaceAt(double time_s) const { return PlaceOf(Find(times_s_, time_s)); }

Vector3 Track::VelocityAt(double time_s) const {
  const size_t leg = LegAt(time_s);
  if (time_s < times_s_[leg] || time_s >= times_s_[leg + 1]) return {};
  return 1 / (times_s_[leg + 1] - times_s_[leg]) * (points_[leg + 1] - points_[leg]);
}

double Track::HeightOf(const World& world, Spot spot) const {
  return flies_ ? PlaceOf(spot).z : FloorHeight(world, way_ids_[spot.leg], PlaceOf(spot));
}

// The mean of its legs' headings, so that a body turns steadily round the sharpest bend.
double Track::HeadingOver(double from_m, double to_m) const {
  double sum = 0;
  double heading = 0;
  for (size_t leg = Find(distances_m_, from_m).leg;
       leg < way_ids_.size() && distances_m_[leg] < to_m; ++leg) {
    const double length_m =
        std::min(distances_m_[leg + 1], to_m) - std::max(distances_m_[leg], from_m);
    if (length_m <= 0) continue;
    const Vector3 step = points_[leg + 1] - points_[leg];
    heading += std::remainder(std::atan2(step.x, step.y) - heading, 2 * std::numbers::pi);
    sum += heading * length_m;
  }
  return to_m > from_m ? std::remainder(sum / (to_m - from_m), 2 * std::numbers::pi) : 0;
}

Stance Track::StanceAt(const World& world, double time_s, const Chassis& chassis) const {
  constexpr double kDegrees = 180 / std::numbers::pi;
  const Spot own = Find(times_s_, time_s);
  const double half_m = std::max(chassis.length_m, 1.0) / 2;
  const double tail_m = std::max(DistanceAt(time_s) - half_m, 0.0);
  const double nose_m = std::min(DistanceAt(time_s) + half_m, distances_m_.back());
  const double heading_deg = HeadingOver(tail_m, nose_m) * kDegrees;

  const Vector3 place = PlaceOf(own);
  if (!flies_ && way_ids_[own.leg].empty()) return RestOnGround(world, place, heading_deg, chassis);
  const double rise_m = chassis.tilts && nose_m > tail_m
                            ? HeightOf(world, Find(distances_m_, nose_m)) -
                                  HeightOf(world, Find(distances_m_, tail_m))
                            : 0;
  return {{place.x, place.y, HeightOf(world, own)},
          {heading_deg, std::isnan(rise_m) ? 0 : std::atan2(rise_m, nose_m - tail_m) * kDegrees},
          way_ids_[own.leg]};
}

}  // namespace ridgeline
