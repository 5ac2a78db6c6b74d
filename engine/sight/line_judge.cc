#include "engine/sight/line_judge.h"

#include "cpu_exact/placement.h"
#include "cpu_exact/sight/sight_tester.h"

namespace ridgeline {

Judgement LineJudge::Judge(const Vector3& from, const Vector3& to, Verdict verdict,
                           SightTally& tally) const {
  const PlacedPoint observer = Place(world, from, above_ground);
  const PlacedPoint target = Place(world, to, above_ground);
  if (const auto status = StatusFromEnds(observer.status, target.status)) {
    ++tally.by_ends;
    return {*status};
  }
  tally.Count(verdict);
  Judgement judgement{verdict == Verdict::kClear ? SightStatus::kVisible : SightStatus::kBlocked,
                      LineBetween(observer.point, target.point, curvature)};
  // A proof that a line is blocked does not say where it is blocked first.
  if (verdict == Verdict::kUndecided || (verdict != Verdict::kClear && want_hits)) {
    const SightResult result = TestSight(
        world, *judgement.line, {options.classes, SampleSteps(from, to, options), want_hits});
    judgement.status = result.status;
    judgement.hit = result.hit;
  }
  if (judgement.status == SightStatus::kBlocked) judgement.transmittance = 0;
  if (judgement.status == SightStatus::kVisible && !proofs.clear_is_answer) {
    judgement.transmittance =
        Transmittance(world, *judgement.line, options.classes, options.visibility_m);
    if (judgement.transmittance < options.min_transmittance) {
      judgement.status = SightStatus::kObscured;
    }
  }
  return judgement;
}

}  // namespace ridgeline
