#include "engine/planning/search/min_link.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>

#include "base/status_macros.h"
#include "engine/planning/straighten.h"
#include "terrain/ground/ground.h"

namespace ridgeline {
namespace {

// How a pass looks at the route: so many legs at a time, with bends up to this share of their
// length away from it.
struct Pass {
  size_t legs;
  double spread;
  int bends;
};
constexpr std::array<Pass, 4> kSearchPasses{
    {{6, 0.3, 128}, {3, 0.1, 64}, {8, 0.05, 128}, {4, 0.5, 96}}};
// These seldom save a leg, but draw the bends in.
constexpr std::array<Pass, 3> kTighteningPasses{{{2, 0.2, 48}, {3, 0.04, 48}, {2, 0.01, 48}}};
constexpr int kMaxRounds = 4;
constexpr size_t kMaxGuessedLegs = 6;

class Scatter {
 public:
  explicit Scatter(const Evaluator& evaluator) : evaluator_(evaluator) {}

  std::vector<Vector3> Round(std::span<const Leg> legs, double spread, int count) {
    double length_m = 0;
    for (const Leg& leg : legs) length_m += Length(leg.to - leg.from);
    std::vector<Vector3> bends;
    for (int i = 0; i < count; ++i) {
      const auto [along, east, north, up] = NextSample();
      const double at = along * static_cast<double>(legs.size());
      const Leg& leg = legs[static_cast<size_t>(at)];
      Vector3 bend = Between(leg.from, leg.to, at - std::floor(at)) +
                     spread * length_m * Vector3{2 * east - 1, 2 * north - 1};
      if (flies()) bend.z = HeightNear(bend, spread * length_m, up);
      bends.push_back(bend);
    }
    for (size_t i = 0; i < legs.size(); ++i) {
      for (size_t j = i + 2; j < legs.size(); ++j) AddMeeting(legs[i], legs[j], length_m, bends);
    }
    if (!flies()) return bends;
    for (Vector3 end : {legs.front().from, legs.back().to}) {
      end.z = HeightNear(end, length_m, 0.95);
      bends.push_back(end);
    }
    return bends;
  }

 private:
  bool flies() const { return evaluator_.mover().flight.has_value(); }

  // An additive recurrence, which covers a space more evenly than random points do.
  std::array<double, 4> NextSample() {
    constexpr std::array kSteps{0.8566748838545029, 0.7338918566271260, 0.6287067210378087,
                                0.5385972572236101};
    for (size_t i = 0; i < sample_.size(); ++i) sample_[i] = std::fmod(sample_[i] + kSteps[i], 1);
    return sample_;
  }

  double HeightNear(const Vector3& place, double within_m, double share) const {
    const Mover& mover = evaluator_.mover();
    const double ground_m = evaluator_.world().ground().HeightNearest(place);
    const double lowest_m = ground_m + mover.width_m / 2;
    const double highest_m =
        std::min(ground_m + mover.flight->ceiling_m, mover.flight->max_altitude_m);
    const double middle_m = std::min(std::max(place.z, lowest_m), highest_m);
    return std::lerp(std::max(lowest_m, middle_m - within_m),
                     std::min(highest_m, middle_m + within_m), share);
  }

  // Where two legs would meet if each ran on toward the other: one bend in place of several.
  static void AddMeeting(const Leg& a, const Leg& b, double within_m, std::vector<Vector3>& bends) {
    const double along =
        PlanCross(b.from - a.from, b.to - b.from) / PlanCross(a.to - a.from, b.to - b.from);
    const Vector3 meeting = Between(a.from, a.to, along);
    if (along > 0 && Length(meeting - a.to) < within_m) bends.push_back(meeting);
  }

  const Evaluator& evaluator_;
  std::array<double, 4> sample_{};
};

// Breadth first, from the first point of some legs to their last, by way of their own points and
// any of the bends.
class LinkSearch {
 public:
  LinkSearch(Evaluator& evaluator, std::span<const Leg> own, const std::vector<Vector3>& bends)
      : evaluator_(evaluator), own_(own), goal_(own.size()) {
    for (size_t i = 0; i <= goal_; ++i) {
      points_.push_back({i < goal_ ? own[i].from : own.back().to,
                         IsOnGround(evaluator.world().features(), own, i)});
    }
    for (const Vector3& bend : bends) points_.push_back({bend, /*is_on_ground=*/true});
    points_[0].cost_s = 0;
  }

  // Empty if there is no route of so few legs.
  absl::StatusOr<Route> Run(size_t max_legs) {
    std::vector<size_t> layer{0};
    std::vector<size_t> unreached(points_.size());
    std::iota(unreached.begin(), unreached.end(), 0);
    std::erase_if(unreached, [this](size_t i) { return i == 0 || i == goal_; });
    for (size_t legs = 1; !layer.empty(); ++legs) {
      RETURN_IF_ERROR(Link(layer, {goal_}));
      if (IsReached(goal_)) return TraceBack();
      if (legs == max_legs) break;
      RETURN_IF_ERROR(Link(layer, unreached));
      layer.clear();
      std::ranges::copy_if(unreached, std::back_inserter(layer),
                           [this](size_t i) { return IsReached(i); });
      std::erase_if(unreached, [this](size_t i) { return IsReached(i); });
    }
    return Route();
  }

 private:
  struct Point {
    Vector3 place;
    bool is_on_ground;
    double cost_s = HUGE_VAL;
    size_t parent = 0;
  };

  bool IsReached(size_t point) const { return points_[point].cost_s != HUGE_VAL; }

  std::optional<Leg> LegBetween(size_t from, size_t to) const {
    if (from < goal_ && to == from + 1) return own_[from];
    if (!points_[from].is_on_ground || !points_[to].is_on_ground) return std::nullopt;
    return Leg{points_[from].place, points_[to].place};
  }

  absl::Status Link(const std::vector<size_t>& sources, const std::vector<size_t>& targets) {
    std::vector<Leg> legs;
    std::vector<std::pair<size_t, size_t>> ends;
    for (const size_t from : sources) {
      for (const size_t to : targets) {
        const std::optional<Leg> leg = LegBetween(from, to);
        if (!leg.has_value()) continue;
        legs.push_back(*leg);
        ends.emplace_back(from, to);
      }
    }
    ASSIGN_OR_RETURN(const std::vector<LegCost> costs, evaluator_.Cost(legs));
    for (size_t i = 0; i < costs.size(); ++i) {
      const auto [from, to] = ends[i];
      const double cost_s = points_[from].cost_s + costs[i].cost_s();
      if (cost_s >= points_[to].cost_s) continue;
      points_[to].cost_s = cost_s;
      points_[to].parent = from;
    }
    return absl::OkStatus();
  }

  Route TraceBack() const {
    Route route;
    for (size_t at = goal_; at != 0; at = points_[at].parent)
      route.push_back(*LegBetween(points_[at].parent, at));
    std::ranges::reverse(route);
    return route;
  }

  Evaluator& evaluator_;
  std::span<const Leg> own_;
  size_t goal_;
  std::vector<Point> points_;
};

absl::StatusOr<Route> SearchRound(Evaluator& evaluator, Scatter& scatter, std::span<const Leg> legs,
                                  const Pass& pass, size_t max_legs) {
  std::vector<Vector3> bends = scatter.Round(legs, pass.spread, pass.bends);
  RETURN_IF_ERROR(evaluator.KeepPassable(bends, [](const Vector3& bend) { return bend; }));
  return LinkSearch(evaluator, legs, bends).Run(max_legs);
}

// Sections overlap by half, so that no bend is held in place.
absl::Status RunPass(Evaluator& evaluator, Scatter& scatter, const Pass& pass, Route& route) {
  for (size_t first = 0; first + 1 < route.size(); first += (pass.legs + 1) / 2) {
    const size_t count = std::min(pass.legs, route.size() - first);
    const bool is_last = first + count == route.size();
    const std::span<const Leg> legs = std::span(route).subspan(first, count);
    ASSIGN_OR_RETURN(const Route better, SearchRound(evaluator, scatter, legs, pass, count));
    if (!better.empty()) {
      const auto at = route.begin() + static_cast<ptrdiff_t>(first);
      route.insert(route.erase(at, at + static_cast<ptrdiff_t>(count)), better.begin(),
                   better.end());
    }
    if (is_last) break;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Route> ReduceLinks(Evaluator& evaluator, Route route) {
  ASSIGN_OR_RETURN(route, Straighten(evaluator, std::move(route), Aim::kFewestLegs));
  Scatter scatter(evaluator);
  size_t before = SIZE_MAX;
  for (int round = 0; round < kMaxRounds && route.size() > 2 && route.size() < before; ++round) {
    before = route.size();
    for (const Pass& pass : kSearchPasses)
      RETURN_IF_ERROR(RunPass(evaluator, scatter, pass, route));
  }
  for (const Pass& pass : kTighteningPasses)
    RETURN_IF_ERROR(RunPass(evaluator, scatter, pass, route));
  return route;
}

absl::StatusOr<Route> GuessFlight(Evaluator& evaluator, const Vector3& start, const Vector3& goal) {
  Scatter scatter(evaluator);
  return SearchRound(evaluator, scatter, {{Leg{start, goal}}}, kSearchPasses[0], kMaxGuessedLegs);
}

}  // namespace ridgeline
