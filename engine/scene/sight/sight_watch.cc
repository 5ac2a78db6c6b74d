// Where most pairs are in range, dirty ends go through the matrix call, and all other pairs keep
// their verdicts until Recheck finds that they have run out. Where few are, RecheckNeighbours does
// it all. What the terrain leaves clear is then tested against sensors' views and other entities.
#include <algorithm>
#include <utility>

#include "base/status_macros.h"
#include "engine/scene/sight/neighbours.h"
#include "engine/scene/sight/occluders.h"
#include "engine/scene/sight/pair_job.h"
#include "engine/scene/sight/recheck.h"
#include "engine/scene/sight/sensors.h"
#include "engine/scene/watch.h"
#include "engine/scheduler/range_job.h"
#include "engine/sight/matrix.h"

namespace ridgeline::scene {
namespace {

using Form = PairSet::Form;

// In an answer, and on the wire.
constexpr size_t kBytesToTellAPair = sizeof(IdPair) + 20;

void Sort(std::vector<IdPair>& pairs) {
  if (!std::ranges::is_sorted(pairs)) std::ranges::sort(pairs);
}

// Only those that are covered name their ways, since the others need not.
struct EndColumns {
  EndColumns(const EndpointSet& set, std::span<const uint32_t> slots) {
    for (const uint32_t slot : slots) points.Add(set[slot].point.at);
    for (size_t i = 0; i < slots.size(); ++i) {
      if (!set[slots[i]].is_covered) continue;
      way_ids.resize(slots.size());
      way_ids[i] = &set[slots[i]].entity->end().way_id;
    }
  }
  PointColumns view() const { return {points.x, points.y, points.z, way_ids}; }

  Points points;
  std::vector<const std::string*> way_ids;
};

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
  SightWatch(SightQuestion question, Reservation memory)
      : Watch(std::move(memory)), question_(std::move(question)) {}

  absl::Status Update(const Tick& tick, Answer& answer) override {
    answer.approximate = question_.is_approximate();
    const PairTally before = tick.tally;
    absl::Status status = Look(tick, answer);
    knows_nothing_ = !status.ok();
    memory().Force(state_bytes_ + clear_pairs_ * BytesOfAClearPair());
    answer.memory->Force((answer.lost.size() + answer.gained.size()) * kBytesToTellAPair);
    const uint64_t pairs = Pairs();
    tick.tally.kept += pairs - std::min(pairs, tick.tally.proved + tick.tally.tested -
                                                   before.proved - before.tested);
    Sort(answer.lost);
    Sort(answer.gained);
    return status;
  }

  void Snapshot(Answer& answer) const override {
    answer.approximate = question_.is_approximate();
    answer.gained.reserve(clear_pairs_);
    seen_.ForEach([&](Slots pair) { answer.gained.push_back(IdsOf(pair)); });
    Sort(answer.gained);
  }

  void Survey(const std::string& question, std::span<const uint64_t> focus,
              Overview& overview) const override {
    overview.links.push_back({question, /*is_radio=*/false, clear_pairs_});
    std::vector<IdPair>& pairs = overview.links.back().pairs;
    const auto list = [&](Slots pair) { pairs.push_back(IdsOf(pair)); };
    if (clear_pairs_ <= Overview::kMaxListed) return seen_.ForEach(list);

    const auto is_focus = [focus](const Endpoint& end) {
      return end.entity != nullptr && std::ranges::count(focus, end.id) > 0;
    };
    std::vector<uint32_t> targets;
    for (uint32_t target = 0; target < state_.targets.size(); ++target) {
      if (is_focus(state_.targets[target])) targets.push_back(target);
    }
    for (uint32_t observer = 0; observer < state_.observers.size(); ++observer) {
      if (is_focus(state_.observers[observer])) {
        seen_.ForEachOf(observer, list);
        continue;
      }
      for (const uint32_t target : targets) {
        if (seen_.Has({observer, target})) list({observer, target});
      }
    }
  }

 private:
  IdPair IdsOf(Slots pair) const {
    return {state_.observers[pair.observer].id, state_.targets[pair.target].id};
  }

  size_t BytesOfAClearPair() const {
    return kBytesToTellAPair +
           (state_.form == Form::kSparse ? 2 * PairSet::kBytesOfASparsePair : 0);
  }
  // Before so many pairs come to be clear, or to be told of.
  absl::Status ReserveFor(size_t pairs) {
    return memory().Grow(pairs * (BytesOfAClearPair() + kBytesToTellAPair));
  }
  absl::Status ReserveState(Form form, size_t observers, size_t targets, size_t expiry_bytes) {
    const size_t bytes = (observers + targets) * EndpointSet::kBytesOfASlot +
                         3 * PairSet::BytesWhenEmpty(form, observers, targets) + expiry_bytes +
                         blockers_ * Occluders::kBytesOfABlocker;
    RETURN_IF_ERROR(memory().Grow(bytes - std::min(bytes, state_bytes_)));
    state_bytes_ = bytes;
    return absl::OkStatus();
  }

  // Forecasts make a dense question's ticks the cheaper, unless nearly all its pairs are out of
  // range.
  Form FormFor(const Tick& tick, std::span<const Entity* const> observers,
               std::span<const Entity* const> targets) const {
    constexpr size_t kFewPairs = size_t{1} << 22;
    const size_t pairs = observers.size() * targets.size();
    if (pairs > tick.pairs_left.to_keep) return Form::kSparse;
    if (pairs <= kFewPairs) return Form::kDense;
    // The gap keeps it from changing back and forth.
    const double least_share = state_.form == Form::kDense ? 1.0 / 48 : 1.0 / 16;
    return ShareInRange(observers, targets) < least_share ? Form::kSparse : Form::kDense;
  }

  void Dismiss(std::span<const Entity* const> observers, std::span<const Entity* const> targets,
               Answer& answer) {
    for (const uint32_t observer : state_.observers.Dismiss(observers)) {
      state_.clear.ForEachOf(observer, [&](Slots pair) { Flip(pair, answer); });
    }
    if (state_.targets.Dismiss(targets).empty()) return;
    state_.clear.ForEach([&](Slots pair) {
      if (state_.targets[pair.target].entity == nullptr) Flip(pair, answer);
    });
  }

  absl::Status TakeRoll(const Tick& tick, Answer& answer) {
    const std::vector<const Entity*> observers = MembersOf(question_.observers, tick);
    const std::vector<const Entity*> targets = MembersOf(question_.targets, tick);
    blockers_ = question_.blockers.has_value() ? MembersOf(*question_.blockers, tick).size() : 0;
    sifts_ = sifts_ || std::ranges::any_of(observers, [](const Entity* observer) {
               return !observer->spec().sensors.empty();
             });
    Dismiss(observers, targets, answer);
    const Form form = FormFor(tick, observers, targets);
    // Once most of a set's slots are free, they would cost more than a new start does.
    const bool begins_again = form != state_.form ||
                              state_.observers.size() > 2 * observers.size() + 64 ||
                              state_.targets.size() > 2 * targets.size() + 64;
    RETURN_IF_ERROR(ReserveState(
        form, std::max(observers.size(), begins_again ? 0 : state_.observers.size()),
        std::max(targets.size(), begins_again ? 0 : state_.targets.size()), ExpiryBytes()));
    Answer carried;
    if (begins_again) {
      RETURN_IF_ERROR(memory().Grow(clear_pairs_ * 2 * PairSet::kBytesOfASparsePair));
      Snapshot(carried);
      state_ = SightState(form);
      seen_ = PairSet(form);
      occluded_ = PairSet(form);
      clear_pairs_ = carried.gained.size();
      knows_nothing_ = true;
    }
    state_.observers.Admit(observers);
    state_.targets.Admit(targets);
    for (PairSet* pairs : {&state_.clear, &seen_, &occluded_}) {
      pairs->Grow(state_.observers.size(), state_.targets.size());
    }
    for (const auto& [observer, target] : carried.gained) {
      const Slots pair{state_.observers.SlotOf(observer), state_.targets.SlotOf(target)};
      state_.clear.Flip(pair);
      seen_.Flip(pair);
    }
    return absl::OkStatus();
  }

  size_t ExpiryBytes() const {
    if (state_.form == Form::kSparse) return 0;
    return state_.observers.movers().size() * ExpiryQueue::BytesFor(state_.targets.size()) +
           state_.targets.movers().size() * ExpiryQueue::BytesFor(state_.observers.size());
  }

  absl::Status Look(const Tick& tick, Answer& answer) {
    // Beyond this, a float's step would be a fair part of a tick.
    constexpr double kLongestEpochS = 100'000;
    // Entities may come together, or spread, until the other form is the better.
    constexpr uint64_t kTicksBetweenRolls = 256;
    if (knows_nothing_ || tick.roster_changed || tick.number % kTicksBetweenRolls == 0 ||
        (state_.form == Form::kDense && Pairs() > tick.pairs_left.to_keep))
      RETURN_IF_ERROR(TakeRoll(tick, answer));
    const bool starts_afresh = knows_nothing_ || tick.time.to_s - state_.epoch_s > kLongestEpochS;
    if (starts_afresh) {
      state_.epoch_s = tick.time.to_s;
      occluders_ = {};
    }
    state_.observers.Follow(tick, starts_afresh);
    state_.targets.Follow(tick, starts_afresh);
    RETURN_IF_ERROR(state_.form == Form::kDense ? LookAtAll(tick, answer)
                                                : LookAtNeighbours(tick, answer));
    return sifts_ ? Sift(tick, answer) : absl::OkStatus();
  }

  size_t Pairs() const { return state_.observers.members() * state_.targets.members(); }

  absl::Status Correct(PairList& wrong, Answer& answer) {
    ASSIGN_OR_RETURN(const std::vector<Slots> pairs, wrong.Take());
    RETURN_IF_ERROR(ReserveFor(
        std::ranges::count_if(pairs, [this](Slots pair) { return !state_.clear.Has(pair); })));
    for (const Slots pair : pairs) Flip(pair, answer);
    return absl::OkStatus();
  }

  absl::Status LookAtNeighbours(const Tick& tick, Answer& answer) {
    PairList wrong(tick.context);
    RETURN_IF_ERROR(RecheckNeighbours(tick, question_, state_, wrong));
    return Correct(wrong, answer);
  }

  absl::Status LookAtAll(const Tick& tick, Answer& answer) {
    state_.observers.FollowRuns(tick);
    state_.targets.FollowRuns(tick);
    RETURN_IF_ERROR(
        ReserveState(Form::kDense, state_.observers.size(), state_.targets.size(), ExpiryBytes()));
    tick.pairs_left.to_keep -= Pairs();
    PairList wrong(tick.context);
    RETURN_IF_ERROR(Recheck(tick, question_, state_, wrong));
    RETURN_IF_ERROR(Correct(wrong, answer));
    if (!state_.observers.dirty().empty()) {
      RETURN_IF_ERROR(TestAll(tick, state_.observers.dirty(),
                              SlotsOf(state_.targets, [](const Endpoint&) { return true; }),
                              answer));
    }
    if (state_.targets.dirty().empty()) return absl::OkStatus();
    return TestAll(tick,
                   SlotsOf(state_.observers, [](const Endpoint& end) { return !end.is_dirty; }),
                   state_.targets.dirty(), answer);
  }

  absl::Status TestAll(const Tick& tick, std::span<const uint32_t> observers,
                       std::span<const uint32_t> targets, Answer& answer) {
    if (observers.empty() || targets.empty()) return absl::OkStatus();
    const EndColumns from(state_.observers, observers);
    const EndColumns to(state_.targets, targets);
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
    const auto is_watched = [&](Slots pair) {
      const Endpoint& observer = state_.observers[pair.observer];
      const Endpoint& target = state_.targets[pair.target];
      return observer.id != target.id && IsInRange(observer, target);
    };
    const auto is_gained = [&](size_t row, size_t column) {
      return !state_.clear.Has({observers[row], targets[column]}) &&
             is_watched({observers[row], targets[column]});
    };
    size_t gains = 0;
    matrix.ForEachVisible(
        [&](size_t row, size_t column) { gains += static_cast<size_t>(is_gained(row, column)); });
    RETURN_IF_ERROR(ReserveFor(gains));
    // Few pairs are clear, so only the bits that are set are looked at.
    for (size_t row = 0; row < observers.size(); ++row) {
      state_.clear.ForEachOf(observers[row], [&](Slots pair) {
        const int32_t column = column_of[pair.target];
        if (column >= 0 && !(matrix.Has(matrix.visible, row, column) && is_watched(pair)))
          Flip(pair, answer);
      });
    }
    matrix.ForEachVisible([&](size_t row, size_t column) {
      if (is_gained(row, column)) Flip({observers[row], targets[column]}, answer);
    });
    return absl::OkStatus();
  }

  // Changes whether the terrain leaves a pair clear.
  void Flip(Slots pair, Answer& answer) {
    state_.clear.Flip(pair);
    const bool is_clear = state_.clear.Has(pair);
    is_clear ? ++clear_pairs_ : --clear_pairs_;
    if (!is_clear && occluded_.Has(pair)) occluded_.Flip(pair);
    if (is_clear ? !sifts_ : seen_.Has(pair)) FlipSeen(pair, answer);
  }

  void FlipSeen(Slots pair, Answer& answer) {
    seen_.Flip(pair);
    (seen_.Has(pair) ? answer.gained : answer.lost).push_back(IdsOf(pair));
  }

  // Finds which clear pairs are in a sensor's view, and not hidden by an entity.
  absl::Status Sift(const Tick& tick, Answer& answer) {
    if (question_.blockers.has_value()) occluders_.Update(tick, *question_.blockers);
    PairList wrong(tick.context);
    const auto look = [&](size_t begin, size_t end) {
      std::vector<Slots> own;
      for (uint32_t observer = begin; observer < end; ++observer) {
        if (state_.observers[observer].entity == nullptr || !state_.observers[observer].is_placed)
          continue;
        const Sensors sensors(tick, question_, state_.observers[observer]);
        state_.clear.ForEachOf(observer, [&](Slots pair) {
          const bool is_in_view = sensors.Cover(state_.targets[pair.target]);
          const bool is_occluded = is_in_view && question_.blockers.has_value() && IsOccluded(pair);
          if (occluded_.Has(pair) != is_occluded) occluded_.Flip(pair);
          if (seen_.Has(pair) != (is_in_view && !is_occluded)) own.push_back(pair);
        });
      }
      wrong.Add(begin, std::move(own));
    };
    const size_t weight = 4 + clear_pairs_ / std::max<size_t>(state_.observers.size(), 1);
    RETURN_IF_ERROR(RunJob(tick, [&](Finished finished) {
      return std::make_unique<RangeJob>(state_.observers.size(), 0, look, std::move(finished),
                                        weight);
    }));
    ASSIGN_OR_RETURN(const std::vector<Slots> pairs, wrong.Take());
    RETURN_IF_ERROR(memory().Grow(pairs.size() * kBytesToTellAPair));
    for (const Slots pair : pairs) FlipSeen(pair, answer);
    return absl::OkStatus();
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
  // Whether a clear pair may yet be unseen.
  bool sifts_ = question_.blockers.has_value() || !question_.sensors.names.empty();
  SightState state_;
  Occluders occluders_;
  // A clear pair is in one of these, or in neither while it is out of view or has not been sifted.
  PairSet seen_;
  PairSet occluded_;
  size_t clear_pairs_ = 0;
  size_t blockers_ = 0;
  size_t state_bytes_ = 0;  // apart from its clear pairs'
};

}  // namespace

std::unique_ptr<Watch> MakeWatch(const std::string& /*name*/, const SightQuestion& question,
                                 Reservation memory) {
  return std::make_unique<SightWatch>(question, std::move(memory));
}

}  // namespace ridgeline::scene
