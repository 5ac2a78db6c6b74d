// A WayGraph is a network as a flood sees it, with its turn restrictions built in. A state is a way
// of arriving at a node, and an arc is a lawful way on from there. It grows as floods ask for it.
#pragma once

#include <tuple>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "engine/planning/search/a_star.h"

namespace ridgeline {

class WayGraph {
 public:
  // Its sums are of floats, and so are exact: a route comes to the same however arcs divide it.
  struct Arc {
    Arc Then(const Arc& next) const {
      return {next.to,
              links + next.links,
              way,
              cost_s + next.cost_s,
              time_s + next.time_s,
              length_m + next.length_m};
    }

    uint32_t to = 0;
    uint32_t links = 1;
    uint32_t way = kNoFeature;  // of its first link
    double cost_s = 0;
    double time_s = 0;
    double length_m = 0;
  };

  WayGraph(Roadmap& roadmap, Evaluator& evaluator, bool is_backward);

  // Before any state is made. Once some nodes are watched, an arc runs on past all others where
  // there is no choice, and is kept for later floods.
  void Watch(Node node) { watched_.insert(node); }

  uint32_t StateAt(const Gate& gate);
  // They last until the next call.
  absl::StatusOr<std::span<const Arc>> ArcsFrom(uint32_t state, size_t other_bytes) {
    const Known& known = states_[state];
    if (known.first_arc == kNone) return MakeArcs(state, other_bytes);
    return std::span(arcs_).subspan(known.first_arc, known.arcs);
  }
  // `next` is in the direction of travel.
  bool Allows(uint32_t state, const Leg& next) const { return Allows(*states_[state].state, next); }

  Node NodeOf(uint32_t state) const { return states_[state].node; }
  size_t size() const { return states_.size(); }
  size_t bytes() const;

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct State {
    bool operator==(const State&) const = default;
    template <typename Hash>
    friend Hash AbslHashValue(Hash hash, const State& state) {
      for (const Leg& leg : state.legs) hash = Hash::combine(std::move(hash), leg.from.x, leg.to.x);
      return Hash::combine(std::move(hash), state.node, state.from, state.way);
    }

    Node node;
    Node from = kNone;
    uint32_t way = kNoFeature;
    bool follows_choice = false;  // `from` is a junction, or a turn was banned there
    // Those that a restriction may depend on, in the flood's order. Empty if that is the last link.
    std::vector<Leg> legs;
  };
  struct Step {
    State state;
    Arc arc;
  };
  struct Known {
    const State* state;
    Node node;
    uint32_t first_arc = kNone;
    uint32_t arcs = 0;
  };

  uint32_t NumberOf(State state);
  absl::Status FindSteps(const State& state, size_t other_bytes, std::vector<Step>& steps);
  // Whether all its steps but one turn back.
  static bool IsBend(const State& state, std::span<const Step> steps);
  // While there is no choice. Returns whether it stops at a mere bend.
  absl::StatusOr<bool> RunOn(Step& step, size_t other_bytes);
  [[gnu::noinline]] absl::StatusOr<std::span<const Arc>> MakeArcs(uint32_t state,
                                                                  size_t other_bytes);
  Leg InTravel(Node near, Node far, uint32_t way) const;
  std::vector<Leg> LegsOf(const State& state) const;
  std::vector<Leg> LegsAfter(const State& state, const Roadmap::Link& link, bool turns) const;
  bool Allows(const State& state, const Leg& next) const;

  Roadmap& roadmap_;
  const FeatureSet& set_;
  const Access access_;
  const bool is_backward_;
  const bool heeds_turns_;
  absl::flat_hash_set<uint32_t> via_ways_;
  absl::flat_hash_set<std::pair<uint32_t, uint32_t>> vias_in_a_row_;
  absl::flat_hash_set<Node> watched_;

  absl::node_hash_map<State, uint32_t> numbers_;
  std::vector<Known> states_;
  std::vector<Arc> arcs_;
  size_t legs_held_ = 0;
  std::vector<Roadmap::Link> links_;
  std::vector<Step> further_;
};

}  // namespace ridgeline
