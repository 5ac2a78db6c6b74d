#include "engine/scene/sight/recheck.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <memory>
#include <utility>

#include "cull/sight/cull_input.h"
#include "engine/scene/sight/pair_forecast.h"
#include "engine/scheduler/pipeline.h"
#include "engine/sight/line_judge.h"
#include "geometry/sector_index.h"

namespace ridgeline::scene {
namespace {

// The test of a seam looks a millimetre to each side of a line.
constexpr double kNearEditM = 0.01;
// A proof's ground and the line are each within the drift of where the line was.
constexpr double kNearProofM = 2 * SightForecast::kMaxDriftM + kNearEditM;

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
  std::vector<uint32_t> hidden;
  std::vector<MovingPoint> hidden_ends;
  std::vector<float> fractions;
  size_t proved = 0;
  std::vector<Slots> lines;
  std::vector<SweptPair> swept_pairs;  // whose last lines follow `lines` in the batch
  std::vector<Slots> wrong;
};

// Each query is a row. Pairs for which no lasting proof is found become lines of the batch.
class RecheckJob final : public Job {
 public:
  RecheckJob(const Tick& tick, const SightQuestion& question, SightState& state,
             Done<std::vector<Slots>> done)
      : tick_(tick),
        question_(question),
        state_(state),
        done_(std::move(done)),
        forecast_(tick.world, question),
        judge_{tick.world, false, question.curvature, question.options},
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
    const size_t end_line = slice.first_line + worklist.lines.size() + worklist.swept_pairs.size();
    workspace.from.Grow(end_line);
    workspace.to.Grow(end_line);
    for (size_t i = 0; i < worklist.lines.size(); ++i) {
      workspace.from.Set(slice.first_line + i,
                         state_.observers[worklist.lines[i].observer].point.at);
      workspace.to.Set(slice.first_line + i, state_.targets[worklist.lines[i].target].point.at);
    }
    for (size_t line = end_line - worklist.swept_pairs.size();
         const SweptPair& swept : worklist.swept_pairs) {
      workspace.from.Set(line, SetOf(swept.row).run(swept.row.slot).end());
      workspace.to.Set(line++, Facing(swept.row)[swept.other].point.at);
    }
    AppendLines(tick_.world,
                {workspace.from.view().Slice(slice.first_line, end_line),
                 workspace.to.view().Slice(slice.first_line, end_line), false, question_.curvature,
                 question_.options},
                workspace.lines);
  }

  void Complete(const Slice& slice, Workspace& workspace) override {
    Worklist& worklist = worklists_[slice.begin];
    for (size_t i = 0, line = slice.first_line; i < worklist.lines.size(); ++i, ++line) {
      Verdict verdict = workspace.lines.verdicts[line];
      // Neither end is buried, or the pair would not have become a line.
      if (verdict == Verdict::kBlockedOrBuried) verdict = Verdict::kBlocked;
      bool is_visible = verdict == Verdict::kClear;
      if (judge_.Suffices(verdict)) {
        workspace.tally.Count(verdict);
      } else {
        is_visible = judge_
                         .Judge(workspace.from.view()[line], workspace.to.view()[line], verdict,
                                workspace.tally)
                         .status == SightStatus::kVisible;
      }
      Settle(worklist.lines[i], is_visible, worklist);
    }
    const size_t lasting = KeepSweptLines(&workspace.lines.verdicts[slice.first_line], worklist);
    proved_ += worklist.proved + lasting;
    tested_ += worklist.lines.size() - lasting;
    worklist = {.wrong = std::move(worklist.wrong)};
  }

  void Finish(absl::Status status) override {
    std::vector<Slots> wrong;
    for (const Worklist& worklist : worklists_) {
      wrong.insert(wrong.end(), worklist.wrong.begin(), worklist.wrong.end());
    }
    tick_.tally.proved += proved_;
    tick_.tally.tested += tested_;
    Deliver(done_, status, wrong);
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

  // For an observer that stands still.
  void FindEdited(Row row, std::vector<uint32_t>& due) const {
    SectorIndex edits(state_.observers[row.slot].point.at);
    edits.Add(tick_.changes.ground, kNearEditM);
    edits.Add(tick_.changes.features, kNearEditM);
    edits.FindCovered(state_.targets.places(), due);
  }

  // No proof that a pair is hidden rests on a feature.
  void CancelNearEdits(Row row, ExpiryQueue& expiries) const {
    for (const bool of_ground : {true, false}) {
      const std::vector<Aabb>& boxes = of_ground ? tick_.changes.ground : tick_.changes.features;
      if (boxes.empty()) continue;
      SectorIndex edits(SetOf(row)[row.slot].point.at);
      edits.Add(boxes, kNearProofM);
      std::vector<uint32_t> near;
      edits.FindCovered(Facing(row).places(), near);
      for (const uint32_t slot : near) {
        if (of_ground || state_.clear.Has(row.With(slot)))
          expiries.Hasten(slot, ExpiryQueue::kAtOnce);
      }
    }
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
    CancelNearEdits(row, expiries);
    // Whatever rested on a straight run was to expire by its end.
    const double due_s = std::max(now_s_, SetOf(row).run(row.slot).broken_end_s() - state_.epoch_s);
    expiries.TakeDue(std::nextafter(static_cast<float>(due_s), ExpiryQueue::kNever), due);
    for (const uint32_t slot : others.dirty()) expiries.Hasten(slot, ExpiryQueue::kAtOnce);
  }

  void LookOver(Row row, Worklist& worklist) const {
    const Endpoint& own = SetOf(row)[row.slot];
    const EndpointSet& others = Facing(row);
    worklist.hidden.clear();
    worklist.hidden_ends.clear();
    for (const uint32_t slot : worklist.due) {
      const Endpoint& other = others[slot];
      if (!AnswersFor(row, own, other)) continue;
      const Endpoint& observer = row.observes ? own : other;
      const Endpoint& target = row.observes ? other : own;
      if (const std::optional<double> away_s = forecast_.OutOfRangeFor(observer, target)) {
        Keep(row, slot, false, *away_s, worklist);
      } else if (state_.clear.Has(row.With(slot))) {
        const double life_s = forecast_.ClearFor(observer, target);
        if (life_s > 0 || !TrySweptLine(row, slot, worklist))
          KeepOrTest(row, slot, true, life_s, worklist);
      } else {
        worklist.hidden.push_back(slot);
        worklist.hidden_ends.push_back(other.point);
      }
    }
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
    // The factor outweighs the rounding to a float.
    const double due_s = std::min(now_s_ + life_s, 1e30) * (1 - 0x1p-22);
    SetOf(row).expiries(row.slot).Hasten(other, static_cast<float>(due_s));
  }

  const Tick& tick_;
  const SightQuestion& question_;
  SightState& state_;
  const Done<std::vector<Slots>> done_;
  const PairForecast forecast_;
  const LineJudge judge_;
  const double now_s_;

  std::vector<Row> rows_;
  size_t weight_ = 1;
  std::vector<Worklist> worklists_;  // by a slice's first row
  std::atomic<size_t> proved_ = 0;
  std::atomic<size_t> tested_ = 0;
};

}  // namespace

absl::StatusOr<std::vector<Slots>> Recheck(const Tick& tick, const SightQuestion& question,
                                           SightState& state) {
  return Await<std::vector<Slots>>([&](Done<std::vector<Slots>> done) {
    tick.context.pipeline.Submit(
        std::make_unique<RecheckJob>(tick, question, state, std::move(done)), tick.context.control);
  });
}

}  // namespace ridgeline::scene
