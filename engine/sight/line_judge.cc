#include "engine/sight/line_judge.h"

#include "cpu_exact/sight/corridor.h"

namespace ridgeline {

Judgement LineJudge::Judge(const PlacedPoint& observer, const PlacedPoint& target, Verdict verdict,
                           SightTally& tally, HeadStart head_start) const {
  const bool is_covered = observer.is_covered() || target.is_covered();
  if (is_covered) verdict = Verdict::kUndecided;
  if (const auto status = StatusFromEnds(observer.status, target.status)) {
    ++tally.by_ends;
    return {*status};
  }
  tally.Count(verdict);
  Judgement judgement{verdict == Verdict::kClear ? SightStatus::kVisible : SightStatus::kBlocked,
                      LineBetween(observer.point, target.point, curvature)};
  Interval open;
  if (verdict == Verdict::kUndecided || (verdict != Verdict::kClear && want_hits)) {
    const SightTest test{options.classes, SampleSteps(observer.point, target.point, options),
                         want_hits, is_covered ? HeadStart{} : head_start,
                         /*finds_ground_normal=*/false};
    const CorridorSight sight =
        is_covered
            ? TestFromCorridors(world, *judgement.line, {observer.corridor, target.corridor}, test)
            : CorridorSight{TestSight(world, *judgement.line, test)};
    judgement.status = sight.result.status;
    judgement.hit = sight.result.hit;
    open = sight.open;
  }
  if (judgement.status == SightStatus::kBlocked) judgement.transmittance = 0;
  if (judgement.status == SightStatus::kVisible && !proofs.clear_is_answer) {
    judgement.transmittance = Transmittance(world, *judgement.line, open, options);
    if (judgement.transmittance < options.min_transmittance) {
      judgement.status = SightStatus::kObscured;
    }
  }
  return judgement;
}

}  // namespace ridgeline
