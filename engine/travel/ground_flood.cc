#include "engine/travel/ground_flood.h"

#include <algorithm>
#include <bit>

#include "base/status_macros.h"

namespace ridgeline {
namespace {

// A walker's toll jumps where a descent becomes steep, so the best way down is a zigzag at exactly
// that grade. Routes find only some of that gain, and a flood that took it all would be a tenth
// faster than they are in mountains. This grade was fitted to them.
constexpr float kSteepestTraverse = 0.08F;

// A lane for each quarter of a turn.
using Quarters [[gnu::vector_size(16)]] = float;

Quarters LevelMetres(const SlopeToll& toll, Quarters run_m, Quarters rise_m) {
  const auto all = [](double value) { return Quarters{} + static_cast<float>(value); };
  const Quarters descent = -rise_m > all(SlopeToll::kSteepDescent) * run_m
                               ? all(toll.steep_descent)
                               : all(toll.gentle_descent);
  return run_m + (rise_m >= 0 ? all(toll.climb) : -descent) * rise_m;
}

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
      // With the rows to each side, which are mostly those of its tile.
      for (const int step : {-Roadmap::kSide, 0, Roadmap::kSide})
        __builtin_prefetch(&labels_[std::min<size_t>(soon + step, labels_.size() - 1)]);
      roadmap_.Prefetch(soon);
    });
    if (labels_[node].is_settled()) continue;
    --steps;
    RETURN_IF_ERROR(evaluator_.CountNodes());
    if (!roadmap_.IsOpen(node)) RETURN_IF_ERROR(roadmap_.Open(node, bytes()));
    if (labels_.size() < roadmap_.node_limit()) labels_.resize(roadmap_.node_limit());
    Expand(node);
  }
  return absl::OkStatus();
}

void GroundFlood::Offer(Node node, const Arrival& before, const Arrival& arrival) {
  if (arrival.cost_s >= labels_[node].arrival.cost_s) return;
  labels_[node].arrival = arrival;
  frontier_.Push(arrival.cost_s, node);
  Await(before, arrival);
}

void GroundFlood::Expand(Node node) {
  Moves moves;
  size_t count = 0;
  const size_t own_moves = roadmap_.IsCell(node) ? moves.size() : 0;
  links_.clear();
  roadmap_.ForEachLink(node, [&](const Roadmap::Link& link) {
    if (count < own_moves) {
      moves[count++] = link;
    } else if (!labels_[link.to].is_settled()) {
      links_.push_back(link);
    }
  });
  labels_[node].height_m = count > 0 ? roadmap_.HeightOfCell(node) : 0;
  if (count > 0) CutCorners(moves, labels_[node]);
  const Arrival arrival = labels_[node].arrival;
  const auto follow = [&, side = outward()](const Roadmap::Link& link, double length_m) {
    Offer(link.to, arrival,
          arrival.After(link.costs_s[side], link.costs_s[side] - link.penalties_s[side], length_m));
  };
  // Which moves gain is a toss-up, so they are found with no branch.
  unsigned gains = 0;
  for (size_t i = 0; i < count; ++i) {
    const Label& next = labels_[moves[i].to];
    gains |=
        (static_cast<unsigned>(!next.is_settled()) &
         static_cast<unsigned>(arrival.cost_s + moves[i].costs_s[outward()] < next.arrival.cost_s))
        << i;
  }
  for (; gains != 0; gains &= gains - 1) {
    const int i = std::countr_zero(gains);
    follow(moves[i], runs_m_[i / 2 % 2][i % 2 * kHeadings]);
  }
  if (links_.empty()) return;
  const Vector3 place = roadmap_.PlaceOf(node);
  for (const Roadmap::Link& link : links_)
    follow(link, PlanLength(roadmap_.PlaceOf(link.to) - place));
}

// The cell and two neighbours are taken for a plane. All that the moves cost beyond going over it
// is blended as it stands, and what a straighter line saves is priced at the faster one's pace.
void GroundFlood::CutCorners(const Moves& moves, Label& label) const {
  const size_t side = 1 - outward();
  const auto runs_m = [this](size_t first_move, size_t heading) {
    const float even_m = runs_m_[first_move / 2 % 2][heading];
    const float odd_m = runs_m_[1 - first_move / 2 % 2][heading];
    return Quarters{even_m, odd_m, even_m, odd_m};
  };
  // By every second move. An infinite or NaN cost, from a neighbour that is not settled or a move
  // that is closed, loses every comparison.
  struct Approaches {
    Quarters extra_s, rise_m, level_m, pace_s_per_m;
  };
  const auto approaches = [&](size_t first_move) {
    const auto each = [&](auto of) {
      return Quarters{of(moves[first_move]), of(moves[first_move + 2]), of(moves[first_move + 4]),
                      of(moves[first_move + 6])};
    };
    using Link = const Roadmap::Link&;
    const Quarters cost_s = each([side](Link move) { return move.costs_s[side]; });
    const Quarters time_s = cost_s - each([side](Link move) { return move.penalties_s[side]; });
    const Quarters from_m = each([this](Link move) { return labels_[move.to].height_m; });
    const Quarters extra_s = each([this](Link move) { return labels_[move.to].arrival.cost_s; }) -
                             label.arrival.cost_s + cost_s;
    const Quarters rise_m = (bounds_.is_backward ? -1.0F : 1.0F) * (label.height_m - from_m);
    const Quarters level_m = LevelMetres(toll_, runs_m(0, first_move * kHeadings), rise_m);
    return Approaches{from_m == HUGE_VALF ? from_m : extra_s, rise_m, level_m, time_s / level_m};
  };
  const auto turned = [](Quarters lanes) {
    return Quarters{lanes[1], lanes[2], lanes[3], lanes[0]};
  };
  const Approaches b = approaches(1);
  Approaches a = approaches(0);
  Quarters best_s{};
  Quarters best_saved_s{};
  Quarters best_choice{};
  const float steep_grade =
      toll_.steep_descent == toll_.gentle_descent ? HUGE_VALF : float{SlopeToll::kSteepDescent};
#pragma GCC unroll 2
  for (const size_t square : {0, 2}) {
    const Quarters pace_s_per_m = a.pace_s_per_m < b.pace_s_per_m ? a.pace_s_per_m : b.pace_s_per_m;
    const auto is_steep = (-a.rise_m > steep_grade * runs_m(square, 0)) |
                          (-b.rise_m > steep_grade * runs_m(square, kHeadings));
#pragma GCC unroll 8
    for (size_t i = 1; i < kHeadings; ++i) {
      const float share = static_cast<float>(i) / kHeadings;
      const auto blend = [share](Quarters from, Quarters to) { return from + share * (to - from); };
      const Quarters run_m = runs_m(square, i);
      const Quarters rise_m = blend(a.rise_m, b.rise_m);
      const Quarters saved_s =
          pace_s_per_m * ((is_steep & (-rise_m > kSteepestTraverse * run_m))
                              ? blend(runs_m(square, 0), runs_m(square, kHeadings)) - run_m
                              : blend(a.level_m, b.level_m) - LevelMetres(toll_, run_m, rise_m));
      const Quarters extra_s = blend(a.extra_s, b.extra_s) - saved_s;
      const auto gains = extra_s < best_s;
      best_s = gains ? extra_s : best_s;
      best_saved_s = gains ? saved_s : best_saved_s;
      best_choice = gains ? Quarters{} + static_cast<float>(square * kHeadings + i) : best_choice;
    }
    a = {turned(a.extra_s), turned(a.rise_m), turned(a.level_m), turned(a.pace_s_per_m)};
  }

  size_t lane = 0;
  for (size_t i = 1; i < 4; ++i) lane = best_s[i] < best_s[lane] ? i : lane;
  if (best_s[lane] == 0) return;
  const auto choice = static_cast<size_t>(best_choice[lane]);
  const size_t square = (2 * lane + choice / kHeadings) % moves.size();
  const float share = static_cast<float>(choice % kHeadings) / kHeadings;
  const auto blend = [&](auto of) {
    const float from = of(moves[square]);
    return from + share * (of(moves[2 * lane + 1]) - from);
  };
  const float time_s = blend([&](const Roadmap::Link& move) {
    return labels_[move.to].arrival.time_s + (move.costs_s[side] - move.penalties_s[side]);
  });
  const float length_m =
      blend([&](const Roadmap::Link& move) { return labels_[move.to].arrival.length_m; });
  label.arrival = {label.arrival.cost_s + best_s[lane], time_s - best_saved_s[lane],
                   length_m + runs_m_[square / 2 % 2][choice % kHeadings]};
}

}  // namespace ridgeline
