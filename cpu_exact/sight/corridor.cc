#include "cpu_exact/sight/corridor.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "cpu_exact/plan_crossing.h"
#include "cpu_exact/roadway.h"
#include "cpu_exact/sight/solid_tester.h"
#include "cpu_exact/sight/transmittance.h"
#include "terrain/ground/walk.h"

namespace ridgeline {
namespace {

SightLine PartOf(const SightLine& line, const Interval& part) {
  const double share = part.end - part.begin;
  return {line.At(part.begin), part.end == 1 ? line.to : line.At(part.end),
          line.sag_m * share * share};
}

constexpr double kCorridorJointM = 1e-6;

// Follows a line from its start, through the corridors of segments that are joined.
class CorridorWalk {
 public:
  CorridorWalk(const World& world, const SightLine& line, BvhItem first)
      : world_(world),
        set_(world.features()),
        line_(line),
        plan_(line.from, line.to),
        last_(first) {
    if (first.index == kNoFeature) return;
    Add(first, kShoulderM);
    for (bool goes_on = true; goes_on && end_ < 1;) {
      goes_on = false;
      // Each may add more.
      for (size_t i = 0; i < near_.size(); ++i)
        goes_on = Enter(i) || goes_on;  // NOLINT(modernize-loop-convert)
    }
  }

  // The fraction at which it leaves them.
  double end() const { return end_; }

  // If it leaves through a tunnel's side, roof or floor.
  std::optional<Hit> Wall() const {
    if (end_ == 1 || last_.index == kNoFeature || !set_[last_.index].has(Feature::kUnderground))
      return std::nullopt;
    const Vector3 exit = line_.At(end_);
    const WayPoint at = NearestOnSegment(set_, last_, exit);
    if (IsMouth(at.place)) return std::nullopt;
    const double over_m = exit.z - RoadwayHeight(world_, at);
    const bool is_side = over_m > kTouchDepthM && over_m < kCorridorHeightM - kTouchDepthM;
    return Hit{end_, last_.index,
               is_side ? PlanDirection(at.place - exit) : Vector3{0, 0, over_m < 1 ? 1.0 : -1.0}};
  }

 private:
  struct Near {
    BvhItem segment;
    Intervals inside;
    bool is_entered = false;
  };

  void Add(BvhItem segment, double shoulder_m = 0) {
    if (std::ranges::count(near_, segment, &Near::segment) > 0) return;
    const bool is_start_outside =
        NearestOnSegment(set_, segment, line_.from).away_m > set_[segment.index].width_m / 2;
    near_.push_back({segment, Inside(segment, is_start_outside ? shoulder_m : 0)});
  }

  // The roadway is straight between the points at which its slope can change.
  Intervals Inside(BvhItem segment, double shoulder_m) const {
    const Intervals over = OverItem(world_, plan_, segment, shoulder_m);
    if (over.empty()) return {};
    const Interval span = over.front();
    const Vector3& a = set_.vertices[segment.vertex];
    const Vector3& b = set_.vertices[segment.vertex + 1];
    const double from = FractionNearest(line_.from, a, b);
    const double step = FractionNearest(line_.to, a, b) - from;
    absl::InlinedVector<double, 8> knots{span.begin, span.end};
    if (const Interval beside = WhereBetween(from, step, 0, 1).Within(span); !beside.empty()) {
      knots.insert(knots.end(), {beside.begin, beside.end});
      if (set_[segment.index].footing != Footing::kDeck)
        WalkSegment(world_.ground(), Between(a, b, from), Between(a, b, from + step), beside,
                    [&](const GroundPiece& piece) { knots.push_back(piece.end); });
    }
    std::ranges::sort(knots);
    const auto over_m = [&](double t) {
      const Vector3 at = line_.At(t);
      return at.z - RoadwayHeight(world_, NearestOnSegment(set_, segment, at));
    };
    Intervals inside;
    double last_m = over_m(knots[0]);
    for (size_t i = 1; i < knots.size(); ++i) {
      const double begin_m = std::exchange(last_m, over_m(knots[i]));
      const Interval in =
          WhereBetween(begin_m, last_m - begin_m, -kTouchDepthM, kCorridorHeightM).Within({});
      if (!in.empty())
        Append({std::lerp(knots[i - 1], knots[i], in.begin),
                std::lerp(knots[i - 1], knots[i], in.end)},
               inside);
    }
    return inside;
  }

  // Returns whether that segment has led anywhere new.
  bool Enter(size_t i) {
    const double reached = end_ + kCorridorJointM / std::max(line_.length_m(), kCorridorJointM);
    bool is_news = false;
    for (const Interval& inside : near_[i].inside) {
      if (inside.begin > reached || inside.end <= end_) continue;
      end_ = inside.end;
      // Where corridors overlap, rounding must not choose whose roof it leaves by.
      if (inside.end > reached) last_ = near_[i].segment;
      is_news = true;
    }
    if (near_[i].is_entered || near_[i].inside.empty() || near_[i].inside.front().begin > reached)
      return is_news;
    near_[i].is_entered = true;
    AddJoined(near_[i].segment);
    return true;
  }

  void AddJoined(BvhItem segment) {
    const PathRange path = PathOf(set_, segment);
    for (const uint32_t vertex : {segment.vertex, segment.vertex + 1}) {
      const Vector3& joint = set_.vertices[vertex];
      // No other segment's corridor meets this one's far from their joint.
      if (DistanceToSegment(joint, line_.from, line_.to) > 2 * set_[segment.index].width_m)
        continue;
      if (vertex != path.first_vertex && vertex != path.first_vertex + path.vertices - 1) {
        Add({segment.index, vertex == segment.vertex ? vertex - 1 : vertex});
        continue;
      }
      world_.index().plans.SearchInPlan({joint, joint}, [&](BvhItem item) {
        const Feature& way = set_[item.index];
        if (way.shape == Shape::kLine &&
            (way.has(Feature::kHighway) || way.feature_class == set_.ClassOf(segment.index)) &&
            Touches(item, joint))
          Add(item);
      });
    }
  }

  bool Touches(BvhItem segment, const Vector3& joint) const {
    return std::ranges::any_of(set_.vertices.Slice(segment.vertex, 2),
                               [&](const Vector3& own) { return PlanLength(own - joint) == 0; });
  }

  // An end of the last segment, from which no other goes on underground.
  bool IsMouth(const Vector3& place) const {
    return Touches(last_, place) && std::ranges::none_of(near_, [&](const Near& other) {
             return other.segment != last_ &&
                    set_[other.segment.index].has(Feature::kUnderground) &&
                    Touches(other.segment, place);
           });
  }

  const World& world_;
  const FeatureSet& set_;
  const SightLine line_;
  const PlanLine plan_;
  absl::InlinedVector<Near, 4> near_;
  BvhItem last_;
  double end_ = 0;
};

}  // namespace

CorridorSight TestFromCorridors(const World& world, const SightLine& line,
                                const Corridors& corridors, const SightTest& test) {
  const CorridorWalk out(world, line, corridors[0]);
  const CorridorWalk back(world, {line.to, line.from, line.sag_m}, corridors[1]);
  CorridorSight sight{.open = {out.end(), 1 - back.end()}};
  const bool is_open = out.end() + back.end() < 1;
  const auto block = [&](const Interval& part, std::optional<Hit> hit) {
    if (!hit.has_value() || sight.result.status == SightStatus::kBlocked) return;
    sight.result.status = SightStatus::kBlocked;
    sight.result.hit = {std::lerp(part.begin, part.end, hit->fraction), hit->feature, hit->normal};
  };
  // An obstacle stands on the ground, and so is over a tunnel and not in it.
  const auto block_by_wrecks = [&](BvhItem corridor, const Interval& part) {
    if (corridor.index == kNoFeature || !world.is_edited() ||
        world.features()[corridor.index].has(Feature::kUnderground))
      return;
    block(part, FindSolid(world, PartOf(line, part), test.classes & MaskOf(FeatureClass::kObstacle),
                          test.find_hit, 1));
  };

  block_by_wrecks(corridors[0], {0, out.end()});
  if (is_open) {
    block({}, out.Wall());
    const std::optional<Hit> far_wall = back.Wall();
    if (sight.result.status != SightStatus::kBlocked && (test.find_hit || !far_wall.has_value())) {
      const SightResult open =
          TestSight(world, PartOf(line, sight.open), {test.classes, 0, test.find_hit});
      sight.result.status =
          open.status == SightStatus::kNoData ? open.status : SightStatus::kVisible;
      if (open.void_fraction <= 1)
        sight.result.void_fraction =
            std::lerp(sight.open.begin, sight.open.end, open.void_fraction);
      if (open.status == SightStatus::kBlocked) block(sight.open, open.hit);
    }
    if (far_wall.has_value())
      block({1, 0}, Hit{far_wall->fraction, far_wall->feature, -1 * far_wall->normal});
  }
  block_by_wrecks(corridors[1], {sight.open.end, 1});
  return sight;
}

double Transmittance(const World& world, const SightLine& line, const Interval& open,
                     const SightOptions& options) {
  const double floor = options.want_transmittances ? 0 : options.min_transmittance;
  if (open == Interval{})
    return Transmittance(world, line, options.classes, options.visibility_m, floor);
  const double air = Transmittance(world, line, 0, options.visibility_m);
  return open.empty()
             ? air
             : air * Transmittance(world, PartOf(line, open), options.classes, HUGE_VAL, floor);
}

}  // namespace ridgeline
