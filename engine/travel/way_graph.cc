#include "engine/travel/way_graph.h"

#include <algorithm>
#include <ranges>

#include "base/status_macros.h"
#include "cpu_exact/route/way_lookup.h"
#include "engine/planning/search/turn_search.h"

namespace ridgeline {
namespace {

// A restriction that goes through more ways than this is not seen.
constexpr size_t kMostViaWays = 8;
// A ring with no junction would have no end.
constexpr uint32_t kMostLinksInAnArc = 256;

// A TurnWatch takes no notice of a leg so short, as when a route ends at a junction.
uint32_t WayOfGate(const Gate& gate) {
  return PlanLength(gate.leg.to - gate.leg.from) > kWaySlackM ? gate.leg.way : kNoFeature;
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
    std::vector<uint32_t> vias;
    for (size_t i = 0; i + 1 < steps.size(); ++i) vias.push_back(steps[i].onto);
    if (is_backward_) std::ranges::reverse(vias);
    for (auto first = vias.begin(); vias.size() <= kMostViaWays && first != vias.end(); ++first) {
      for (auto last = first; last != vias.end(); ++last) via_runs_.emplace(first, last + 1);
    }
  }
}

size_t WayGraph::bytes() const {
  return numbers_.capacity() * (sizeof(State) + 3 * sizeof(void*)) + turns_held_ * sizeof(Turn) +
         states_.capacity() * sizeof(Known) + arcs_.capacity() * sizeof(Arc);
}

uint32_t WayGraph::StateAt(const Gate& gate) {
  return NumberOf({.node = gate.node, .way = WayOfGate(gate)});
}

uint32_t WayGraph::NumberOf(State state) {
  if (!heeds_turns_) state = {state.node};
  const auto [found, is_new] = numbers_.try_emplace(std::move(state), states_.size());
  if (is_new) {
    states_.push_back({&found->first, found->first.node});
    turns_held_ += found->first.turns.capacity();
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
    return turns(link) && !AllowsTurn(state, link.way);
  });

  steps.clear();
  const Vector3 place = roadmap_.PlaceOf(state.node);
  for (const Roadmap::Link& link : links_) {
    const auto length_m = static_cast<float>(PlanLength(roadmap_.PlaceOf(link.to) - place));
    const double steering_s = is_u_turn(link) && !is_dead_end ? kUTurnS : 0;
    const bool goes_on = link.way == state.way;
    std::vector<Turn> last_turns = goes_on ? state.turns : TurnsAfter(state, link.way);
    const bool is_choice =
        is_junction || banned > 0 || (!goes_on && !(state.turns.empty() && last_turns.empty()));
    steps.push_back({{link.to, state.node, link.way, is_choice, std::move(last_turns)},
                     {.way = link.way,
                      .cost_s = link.costs_s[side] + steering_s,
                      .time_s = link.costs_s[side] - link.penalties_s[side],
                      .length_m = length_m}});
  }
  return absl::OkStatus();
}

std::vector<WayGraph::Turn> WayGraph::TurnsAfter(const State& state, uint32_t onto_way) const {
  if (!heeds_turns_ || via_runs_.empty()) return {};
  std::vector<uint32_t> run;
  run.reserve(state.turns.size() + 1);
  for (const Turn& turn : state.turns) run.push_back(turn.onto_way);
  run.push_back(onto_way);
  while (!run.empty() && !via_runs_.contains(run)) run.erase(run.begin());
  if (run.empty()) return {};
  std::vector<Turn> turns(state.turns.end() - (std::ssize(run) - 1), state.turns.end());
  turns.push_back({state.node, state.way, onto_way});
  return turns;
}

bool WayGraph::Allows(uint32_t state, const Gate& gate) const {
  const State& own = *states_[state].state;
  const uint32_t way = WayOfGate(gate);
  return way == own.way || way == kNoFeature || AllowsTurn(own, way);
}

// It takes the last few turns again, in the order in which they are travelled.
bool WayGraph::AllowsTurn(const State& state, uint32_t onto_way) const {
  if (!heeds_turns_) return true;
  TurnWatch watch(set_, access_);
  const auto take = [&](const Turn& turn) {
    const Vector3 place = roadmap_.PlaceOf(turn.node);
    if (!is_backward_) return watch.Turn(turn.from_way, turn.onto_way, place);
    return watch.Turn(turn.onto_way, turn.from_way, place);
  };
  const Turn next{state.node, state.way, onto_way};
  if (is_backward_)
    return take(next) && std::ranges::all_of(state.turns | std::views::reverse, take);
  for (const Turn& turn : state.turns) take(turn);
  return take(next);
}

}  // namespace ridgeline
