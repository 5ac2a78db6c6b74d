#include "engine/planning/search/overview.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/status_macros.h"
#include "terrain/ground/ground.h"

namespace ridgeline {
namespace {

constexpr double kStepsBetweenEnds = 224;
// How far round the ends it reaches, as a share of the way between them.
constexpr double kSurround = 0.5;
// A limit of 0 is taken as this, so that every step has a cost.
constexpr double kMinGrade = 0.01;
// Marking cannot be cancelled, so after this many marks and crossings it leaves features out.
constexpr size_t kMaxWork = 4'000'000;

// What is impassable is only as slow as the slowest that is not, since the lattice may miss a gap
// in it.
float SpeedOn(const Mover& mover, Surface surface) {
  if (mover.speed(surface) > 0) return static_cast<float>(mover.speed(surface));
  double slowest_m_per_s = HUGE_VAL;
  for (const double speed_m_per_s : mover.speeds_m_per_s) {
    if (speed_m_per_s > 0) slowest_m_per_s = std::min(slowest_m_per_s, speed_m_per_s);
  }
  return slowest_m_per_s == HUGE_VAL ? 1 : static_cast<float>(slowest_m_per_s);
}

int CeilWithin(double steps, int most) {
  return static_cast<int>(std::ceil(std::clamp<double>(steps, 0, most)));
}

}  // namespace

Overview::Overview(const World& world, const Mover& mover, const Vector3& start,
                   const Vector3& goal)
    : world_(world), mover_(mover), step_m_(PlanLength(goal - start) / kStepsBetweenEnds) {
  const Aabb terrain = world.ground().box();
  Aabb area = AabbOf({{start, goal}}).GrownInPlan(kSurround * PlanLength(goal - start));
  area.low = {std::max(area.low.x, terrain.low.x), std::max(area.low.y, terrain.low.y)};
  area.high = {std::min(area.high.x, terrain.high.x), std::min(area.high.y, terrain.high.y)};
  origin_ = area.low;
  marks_ = Grid<Mark>(2 + static_cast<int>((area.high.x - area.low.x) / step_m_),
                      2 + static_cast<int>((area.high.y - area.low.y) / step_m_));
  MarkGround();
  MarkFeatures(area);
  for (const bool is_backward : {false, true}) {
    Wave& wave = waves_[is_backward ? 1 : 0];
    wave = {is_backward, Grid<float>(marks_.columns(), marks_.rows(), HUGE_VALF)};
    wave.Reach(NearestTo(is_backward ? goal : start), 0);
  }
}

Overview::Point Overview::NearestTo(const Vector3& place) const {
  const Vector3 at = ToSteps(place) + Vector3{0.5, 0.5};
  return {static_cast<int16_t>(at.x), static_cast<int16_t>(at.y)};
}

// The nearest point that is within the lattice.
Vector3 Overview::ToSteps(const Vector3& place) const {
  const Vector3 steps = (1 / step_m_) * (place - origin_);
  return {std::clamp(steps.x, 0.0, marks_.columns() - 1.001),
          std::clamp(steps.y, 0.0, marks_.rows() - 1.001)};
}

void Overview::MarkGround() {
  const float speed_m_per_s = SpeedOn(mover_, Surface::kGround);
  for (int row = 0; row < marks_.rows(); ++row) {
    for (int column = 0; column < marks_.columns(); ++column) {
      const Vector3 place = origin_ + step_m_ * Vector3{1.0 * column, 1.0 * row};
      marks_(column, row) = {static_cast<float>(world_.ground().HeightNearest(place)),
                             speed_m_per_s};
    }
  }
}

// A block at a time, since the same threats see most of one.
absl::Status Overview::MarkThreats(Evaluator& evaluator) {
  const Travel& travel = evaluator.travel();
  if (travel.exposure == nullptr || travel.exposure_penalty == 0) return absl::OkStatus();
  const Vector3 edge = world_.ground().box().high;
  constexpr int kBlock = 48;
  const GridBlock all{0, 0, marks_.columns() - 1, marks_.rows() - 1};
  for (int north = 0; north <= all.south; north += kBlock) {
    for (int west = 0; west <= all.east; west += kBlock) {
      const GridBlock block = all.Within({west, north, west + kBlock - 1, north + kBlock - 1});
      Points places;
      block.ForEach([&](int column, int row) {
        // Off the terrain nothing is seen, and the last row and column would be a hidden lane.
        places.Add({std::min(origin_.x + step_m_ * column, edge.x),
                    std::min(origin_.y + step_m_ * row, edge.y),
                    marks_(column, row).height_m + mover_.height_m});
      });
      ASSIGN_OR_RETURN(const std::vector<bool> seen, evaluator.AreSeen(std::move(places)));
      auto is_seen = seen.begin();
      block.ForEach([&](int column, int row) {
        Mark& mark = marks_(column, row);
        if (*is_seen++ || std::isnan(mark.height_m))
          mark.dearness = static_cast<float>(1 + travel.exposure_penalty);
      });
    }
  }
  return absl::OkStatus();
}

// Ways come last, since they lie over forests.
void Overview::MarkFeatures(const Aabb& area) {
  const FeatureSet& set = world_.features();
  std::vector<BvhItem> segments;
  world_.index().plans.SearchInPlan(area, [&](BvhItem item) {
    const Feature& feature = set[item.index];
    if ((MaskOf(feature.feature_class) & mover_.classes) == 0 || work_ > kMaxWork) return;
    if (feature.is_land_cover()) {
      MarkCover(feature.cover());
    } else if (feature.shape == Shape::kLine) {
      if (feature.has(Feature::kHighway)) segments.push_back(item);
    } else if (feature.shape == Shape::kPolygon && feature.feature_class == FeatureClass::kForest) {
      MarkForest(feature);
    }
  });
  // Finding a way's surface reads its text.
  absl::flat_hash_map<uint32_t, float> speeds_m_per_s;
  for (const BvhItem segment : segments) {
    const auto [known, is_new] = speeds_m_per_s.try_emplace(segment.index, 0);
    if (is_new) {
      const std::optional<Surface> surface = SurfaceOfWay(set, segment.index, mover_);
      if (surface.has_value()) known->second = static_cast<float>(mover_.speed(*surface));
    }
    if (known->second == 0 || work_ > kMaxWork) continue;
    if (set[segment.index].footing != Footing::kDeck) {
      MarkSegment(segment, area, known->second);
    } else if (is_new) {
      MarkDeck(set[segment.index], known->second);
    }
  }
}

void Overview::MarkCover(Cover kind) {
  const float speed_m_per_s = SpeedOn(mover_, SurfaceOf(kind, mover_));
  for (int row = 0; row < marks_.rows(); ++row) {
    for (int column = 0; column < marks_.columns(); ++column) {
      if (world_.features().land_cover.IsAt(kind,
                                            origin_ + step_m_ * Vector3{1.0 * column, 1.0 * row}))
        marks_(column, row).speed_m_per_s = speed_m_per_s;
    }
  }
}

// Along each row, it lies between alternate crossings of its edges.
void Overview::MarkForest(const Feature& forest) {
  const float speed_m_per_s = SpeedOn(mover_, Surface::kForest);
  std::vector<std::pair<int, double>> crossings;
  world_.index().ForEachEdge(
      world_.features(), forest, [](const Aabb&) { return true; },
      [&](const Vector3& a, const Vector3& b) {
        const Vector3 from = (1 / step_m_) * (a - origin_);
        const Vector3 to = (1 / step_m_) * (b - origin_);
        const int end = CeilWithin(std::max(from.y, to.y), marks_.rows());
        for (int row = CeilWithin(std::min(from.y, to.y), marks_.rows()); row < end; ++row) {
          crossings.emplace_back(row, std::lerp(from.x, to.x, (row - from.y) / (to.y - from.y)));
        }
      });
  work_ += crossings.size();
  std::ranges::sort(crossings);
  for (size_t i = 1; i < crossings.size(); i += 2) {
    const int end = CeilWithin(crossings[i].second, marks_.columns());
    for (int column = CeilWithin(crossings[i - 1].second, marks_.columns()); column < end;
         ++column) {
      marks_(column, crossings[i].first).speed_m_per_s = speed_m_per_s;
      ++work_;
    }
  }
}

void Overview::MarkSegment(BvhItem segment, const Aabb& area, float speed_m_per_s) {
  const FeatureSet& set = world_.features();
  const Vector3& from = set.vertices[segment.vertex];
  const Vector3 step = set.vertices[segment.vertex + 1] - from;
  const Interval in = WhereBetween(from.x, step.x, area.low.x, area.high.x)
                          .Within(WhereBetween(from.y, step.y, area.low.y, area.high.y))
                          .Within({});
  if (in.empty()) return;
  const int samples = 1 + static_cast<int>(2 * (in.end - in.begin) * PlanLength(step) / step_m_);
  work_ += samples;
  for (int i = 0; i < samples; ++i) {
    MarkWay(from + std::lerp(in.begin, in.end, (i + 0.5) / samples) * step, speed_m_per_s);
  }
}

// A bridge or a tunnel is a short cut between its ends, whatever the ground does there.
void Overview::MarkDeck(const Feature& deck, float speed_m_per_s) {
  const FeatureSet& set = world_.features();
  for (const PathRange& range : set.PathsOf(deck)) {
    const Path path = set.VerticesOf(range);
    const auto add = [&, length_m = PathLength(path)](const Vector3& from, const Vector3& to) {
      const auto seconds = [&](double rise_m) {
        return static_cast<float>(mover_.toll.LevelMetres(length_m, rise_m)) / speed_m_per_s;
      };
      short_cuts_[NearestTo(from)].push_back(
          {NearestTo(to), {seconds(to.z - from.z), seconds(from.z - to.z)}});
    };
    add(path.front(), path.back());
    add(path.back(), path.front());
  }
}

// The fastest way wins, and then the nearest.
void Overview::MarkWay(const Vector3& place, float speed_m_per_s) {
  const auto [column, row] = NearestTo(place);
  Mark& mark = marks_(column, row);
  const Vector3 aside = ToSteps(place) - Vector3{1.0 * column, 1.0 * row};
  const auto off = static_cast<float>(PlanDot(aside, aside));
  if (std::pair(speed_m_per_s, -off) <= std::pair(mark.speed_m_per_s, -mark.way_off)) return;
  mark = {static_cast<float>(world_.ground().HeightNearest(place)), speed_m_per_s, off};
}

// What is too steep to go straight up is taken in zigzags.
float Overview::SecondsOver(const Mark& from, const Mark& to, double run_m) const {
  const float difference_m = to.height_m - from.height_m;
  const double rise_m = std::isnan(difference_m) ? 0 : difference_m;
  const GradeLimits& most =
      std::max(from.way_off, to.way_off) < HUGE_VALF ? mover_.on_road : mover_.off_road;
  const double grade = std::max(rise_m > 0 ? most.uphill : most.downhill, kMinGrade);
  if (std::abs(rise_m) > grade * run_m) run_m = std::abs(rise_m) / grade;
  return static_cast<float>(mover_.toll.LevelMetres(run_m, rise_m)) *
         (from.dearness + to.dearness) / 2 / std::min(from.speed_m_per_s, to.speed_m_per_s);
}

void Overview::Spread(Wave& wave) const {
  const auto [cost_s, point] = wave.front.top();
  const auto [column, row] = point;
  wave.front.pop();
  if (cost_s > wave.costs_s(column, row)) return;
  const Mark& own = marks_(column, row);
  for (int y = std::max(row - 1, 0); y <= std::min(row + 1, marks_.rows() - 1); ++y) {
    for (int x = std::max(column - 1, 0); x <= std::min(column + 1, marks_.columns() - 1); ++x) {
      if (wave.costs_s(x, y) <= cost_s) continue;
      const double run_m = x == column || y == row ? step_m_ : std::numbers::sqrt2 * step_m_;
      wave.Reach({x, y}, cost_s + (wave.is_backward ? SecondsOver(marks_(x, y), own, run_m)
                                                    : SecondsOver(own, marks_(x, y), run_m)));
    }
  }
  if (const auto found = short_cuts_.find(point); found != short_cuts_.end()) {
    for (const auto& [to, costs_s] : found->second)
      wave.Reach(to, cost_s + costs_s[wave.is_backward ? 1 : 0]);
  }
}

double Overview::SecondsAt(Wave& wave, const Vector3& place) const {
  const Vector3 at = ToSteps(place);
  const auto column = static_cast<int>(at.x);
  const auto row = static_cast<int>(at.y);
  const auto settled_s = [&](int east, int north) -> double {
    const float& cost_s = wave.costs_s(column + east, row + north);
    while (!wave.front.empty() && wave.front.top().cost_s < cost_s) Spread(wave);
    return cost_s;
  };
  const auto along_s = [&](int north) {
    const double west_s = settled_s(0, north);
    return west_s + (at.x - column) * (settled_s(1, north) - west_s);
  };
  const double south_s = along_s(0);
  return south_s + (at.y - row) * (along_s(1) - south_s);
}

}  // namespace ridgeline
