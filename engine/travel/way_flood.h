// A WayFlood goes along a network, and heeds its turn restrictions.
#pragma once

#include <functional>
#include <vector>

#include "engine/travel/flood.h"
#include "engine/travel/way_graph.h"

namespace ridgeline {

class WayFlood final : public Flood {
 public:
  // Told of each leg that is taken, in the flood's direction, and the arrival at each end.
  using OnLeg = std::function<void(const Leg&, const Arrival& begin, const Arrival& end)>;

  WayFlood(Roadmap& roadmap, Evaluator& evaluator, const Bounds& bounds, OnLeg on_leg = nullptr)
      : Flood(roadmap, evaluator, bounds),
        graph_(roadmap, evaluator, bounds.is_backward),
        on_leg_(std::move(on_leg)) {}

  void WatchOnly(std::span<const Gate> gates) override;
  void Begin(std::span<const Gate> gates) override;
  absl::Status Spread(size_t steps) override;
  Arrival Through(const Gate& gate) const override;
  size_t bytes() const override { return graph_.bytes() + own_bytes(); }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Label {
    Label After(const WayGraph::Arc& arc) const {
      return {cost_s + arc.cost_s, time_s + arc.time_s, length_m + arc.length_m};
    }
    Arrival arrival() const { return kDeparture.After(cost_s, time_s, length_m); }

    double cost_s = HUGE_VAL;
    double time_s = 0;
    double length_m = 0;
    uint32_t older = kNone;  // that is settled at the same node
    bool is_settled = false;
  };

  size_t own_bytes() const {
    return labels_.capacity() * sizeof(Label) + newest_.capacity() * sizeof(uint32_t);
  }
  void MakeRoom();
  // Returns whether it is the cheapest so far.
  bool Offer(uint32_t state, const Arrival& before, const Label& label);
  absl::Status Expand(uint32_t state);

  WayGraph graph_;
  const OnLeg on_leg_;
  std::vector<Label> labels_;     // by state
  std::vector<uint32_t> newest_;  // by node, of its settled states
};

}  // namespace ridgeline
