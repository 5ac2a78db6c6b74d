// A* over cells in plan. Each step makes for one of a few rungs over the ground, as nearly as the
// flyer can, so a label has a height of its own; the cheapest in each cell, band and heading is
// kept.
#include "engine/planning/search/cheapest_flight.h"

#include <algorithm>
#include <array>
#include <queue>

#include "absl/container/flat_hash_map.h"
#include "base/status_macros.h"

namespace ridgeline {
namespace {

// The first eight are enough for a flyer that can turn on the spot.
constexpr std::array<std::array<int, 2>, 16> kFlightSteps{{{1, 0},
                                                           {1, 1},
                                                           {0, 1},
                                                           {-1, 1},
                                                           {-1, 0},
                                                           {-1, -1},
                                                           {0, -1},
                                                           {1, -1},
                                                           {2, 1},
                                                           {1, 2},
                                                           {-1, 2},
                                                           {-2, 1},
                                                           {-2, -1},
                                                           {-1, -2},
                                                           {1, -2},
                                                           {2, -1}}};
// So that a search among equal routes does not spread over them all.
constexpr double kHaste = 1.05;
constexpr size_t kLabelsInABatch = 48;

class FlightSearch {
 public:
  FlightSearch(Evaluator& evaluator, const Leg* before, const Vector3& start, const Vector3& goal,
               double cell_m)
      : evaluator_(evaluator),
        ground_(evaluator.world().ground()),
        flight_(evaluator.mover().flight.value_or(Flight())),
        before_(before),
        goal_(goal),
        cell_m_(cell_m),
        labels_{{start}} {
    const double radius_m = evaluator.mover().width_m / 2;
    const double top_m = std::max(
        0.95 * std::min(flight_.ceiling_m, flight_.max_altitude_m - ground_.lowest_m()), radius_m);
    for (double rung_m = radius_m + 2; rung_m < top_m / 1.5; rung_m *= 3)
      rungs_m_.push_back(rung_m);  // NOLINT(bugprone-float-loop-counter)
    rungs_m_.push_back(top_m);
    waiting_.emplace(0, 0);
  }

  absl::StatusOr<Route> Run() {
    while (!waiting_.empty() && -waiting_.top().first < best_.cost_s) {
      for (size_t taken = 0; taken < kLabelsInABatch && !waiting_.empty(); waiting_.pop()) {
        const uint32_t from = waiting_.top().second;
        if (from != 0 && kept_.at(labels_[from].key) != from) continue;
        RETURN_IF_ERROR(evaluator_.CountNodes());
        Expand(from);
        ++taken;
      }
      RETURN_IF_ERROR(evaluator_.CheckMemory(labels_.capacity() * 2 * sizeof(Label)));
      RETURN_IF_ERROR(Settle());
    }
    Route route;
    for (const Label* at = &best_; best_.cost_s != HUGE_VAL && at != labels_.data();
         at = &labels_[at->parent])
      route.push_back(LegTo(*at));
    std::ranges::reverse(route);
    return route;
  }

 private:
  using Key = std::array<int, 4>;  // column, row, band and heading
  struct Label {
    Vector3 place;
    double cost_s = 0;
    uint32_t parent = 0;
    Key key{};
  };

  Leg LegTo(const Label& label) const { return {labels_[label.parent].place, label.place}; }
  double SecondsFor(const Vector3& step) const { return Length(step) / flight_.speed_m_per_s; }
  double CostAt(const Key& key) const {
    const auto found = kept_.find(key);
    return found == kept_.end() ? HUGE_VAL : labels_[found->second].cost_s;
  }
  int RungNear(double above_m) const {
    int rung = 0;
    while (rung + 1 < std::ssize(rungs_m_) &&
           above_m * above_m > rungs_m_[rung] * rungs_m_[rung + 1])
      ++rung;
    return rung;
  }
  // One that climbs slowly must keep its height on the way from rung to rung.
  int BandOf(double above_m) const {
    const double grade = std::min(flight_.max_climb_grade, flight_.max_descent_grade);
    if (grade == HUGE_VAL) return RungNear(above_m);
    return 16 * RungNear(above_m) +
           static_cast<int>(
               std::clamp(above_m / std::max(grade * cell_m_, rungs_m_.back() / 12), 0.0, 15.0));
  }
  bool CanTake(uint32_t from, const Vector3& to) const {
    const Leg next{labels_[from].place, to};
    return from == 0 ? before_ == nullptr || CanTurn(*before_, next, flight_.turn_radius_m)
                     : CanTurn(LegTo(labels_[from]), next, flight_.turn_radius_m);
  }
  // The nearest height to `wanted_m` that it can reach over that run.
  double Reachable(double from_m, double wanted_m, double run_m) const {
    return std::fmin(std::fmax(wanted_m, from_m - flight_.max_descent_grade * run_m),
                     from_m + flight_.max_climb_grade * run_m);
  }

  void Expand(uint32_t from) {
    const Label own = labels_[from];
    const double away_m = PlanLength(goal_ - own.place);
    const bool is_in_reach = Reachable(own.place.z, goal_.z, away_m) == goal_.z;
    const bool is_near = away_m < 6 * cell_m_ + 2 * flight_.turn_radius_m ||
                         Reachable(own.place.z, goal_.z, away_m / 2) != goal_.z;
    if (is_in_reach && (from == 0 || is_near) && CanTake(from, goal_))
      finishes_.push_back({goal_, own.cost_s, from});

    const int rung = RungNear(own.place.z - ground_.HeightNearest(own.place));
    const bool turns_slowly = flight_.turn_radius_m > 0;
    for (int heading = 0; heading < (turns_slowly ? 16 : 8); ++heading) {
      const auto [east, north] = kFlightSteps[heading];
      Vector3 to = own.place + cell_m_ * Vector3{1.0 * east, 1.0 * north};
      const double ground_m = ground_.HeightAt(to);
      if (std::isnan(ground_m) || !CanTake(from, to)) continue;
      double last_m = NAN;
      for (int next = std::max(rung - 1, 0); next <= rung + 1 && next < std::ssize(rungs_m_);
           ++next) {
        to.z = Reachable(own.place.z, std::min(ground_m + rungs_m_[next], flight_.max_altitude_m),
                         PlanLength(to - own.place));
        const bool is_tried = std::exchange(last_m, to.z) == to.z;
        if (is_tried || to.z < ground_m || to.z > ground_m + flight_.ceiling_m) continue;
        const Key key{own.key[0] + east, own.key[1] + north, BandOf(to.z - ground_m),
                      turns_slowly ? heading : 0};
        if (own.cost_s + SecondsFor(to - own.place) < CostAt(key) * (1 - 1e-3))
          steps_.push_back({to, own.cost_s, from, key});
      }
    }
  }

  absl::Status Settle() {
    const size_t steps = steps_.size();
    steps_.insert(steps_.end(), finishes_.begin(), finishes_.end());
    std::vector<Leg> legs;
    legs.reserve(steps_.size());
    for (const Label& step : steps_) legs.push_back(LegTo(step));
    ASSIGN_OR_RETURN(const std::vector<LegCost> costs, evaluator_.Cost(legs));
    for (size_t i = 0; i < steps_.size(); ++i) {
      Label& step = steps_[i];
      step.cost_s += costs[i].cost_s();
      if (i >= steps) {
        if (step.cost_s < best_.cost_s) best_ = step;
      } else if (step.cost_s < CostAt(step.key) * (1 - 1e-3)) {
        kept_[step.key] = labels_.size();
        waiting_.emplace(-step.cost_s - kHaste * SecondsFor(goal_ - step.place), labels_.size());
        labels_.push_back(step);
      }
    }
    steps_.clear();
    finishes_.clear();
    return absl::OkStatus();
  }

  Evaluator& evaluator_;
  const Ground& ground_;
  const Flight flight_;
  const Leg* const before_;
  const Vector3 goal_;
  const double cell_m_;
  std::vector<double> rungs_m_;  // over the ground
  std::vector<Label> labels_;    // The first is the start.
  absl::flat_hash_map<Key, uint32_t> kept_;
  std::priority_queue<std::pair<double, uint32_t>> waiting_;
  // Yet to be costed.
  std::vector<Label> steps_;
  std::vector<Label> finishes_;
  Label best_{.cost_s = HUGE_VAL};
};

}  // namespace

absl::StatusOr<Route> FindCheapestFlight(Evaluator& evaluator, const Leg* before,
                                         const Vector3& start, const Vector3& goal, double cell_m) {
  return FlightSearch(evaluator, before, start, goal, cell_m).Run();
}

}  // namespace ridgeline
