// A* from both ends at once, each with half of the difference of the two estimates, which keeps the
// two consistent. It visits fewer nodes than a search from the start alone,
// and a goal that is cut off is known to be so without searching the rest of the world.
#include "engine/planning/search/a_star.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <queue>

#include "base/status_macros.h"
#include "engine/planning/search/estimate.h"

namespace ridgeline {
namespace {

constexpr Node kNoNode = 0xFFFFFFFF;
// An overview misses small ups and downs. With more than this, routes grow dearer; with less, a
// search spreads over every way that is nearly as good.
constexpr double kOverviewScale = 1.1;
// On an open plain an overview's eight directions cost up to 1.083 times the estimate. One that
// finds little more than that is not worth the loss of a sure bound.
constexpr double kTellingOverview = 1.12;
enum Side : uint8_t { kForward, kBackward };

class Search {
 public:
  Search(Roadmap& roadmap, Evaluator& evaluator, const SearchEnds& ends, Overview* overview)
      : roadmap_(roadmap),
        evaluator_(evaluator),
        ends_(ends),
        estimate_(evaluator, roadmap.plan()),
        overview_(overview != nullptr && KnowsBetter(*overview) ? overview : nullptr),
        // An overview's guess may be too high, and must not pass the direct leg off as the best.
        best_s_(overview_ == nullptr ? ends.direct_cost_s : HUGE_VAL) {
    MakeRoom();
  }

  absl::StatusOr<Route> Run() {
    for (const Gate& entry : ends_.entries) Reach(kForward, entry.node, kNoNode, entry.cost_s);
    for (const Gate& exit : ends_.exits) Reach(kBackward, exit.node, kNoNode, exit.cost_s);
    auto& [forward, backward] = frontiers_;
    while (!forward.empty() && !backward.empty() &&
           double{forward.top().key} + backward.top().key < best_s_) {
      RETURN_IF_ERROR(Expand(forward.size() <= backward.size() ? kForward : kBackward));
    }
    if (meeting_ != kNoNode && best_s_ <= ends_.direct_cost_s) return TraceBack();
    return ends_.direct.has_value() ? Route{*ends_.direct} : Route();
  }

  // After a run that found nothing. Each end is cut off from the other, and it is the one with less
  // room that is enclosed.
  absl::StatusOr<Enclosure> EnclosedSide() {
    const Side spent = frontiers_[kForward].empty() ? kForward : kBackward;
    const Side other = spent == kForward ? kBackward : kForward;
    while (!frontiers_[other].empty() && closed_[other] < closed_[spent]) {
      const absl::Status expanded = Expand(other);
      if (Evaluator::IsOverBudget(expanded)) break;
      RETURN_IF_ERROR(expanded);
    }
    const bool is_less = frontiers_[other].empty() && closed_[other] < closed_[spent];
    const bool is_goal = (is_less ? other : spent) == kBackward;
    Enclosure enclosure{is_goal, {is_goal ? ends_.goal : ends_.start}};
    for (Node node = 0; node < labels_.size(); ++node) {
      if (is_closed_[is_goal ? kBackward : kForward][node])
        enclosure.places.push_back(roadmap_.PlaceOf(node));
    }
    return enclosure;
  }

 private:
  // Each member is by Side. Small, since a search's time goes on fetching these.
  struct Label {
    std::array<float, 2> cost_s{HUGE_VALF, HUGE_VALF};
    std::array<Node, 2> parent{kNoNode, kNoNode};
  };
  // Nodes' numbers depend on what earlier searches opened, and so must not break ties.
  struct Waiting {
    bool operator<(const Waiting& other) const { return key > other.key; }

    float key;
    Node node;
  };

  void MakeRoom() {
    labels_.resize(roadmap_.node_limit());
    for (std::vector<bool>& is_closed : is_closed_) is_closed.resize(labels_.size());
  }

  bool KnowsBetter(Overview& overview) const {
    return overview.SecondsToGoal(ends_.start) >
           kTellingOverview * estimate_.Between(ends_.start, ends_.goal);
  }

  // Half of what is left to the goal, less what lies behind.
  double LeadAt(const Vector3& place) const {
    if (overview_ != nullptr) {
      return kOverviewScale *
             (overview_->SecondsToGoal(place) - overview_->SecondsFromStart(place)) / 2;
    }
    return (estimate_.Between(place, ends_.goal) - estimate_.Between(ends_.start, place)) / 2;
  }

  void Reach(Side side, Node node, Node parent, float cost_s) {
    Label& label = labels_[node];
    if (cost_s >= label.cost_s[side] || is_closed_[side][node]) return;
    const Vector3 place = roadmap_.PlaceOf(node);
    // A guided search has no other reason to stop if the direct leg is all that there is.
    if (overview_ != nullptr &&
        cost_s + (side == kForward ? estimate_.Between(place, ends_.goal)
                                   : estimate_.Between(ends_.start, place)) >
            ends_.direct_cost_s)
      return;
    label.cost_s[side] = cost_s;
    label.parent[side] = parent;
    if (cost_s + label.cost_s[1 - side] < best_s_) {
      best_s_ = cost_s + label.cost_s[1 - side];
      meeting_ = node;
    }
    const double lead_s = LeadAt(place);
    frontiers_[side].push(
        {static_cast<float>(side == kForward ? cost_s + lead_s : cost_s - lead_s), node});
  }

  absl::Status Expand(Side side) {
    const Node node = frontiers_[side].top().node;
    frontiers_[side].pop();
    if (is_closed_[side][node]) return absl::OkStatus();
    is_closed_[side][node] = true;
    ++closed_[side];
    RETURN_IF_ERROR(evaluator_.CountNodes());
    if (!roadmap_.IsOpen(node)) {
      const size_t waiting = frontiers_[kForward].size() + frontiers_[kBackward].size();
      RETURN_IF_ERROR(roadmap_.Open(node, labels_.capacity() * sizeof(Label) +
                                              2 * waiting * sizeof(Waiting) +
                                              (overview_ != nullptr ? overview_->bytes() : 0)));
      MakeRoom();
    }
    const float cost_s = labels_[node].cost_s[side];
    roadmap_.ForEachLink(node, [&](const Roadmap::Link& link) {
      Reach(side, link.to, node, cost_s + link.costs_s[side]);
    });
    return absl::OkStatus();
  }

  // The legs between the meeting and one side's end, in that order.
  Route TraceSide(Side side, const std::vector<Gate>& gates) const {
    Route route;
    Node node = meeting_;
    for (; labels_[node].parent[side] != kNoNode; node = labels_[node].parent[side]) {
      const Node parent = labels_[node].parent[side];
      Roadmap::Link cheapest{.costs_s = {HUGE_VALF, HUGE_VALF}};
      roadmap_.ForEachLink(parent, [&](const Roadmap::Link& link) {
        if (link.to == node && link.costs_s[side] < cheapest.costs_s[side]) cheapest = link;
      });
      const Vector3 from = roadmap_.PlaceOf(side == kForward ? parent : node);
      const Vector3 to = roadmap_.PlaceOf(side == kForward ? node : parent);
      route.push_back({{from.x, from.y}, {to.x, to.y}, cheapest.way});
    }
    route.push_back(std::ranges::min(gates, {}, [node](const Gate& gate) {
                      return gate.node == node ? gate.cost_s : HUGE_VAL;
                    }).leg);
    return route;
  }

  Route TraceBack() const {
    Route route = TraceSide(kForward, ends_.entries);
    std::ranges::reverse(route);
    std::ranges::copy(TraceSide(kBackward, ends_.exits), std::back_inserter(route));
    return route;
  }

  Roadmap& roadmap_;
  Evaluator& evaluator_;
  const SearchEnds& ends_;
  const Estimate estimate_;
  Overview* const overview_;
  std::vector<Label> labels_;
  std::array<std::vector<bool>, 2> is_closed_;
  std::array<uint64_t, 2> closed_{};
  std::array<std::priority_queue<Waiting>, 2> frontiers_;
  double best_s_;
  Node meeting_ = kNoNode;
};

}  // namespace

absl::StatusOr<Route> FindCheapest(Roadmap& roadmap, Evaluator& evaluator, const SearchEnds& ends,
                                   Enclosure& enclosure, Overview* overview) {
  Search search(roadmap, evaluator, ends, overview);
  ASSIGN_OR_RETURN(Route route, search.Run());
  if (route.empty()) {
    ASSIGN_OR_RETURN(enclosure, search.EnclosedSide());
  }
  return route;
}

}  // namespace ridgeline
