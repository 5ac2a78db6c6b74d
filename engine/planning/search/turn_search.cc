#include "engine/planning/search/turn_search.h"

#include <algorithm>
#include <queue>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/status_macros.h"
#include "engine/planning/search/estimate.h"

namespace ridgeline {
namespace {

constexpr Node kStart = 0xFFFFFFFF;
constexpr Node kGoal = 0xFFFFFFFE;

class TurnSearch {
 public:
  TurnSearch(Roadmap& roadmap, Evaluator& evaluator, const SearchEnds& ends)
      : roadmap_(roadmap),
        evaluator_(evaluator),
        ends_(ends),
        estimate_(evaluator, roadmap.plan()) {}

  absl::StatusOr<Route> Run(const TurnWatch& arrival) {
    labels_.push_back({kStart, 0, {}, 0, arrival});
    for (const Gate& entry : ends_.entries) Extend(0, entry.node, entry.leg, entry.cost_s);
    if (ends_.direct.has_value()) Extend(0, kGoal, *ends_.direct, ends_.direct_cost_s);
    while (!frontier_.empty()) {
      const uint32_t label = frontier_.top().second;
      frontier_.pop();
      if (labels_[label].node == kGoal) return TraceBack(label);
      if (labels_[label].cost_s <= least_costs_s_.at(StateOf(labels_[label])))
        RETURN_IF_ERROR(Expand(label));
    }
    return Route();
  }

 private:
  struct Label {
    Node node;
    uint32_t parent;
    Leg leg;
    double cost_s;
    TurnWatch turns;
  };
  // Where it is; and on a way, where it has come from.
  using State = std::tuple<Node, Node, uint32_t, TurnWatch::Progress>;

  State StateOf(const Label& label) const {
    const uint32_t way = label.turns.way();
    return {label.node, way == kNoFeature ? kStart : labels_[label.parent].node, way,
            label.turns.progress()};
  }

  void Extend(uint32_t from, Node node, const Leg& leg, double cost_s, bool is_dead_end = false) {
    Label label{node, from, leg, labels_[from].cost_s + cost_s, labels_[from].turns};
    if (label.turns.IsUTurn(leg) && !is_dead_end && from != 0) label.cost_s += kUTurnS;
    if (!label.turns.Take(leg)) return;
    const auto [least, is_new] = least_costs_s_.try_emplace(StateOf(label), label.cost_s);
    if (!is_new && least->second <= label.cost_s) return;
    least->second = label.cost_s;
    const double left_s = node == kGoal ? 0 : estimate_.Between(roadmap_.PlaceOf(node), ends_.goal);
    // Labels are numbered as this search finds them, so ties do not depend on earlier searches.
    frontier_.emplace(-(label.cost_s + left_s), labels_.size());
    labels_.push_back(std::move(label));
  }

  absl::Status Expand(uint32_t label) {
    const Node node = labels_[label].node;
    const size_t bytes = labels_.capacity() * (sizeof(Label) + 2 * sizeof(State));
    RETURN_IF_ERROR(evaluator_.CountNodes());
    RETURN_IF_ERROR(evaluator_.CheckMemory(roadmap_.bytes() + bytes));
    if (!roadmap_.IsOpen(node)) RETURN_IF_ERROR(roadmap_.Open(node, bytes));
    std::vector<Roadmap::Link> links;
    roadmap_.ForEachLink(node, [&](const Roadmap::Link& link) {
      if (link.costs_s[0] != HUGE_VALF) links.push_back(link);
    });
    const Vector3 from = roadmap_.PlaceOf(node);
    for (const Roadmap::Link& link : links) {
      const Vector3 to = roadmap_.PlaceOf(link.to);
      Extend(label, link.to, {{from.x, from.y}, {to.x, to.y}, link.way}, link.costs_s[0],
             /*is_dead_end=*/links.size() == 1);
    }
    for (const Gate& exit : ends_.exits) {
      if (exit.node == node) Extend(label, kGoal, exit.leg, exit.cost_s);
    }
    return absl::OkStatus();
  }

  Route TraceBack(uint32_t label) const {
    Route route;
    for (; label != 0; label = labels_[label].parent) route.push_back(labels_[label].leg);
    std::ranges::reverse(route);
    return route;
  }

  Roadmap& roadmap_;
  Evaluator& evaluator_;
  const SearchEnds& ends_;
  const Estimate estimate_;
  std::vector<Label> labels_;
  absl::flat_hash_map<State, double> least_costs_s_;
  std::priority_queue<std::pair<double, uint32_t>> frontier_;
};

}  // namespace

absl::StatusOr<Route> FindCheapestLawful(Roadmap& roadmap, Evaluator& evaluator,
                                         const SearchEnds& ends, const TurnWatch& arrival) {
  return TurnSearch(roadmap, evaluator, ends).Run(arrival);
}

}  // namespace ridgeline
