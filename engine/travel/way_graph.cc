#include "engine/travel/way_graph.h"

#include <algorithm>
#include <ranges>

#include "base/status_macros.h"
#include "cpu_exact/route/way_lookup.h"
#include "engine/planning/search/turn_search.h"

namespace ridgeline {
namespace {

// A restriction that takes more than six steps is not seen. Each way has its first and last leg.
constexpr size_t kMostLegsInARule = 12;
// A ring with no junction would have no end.
constexpr uint32_t kMostLinksInAnArc = 256;

Leg InPlan(const Vector3& from, const Vector3& to, uint32_t way) {
  return {{from.x, from.y}, {to.x, to.y}, way};
}

}  // namespace

WayGraph::WayGraph(Roadmap& roadmap, Evaluator& evaluator, bool is_backward)
    : roadmap_(roadmap),
      set_(evaluator.world().features()),
      access_(evaluator.mover().access),
      is_backward_(is_backward),
      heeds_turns_(!set_.rules.turns.empty() && access_ != Access::kIgnore) {
  for (const TurnRestriction& rule : set_.rules.turns.span()) {
    const auto steps = set_.rules.turn_steps.span().subspan(rule.first_step, rule.steps);
    for (size_t i = 0; i + 1 < steps.size(); ++i) {
      via_ways_.insert(steps[i].onto);
      if (i > 0) vias_in_a_row_.insert(std::minmax(steps[i - 1].onto, steps[i].onto));
    }
  }
}

size_t WayGraph::bytes() const {
  return numbers_.capacity() * (sizeof(State) + 3 * sizeof(void*)) + legs_held_ * sizeof(Leg) +
         states_.capacity() * sizeof(Known) + arcs_.capacity() * sizeof(Arc);
}

uint32_t WayGraph::StateAt(const Gate& gate) {
  const auto& [from, to, way] = gate.leg;
  return NumberOf({.node = gate.node, .way = way, .legs = {InPlan(from, to, way)}});
}

uint32_t WayGraph::NumberOf(State state) {
  if (!heeds_turns_) state = {state.node};
  const auto [found, is_new] = numbers_.try_emplace(std::move(state), states_.size());
  if (is_new) {
    states_.push_back({&found->first, found->first.node});
    legs_held_ += found->first.legs.capacity();
  }
  return found->second;
}

absl::StatusOr<std::span<const WayGraph::Arc>> WayGraph::MakeArcs(uint32_t state,
                                                                  size_t other_bytes) {
  std::vector<Step> steps;
  RETURN_IF_ERROR(FindSteps(*states_[state].state, other_bytes, steps));
  const bool is_bend = IsBend(*states_[state].state, steps);
  std::vector<Arc> arcs;
  for (Step& step : steps) {
    ASSIGN_OR_RETURN(const bool ends_at_bend, RunOn(step, other_bytes));
    step.arc.to = NumberOf(std::move(step.state));
    if (is_bend || !ends_at_bend) {
      arcs.push_back(step.arc);
      continue;
    }
    // Where it may turn back, just after a junction, floods need not stop either.
    ASSIGN_OR_RETURN(const std::span<const Arc> onward, ArcsFrom(step.arc.to, other_bytes));
    for (const Arc& next : onward) arcs.push_back(step.arc.Then(next));
  }
  if (watched_.empty()) {
    arcs_.clear();
  } else {
    states_[state].first_arc = arcs_.size();
    states_[state].arcs = arcs.size();
  }
  arcs_.insert(arcs_.end(), arcs.begin(), arcs.end());
  return std::span(arcs_).last(arcs.size());
}

bool WayGraph::IsBend(const State& state, std::span<const Step> steps) {
  return std::ranges::count_if(
             steps, [&](const Step& step) { return step.state.node != state.from; }) <= 1;
}

absl::StatusOr<bool> WayGraph::RunOn(Step& step, size_t other_bytes) {
  while (!watched_.empty() && step.arc.links < kMostLinksInAnArc &&
         !watched_.contains(step.state.node)) {
    RETURN_IF_ERROR(FindSteps(step.state, other_bytes, further_));
    if (further_.size() != 1) return heeds_turns_ && IsBend(step.state, further_);
    step = {std::move(further_[0].state), step.arc.Then(further_[0].arc)};
  }
  return false;
}

absl::Status WayGraph::FindSteps(const State& state, size_t other_bytes, std::vector<Step>& steps) {
  if (!roadmap_.IsOpen(state.node))
    RETURN_IF_ERROR(roadmap_.Open(state.node, bytes() + other_bytes));
  const size_t side = is_backward_ ? 1 : 0;
  links_.clear();
  int ways_out = 0;
  roadmap_.ForEachLink(state.node, [&](const Roadmap::Link& link) {
    ways_out += link.costs_s[0] != HUGE_VALF ? 1 : 0;
    if (link.costs_s[side] != HUGE_VALF) links_.push_back(link);
  });
  const bool is_dead_end = ways_out == 1;
  const auto is_u_turn = [&](const Roadmap::Link& link) {
    return link.to == state.from && link.way == state.way;
  };
  const auto turns = [&](const Roadmap::Link& link) {
    return link.way != state.way || is_u_turn(link);
  };
  const bool is_junction = std::ssize(links_) - std::ranges::count_if(links_, is_u_turn) > 1;
  // Turning back any further on would only cost more.
  if (!heeds_turns_ || !(state.follows_choice || is_dead_end)) std::erase_if(links_, is_u_turn);
  const size_t banned = std::erase_if(links_, [&](const Roadmap::Link& link) {
    return turns(link) && !Allows(state, InTravel(state.node, link.to, link.way));
  });

  steps.clear();
  const Vector3 place = roadmap_.PlaceOf(state.node);
  for (const Roadmap::Link& link : links_) {
    const auto length_m = static_cast<float>(PlanLength(roadmap_.PlaceOf(link.to) - place));
    const double steering_s = is_u_turn(link) && !is_dead_end ? kUTurnS : 0;
    const bool has_past = length_m <= 2 * kWaySlackM || via_ways_.contains(link.way);
    steps.push_back({{link.to, state.node, link.way, is_junction || banned > 0,
                      has_past ? LegsAfter(state, link, turns(link)) : std::vector<Leg>()},
                     {.way = link.way,
                      .cost_s = link.costs_s[side] + steering_s,
                      .time_s = link.costs_s[side] - link.penalties_s[side],
                      .length_m = length_m}});
  }
  return absl::OkStatus();
}

Leg WayGraph::InTravel(Node near, Node far, uint32_t way) const {
  if (is_backward_) std::swap(near, far);
  return InPlan(roadmap_.PlaceOf(near), roadmap_.PlaceOf(far), way);
}

std::vector<Leg> WayGraph::LegsOf(const State& state) const {
  if (!state.legs.empty()) return state.legs;
  return {InTravel(state.from, state.node, state.way)};
}

std::vector<Leg> WayGraph::LegsAfter(const State& state, const Roadmap::Link& link,
                                     bool turns) const {
  if (!heeds_turns_) return {};
  std::vector<Leg> legs = LegsOf(state);
  const Leg leg = InTravel(state.node, link.to, link.way);
  // A TurnWatch takes no notice of so short a one.
  if (PlanLength(leg.to - leg.from) <= kWaySlackM) return legs;
  if (!via_ways_.contains(link.way)) return {};
  if (turns || legs.back().way != link.way) {
    if (!vias_in_a_row_.contains(std::minmax(legs.back().way, link.way))) legs = {legs.back()};
  } else if (legs.size() > 1 && legs[legs.size() - 2].way == link.way) {
    legs.pop_back();
  }
  if (legs.size() == kMostLegsInARule) legs.erase(legs.begin());
  legs.push_back(leg);
  return legs;
}

// It follows the last few turns again, in the order in which they are travelled.
bool WayGraph::Allows(const State& state, const Leg& next) const {
  if (!heeds_turns_ || ((is_backward_ || state.legs.empty()) &&
                        set_.rules.TurnsFrom(is_backward_ ? next.way : state.way).empty()))
    return true;
  std::vector<Leg> legs = LegsOf(state);
  TurnWatch watch(set_, access_);
  if (!is_backward_) {
    for (const Leg& leg : legs) watch.Take(leg);
    return watch.Take(next);
  }
  legs.push_back(next);
  return std::ranges::all_of(legs | std::views::reverse,
                             [&](const Leg& leg) { return watch.Take(leg); });
}

}  // namespace ridgeline
