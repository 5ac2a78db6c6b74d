// A WayFlood goes along a network, and heeds its turn restrictions. If there are any, it keeps an
// arrival for each way into a node, since the cheapest may be the one that cannot turn.
#pragma once

#include <functional>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "engine/travel/flood.h"

namespace ridgeline {

class WayFlood final : public Flood {
 public:
  // Told of each leg that is taken, in the flood's direction, and the arrival at each end.
  using OnLeg = std::function<void(const Leg&, const Arrival& begin, const Arrival& end)>;

  WayFlood(Roadmap& roadmap, Evaluator& evaluator, const Bounds& bounds, OnLeg on_leg = nullptr);

  void WatchOnly(std::span<const Gate> gates) override;
  void Begin(std::span<const Gate> gates) override;
  absl::Status Spread(size_t steps) override;
  Arrival Through(const Gate& gate) const override;
  size_t bytes() const override {
    return labels_.capacity() * sizeof(Label) + turns_.capacity() * sizeof(Turn) +
           newest_.capacity() * sizeof(uint32_t) + chains_.capacity() * sizeof(Chains::value_type) +
           chain_links_.capacity() * sizeof(ChainLink);
  }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Label {
    Arrival arrival;
    Node node;
    Node from;  // kNone for a gate's
    uint32_t turn;
    bool follows_choice = false;  // `from` is a junction, or a turn was banned there
    uint32_t older = kNone;       // that is settled at the same node
  };
  // Where a route changed its way, or turned in it.
  struct Turn {
    Leg leg;       // that is travelled just after it; or for the first, a gate's
    uint32_t way;  // that the flood went on along
    uint32_t before;
    int watched_for;                 // further turns, since a way with restrictions
    uint32_t via_from = kNoFeature;  // the way before, if a restriction goes through this one
  };
  // From the end of a leg, on along its way to the next node that matters.
  struct Chain {
    Node end;
    Node before_end;
    uint32_t first_link;
    uint32_t links = 0;
  };
  struct ChainLink {
    float cost_s;
    float time_s;
    double length_m;
  };
  using Chains = absl::flat_hash_map<std::tuple<Node, Node, uint32_t>, Chain>;

  bool IsWanted(const Label& label) const;
  // Leaves in `links` those that can be taken, and says whether the node is a dead end.
  bool FindLinks(Node node, std::vector<Roadmap::Link>& links) const;
  absl::Status Expand(uint32_t number);
  absl::Status RunOn(Label& label, uint32_t way);
  absl::StatusOr<Chain> TraceChain(Node from, Node node, uint32_t way);
  Leg LegOf(const Label& label) const;
  Leg InTravel(Node near, Node far, uint32_t way) const;
  bool HasRules(uint32_t way) const { return !set_.rules.TurnsFrom(way).empty(); }
  bool IsLawful(const Label& label, const Leg& next) const;

  const FeatureSet& set_;
  const OnLeg on_leg_;
  const bool heeds_turns_;
  absl::flat_hash_set<uint32_t> via_ways_;
  std::vector<Label> labels_;
  std::vector<Turn> turns_;
  std::vector<uint32_t> newest_;  // by node, of its settled labels
  std::vector<Roadmap::Link> links_;
  absl::flat_hash_set<Node> watched_;  // empty if all are
  Chains chains_;                      // by the leg: its two nodes and its way
  std::vector<ChainLink> chain_links_;
};

}  // namespace ridgeline
