#include "engine/scene/sight/neighbours.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "engine/scene/sight/pair_job.h"
#include "engine/scheduler/range_job.h"
#include "geometry/strip_index.h"

namespace ridgeline::scene {
namespace {

class NeighbourJob final : public PairJob {
 public:
  NeighbourJob(const Tick& tick, const SightQuestion& question, const SightState& state,
               std::span<const Slots> pairs, PairList& wrong, Finished finished)
      : PairJob(tick, question, std::move(finished)), state_(state), pairs_(pairs), wrong_(wrong) {}

  size_t queries() const override { return pairs_.size(); }
  size_t bytes() const override { return 0; }

  void Prepare(const Slice& slice, Workspace& workspace) override {
    SetEnds(state_, pairs_.subspan(slice.begin, slice.size()), slice, workspace);
    AppendEnds(slice, slice.size(), workspace);
  }

  void Complete(const Slice& slice, Workspace& workspace) override {
    std::vector<Slots> wrong;
    for (size_t i = 0; i < slice.size(); ++i) {
      const Slots pair = pairs_[slice.begin + i];
      if (IsVisible(state_, pair, slice.first_line + i, workspace) != state_.clear.Has(pair))
        wrong.push_back(pair);
    }
    wrong_.Add(state_.observers.size() + slice.begin, std::move(wrong));
  }

 private:
  const SightState& state_;
  const std::span<const Slots> pairs_;
  PairList& wrong_;
};

double UsualRangeM(const EndpointSet& observers) {
  std::vector<double> ranges_m{0};
  for (size_t slot = 0; slot < observers.size(); slot += 1 + observers.size() / 255) {
    if (observers[slot].is_placed) ranges_m.push_back(observers[slot].range_m);
  }
  const auto middle = ranges_m.begin() + std::ssize(ranges_m) / 2;
  std::ranges::nth_element(ranges_m, middle);
  return *middle;
}

StripIndex IndexOf(const EndpointSet& targets, bool changed_only, double width_m) {
  std::vector<StripIndex::Entry> entries;
  for (uint32_t slot = 0; slot < targets.size(); ++slot) {
    const Endpoint& end = targets[slot];
    if (end.is_placed && (end.has_changed || !changed_only))
      entries.push_back({end.point.at, slot});
  }
  return {std::move(entries), width_m};
}

class NeighbourSearch {
 public:
  NeighbourSearch(const Tick& tick, const SightQuestion& question, const SightState& state)
      : tick_(tick),
        question_(question),
        state_(state),
        all_(IndexOf(state.targets, false, UsualRangeM(state.observers))),
        changed_(IndexOf(state.targets, true, UsualRangeM(state.observers))) {}

  // Clear pairs that have parted are wrong at once, and those in range may be due for a test.
  void LookOver(uint32_t slot, std::vector<Slots>& parted, std::vector<Slots>& due) const {
    const Endpoint& observer = state_.observers[slot];
    state_.clear.ForEachOf(slot, [&](Slots pair) {
      // An end that is not placed has no height, and so is in no range.
      if (!IsInRange(observer, state_.targets[pair.target])) parted.push_back(pair);
    });
    if (!observer.is_placed) return;
    const Vector3& eye = observer.point.at;
    const bool is_near_edit = !tick_.changes.empty() &&
                              tick_.changes.AnyIn(Aabb{eye, eye}.GrownInPlan(observer.range_m + 1));
    (observer.has_changed || is_near_edit ? all_ : changed_)
        .ForEachNear(eye, observer.range_m, [&](const StripIndex::Entry& entry) {
          if (Dot(entry.place - eye, entry.place - eye) > observer.range_m * observer.range_m)
            return;
          const Endpoint& target = state_.targets[entry.number];
          const Slots pair{slot, entry.number};
          if (target.id != observer.id &&
              (observer.has_changed || target.has_changed ||
               tick_.changes.SecondsUnchanged({eye}, {entry.place}, question_.curvature,
                                              state_.clear.Has(pair)) == 0))
            due.push_back(pair);
        });
  }

 private:
  const Tick& tick_;
  const SightQuestion& question_;
  const SightState& state_;
  const StripIndex all_;
  const StripIndex changed_;
};

}  // namespace

double ShareInRange(std::span<const Entity* const> observers,
                    std::span<const Entity* const> targets) {
  constexpr size_t kSamples = 8'192;
  size_t in_range = 0;
  for (size_t i = 0; i < kSamples; ++i) {
    const Entity& observer = *observers[i * observers.size() / kSamples];
    const Entity& target = *targets[i * 2'654'435'761 % targets.size()];
    in_range += static_cast<size_t>(PlanLength(target.centre() - observer.centre()) <=
                                    observer.spec().range_m());
  }
  return static_cast<double>(in_range) / kSamples;
}

absl::Status RecheckNeighbours(const Tick& tick, const SightQuestion& question,
                               const SightState& state, PairList& wrong) {
  // Observers may all have come together since the last tick, and a batch must still be short.
  constexpr size_t kWeightOfAnObserver = 16;
  const NeighbourSearch search(tick, question, state);
  PairList due(tick.context);
  const auto look = [&](size_t begin, size_t end) {
    std::vector<Slots> parted;
    std::vector<Slots> own;
    for (uint32_t slot = begin;
         slot < end && !due.has_failed() && due.size() <= tick.pairs_left.to_test; ++slot) {
      search.LookOver(slot, parted, own);
      if (constexpr size_t kAtOnce = 65'536; own.size() > kAtOnce || slot + 1 == end) {
        due.Add(slot, std::exchange(own, {}));
        wrong.Add(slot, std::exchange(parted, {}));
      }
    }
  };
  RETURN_IF_ERROR(RunJob(tick, [&](Finished finished) {
    return std::make_unique<RangeJob>(state.observers.size(), 0, look, std::move(finished),
                                      kWeightOfAnObserver);
  }));
  if (due.size() > tick.pairs_left.to_test) {
    return absl::ResourceExhaustedError(
        absl::StrFormat("the scene has over %d pairs of observers and targets in range "
                        "(max_scene_pairs); shorten the sensors' ranges, or narrow the groups",
                        tick.context.limits().scene_pairs));
  }
  ASSIGN_OR_RETURN(const std::vector<Slots> pairs, due.Take());
  tick.pairs_left.to_test -= pairs.size();
  tick.tally.tested += pairs.size();
  return RunJob(tick, [&](Finished finished) {
    return std::make_unique<NeighbourJob>(tick, question, state, pairs, wrong, std::move(finished));
  });
}

}  // namespace ridgeline::scene
