#include "engine/travel/ground_flood.h"

#include <algorithm>

#include "base/status_macros.h"

namespace ridgeline {
namespace {

// A walker's toll jumps where a descent becomes steep, so the best way down is a zigzag at exactly
// that grade. Routes find only some of that gain, and a flood that took it all would be a tenth
// faster than they are in mountains. This grade was fitted to them.
constexpr double kSteepestTraverse = 0.08;

}  // namespace

GroundFlood::GroundFlood(Roadmap& roadmap, Evaluator& evaluator, const Bounds& bounds)
    : Flood(roadmap, evaluator, bounds),
      toll_(evaluator.mover().floats ? SlopeToll() : evaluator.mover().toll) {
  const std::array sides_m{roadmap.plan().cell_x_m, roadmap.plan().cell_y_m};
  for (size_t axis = 0; axis < 2; ++axis) {
    for (size_t i = 0; i <= kHeadings; ++i)
      runs_m_[axis][i] = static_cast<float>(
          std::hypot(sides_m[axis], sides_m[1 - axis] * static_cast<double>(i) / kHeadings));
  }
}

void GroundFlood::Begin(std::span<const Gate> gates) {
  Forget();
  labels_.assign(roadmap_.node_limit(), {});
  for (const Gate& gate : gates) Offer(gate.node, kDeparture, kDeparture.After(gate));
}

[[gnu::flatten]] absl::Status GroundFlood::Spread(size_t steps) {
  while (steps > 0 && !has_ended()) {
    const Node node = frontier_.Pop([this](Node soon) {
      __builtin_prefetch(&labels_[soon]);
      roadmap_.Prefetch(soon);
    });
    if (labels_[node].is_settled) continue;
    --steps;
    RETURN_IF_ERROR(Visit(node));
    if (labels_.size() < roadmap_.node_limit()) labels_.resize(roadmap_.node_limit());
    Expand(node);
  }
  return absl::OkStatus();
}

void GroundFlood::Offer(Node node, const Arrival& before, const Arrival& arrival) {
  if (arrival.cost_s >= labels_[node].arrival.cost_s) return;
  labels_[node].arrival = arrival;
  Push(before, arrival, node);
}

void GroundFlood::Expand(Node node) {
  Moves moves;
  size_t count = 0;
  const size_t own_moves = roadmap_.IsCell(node) ? moves.size() : 0;
  links_.clear();
  roadmap_.ForEachLink(node, [&](const Roadmap::Link& link) {
    if (count < own_moves) {
      moves[count++] = link;
    } else if (!labels_[link.to].is_settled) {
      links_.push_back(link);
    }
  });
  Arrival arrival = labels_[node].arrival;
  if (count > 0) CutCorners(node, moves, arrival);
  labels_[node] = {arrival, true};
  const auto follow = [&, side = outward()](const Roadmap::Link& link, double length_m) {
    Offer(link.to, arrival,
          arrival.After(link.costs_s[side], link.costs_s[side] - link.penalties_s[side], length_m));
  };
  for (size_t i = 0; i < count; ++i) {
    if (!labels_[moves[i].to].is_settled)
      follow(moves[i], i % 2 == 1 ? runs_m_[0].back() : runs_m_[i / 2 % 2][0]);
  }
  if (links_.empty()) return;
  const Vector3 place = roadmap_.PlaceOf(node);
  for (const Roadmap::Link& link : links_)
    follow(link, PlanLength(roadmap_.PlaceOf(link.to) - place));
}

// The cell and two neighbours are taken for a plane. All that the moves cost beyond going over it
// is blended as it stands, and what a straighter line saves is priced at the faster one's pace.
void GroundFlood::CutCorners(Node node, const Moves& moves, Arrival& arrival) const {
  const size_t side = 1 - outward();
  const auto is_open = [&](const Roadmap::Link& move) {
    return labels_[move.to].is_settled && move.costs_s[side] != HUGE_VALF;
  };
  struct Approach {
    Arrival arrival;
    double rise_m, level_m, pace_s_per_m;
  };
  const double height_m = roadmap_.HeightOfCell(node);
  const auto approach = [&](const Roadmap::Link& move, double run_m) {
    const double time_s = move.costs_s[side] - move.penalties_s[side];
    const double rise_m =
        (bounds_.is_backward ? -1 : 1) * (height_m - roadmap_.HeightOfCell(move.to));
    const double level_m = toll_.LevelMetres(run_m, rise_m);
    return Approach{labels_[move.to].arrival.After(move.costs_s[side], time_s, run_m), rise_m,
                    level_m, time_s / level_m};
  };
  for (size_t slant = 1; slant < moves.size(); slant += 2) {
    if (!is_open(moves[slant])) continue;
    const Approach b = approach(moves[slant], runs_m_[0].back());
    for (const size_t square : {slant - 1, (slant + 1) % moves.size()}) {
      if (!is_open(moves[square])) continue;
      const auto& runs_m = runs_m_[square / 2 % 2];
      const Approach a = approach(moves[square], runs_m[0]);
      const double pace_s_per_m = std::min(a.pace_s_per_m, b.pace_s_per_m);
      const bool is_steep =
          toll_.steep_descent != toll_.gentle_descent &&
          std::min(a.rise_m / runs_m[0], b.rise_m / runs_m.back()) < -SlopeToll::kSteepDescent;
      for (size_t i = 1; i < kHeadings; ++i) {
        const double share = static_cast<double>(i) / kHeadings;
        const auto blend = [share](double from, double to) { return from + share * (to - from); };
        const double rise_m = blend(a.rise_m, b.rise_m);
        const double saved_s = pace_s_per_m * (is_steep && -rise_m > kSteepestTraverse * runs_m[i]
                                                   ? blend(runs_m[0], runs_m.back()) - runs_m[i]
                                                   : blend(a.level_m, b.level_m) -
                                                         toll_.LevelMetres(runs_m[i], rise_m));
        const double cost_s = blend(a.arrival.cost_s, b.arrival.cost_s) - saved_s;
        if (cost_s >= arrival.cost_s) continue;
        arrival = kDeparture.After(
            cost_s, blend(a.arrival.time_s, b.arrival.time_s) - saved_s,
            blend(a.arrival.length_m - runs_m[0], b.arrival.length_m - runs_m.back()) + runs_m[i]);
      }
    }
  }
}

}  // namespace ridgeline
