// A flood from each end makes straight for the other. A flyer's legs are passable both ways, so
// there is a route if they meet, and none if either dries up.
#include "engine/planning/search/flight_search.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <queue>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "base/status_macros.h"
#include "terrain/ground/ground.h"

namespace ridgeline {
namespace {

// East, north, and levels down from the ceiling.
using Cell = std::array<int, 3>;
constexpr Cell kEnd{0, 0, -1};

// Its levels hang from the ceiling, and so follow the ground if that does.
class Lattice {
 public:
  Lattice(const Evaluator& evaluator, double cell_m)
      : ground_(evaluator.world().ground()),
        flight_(*evaluator.mover().flight),
        origin_(ground_.origin()),
        cell_m_(cell_m),
        level_m_(std::clamp(flight_.ceiling_m / 4, cell_m / 1024, cell_m)) {}

  Vector3 PlaceOf(const Cell& cell) const {
    Vector3 place = origin_ + cell_m_ * Vector3{1.0 * cell[0], 1.0 * cell[1]};
    place.z = TopAt(place) - cell[2] * level_m_;
    return place;
  }

  std::vector<Cell> CellsNear(const Vector3& point) const {
    const Vector3 at = (1 / cell_m_) * (point - origin_);
    const double level = std::fmin(std::fmax((TopAt(point) - point.z) / level_m_, 0), 1e9);
    return CellsRound({static_cast<int>(std::round(at.x)), static_cast<int>(std::round(at.y)),
                       static_cast<int>(std::round(level))},
                      2);
  }

  static std::vector<Cell> CellsRound(const Cell& cell, int reach) {
    std::vector<Cell> cells;
    for (int level = std::max(cell[2] - reach, 0); level <= cell[2] + reach; ++level) {
      for (int north = -reach; north <= reach; ++north) {
        for (int east = -reach; east <= reach; ++east)
          cells.push_back({cell[0] + east, cell[1] + north, level});
      }
    }
    return cells;
  }

 private:
  // Half a level is left for the ground to dip between cells.
  double TopAt(const Vector3& place) const {
    return std::min(ground_.HeightNearest(place) + flight_.ceiling_m - level_m_ / 2,
                    flight_.max_altitude_m);
  }

  const Ground& ground_;
  Flight flight_;
  Vector3 origin_;
  double cell_m_;
  double level_m_;
};

class Flood {
 public:
  Flood(const Lattice& lattice, const Vector3& source, const Vector3& target)
      : lattice_(lattice), source_(source), target_(target) {
    waiting_.emplace(0, kEnd);
  }

  bool is_dry() const { return waiting_.empty(); }
  size_t bytes() const {
    return parents_.capacity() * 2 * sizeof(Cell) + 2 * waiting_.size() * sizeof(Waiting);
  }

  // Returns a cell that both floods have reached, if it comes to one.
  absl::StatusOr<std::optional<Cell>> Spread(Evaluator& evaluator, const Flood& other) {
    const Cell from = waiting_.top().second;
    waiting_.pop();
    std::vector<Cell> cells =
        from == kEnd ? lattice_.CellsNear(source_) : Lattice::CellsRound(from, 1);
    std::erase_if(cells, [this](const Cell& cell) { return parents_.contains(cell); });
    std::vector<Leg> legs(cells.size(), Leg{PlaceOf(from)});
    for (size_t i = 0; i < cells.size(); ++i) legs[i].to = PlaceOf(cells[i]);
    ASSIGN_OR_RETURN(const std::vector<LegCost> costs, evaluator.Cost(legs));
    for (size_t i = 0; i < cells.size(); ++i) {
      if (!costs[i].is_passable()) continue;
      parents_[cells[i]] = from;
      if (other.parents_.contains(cells[i])) return cells[i];
      waiting_.emplace(-Length(target_ - legs[i].to), cells[i]);
    }
    return std::nullopt;
  }

  Route BackToSource(Cell cell) const {
    Route route;
    for (; cell != kEnd; cell = parents_.at(cell))
      route.push_back({PlaceOf(cell), PlaceOf(parents_.at(cell))});
    return route;
  }

 private:
  using Waiting = std::pair<double, Cell>;

  Vector3 PlaceOf(const Cell& cell) const {
    return cell == kEnd ? source_ : lattice_.PlaceOf(cell);
  }

  const Lattice& lattice_;
  Vector3 source_;
  Vector3 target_;
  absl::flat_hash_map<Cell, Cell> parents_;
  std::priority_queue<Waiting> waiting_;
};

}  // namespace

absl::StatusOr<Route> SearchAirspace(Evaluator& evaluator, const Vector3& start,
                                     const Vector3& goal, double cell_m, Enclosure& enclosure) {
  const Lattice lattice(evaluator, cell_m);
  std::array floods{Flood(lattice, start, goal), Flood(lattice, goal, start)};
  std::optional<Cell> meeting;
  for (size_t turn = 0; !meeting.has_value(); turn = 1 - turn) {
    if (floods[turn].is_dry()) {
      enclosure = {turn == 1, {turn == 1 ? goal : start}};
      return Route();
    }
    RETURN_IF_ERROR(evaluator.CountNodes());
    RETURN_IF_ERROR(evaluator.CheckMemory(floods[0].bytes() + floods[1].bytes()));
    ASSIGN_OR_RETURN(meeting, floods[turn].Spread(evaluator, floods[1 - turn]));
  }
  Route route = floods[0].BackToSource(*meeting);
  std::ranges::reverse(route);
  for (Leg& leg : route) std::swap(leg.from, leg.to);
  std::ranges::copy(floods[1].BackToSource(*meeting), std::back_inserter(route));
  return route;
}

}  // namespace ridgeline
