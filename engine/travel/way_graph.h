// A WayGraph is a network as a flood sees it, with its turn restrictions built in. A state is a way
// of arriving at a node, and an arc is a lawful way on from there. It grows as floods ask for it.
#pragma once

#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "engine/planning/search/a_star.h"

namespace ridgeline {

class WayGraph {
 public:
  // Links cost floats. Doubles hold their sums so well that it is all one how arcs divide a route.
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
  // The arcs last until the next call.
  absl::StatusOr<std::span<const Arc>> ArcsFrom(uint32_t state, size_t other_bytes) {
    const Known& known = states_[state];
    if (known.first_arc == kNone) return MakeArcs(state, other_bytes);
    return std::span(arcs_).subspan(known.first_arc, known.arcs);
  }
  // Whether a route may end by that gate, which is at the state's node.
  bool Allows(uint32_t state, const Gate& gate) const;

  Node NodeOf(uint32_t state) const { return states_[state].node; }
  size_t size() const { return states_.size(); }
  size_t bytes() const;

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  // As the flood takes it.
  struct Turn {
    bool operator==(const Turn&) const = default;
    template <typename Hash>
    friend Hash AbslHashValue(Hash hash, const Turn& turn) {
      return Hash::combine(std::move(hash), turn.node, turn.from_way, turn.onto_way);
    }

    Node node;
    uint32_t from_way;
    uint32_t onto_way;
  };
  struct State {
    bool operator==(const State&) const = default;
    template <typename Hash>
    friend Hash AbslHashValue(Hash hash, const State& state) {
      return Hash::combine(std::move(hash), state.node, state.from, state.way, state.turns);
    }

    Node node;
    Node from = kNone;
    uint32_t way = kNoFeature;
    // `from` is a junction or the end of a via way, or a turn was banned there.
    bool follows_choice = false;
    std::vector<Turn> turns;  // the last few, while they are onto a restriction's via ways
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
  // Whether all its steps but at most one turn back.
  static bool IsBend(const State& state, std::span<const Step> steps);
  // While there is no choice. Returns whether it stops at a mere bend.
  absl::StatusOr<bool> RunOn(Step& step, size_t other_bytes);
  [[gnu::noinline]] absl::StatusOr<std::span<const Arc>> MakeArcs(uint32_t state,
                                                                  size_t other_bytes);
  std::vector<Turn> TurnsAfter(const State& state, uint32_t onto_way) const;
  bool AllowsTurn(const State& state, uint32_t onto_way) const;

  Roadmap& roadmap_;
  const FeatureSet& set_;
  const Access access_;
  const bool is_backward_;
  const bool heeds_turns_;
  // Each run of ways that some restriction goes through, in the flood's order.
  absl::flat_hash_set<std::vector<uint32_t>> via_runs_;
  absl::flat_hash_set<Node> watched_;

  absl::node_hash_map<State, uint32_t> numbers_;
  std::vector<Known> states_;
  std::vector<Arc> arcs_;
  size_t turns_held_ = 0;
  std::vector<Roadmap::Link> links_;
  std::vector<Step> further_;
};

}  // namespace ridgeline
