// A GroundFlood keeps one arrival for each node, and takes no notice of turn restrictions.
//
// Eight moves alone would make a route up to 8% too long. So a cell may also be reached from any
// point between two of its neighbours, whose arrivals are blended, as in Field D*.
#pragma once

#include <array>
#include <vector>

#include "engine/travel/flood.h"

namespace ridgeline {

class GroundFlood final : public Flood {
 public:
  GroundFlood(Roadmap& roadmap, Evaluator& evaluator, const Bounds& bounds);

  void Begin(std::span<const Gate> gates) override;
  absl::Status Spread(size_t steps) override;
  Arrival Through(const Gate& gate) const override {
    return gate.node < labels_.size() && labels_[gate.node].is_settled()
               ? labels_[gate.node].arrival.After(gate)
               : Arrival();
  }
  size_t bytes() const override { return labels_.capacity() * sizeof(Label); }

  // Calls `visit(centre, time_s)` for each that it has reached in time.
  template <typename Visit>
  void ForEachCell(Visit visit) const {
    for (Node node = 0; node < labels_.size(); ++node) {
      const Label& label = labels_[node];
      if (label.is_settled() && label.arrival.time_s <= bounds_.within_s && roadmap_.IsCell(node))
        visit(roadmap_.PlaceOf(node), label.arrival.time_s);
    }
  }

 private:
  static constexpr size_t kHeadings = 6;  // in an eighth of a turn

  struct Label {
    bool is_settled() const { return height_m != HUGE_VALF; }

    Arrival arrival;
    float height_m = HUGE_VALF;  // until it is settled, and then a cell's own, or 0
  };
  using Moves = std::array<Roadmap::Link, 8>;

  // The side of a link's costs that it takes on leaving a node.
  size_t outward() const { return bounds_.is_backward ? 1 : 0; }
  void Offer(Node node, const Arrival& before, const Arrival& arrival);
  void Expand(Node node);
  void CutCorners(const Moves& moves, Label& label) const;

  const SlopeToll toll_;
  // From a move along each axis round to a slanting one.
  std::array<std::array<float, kHeadings + 1>, 2> runs_m_{};
  std::vector<Label> labels_;
  std::vector<Roadmap::Link> links_;
};

}  // namespace ridgeline
