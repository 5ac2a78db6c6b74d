#include "engine/scene/sight/recheck.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <memory>
#include <utility>

#include "engine/scene/sight/pair_forecast.h"
#include "engine/scene/sight/pair_job.h"
#include "geometry/sector_index.h"

namespace ridgeline::scene {
namespace {

// One end, and the pairs that it answers for.
struct Row {
  Slots With(uint32_t other) const { return observes ? Slots{slot, other} : Slots{other, slot}; }

  uint32_t slot;
  bool observes;
};

// A pair that is clear for the rest of its row's straight run, if the first and last lines of that
// are.
struct SweptPair {
  Row row;
  uint32_t other;
  uint32_t first_line;
};

// What one slice works with.
struct Worklist {
  std::vector<uint32_t> due;
  std::vector<uint32_t> clear;
  std::vector<uint32_t> hidden;
  std::vector<MovingPoint> hidden_ends;
  std::vector<float> fractions;
  size_t proved = 0;
  std::vector<Slots> lines;
  std::vector<SweptPair> swept_pairs;  // whose last lines follow `lines` in the batch
  std::vector<Slots> wrong;
};

// Each query is a row. Pairs for which no lasting proof is found become lines of the batch.
class RecheckJob final : public PairJob {
 public:
  RecheckJob(const Tick& tick, const SightQuestion& question, SightState& state, PairList& wrong,
             Finished finished)
      : PairJob(tick, question, std::move(finished)),
        tick_(tick),
        question_(question),
        state_(state),
        wrong_(wrong),
        forecast_(tick.world, question),
        now_s_(tick.time.to_s - state.epoch_s) {
    for (uint32_t slot = 0; slot < state.observers.size(); ++slot) {
      const Endpoint& end = state.observers[slot];
      if (end.is_placed && (end.moves() || (!end.is_dirty && !tick.changes.empty()))) {
        rows_.push_back({slot, true});
      }
    }
    for (const uint32_t slot : state.targets.movers()) rows_.push_back({slot, false});
    worklists_.resize(rows_.size());
    size_t pairs = 0;
    for (const Row row : rows_) pairs += Facing(row).size();
    weight_ = 1 + pairs / std::max<size_t>(4 * rows_.size(), 1);
  }

  size_t queries() const override { return rows_.size(); }
  size_t weight() const override { return weight_; }
  size_t bytes() const override { return rows_.size() * sizeof(Worklist); }

  void Prepare(const Slice& slice, Workspace& workspace) override {
    Worklist& worklist = worklists_[slice.begin];
    for (const Row row : std::span(rows_).subspan(slice.begin, slice.size())) {
      worklist.due.clear();
      SetOf(row)[row.slot].moves() ? TakeExpired(row, worklist.due) : FindEdited(row, worklist.due);
      LookOver(row, worklist);
    }
    SetEnds(state_, worklist.lines, slice, workspace);
    const size_t lines = worklist.lines.size() + worklist.swept_pairs.size();
    workspace.from.Grow(slice.first_line + lines);
    workspace.to.Grow(slice.first_line + lines);
    for (size_t line = slice.first_line + worklist.lines.size();
         const SweptPair& swept : worklist.swept_pairs) {
      workspace.from.Set(line, SetOf(swept.row).run(swept.row.slot).end());
      workspace.to.Set(line++, Facing(swept.row)[swept.other].point.at);
    }
    AppendEnds(slice, lines, workspace);
  }

  [[gnu::flatten]] void Complete(const Slice& slice, Workspace& workspace) override {
    Worklist& worklist = worklists_[slice.begin];
    for (size_t i = 0; i < worklist.lines.size(); ++i)
      Settle(worklist.lines[i],
             IsVisible(state_, worklist.lines[i], slice.first_line + i, workspace), worklist);
    const size_t lasting = KeepSweptLines(&workspace.lines.verdicts[slice.first_line], worklist);
    std::atomic_ref(tick_.tally.proved) += worklist.proved + lasting;
    std::atomic_ref(tick_.tally.tested) += worklist.lines.size() - lasting;
    wrong_.Add(slice.begin, std::exchange(worklist, {}).wrong);
  }

 private:
  EndpointSet& SetOf(Row row) const { return row.observes ? state_.observers : state_.targets; }
  const EndpointSet& Facing(Row row) const {
    return row.observes ? state_.targets : state_.observers;
  }

  bool AnswersFor(Row row, const Endpoint& own, const Endpoint& other) const {
    return other.is_placed && !other.is_dirty && other.id != own.id &&
           (!other.moves() || (row.observes && own.moves()));
  }

  void Settle(Slots pair, bool is_clear, Worklist& worklist) const {
    if (state_.clear.Has(pair) != is_clear) worklist.wrong.push_back(pair);
  }

  // Returns how many of the worklist's swept lines had both their edges proved clear, and so last.
  size_t KeepSweptLines(const Verdict* verdicts, const Worklist& worklist) const {
    size_t lasting = 0;
    for (size_t last_line = worklist.lines.size(); const SweptPair& swept : worklist.swept_pairs) {
      const bool lasts =
          verdicts[last_line++] == Verdict::kClear && verdicts[swept.first_line] == Verdict::kClear;
      Expire(swept.row, swept.other, lasts ? LeftOfRun(swept.row) : 0);
      lasting += static_cast<size_t>(lasts);
    }
    return lasting;
  }

  // Calls `visit(slot, seconds)` for the row's pairs whose verdicts an edit may end in that time.
  template <typename Visit>
  void ForEachEdited(Row row, double reach_m, Visit visit) const {
    if (tick_.changes.empty()) return;
    const Endpoint& own = SetOf(row)[row.slot];
    SectorIndex edits(own.point.at);
    edits.Add(tick_.changes.boxes(), reach_m);
    std::vector<uint32_t> near;
    edits.FindCovered(Facing(row).places(), near);
    for (const uint32_t slot : near) {
      const Endpoint& other = Facing(row)[slot];
      if (!AnswersFor(row, own, other)) continue;
      const double seconds = tick_.changes.SecondsUnchanged(
          own.point, other.point, question_.curvature, state_.clear.Has(row.With(slot)),
          edits.BoxesToward(other.point.at));
      if (seconds != HUGE_VAL) visit(slot, seconds);
    }
  }

  // For an observer that stands still.
  void FindEdited(Row row, std::vector<uint32_t>& due) const {
    ForEachEdited(row, ChangeIndex::kNearLineM,
                  [&](uint32_t slot, double /*seconds*/) { due.push_back(slot); });
  }

  void TakeExpired(Row row, std::vector<uint32_t>& due) const {
    const EndpointSet& others = Facing(row);
    ExpiryQueue& expiries = SetOf(row).expiries(row.slot);
    expiries.Grow(others.size());
    if (SetOf(row)[row.slot].is_dirty) {
      for (size_t slot = 0; slot < others.size(); ++slot)
        expiries.Hasten(slot, ExpiryQueue::kAtOnce);
      return;
    }
    ForEachEdited(row, ChangeIndex::kNearProofM, [&](uint32_t slot, double seconds) {
      expiries.Hasten(slot, DueIn(seconds - TemporalBound::kSlackS));
    });
    // Whatever rested on a straight run was to expire by its end.
    const double due_s = std::max(now_s_, SetOf(row).run(row.slot).broken_end_s() - state_.epoch_s);
    expiries.TakeDue(std::nextafter(static_cast<float>(due_s), ExpiryQueue::kNever), due);
    for (const uint32_t slot : others.dirty()) expiries.Hasten(slot, ExpiryQueue::kAtOnce);
  }

  // With no branch, since which pairs are clear is as good as random.
  void PartByVerdict(Row row, Worklist& worklist) const {
    worklist.clear.resize(worklist.due.size());
    worklist.hidden.resize(worklist.due.size());
    size_t clear = 0;
    for (size_t i = 0; i < worklist.due.size(); ++i) {
      worklist.clear[clear] = worklist.hidden[i - clear] = worklist.due[i];
      clear += static_cast<size_t>(state_.clear.Has(row.With(worklist.due[i])));
    }
    worklist.clear.resize(clear);
    worklist.hidden.resize(worklist.due.size() - clear);
  }

  [[gnu::flatten]] void LookOver(Row row, Worklist& worklist) const {
    const Endpoint& own = SetOf(row)[row.slot];
    const EndpointSet& others = Facing(row);
    const auto is_open = [&](uint32_t slot) {
      const Endpoint& other = others[slot];
      if (!AnswersFor(row, own, other)) return false;
      const std::optional<double> away_s =
          row.observes ? forecast_.OutOfRangeFor(own, other) : forecast_.OutOfRangeFor(other, own);
      if (away_s.has_value()) Keep(row, slot, false, *away_s, worklist);
      return !away_s.has_value();
    };
    std::erase_if(worklist.due, std::not_fn(is_open));
    PartByVerdict(row, worklist);
    for (const uint32_t slot : worklist.clear) {
      const Endpoint& other = others[slot];
      const double life_s = !own.is_aloft  ? 0
                            : row.observes ? forecast_.ClearFor(own, other)
                                           : forecast_.ClearFor(other, own);
      if (life_s > 0 || !TrySweptLine(row, slot, worklist))
        KeepOrTest(row, slot, true, life_s, worklist);
    }
    worklist.hidden_ends.clear();
    for (const uint32_t slot : worklist.hidden) worklist.hidden_ends.push_back(others[slot].point);
    worklist.fractions.resize(worklist.hidden.size());
    forecast_.lines().Aim(own.point, worklist.hidden_ends, worklist.fractions);
    for (size_t i = 0; i < worklist.hidden.size(); ++i) {
      const float t = worklist.fractions[i];
      const double life_s =
          t < 0 ? 0 : forecast_.lines().BlockedFor(own.point, worklist.hidden_ends[i], t);
      KeepOrTest(row, worklist.hidden[i], false, life_s, worklist);
    }
  }

  double LeftOfRun(Row row) const { return SetOf(row).run(row.slot).end_s() - tick_.time.to_s; }

  bool TrySweptLine(Row row, uint32_t slot, Worklist& worklist) const {
    // One that has failed is likely to fail again.
    constexpr uint64_t kTicksBetweenTries = 4;
    const StraightRun& run = SetOf(row).run(row.slot);
    const Endpoint& other = Facing(row)[slot];
    if (!run.is_long() || other.moves() ||
        (!run.is_new() && (tick_.number + slot) % kTicksBetweenTries != 0)) {
      return false;
    }
    if (!forecast_.IsClearOnTheWay(other, SetOf(row)[row.slot], run.end(), LeftOfRun(row))) {
      return false;
    }
    worklist.swept_pairs.push_back({row, slot, static_cast<uint32_t>(worklist.lines.size())});
    worklist.lines.push_back(row.With(slot));
    return true;
  }

  // A proof too short to last until the next tick still gives this one's verdict.
  void KeepOrTest(Row row, uint32_t other, bool is_clear, double life_s, Worklist& worklist) const {
    if (life_s > 0) return Keep(row, other, is_clear, life_s, worklist);
    worklist.lines.push_back(row.With(other));
    Expire(row, other, 0);
  }

  void Keep(Row row, uint32_t other, bool is_clear, double life_s, Worklist& worklist) const {
    Settle(row.With(other), is_clear, worklist);
    Expire(row, other, life_s - TemporalBound::kSlackS);
    ++worklist.proved;
  }

  void Expire(Row row, uint32_t other, double life_s) const {
    if (!SetOf(row)[row.slot].moves()) return;
    if (life_s < question_.far_period_s) {
      const double far_s =
          TimeToClose(Facing(row)[other], SetOf(row)[row.slot], question_.far_range_m);
      life_s = std::max(life_s, std::min(question_.far_period_s, far_s - TemporalBound::kSlackS));
    }
    SetOf(row).expiries(row.slot).Hasten(other, DueIn(life_s));
  }

  // The factor outweighs the rounding to a float.
  float DueIn(double life_s) const {
    return static_cast<float>(std::clamp(now_s_ + life_s, 0.0, 1e30) * (1 - 0x1p-22));
  }

  const Tick& tick_;
  const SightQuestion& question_;
  SightState& state_;
  PairList& wrong_;
  const PairForecast forecast_;
  const double now_s_;

  std::vector<Row> rows_;
  size_t weight_ = 1;
  std::vector<Worklist> worklists_;  // by a slice's first row
};

}  // namespace

absl::Status Recheck(const Tick& tick, const SightQuestion& question, SightState& state,
                     PairList& wrong) {
  return RunJob(tick, [&](Finished finished) {
    return std::make_unique<RecheckJob>(tick, question, state, wrong, std::move(finished));
  });
}

}  // namespace ridgeline::scene
