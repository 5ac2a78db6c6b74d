// PairJob: a job of a tick, whose lines are between a sight question's placed ends.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <utility>

#include "engine/scene/sight/pair_list.h"
#include "engine/scene/sight/sight_state.h"
#include "engine/scheduler/job.h"
#include "engine/sight/line_judge.h"

namespace ridgeline::scene {

using Finished = std::function<void(absl::Status)>;

// Runs the job that `make` returns, and waits for it.
absl::Status RunJob(const Tick& tick, const std::function<std::unique_ptr<Job>(Finished)>& make);

class PairJob : public Job {
 public:
  void Finish(absl::Status status) final { finished_(std::move(status)); }

 protected:
  PairJob(const Tick& tick, const SightQuestion& question, Finished finished)
      : judge_{tick.world, false, question.curvature, question.options},
        finished_(std::move(finished)) {}

  // As the slice's first lines.
  static void SetEnds(const SightState& state, std::span<const Slots> pairs, const Slice& slice,
                      Workspace& workspace);
  // Hands over the lines whose ends have been set.
  void AppendEnds(const Slice& slice, size_t lines, Workspace& workspace) const;
  bool IsVisible(const SightState& state, Slots pair, size_t line, Workspace& workspace) const;

 private:
  const LineJudge judge_;
  const Finished finished_;
};

}  // namespace ridgeline::scene
