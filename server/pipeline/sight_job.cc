#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "cpu_exact/cull_input.h"
#include "server/pipeline/jobs.h"
#include "server/pipeline/line_judge.h"

namespace ridgeline {
namespace {

// Six doubles in; a status, and perhaps four doubles, out, twice over for the reply.
constexpr size_t kBytesPerLine = 56;
constexpr size_t kBytesPerHit = 64 + kBytesPerId;

// Each query is one line of the batch, in order.
class SightJob final : public Job {
 public:
  SightJob(const World& world, SightQuery query, Done<SightAnswer> done)
      : world_(world),
        query_(std::move(query)),
        done_(std::move(done)),
        judge_{world, query_.frame.above_ground, query_.curvature, query_.options,
               query_.want_hits} {
    answer_.statuses.resize(query_.from.size());
    if (query_.want_hits) {
      answer_.hits.Assign(query_.from.size(), NAN);
      answer_.hit_distances_m.assign(query_.from.size(), NAN);
      answer_.hit_features.assign(query_.from.size(), kNothing);
    }
    // It stays 0 for the lines that a culler proves blocked.
    if (query_.options.attenuation.has_value()) answer_.transmittances.resize(query_.from.size());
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
    if (!judge_.Suffices(Verdict::kClear)) clear = 0;
    if (!judge_.Suffices(Verdict::kBlocked)) blocked = 0;
    workspace.tally.culled_clear += clear;
    workspace.tally.culled_blocked += blocked;
    if (clear + blocked == verdicts.size()) return;

    const LineColumns lines = WorkingLines(slice, workspace);
    for (size_t i = 0; i < verdicts.size(); ++i) {
      if (judge_.Suffices(verdicts[i])) continue;
      Record(judge_.Judge(lines.from[i], lines.to[i], verdicts[i], workspace.tally),
             slice.begin + i);
    }
    if (query_.want_hits) query_.frame.FromWorking(answer_.hits, slice.begin, slice.end);
  }

  void Finish(absl::Status status) override { Deliver(done_, status, answer_); }

 private:
  LineColumns WorkingLines(const Slice& slice, const Workspace& workspace) const {
    const bool converted = query_.frame.converter != nullptr;
    const size_t first = converted ? slice.first_line : slice.begin;
    return {(converted ? workspace.from.view() : query_.from).Slice(first, first + slice.size()),
            (converted ? workspace.to.view() : query_.to).Slice(first, first + slice.size()),
            query_.frame.above_ground, query_.curvature, query_.options};
  }

  // Leaves any hit in the working frame.
  void Record(const Judgement& judgement, size_t query) {
    answer_.statuses[query] = judgement.status;
    if (!answer_.transmittances.empty()) answer_.transmittances[query] = judgement.transmittance;
    if (!query_.want_hits || judgement.status != SightStatus::kBlocked) return;
    const SightLine& line = *judgement.line;
    const Hit& hit = judgement.hit;
    answer_.hits.Set(query, world_.ground().ToWorking(line.At(hit.fraction)));
    answer_.hit_distances_m[query] = hit.fraction * world_.ground().Distance(line.from, line.to);
    answer_.hit_features[query] = hit.feature;
  }

  const World& world_;
  const SightQuery query_;
  const Done<SightAnswer> done_;
  const LineJudge judge_;
  SightAnswer answer_;
};

}  // namespace

void Start(Pipeline& pipeline, const World& world, const SightQuery& query,
           const CallControl& control, Done<SightAnswer> done) {
  pipeline.Submit(std::make_unique<SightJob>(world, query, std::move(done)), control);
}

}  // namespace ridgeline
