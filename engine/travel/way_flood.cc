#include "engine/travel/way_flood.h"

#include <algorithm>
#include <ranges>

#include "absl/container/inlined_vector.h"
#include "base/status_macros.h"
#include "engine/planning/search/turn_search.h"

namespace ridgeline {
namespace {

// A restriction that takes more steps than this is not seen.
constexpr int kMostTurnsInARule = 6;
}  // namespace

WayFlood::WayFlood(Roadmap& roadmap, Evaluator& evaluator, const Bounds& bounds, OnLeg on_leg)
    : Flood(roadmap, evaluator, bounds),
      set_(evaluator.world().features()),
      on_leg_(std::move(on_leg)),
      heeds_turns_(!set_.rules.turns.empty() && evaluator.mover().access != Access::kIgnore) {
  for (const TurnRestriction& rule : set_.rules.turns.span()) {
    for (uint32_t step = 0; step + 1 < rule.steps; ++step)
      via_ways_.insert(set_.rules.turn_steps[rule.first_step + step].onto);
  }
}

void WayFlood::WatchOnly(std::span<const Gate> gates) {
  for (const Gate& gate : gates) watched_.insert(gate.node);
}

void WayFlood::Begin(std::span<const Gate> gates) {
  Forget();
  labels_.clear();
  turns_.clear();
  newest_.assign(roadmap_.node_limit(), kNone);
  for (const Gate& gate : gates) {
    const Leg& leg = gate.leg;
    labels_.push_back(
        {kDeparture.After(gate), gate.node, kNone, static_cast<uint32_t>(turns_.size())});
    turns_.push_back({leg, leg.way, kNone, HasRules(leg.way) ? kMostTurnsInARule : 0});
    Push(kDeparture, labels_.back().arrival, labels_.size() - 1);
    if (on_leg_)
      on_leg_(bounds_.is_backward ? Leg{leg.to, leg.from, leg.way} : leg, kDeparture,
              labels_.back().arrival);
  }
}

absl::Status WayFlood::Spread(size_t steps) {
  while (steps > 0 && !has_ended()) {
    const uint32_t number = frontier_.Pop([](uint32_t /*soon*/) {});
    Label& label = labels_[number];
    if (!IsWanted(label)) continue;
    --steps;
    label.older = std::exchange(newest_[label.node], number);
    RETURN_IF_ERROR(Visit(label.node));
    RETURN_IF_ERROR(Expand(number));
  }
  return evaluator_.CheckMemory(roadmap_.bytes() + bytes());
}

bool WayFlood::IsWanted(const Label& label) const {
  const Turn& own = turns_[label.turn];
  for (uint32_t i = newest_[label.node]; i != kNone; i = labels_[i].older) {
    if (!heeds_turns_) return false;
    if (labels_[i].from != label.from) continue;
    const Turn& other = turns_[labels_[i].turn];
    if (other.way == own.way && other.via_from == own.via_from) return false;
  }
  return true;
}

bool WayFlood::FindLinks(Node node, std::vector<Roadmap::Link>& links) const {
  links.clear();
  int ways_out = 0;
  roadmap_.ForEachLink(node, [&](const Roadmap::Link& link) {
    ways_out += link.costs_s[0] != HUGE_VALF ? 1 : 0;
    if (link.costs_s[outward()] != HUGE_VALF) links.push_back(link);
  });
  return ways_out == 1;
}

absl::StatusOr<WayFlood::Chain> WayFlood::TraceChain(Node from, Node node, uint32_t way) {
  // A ring with no junction would have no end.
  constexpr uint32_t kMostLinks = 256;
  Chain chain{node, from, static_cast<uint32_t>(chain_links_.size())};
  std::vector<Roadmap::Link> links;
  while (chain.links < kMostLinks && !watched_.contains(chain.end)) {
    if (!roadmap_.IsOpen(chain.end)) RETURN_IF_ERROR(roadmap_.Open(chain.end, bytes()));
    const bool is_dead_end = FindLinks(chain.end, links);
    const size_t u_turns = std::erase_if(links, [&](const Roadmap::Link& link) {
      return link.to == chain.before_end && link.way == way;
    });
    if (links.size() != 1 || links[0].way != way || (is_dead_end && u_turns > 0)) break;
    const float cost_s = links[0].costs_s[outward()];
    const double length_m = PlanLength(roadmap_.PlaceOf(links[0].to) - roadmap_.PlaceOf(chain.end));
    chain_links_.push_back({cost_s, cost_s - links[0].penalties_s[outward()], length_m});
    chain = {links[0].to, chain.end, chain.first_link, chain.links + 1};
  }
  return chain;
}

// Most nodes are only bends, and a table's floods all pass the same ones.
absl::Status WayFlood::RunOn(Label& label, uint32_t way) {
  const std::tuple leg(label.from, label.node, way);
  auto found = chains_.find(leg);
  if (found == chains_.end()) {
    ASSIGN_OR_RETURN(const Chain traced, TraceChain(label.from, label.node, way));
    found = chains_.emplace(leg, traced).first;
  }
  const auto& [end, before_end, first_link, links] = found->second;
  // One by one, so that the sums round as they would with no chain.
  for (const ChainLink& link : std::span(chain_links_).subspan(first_link, links)) {
    RETURN_IF_ERROR(evaluator_.CountNode());
    label.arrival = label.arrival.After(link.cost_s, link.time_s, link.length_m);
  }
  label.node = end;
  label.from = before_end;
  return absl::OkStatus();
}

absl::Status WayFlood::Expand(uint32_t number) {
  const Label label = labels_[number];
  const uint32_t way = turns_[label.turn].way;
  const size_t side = outward();
  const bool is_dead_end = FindLinks(label.node, links_);
  const auto is_u_turn = [&](const Roadmap::Link& link) {
    return link.to == label.from && link.way == way;
  };
  const auto turns = [&](const Roadmap::Link& link) { return link.way != way || is_u_turn(link); };
  const bool is_junction = std::ssize(links_) - std::ranges::count_if(links_, is_u_turn) > 1;
  // Turning back any further on would only cost more.
  if (!heeds_turns_ || !(label.follows_choice || is_dead_end)) std::erase_if(links_, is_u_turn);
  const size_t banned = std::erase_if(links_, [&](const Roadmap::Link& link) {
    return turns(link) && !IsLawful(label, InTravel(label.node, link.to, link.way));
  });

  const Vector3 place = roadmap_.PlaceOf(label.node);
  for (const Roadmap::Link& link : links_) {
    const Vector3 next = roadmap_.PlaceOf(link.to);
    const double steering_s = is_u_turn(link) && !is_dead_end ? kUTurnS : 0;
    Label after{
        label.arrival.After(link.costs_s[side] + steering_s,
                            link.costs_s[side] - link.penalties_s[side], PlanLength(next - place)),
        link.to, label.node, label.turn, is_junction || banned > 0};
    if (on_leg_) on_leg_({place, next, link.way}, label.arrival, after.arrival);
    if (turns(link)) {
      const int watched_for = turns_[label.turn].watched_for;
      after.turn = turns_.size();
      turns_.push_back(
          {bounds_.is_backward ? LegOf(label) : InTravel(label.node, link.to, link.way), link.way,
           label.turn, HasRules(link.way) ? kMostTurnsInARule : std::max(watched_for - 1, 0),
           via_ways_.contains(link.way) ? way : kNoFeature});
    }
    // Just after a choice, it may turn back.
    if (!watched_.empty() && !(heeds_turns_ && after.follows_choice))
      RETURN_IF_ERROR(RunOn(after, link.way));
    if (newest_.size() < roadmap_.node_limit()) newest_.resize(roadmap_.node_limit(), kNone);
    if (!IsWanted(after)) continue;
    Push(label.arrival, after.arrival, labels_.size());
    labels_.push_back(after);
  }
  return absl::OkStatus();
}

Arrival WayFlood::Through(const Gate& gate) const {
  Arrival best;
  for (uint32_t i = gate.node < newest_.size() ? newest_[gate.node] : kNone; i != kNone;
       i = labels_[i].older) {
    if (IsLawful(labels_[i], gate.leg)) best.KeepCheaper(labels_[i].arrival.After(gate));
  }
  return best;
}

Leg WayFlood::InTravel(Node near, Node far, uint32_t way) const {
  if (bounds_.is_backward) std::swap(near, far);
  return {roadmap_.PlaceOf(near), roadmap_.PlaceOf(far), way};
}

Leg WayFlood::LegOf(const Label& label) const {
  const Turn& turn = turns_[label.turn];
  return label.from == kNone ? turn.leg : InTravel(label.from, label.node, turn.way);
}

// It follows the last few turns again, in the order in which they are travelled.
bool WayFlood::IsLawful(const Label& label, const Leg& next) const {
  if (bounds_.is_backward ? !HasRules(next.way) : turns_[label.turn].watched_for == 0) return true;
  absl::InlinedVector<Leg, kMostTurnsInARule + 2> legs{next, LegOf(label)};
  for (uint32_t i = label.turn; i != kNone && legs.size() < kMostTurnsInARule + 2;
       i = turns_[i].before) {
    if (!bounds_.is_backward || turns_[i].before != kNone) legs.push_back(turns_[i].leg);
  }
  TurnWatch watch(set_, evaluator_.mover().access);
  if (bounds_.is_backward)
    return std::ranges::all_of(legs, [&](const Leg& leg) { return watch.Take(leg); });
  for (const Leg& leg : legs | std::views::drop(1) | std::views::reverse) watch.Take(leg);
  return watch.Take(next);
}

}  // namespace ridgeline
