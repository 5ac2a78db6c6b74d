#include "engine/scene/sight/pair_job.h"

#include "cull/sight/cull_input.h"
#include "engine/scheduler/pipeline.h"

namespace ridgeline::scene {

absl::Status RunJob(const Tick& tick, const std::function<std::unique_ptr<Job>(Finished)>& make) {
  return Await<bool>([&](const Done<bool>& done) {
           const auto finish = [done](const absl::Status& ran) {
             done(ran.ok() ? absl::StatusOr<bool>(true) : ran);
           };
           tick.context.pipeline.Submit(make(finish), tick.context.control);
         })
      .status();
}

void PairJob::SetEnds(const SightState& state, std::span<const Slots> pairs, const Slice& slice,
                      Workspace& workspace) {
  workspace.from.Grow(slice.first_line + pairs.size());
  workspace.to.Grow(slice.first_line + pairs.size());
  for (size_t i = 0; i < pairs.size(); ++i) {
    workspace.from.Set(slice.first_line + i, state.observers.places()[pairs[i].observer]);
    workspace.to.Set(slice.first_line + i, state.targets.places()[pairs[i].target]);
  }
}

void PairJob::AppendEnds(const Slice& slice, size_t lines, Workspace& workspace) const {
  const size_t end = slice.first_line + lines;
  AppendLines(
      judge_.world,
      {workspace.from.view().Slice(slice.first_line, end),
       workspace.to.view().Slice(slice.first_line, end), false, judge_.curvature, judge_.options},
      workspace.lines);
}

bool PairJob::IsVisible(const SightState& state, Slots pair, size_t line,
                        Workspace& workspace) const {
  Verdict verdict = workspace.lines.verdicts[line];
  // Neither end is buried, or the pair would not have become a line.
  if (verdict == Verdict::kBlockedOrBuried) verdict = Verdict::kBlocked;
  // Only a sparse question's covered ends come here.
  const bool is_covered =
      state.form == PairSet::Form::kSparse &&
      (state.observers[pair.observer].is_covered || state.targets[pair.target].is_covered);
  if (judge_.Suffices(verdict) && !is_covered) {
    workspace.tally.Count(verdict);
    return verdict == Verdict::kClear;
  }
  return judge_
             .Judge(state.observers.PlacedAt(pair.observer), state.targets.PlacedAt(pair.target),
                    verdict, workspace.tally)
             .status == SightStatus::kVisible;
}

}  // namespace ridgeline::scene
