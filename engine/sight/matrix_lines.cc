#include <algorithm>
#include <numeric>

#include "cull/sight/cull_input.h"
#include "engine/scheduler/pipeline.h"
#include "engine/sight/matrix_job.h"

namespace ridgeline {
namespace {

// Query number q is the pair (q / targets, q % targets).
class MatrixLinesJob final : public MatrixJob {
 public:
  explicit MatrixLinesJob(Order order) : MatrixJob(std::move(order)) {}

  size_t queries() const override { return query_.observers.size() * query_.targets.size(); }

  void Prepare(const Slice& slice, Workspace& workspace) override {
    workspace.query_of_line.resize(slice.first_line + slice.size());
    const size_t targets = query_.targets.size();
    // Other jobs of the batch may need the ends that lie before these.
    const size_t room = slice.first_line + std::min(slice.size(), kLinesAtOnce + targets);
    workspace.from.Grow(room);
    workspace.to.Grow(room);
    size_t line = slice.first_line;
    for (size_t pair = slice.begin; pair < slice.end;) {
      const size_t observer = pair / targets;
      const size_t first = pair % targets;
      const size_t end = std::min(targets, first + slice.end - pair);
      const std::span<const int32_t> open = FindOpen(observer, first, end, workspace);
      uint32_t* queries =
          &workspace.query_of_line[workspace.lines.size() + line - slice.first_line];
      const size_t lines =
          PrepareRow(observer, open, observer * targets - slice.begin, queries, line, workspace) -
          line;
      workspace.tally.culled_blocked += end - first - open.size();
      workspace.tally.by_ends += open.size() - lines;
      line += lines;
      pair += end - first;
      if (line - slice.first_line < kLinesAtOnce && pair < slice.end) continue;
      AppendLines(
          world_,
          {workspace.from.view().Slice(slice.first_line, line),
           workspace.to.view().Slice(slice.first_line, line),
           query_.frame.above_ground() && !NamesWays(query_), query_.curvature, query_.options},
          workspace.lines);
      line = slice.first_line;
    }
  }

  void Complete(const Slice& slice, Workspace& workspace) override {
    SightTally& tally = workspace.tally;
    size_t looked_at = 0;
    for (size_t line = slice.first_line; line < slice.end_line; ++line) {
      const Verdict verdict = workspace.lines.verdicts[line];
      // Neither end is buried, or the pair would not have become a line.
      const bool blocked = verdict == Verdict::kBlocked || verdict == Verdict::kBlockedOrBuried;
      if (blocked && !query_.want_details) continue;
      ++looked_at;
      const size_t pair = slice.begin + workspace.query_of_line[line];
      const size_t observer = pair / query_.targets.size();
      const size_t target = pair % query_.targets.size();
      if (judge_.Suffices(verdict)) {
        ++tally.culled_clear;
        Record({SightStatus::kVisible}, observer, target);
      } else {
        Record(judge_.Judge(sets_->observers.placed[observer], sets_->targets.placed[target],
                            verdict, tally),
               observer, target);
      }
    }
    tally.culled_blocked += slice.end_line - slice.first_line - looked_at;
  }

 private:
  // The ends of so many stay in the cache until they are converted, however large the batch.
  static constexpr size_t kLinesAtOnce = 512;

  // Those of the targets [first, end) that no horizon hides from the observer.
  std::span<const int32_t> FindOpen(size_t observer, size_t first, size_t end,
                                    Workspace& workspace) const {
    std::vector<int32_t>& numbers = workspace.scratch;
    numbers.resize(std::max(numbers.size(), end - first));
    if (const auto& own = sets_->observers.horizons; own.has_value() && pipeline_.cpu_culls()) {
      const std::span open(numbers.data(), own->FindUnhidden(observer, *sets_->targets.horizons,
                                                             first, end, numbers.data()));
      ForSome(end - first, pipeline_.spot_check_share(), [&](size_t i) {
        if (std::ranges::binary_search(open, static_cast<int32_t>(first + i))) return;
        workspace.own_check.Note(CheckBlocked(
            world_, LineBetween(sets_->observers.placed[observer].point,
                                sets_->targets.placed[first + i].point, query_.curvature)));
      });
      if (workspace.own_check.mismatch.empty()) return open;
    }
    const std::span all(numbers.data(), end - first);
    std::iota(all.begin(), all.end(), first);
    return all;
  }

  // Writes the ends of the pairs that need a line, from `line` on, and their `queries`, and returns
  // the next line. In the slice, the observer's first pair would be query `first_query`.
  size_t PrepareRow(size_t observer, std::span<const int32_t> open, size_t first_query,
                    uint32_t* queries, size_t line, Workspace& workspace) {
    const PlacedPoint from = sets_->observers.placed[observer];
    const PointColumns targets = sets_->targets.working.view();
    const size_t first_line = line;
    if (wants_every_target_ && from.status == PointStatus::kOk) {
      for (const size_t target : std::exchange(open, {})) {
        queries[line - first_line] = static_cast<uint32_t>(first_query + target);
        workspace.to.Set(line++, targets[target]);
      }
    }
    for (const size_t target : open) {
      if (RecordByEnds(observer, target)) continue;
      queries[line - first_line] = static_cast<uint32_t>(first_query + target);
      workspace.to.Set(line, targets[target]);
      line +=
          static_cast<size_t>(InView(observer, from.point, sets_->targets.placed[target].point));
    }
    workspace.from.Fill(first_line, line, sets_->observers.working.view()[observer]);
    return line;
  }

  // The usual case, whose rows need no look at each pair.
  const bool wants_every_target_ =
      sees_all_round() && std::ranges::all_of(sets_->targets.placed, [](const PlacedPoint& to) {
        return to.status == PointStatus::kOk;
      });
};

}  // namespace

std::unique_ptr<Job> MatrixJob::OfLines(Order order) {
  return std::make_unique<MatrixLinesJob>(std::move(order));
}

}  // namespace ridgeline
