#include "engine/travel/way_flood.h"

#include <tuple>
#include <utility>
#include "base/status_macros.h"

namespace ridgeline {

void WayFlood::WatchOnly(std::span<const Gate> gates) {
  for (const Gate& gate : gates) graph_.Watch(gate.node);
}

void WayFlood::Begin(std::span<const Gate> gates) {
  Forget();
  labels_.clear();
  newest_.clear();
  for (const Gate& gate : gates) {
    const uint32_t state = graph_.StateAt(gate);
    MakeRoom();
    const Arrival arrival = kDeparture.After(gate);
    Offer(state, kDeparture, {arrival.cost_s, arrival.time_s, arrival.length_m});
    const Leg& leg = gate.leg;
    if (on_leg_)
      on_leg_(bounds_.is_backward ? Leg{leg.to, leg.from, leg.way} : leg, kDeparture, arrival);
  }
}

[[gnu::flatten]] absl::Status WayFlood::Spread(size_t steps) {
  while (steps > 0 && !has_ended()) {
    const uint32_t state = frontier_.Pop([](uint32_t /*soon*/) {});
    if (std::exchange(labels_[state].is_settled, true)) continue;
    --steps;
    labels_[state].older = std::exchange(newest_[graph_.NodeOf(state)], state);
    RETURN_IF_ERROR(Expand(state));
  }
  return evaluator_.CheckMemory(roadmap_.bytes() + bytes());
}

void WayFlood::MakeRoom() {
  if (labels_.size() == graph_.size()) return;
  labels_.resize(graph_.size());
  newest_.resize(roadmap_.node_limit(), kNone);
}

bool WayFlood::Offer(uint32_t state, const Arrival& before, const Label& label) {
  Label& best = labels_[state];
  if (best.is_settled) return false;
  const Arrival after = label.arrival();
  Await(before, after);
  if (label.cost_s >= best.cost_s) return false;
  std::tie(best.cost_s, best.time_s, best.length_m) =
      std::tie(label.cost_s, label.time_s, label.length_m);
  frontier_.Push(after.cost_s, state);
  return true;
}

absl::Status WayFlood::Expand(uint32_t state) {
  ASSIGN_OR_RETURN(const std::span<const WayGraph::Arc> arcs, graph_.ArcsFrom(state, own_bytes()));
  MakeRoom();
  const Label label = labels_[state];
  const Arrival before = label.arrival();
  uint64_t nodes = 1;
  for (const WayGraph::Arc& arc : arcs) {
    const Label after = label.After(arc);
    if (on_leg_) {
      on_leg_({roadmap_.PlaceOf(graph_.NodeOf(state)), roadmap_.PlaceOf(graph_.NodeOf(arc.to)),
               arc.way},
              before, after.arrival());
    }
    if (Offer(arc.to, before, after)) nodes += arc.links - 1;
  }
  return evaluator_.CountNodes(nodes);
}

Arrival WayFlood::Through(const Gate& gate) const {
  Arrival best;
  for (uint32_t state = gate.node < newest_.size() ? newest_[gate.node] : kNone; state != kNone;
       state = labels_[state].older) {
    if (graph_.Allows(state, gate)) best.KeepCheaper(labels_[state].arrival().After(gate));
  }
  return best;
}

}  // namespace ridgeline
