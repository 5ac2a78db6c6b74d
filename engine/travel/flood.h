// A Flood is Dijkstra's search over the roadmap: the cheapest way from some gates to everywhere, or
// from everywhere to them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include "engine/planning/search/a_star.h"
#include "engine/travel/radix_heap.h"

namespace ridgeline {

// What the cheapest route comes to.
struct Arrival {
  Arrival After(double more_cost_s, double more_time_s, double more_m) const {
    return {static_cast<float>(cost_s + more_cost_s), static_cast<float>(time_s + more_time_s),
            static_cast<float>(length_m + more_m)};
  }
  Arrival After(const Gate& gate) const {
    return After(gate.cost_s, gate.time_s, PlanLength(gate.leg.to - gate.leg.from));
  }
  void KeepCheaper(const Arrival& other) {
    if (other.cost_s < cost_s) *this = other;
  }

  float cost_s = HUGE_VALF;
  float time_s = 0;
  float length_m = 0;
};
inline constexpr Arrival kDeparture{0};

class Flood {
 public:
  struct Bounds {
    bool is_backward = false;
    double within_s = HUGE_VAL;  // of time
  };

  Flood(Roadmap& roadmap, Evaluator& evaluator, const Bounds& bounds)
      : roadmap_(roadmap), evaluator_(evaluator), bounds_(bounds) {}
  virtual ~Flood() = default;

  // Before it first begins: it will be asked the way through no gates but those that it is given
  // here, and so may pass over other nodes.
  virtual void WatchOnly(std::span<const Gate> /*gates*/) {}
  // It forgets all that it had found.
  virtual void Begin(std::span<const Gate> gates) = 0;
  // Takes up to that many steps.
  virtual absl::Status Spread(size_t steps) = 0;
  // By way of a gate at the far end. It is final once it costs no more than the frontier.
  virtual Arrival Through(const Gate& gate) const = 0;
  virtual size_t bytes() const = 0;

  bool has_ended() const { return frontier_.empty() || frontier_.last_key() > horizon_s_; }
  double frontier_s() const { return has_ended() ? HUGE_VAL : frontier_.last_key(); }
  // The most time that any route has taken so far.
  double latest_s() const { return latest_s_; }

 protected:
  // With penalties a cheap route may be late and a dear one in time, and the dear one must not win
  // for that. So the flood goes on, through late nodes too, until all that left in time have
  // arrived.
  void Await(const Arrival& before, const Arrival& after) {
    if (before.time_s > bounds_.within_s) return;
    horizon_s_ = std::max(horizon_s_, after.cost_s);
    latest_s_ = std::max(latest_s_, before.time_s);
  }
  void Forget() {
    frontier_.Clear();
    horizon_s_ = latest_s_ = 0;
  }

  Roadmap& roadmap_;
  Evaluator& evaluator_;
  const Bounds bounds_;
  RadixHeap frontier_;

 private:
  float horizon_s_ = 0;
  float latest_s_ = 0;
};

}  // namespace ridgeline
