#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "cpu_exact/cull_input.h"
#include "cpu_exact/placement.h"
#include "cpu_exact/sight_tester.h"
#include "server/pipeline/jobs.h"

namespace ridgeline {
namespace {

// Six doubles in; a status, and perhaps four doubles, out, twice over for the reply.
constexpr size_t kBytesPerLine = 56;
constexpr size_t kBytesPerHit = 64;

// Each query is one line of the batch, in order.
class SightJob final : public Job {
 public:
  SightJob(const World& world, SightQuery query, Done<SightAnswer> done)
      : world_(world), query_(std::move(query)), done_(std::move(done)) {
    answer_.statuses.resize(query_.from.size());
    if (query_.want_hits) {
      answer_.hits.Assign(query_.from.size(), NAN);
      answer_.hit_distances_m.assign(query_.from.size(), NAN);
    }
  }

  size_t queries() const override { return query_.from.size(); }
  size_t bytes() const override {
    return queries() * (kBytesPerLine + (query_.want_hits ? kBytesPerHit : 0));
  }

  void Prepare(const Slice& slice, Workspace& workspace) override {
    if (query_.frame.converter != nullptr) {
      workspace.from.Write(slice.first_line,
                           query_.frame.ToWorking(query_.from.Slice(slice.begin, slice.end)));
      workspace.to.Write(slice.first_line,
                         query_.frame.ToWorking(query_.to.Slice(slice.begin, slice.end)));
    }
    AppendLines(world_, WorkingLines(slice, workspace), workspace.lines);
  }

  void Complete(const Slice& slice, Workspace& workspace) override {
    const auto verdicts =
        std::span(workspace.lines.verdicts).subspan(slice.first_line, slice.size());
    const auto statuses = std::span(answer_.statuses).subspan(slice.begin, slice.size());
    // This pass has no branches; the next corrects the few lines that it gets wrong.
    size_t clear = 0;
    size_t blocked = 0;
    for (size_t i = 0; i < verdicts.size(); ++i) {
      statuses[i] = verdicts[i] == Verdict::kClear ? SightStatus::kVisible : SightStatus::kBlocked;
      clear += static_cast<size_t>(verdicts[i] == Verdict::kClear);
      blocked += static_cast<size_t>(verdicts[i] == Verdict::kBlocked);
    }
    workspace.tally.culled_clear += clear;
    workspace.tally.culled_blocked += blocked;

    const LineColumns lines = WorkingLines(slice, workspace);
    if (clear + blocked < verdicts.size()) {
      for (size_t i = 0; i < verdicts.size(); ++i) {
        if (IsFinal(verdicts[i])) continue;
        statuses[i] = Settle(lines, i, verdicts[i], slice.begin + i, workspace.tally);
      }
    }
    if (query_.want_hits) FindHits(lines, verdicts, slice.begin);
  }

  void Finish(absl::Status status) override { Deliver(done_, status, answer_); }

 private:
  LineColumns WorkingLines(const Slice& slice, const Workspace& workspace) const {
    const bool converted = query_.frame.converter != nullptr;
    const size_t first = converted ? slice.first_line : slice.begin;
    return {(converted ? workspace.from.view() : query_.from).Slice(first, first + slice.size()),
            (converted ? workspace.to.view() : query_.to).Slice(first, first + slice.size()),
            query_.frame.above_ground, query_.curvature};
  }

  SightStatus Settle(const LineColumns& lines, size_t i, Verdict verdict, size_t query,
                     SightTally& tally) {
    const PlacedPoint from = Place(world_, lines.from[i], lines.above_ground);
    const PlacedPoint to = Place(world_, lines.to[i], lines.above_ground);
    if (const auto status = StatusFromEnds(from.status, to.status)) {
      ++tally.by_ends;
      return *status;
    }
    if (verdict == Verdict::kBlockedOrBuried) {
      ++tally.culled_blocked;
      return SightStatus::kBlocked;
    }
    ++tally.exact;
    return Test(from.point, to.point, query);
  }

  // Leaves any hit in the working frame.
  SightStatus Test(const GridPoint& from, const GridPoint& to, size_t query) {
    const SightLine line = LineBetween(world_.ground(), from, to, query_.curvature);
    const SightResult result = TestSight(world_, line);
    if (query_.want_hits && result.status == SightStatus::kBlocked) {
      answer_.hits.Set(query, world_.ground().ToWorking(line.At(result.hit_fraction)));
      answer_.hit_distances_m[query] = result.hit_fraction * world_.ground().Distance(from, to);
    }
    return result.status;
  }

  // A culler's proof that a line is blocked does not say where it is blocked first.
  void FindHits(const LineColumns& lines, std::span<const Verdict> verdicts, size_t first_query) {
    for (size_t i = 0; i < verdicts.size(); ++i) {
      const bool blocked = answer_.statuses[first_query + i] == SightStatus::kBlocked;
      if (!blocked || verdicts[i] == Verdict::kUndecided) continue;
      Test(Place(world_, lines.from[i], lines.above_ground).point,
           Place(world_, lines.to[i], lines.above_ground).point, first_query + i);
    }
    if (query_.frame.converter == nullptr) return;
    Points hits(answer_.hits.view().Slice(first_query, first_query + verdicts.size()));
    query_.frame.converter->FromWorking(hits);
    answer_.hits.Write(first_query, hits);
  }

  const World& world_;
  const SightQuery query_;
  const Done<SightAnswer> done_;
  SightAnswer answer_;
};

}  // namespace

void Start(Pipeline& pipeline, const World& world, const SightQuery& query,
           const CallControl& control, Done<SightAnswer> done) {
  pipeline.Submit(std::make_unique<SightJob>(world, query, std::move(done)), control);
}

}  // namespace ridgeline
