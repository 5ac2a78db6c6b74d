#include "cpu_exact/route/turn_watch.h"

#include "cpu_exact/route/way_lookup.h"

namespace ridgeline {

bool TurnWatch::IsUTurn(const Leg& leg) const {
  constexpr double kBackCosine = -0.999;
  // One that ends a route at a node has no length, and so no direction.
  return leg.way != kNoFeature && leg.way == last_.way &&
         PlanLength(leg.to - leg.from) > kWaySlackM &&
         PlanDot(PlanDirection(leg.to - leg.from), PlanDirection(last_.to - last_.from)) <
             kBackCosine;
}

bool TurnWatch::Take(const Leg& leg) {
  if (leg.way != kNoFeature && PlanLength(leg.to - leg.from) <= kWaySlackM) return true;
  const bool goes_on = leg.way == last_.way && !IsUTurn(leg);
  const uint32_t from = std::exchange(last_, leg).way;
  return goes_on || Turn(from, leg.way, leg.from);
}

bool TurnWatch::Turn(uint32_t from, uint32_t onto, const Vector3& place) {
  const WayRules& rules = set_->rules;
  // Turning back does not end a manoeuvre, or any could be made by turning twice in its middle.
  Progress begun = from == onto ? Progress() : std::exchange(progress_, {});
  // Off the ways, no sign applies.
  if (onto == kNoFeature) return true;

  const auto is_here = [&](uint32_t step) {
    const Vector3& joint = set_->vertices[rules.turn_steps[step].vertex];
    return PlanLength(joint - place) <= 2 * kWaySlackM;
  };
  for (const TurnRestriction& turn : rules.TurnsFrom(from)) {
    if ((turn.flags & binding_flag_) != 0 && is_here(turn.first_step))
      begun.emplace_back(&turn - rules.turns.span().data(), turn.first_step);
  }
  for (const auto& [number, step] : begun) {
    const TurnRestriction& turn = rules.turns[number];
    const bool is_only = (turn.flags & TurnRestriction::kOnly) != 0;
    if (!is_here(step) || rules.turn_steps[step].onto != onto) {
      if (is_only) return false;
    } else if (step + 1 < turn.first_step + turn.steps) {
      progress_.emplace_back(number, step + 1);
    } else if (!is_only) {
      return false;
    }
  }
  return true;
}

}  // namespace ridgeline
