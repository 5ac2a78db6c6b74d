#include "engine/planning/search/indoor_search.h"

#include <algorithm>
#include <array>
#include <queue>

#include "absl/container/flat_hash_map.h"
#include "base/status_macros.h"
#include "cpu_exact/roadway.h"
#include "cpu_exact/route/floors.h"

namespace ridgeline {
namespace {

// Two heights that are this near are of one floor.
constexpr double kSameFloorM = 0.05;

// A* over small cells in plan, each of which has a node for every floor. Places have their floors'
// heights.
class IndoorSearch {
 public:
  IndoorSearch(Evaluator& evaluator, const Waypoint& from, const Waypoint& other)
      : evaluator_(evaluator),
        world_(evaluator.world()),
        mesh_(from.floor),
        stays_in_(other.floor == mesh_),
        cell_m_(std::max(0.3 * evaluator.mover().width_m, 0.1)),
        other_(stays_in_ ? OnFloor(other.place) : other.place),
        labels_{{OnFloor(from.place)}} {}

  absl::StatusOr<Route> Run() {
    for (waiting_.emplace(0, 0); !waiting_.empty() && !std::isnan(labels_[0].place.z + other_.z);) {
      const uint32_t at = waiting_.top().second;
      waiting_.pop();
      if (at != 0 && kept_.at(labels_[at].key) != at) continue;
      RETURN_IF_ERROR(evaluator_.CountNodes());
      RETURN_IF_ERROR(evaluator_.CheckMemory(labels_.capacity() * 2 * sizeof(Label)));
      ASSIGN_OR_RETURN(const bool is_done, Finishes(labels_[at].place));
      if (is_done) return Straighten(TraceBack(at));
      RETURN_IF_ERROR(Expand(at));
    }
    return Route();
  }

 private:
  using Key = std::array<int, 3>;
  struct Label {
    Vector3 place;
    double cost_s = 0;
    uint32_t parent = 0;
    Key key{};
  };

  // From a height that is near the floor's.
  Vector3 OnFloor(const Vector3& near) const {
    return {near.x, near.y, HeightOf(world_, Floor::Near(mesh_, near.z), near)};
  }
  Leg LegBetween(const Vector3& from, const Vector3& to) const {
    return LegOn(Floor::Near(mesh_, from.z), from, to);
  }
  // Whether the leg's floor is that of its far end too.
  bool EndsOn(const Vector3& from, const Vector3& to) const {
    return std::abs(OnFloor({to.x, to.y, from.z}).z - to.z) < kSameFloorM;
  }

  absl::StatusOr<bool> Finishes(const Vector3& place) {
    const Vector3 in_plan{place.x, place.y};
    const bool may = stays_in_ ? PlanLength(other_ - place) < 3 * cell_m_ && EndsOn(place, other_)
                               : std::abs(place.z - world_.ground().HeightAt(place)) < kSillM;
    if (!may) return false;
    ASSIGN_OR_RETURN(
        const std::vector<LegCost> costs,
        evaluator_.Cost({{stays_in_ ? LegBetween(place, other_) : Leg{in_plan, in_plan}}}));
    return costs[0].is_passable();
  }

  absl::Status Expand(uint32_t from) {
    const Label own = labels_[from];
    const Aabb site =
        world_.features().PlanAabbOf(world_.features()[mesh_]).GrownInPlan(0.9 * kShoulderM);
    std::vector<Label> steps;
    std::vector<Leg> legs;
    for (int i = 0; i < 9; ++i) {
      const int east = i % 3 - 1;
      const int north = i / 3 - 1;
      const Vector3 to = OnFloor(own.place + cell_m_ * Vector3{1.0 * east, 1.0 * north});
      if (i == 4 || !site.HoldsInPlan(to) || !(std::abs(to.z - own.place.z) <= 2 * kStairM))
        continue;
      const Key key{own.key[0] + east, own.key[1] + north, static_cast<int>(std::floor(to.z))};
      if (CostAt(key) <= own.cost_s || !EndsOn(to, to)) continue;
      steps.push_back({to, own.cost_s, from, key});
      legs.push_back(LegBetween(own.place, to));
    }
    ASSIGN_OR_RETURN(const std::vector<LegCost> costs, evaluator_.Cost(legs));
    for (size_t i = 0; i < steps.size(); ++i) {
      Label& step = steps[i];
      step.cost_s += costs[i].cost_s();
      if (step.cost_s >= CostAt(step.key)) continue;
      kept_[step.key] = labels_.size();
      waiting_.emplace(
          -step.cost_s - PlanLength(other_ - step.place) / evaluator_.mover().speed(Surface::kPath),
          labels_.size());
      labels_.push_back(step);
    }
    return absl::OkStatus();
  }

  double CostAt(const Key& key) const {
    const auto found = kept_.find(key);
    return found == kept_.end() ? HUGE_VAL : labels_[found->second].cost_s;
  }

  std::vector<Vector3> TraceBack(uint32_t at) const {
    std::vector<Vector3> places{stays_in_ ? other_ : labels_[at].place};
    for (; at != 0; at = labels_[at].parent) places.push_back(labels_[at].place);
    places.push_back(labels_[0].place);
    std::ranges::reverse(places);
    return places;
  }

  // Each leg goes as far as it can on the floor that it starts on.
  absl::StatusOr<Route> Straighten(const std::vector<Vector3>& places) {
    constexpr size_t kFarthest = 100;
    Route route;
    for (size_t from = 0; from + 1 < places.size();) {
      std::vector<Leg> legs;
      for (size_t to = from + 1; to < std::min(from + kFarthest, places.size()); ++to)
        legs.push_back(LegBetween(places[from], places[to]));
      ASSIGN_OR_RETURN(const std::vector<LegCost> costs, evaluator_.Cost(legs));
      size_t skipped = legs.size() - 1;
      while (skipped > 0 &&
             !(costs[skipped].is_passable() && EndsOn(places[from], places[from + 1 + skipped])))
        --skipped;
      route.push_back(legs[skipped]);
      from += 1 + skipped;
    }
    return route;
  }

  Evaluator& evaluator_;
  const World& world_;
  const uint32_t mesh_;
  const bool stays_in_;
  const double cell_m_;
  const Vector3 other_;
  std::vector<Label> labels_;  // The first is the start.
  absl::flat_hash_map<Key, uint32_t> kept_;
  std::priority_queue<std::pair<double, uint32_t>> waiting_;
};

}  // namespace

absl::StatusOr<Route> SearchIndoors(Evaluator& evaluator, const Waypoint& from,
                                    const Waypoint& other) {
  return IndoorSearch(evaluator, from, other).Run();
}

}  // namespace ridgeline
