// Dirty ends go through the matrix call, and all other pairs keep their verdicts until Recheck
// finds that they have run out. What the terrain leaves clear is then tested against other
// entities.
#include <algorithm>
#include <bit>
#include <utility>

#include "base/status_macros.h"
#include "engine/scene/sight/occluders.h"
#include "engine/scene/sight/recheck.h"
#include "engine/scene/watch.h"
#include "engine/scheduler/pipeline.h"
#include "engine/scheduler/range_job.h"
#include "engine/sight/matrix.h"

namespace ridgeline::scene {
namespace {

void Sort(std::vector<IdPair>& pairs) {
  if (!std::ranges::is_sorted(pairs)) std::ranges::sort(pairs);
}

Points PointsOf(const EndpointSet& set, std::span<const uint32_t> slots) {
  Points points;
  for (const uint32_t slot : slots) points.Add(set[slot].point.at);
  return points;
}

template <typename Wanted>
std::vector<uint32_t> SlotsOf(const EndpointSet& set, Wanted wanted) {
  std::vector<uint32_t> slots;
  for (uint32_t slot = 0; slot < set.size(); ++slot) {
    if (set[slot].entity != nullptr && wanted(set[slot])) slots.push_back(slot);
  }
  return slots;
}

class SightWatch final : public Watch {
 public:
  explicit SightWatch(SightQuestion question) : question_(std::move(question)) {}

  absl::Status Update(const Tick& tick, Answer& answer) override {
    answer.approximate = question_.is_approximate();
    if (knows_nothing_ || tick.roster_changed) TakeRoll(tick, answer);
    const PairTally before = tick.tally;
    absl::Status status = Look(tick, answer);
    knows_nothing_ = !status.ok();
    const uint64_t pairs = state_.observers.members() * state_.targets.members();
    tick.tally.kept += pairs - std::min(pairs, tick.tally.proved + tick.tally.tested -
                                                   before.proved - before.tested);
    Sort(answer.lost);
    Sort(answer.gained);
    return status;
  }

  void Snapshot(Answer& answer) const override {
    answer.approximate = question_.is_approximate();
    seen_.ForEach([&](Slots pair) { answer.gained.push_back(IdsOf(pair)); });
    Sort(answer.gained);
  }

 private:
  IdPair IdsOf(Slots pair) const {
    return {state_.observers[pair.observer].id, state_.targets[pair.target].id};
  }

  void TakeRoll(const Tick& tick, Answer& answer) {
    const std::vector<const Entity*> observers = MembersOf(question_.observers, tick);
    const std::vector<const Entity*> targets = MembersOf(question_.targets, tick);
    for (const uint32_t observer : state_.observers.Dismiss(observers)) {
      state_.clear.ForEachOf(observer, [&](Slots pair) { Flip(pair, answer); });
    }
    for (const uint32_t target : state_.targets.Dismiss(targets)) {
      for (uint32_t observer = 0; observer < state_.observers.size(); ++observer) {
        if (state_.clear.Has({observer, target})) Flip({observer, target}, answer);
      }
    }
    // Once most of a set's slots are free, they would cost more than a new start does.
    const auto is_sparse = [](const EndpointSet& set, size_t members) {
      return set.size() > 2 * members + 64;
    };
    Answer carried;
    if (is_sparse(state_.observers, observers.size()) ||
        is_sparse(state_.targets, targets.size())) {
      Snapshot(carried);
      state_ = {};
      seen_ = occluded_ = {};
      knows_nothing_ = true;
    }
    state_.observers.Admit(observers);
    state_.targets.Admit(targets);
    for (PairBits* bits : {&state_.clear, &seen_, &occluded_}) {
      bits->Grow(state_.observers.size(), state_.targets.size());
    }
    for (const auto& [observer, target] : carried.gained) {
      const Slots pair{state_.observers.SlotOf(observer), state_.targets.SlotOf(target)};
      state_.clear.Flip(pair);
      seen_.Flip(pair);
    }
  }

  absl::Status Look(const Tick& tick, Answer& answer) {
    // Beyond this, a float's step would be a fair part of a tick.
    constexpr double kLongestEpochS = 100'000;
    const bool starts_afresh = knows_nothing_ || tick.time.to_s - state_.epoch_s > kLongestEpochS;
    if (starts_afresh) {
      state_.epoch_s = tick.time.to_s;
      occluders_ = {};
    }
    state_.observers.Follow(tick, starts_afresh);
    state_.targets.Follow(tick, starts_afresh);

    ASSIGN_OR_RETURN(const std::vector<Slots> wrong, Recheck(tick, question_, state_));
    for (const Slots pair : wrong) Flip(pair, answer);
    if (!state_.observers.dirty().empty()) {
      RETURN_IF_ERROR(TestAll(tick, state_.observers.dirty(),
                              SlotsOf(state_.targets, [](const Endpoint&) { return true; }),
                              answer));
    }
    if (!state_.targets.dirty().empty()) {
      RETURN_IF_ERROR(TestAll(
          tick, SlotsOf(state_.observers, [](const Endpoint& end) { return !end.is_dirty; }),
          state_.targets.dirty(), answer));
    }
    return question_.blockers.has_value() ? LookPastEntities(tick, answer) : absl::OkStatus();
  }

  absl::Status TestAll(const Tick& tick, std::span<const uint32_t> observers,
                       std::span<const uint32_t> targets, Answer& answer) {
    if (observers.empty() || targets.empty()) return absl::OkStatus();
    const Points from = PointsOf(state_.observers, observers);
    const Points to = PointsOf(state_.targets, targets);
    MatrixQuery query{.observers = from.view(),
                      .targets = to.view(),
                      .frame = Frame::Working(),
                      .curvature = question_.curvature,
                      .max_range_m = 0,
                      .options = question_.options};
    for (const uint32_t slot : observers) {
      query.max_range_m = std::max(query.max_range_m, state_.observers[slot].range_m);
    }
    ASSIGN_OR_RETURN(const MatrixAnswer matrix, tick.context.RunAndWait(query));
    tick.tally.tested += observers.size() * targets.size();
    std::vector<int32_t> column_of(state_.targets.size(), -1);
    for (size_t column = 0; column < targets.size(); ++column) {
      column_of[targets[column]] = static_cast<int32_t>(column);
    }
    for (size_t row = 0; row < observers.size(); ++row) {
      const auto is_watched = [&](Slots pair) {
        const Endpoint& observer = state_.observers[pair.observer];
        const Endpoint& target = state_.targets[pair.target];
        return observer.id != target.id && IsInRange(observer, target);
      };
      // Few pairs are clear, so only the bits that are set are looked at.
      state_.clear.ForEachOf(observers[row], [&](Slots pair) {
        const int32_t column = column_of[pair.target];
        if (column >= 0 && !(matrix.Has(matrix.visible, row, column) && is_watched(pair))) {
          Flip(pair, answer);
        }
      });
      for (size_t byte = 0; byte < matrix.row_bytes; ++byte) {
        for (unsigned bits = matrix.visible[row * matrix.row_bytes + byte]; bits != 0;
             bits &= bits - 1) {
          const Slots pair{observers[row], targets[8 * byte + std::countr_zero(bits)]};
          if (!state_.clear.Has(pair) && is_watched(pair)) Flip(pair, answer);
        }
      }
    }
    return absl::OkStatus();
  }

  // Changes whether the terrain leaves a pair clear.
  void Flip(Slots pair, Answer& answer) {
    state_.clear.Flip(pair);
    const bool is_clear = state_.clear.Has(pair);
    if (!is_clear && occluded_.Has(pair)) occluded_.Flip(pair);
    if (is_clear ? !question_.blockers.has_value() : seen_.Has(pair)) FlipSeen(pair, answer);
  }

  void FlipSeen(Slots pair, Answer& answer) {
    seen_.Flip(pair);
    (seen_.Has(pair) ? answer.gained : answer.lost).push_back(IdsOf(pair));
  }

  absl::Status LookPastEntities(const Tick& tick, Answer& answer) {
    occluders_.Update(tick, *question_.blockers);
    std::vector<std::vector<Slots>> wrong(state_.observers.size());
    const auto look = [&](size_t begin, size_t end) {
      for (uint32_t observer = begin; observer < end; ++observer) {
        state_.clear.ForEachOf(observer, [&](Slots pair) {
          const bool is_occluded = IsOccluded(pair);
          if (occluded_.Has(pair) != is_occluded) occluded_.Flip(pair);
          if (seen_.Has(pair) == is_occluded) wrong[observer].push_back(pair);
        });
      }
    };
    absl::Status status = Await<bool>([&](const Done<bool>& done) {
                            auto finish = [done](const absl::Status& ran) {
                              done(ran.ok() ? absl::StatusOr<bool>(true) : ran);
                            };
                            tick.context.pipeline.Submit(
                                std::make_unique<RangeJob>(wrong.size(), 0, look, std::move(finish),
                                                           1 + state_.targets.size() / 16),
                                tick.context.control);
                          }).status();
    for (const std::vector<Slots>& pairs : wrong) {
      for (const Slots pair : pairs) FlipSeen(pair, answer);
    }
    return status;
  }

  bool IsOccluded(Slots pair) const {
    const Endpoint& observer = state_.observers[pair.observer];
    const Endpoint& target = state_.targets[pair.target];
    const auto is_same = [](const Endpoint& end) {
      return !end.is_dirty && !end.entity->is_stirred();
    };
    const bool was_occluded = occluded_.Has(pair);
    const bool is_known = (was_occluded || seen_.Has(pair)) && is_same(observer) && is_same(target);
    if (is_known && !occluders_.MayHaveChanged(observer, target)) return was_occluded;
    return occluders_.Blocks(observer, target, question_.curvature);
  }

  const SightQuestion question_;
  bool knows_nothing_ = true;  // at first, and after a tick that failed
  SightState state_;
  Occluders occluders_;
  // A clear pair is in one of these, or in neither until it has been tested against the occluders.
  PairBits seen_;
  PairBits occluded_;
};

}  // namespace

std::unique_ptr<Watch> MakeWatch(const std::string& /*name*/, const SightQuestion& question) {
  return std::make_unique<SightWatch>(question);
}

}  // namespace ridgeline::scene
