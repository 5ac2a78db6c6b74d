#include "cpu_exact/plan_crossing.h"

#include "cpu_exact/cover_crossing.h"
#include "terrain/features/volume.h"
#include "terrain/sight_line.h"

namespace ridgeline {
namespace {

constexpr Interval kNowhere{HUGE_VAL, -HUGE_VAL};

// The line is inside between alternate crossings of edges. A vertex on the line counts as being to
// its right, so that two polygons with an edge in common leave no gap.
class EdgeCrossings {
 public:
  EdgeCrossings(const PlanLine& line, double reach_m)
      : line_(line), grows_(reach_m > 0), rim_m_(std::abs(reach_m)) {}

  bool MayMatter(const Aabb& run) const {
    const Vector3 half = 0.5 * (run.high - run.low);
    const double reach_m = std::abs(line_.ahead.y) * half.x + std::abs(line_.ahead.x) * half.y;
    if (std::abs(line_.Aside(run.low + half)) > reach_m + rim_m_ + kTouchDepthM) return false;
    // What is past the end cannot change which side of the outline any of the line is on.
    const double back_m = std::abs(line_.ahead.x) * half.x + std::abs(line_.ahead.y) * half.y;
    return line_.Along(run.low + half) <= line_.plan_length_m + back_m + rim_m_ + kTouchDepthM;
  }

  void Add(const Vector3& a, const Vector3& b) {
    const double aside_a = line_.Aside(a);
    const double aside_b = line_.Aside(b);
    if (std::min(aside_a, aside_b) > rim_m_ || std::max(aside_a, aside_b) < -rim_m_) return;
    const double along_a = line_.Along(a);
    const double along_b = line_.Along(b);
    if ((aside_a > 0) != (aside_b > 0)) {
      crossings_.push_back(std::lerp(along_a, along_b, aside_a / (aside_a - aside_b)) /
                           line_.plan_length_m);
    }
    const bool is_past_an_end = std::max(along_a, along_b) < -rim_m_ ||
                                std::min(along_a, along_b) > line_.plan_length_m + rim_m_;
    if (rim_m_ > 0 && !(grows_ && is_past_an_end)) rims_.push_back(WhereNear(line_, a, b, rim_m_));
  }

  Intervals Inside() && {
    std::ranges::sort(crossings_);
    if (crossings_.size() % 2 == 1) crossings_.push_back(HUGE_VAL);
    Intervals inside;
    for (size_t i = 1; i < crossings_.size(); i += 2) {
      Append(Interval{crossings_[i - 1], crossings_[i]}.Within({}), inside);
    }
    if (rims_.empty()) return inside;
    if (grows_) {
      for (const Interval& rim : rims_) inside.push_back(rim.Within({}));
      Unite(inside);
      return inside;
    }
    if (inside.empty()) return inside;
    Unite(rims_);
    Intervals between_rims;
    for (size_t i = 0; i < rims_.size(); ++i)
      between_rims.push_back({rims_[i].end, i + 1 < rims_.size() ? rims_[i + 1].begin : HUGE_VAL});
    return Intersect(inside, between_rims);
  }

 private:
  const PlanLine& line_;
  const bool grows_;
  const double rim_m_;
  absl::InlinedVector<double, 12> crossings_;
  Intervals rims_;
};

}  // namespace

void Append(const Interval& interval, Intervals& intervals) {
  if (interval.empty()) return;
  if (!intervals.empty() && interval.begin <= intervals.back().end) {
    intervals.back().end = std::max(intervals.back().end, interval.end);
  } else {
    intervals.push_back(interval);
  }
}

void Unite(Intervals& intervals) {
  std::ranges::sort(intervals, {}, &Interval::begin);
  Intervals united;
  for (const Interval& interval : intervals) Append(interval, united);
  intervals = std::move(united);
}

Intervals Intersect(const Intervals& a, const Intervals& b) {
  Intervals both;
  for (size_t i = 0, j = 0; i < a.size() && j < b.size(); a[i].end < b[j].end ? ++i : ++j) {
    Append(a[i].Within(b[j]), both);
  }
  return both;
}

Intervals Subtract(const Intervals& a, const Intervals& b) {
  Intervals gaps;
  double begin = -HUGE_VAL;
  for (const Interval& taken : b) {
    gaps.push_back({begin, std::nextafter(taken.begin, -HUGE_VAL)});
    begin = std::nextafter(taken.end, HUGE_VAL);
  }
  gaps.push_back({begin, HUGE_VAL});
  return Intersect(a, gaps);
}

Interval WhereNear(const PlanLine& line, const Vector3& from, const Vector3& to, double radius_m) {
  // In the line's own axes it is the x axis.
  const Vector3 a{line.Along(from), line.Aside(from)};
  const Vector3 b{line.Along(to), line.Aside(to)};
  if (std::min(a.y, b.y) > radius_m || std::max(a.y, b.y) < -radius_m) return kNowhere;
  Interval near = kNowhere;
  const auto include = [&near](const Interval& part) {
    if (!part.empty()) near = {std::min(near.begin, part.begin), std::max(near.end, part.end)};
  };
  for (const Vector3& end : {a, b}) {
    if (std::abs(end.y) > radius_m) continue;
    const double half_chord = std::sqrt((radius_m - end.y) * (radius_m + end.y));
    include({end.x - half_chord, end.x + half_chord});
  }
  const Vector3 along = PlanDirection(b - a);
  include(WhereBetween(-PlanDot(a, along), along.x, 0, PlanLength(b - a))
              .Within(WhereBetween(-PlanCross(along, a), -along.y, -radius_m, radius_m)));
  return {near.begin / line.plan_length_m, near.end / line.plan_length_m};
}

Intervals OverPolygon(const World& world, const PlanLine& line, const Feature& polygon,
                      double reach_m) {
  if (polygon.is_land_cover())
    return OverCover(world.features().land_cover, polygon.cover(), line, {}, reach_m);
  EdgeCrossings crossings(line, reach_m);
  world.index().ForEachEdge(
      world.features(), polygon, [&](const Aabb& run) { return crossings.MayMatter(run); },
      [&](const Vector3& a, const Vector3& b) { crossings.Add(a, b); });
  return std::move(crossings).Inside();
}

Intervals OverRing(const PlanLine& line, Path ring, double reach_m) {
  EdgeCrossings crossings(line, reach_m);
  for (size_t i = 1; i < ring.size(); ++i) crossings.Add(ring[i - 1], ring[i]);
  return std::move(crossings).Inside();
}

Intervals OverItem(const World& world, const PlanLine& line, BvhItem item, double reach_m) {
  const FeatureSet& set = world.features();
  const Feature& feature = set[item.index];
  if (!IsBySegment(feature)) return OverPolygon(world, line, feature, reach_m);
  Intervals over;
  const double radius_m = feature.width_m / 2 + reach_m;
  Append(WhereNear(line, set.vertices[item.vertex], set.vertices[item.vertex + 1], radius_m)
             .Within({}),
         over);
  return over;
}

}  // namespace ridgeline
