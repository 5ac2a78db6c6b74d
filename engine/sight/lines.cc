#include "engine/sight/lines.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "cpu_exact/sight/head_starts.h"
#include "cpu_exact/sight/plain_hits.h"
#include "cull/sight/cull_input.h"
#include "engine/checks.h"
#include "engine/scheduler/pipeline.h"
#include "engine/scheduler/range_job.h"
#include "engine/sight/line_judge.h"
#include "engine/sight/line_order.h"

namespace ridgeline {
namespace {

// Six doubles in; a status, and perhaps four doubles, out, twice over for the reply.
constexpr size_t kBytesPerLine = 56;
constexpr size_t kBytesPerHit = 64 + kBytesPerId;

bool NamesWays(const SightQuery& query) {
  return !query.from.way_ids.empty() || !query.to.way_ids.empty();
}

size_t BytesHeld(const SightQuery& query, bool is_sorted) {
  return query.from.size() * (kBytesPerLine + (query.want_hits ? kBytesPerHit : 0) +
                              (NamesWays(query) ? 2 * sizeof(PlacedPoint) : 0) +
                              (is_sorted ? LineOrder::kBytesPerLine : 0));
}

// Each query is one line of the batch, in the request's order unless it is given another.
class SightJob final : public Job {
 public:
  SightJob(const World& world, SightQuery query, std::shared_ptr<const LineOrder> order,
           Done<SightAnswer> done)
      : world_(world),
        query_(std::move(query)),
        order_(std::move(order)),
        done_(std::move(done)),
        judge_{world, query_.frame.above_ground(), query_.curvature, query_.options,
               query_.want_hits} {
    answer_.statuses.resize(query_.from.size());
    if (NamesWays(query_)) placed_.resize(query_.from.size());
    if (query_.want_hits) {
      answer_.hits.Grow(query_.from.size());
      answer_.hit_distances_m.resize(query_.from.size());
      answer_.hit_features.resize(query_.from.size());
    }
    // It stays 0 for the lines that a culler proves blocked.
    if (query_.options.want_transmittances) answer_.transmittances.resize(query_.from.size());
  }

  size_t queries() const override { return query_.from.size(); }
  size_t bytes() const override { return BytesHeld(query_, order_ != nullptr); }

  void Prepare(const Slice& slice, Workspace& workspace) override {
    PointColumns from = query_.from.Slice(slice.begin, slice.end);
    PointColumns to = query_.to.Slice(slice.begin, slice.end);
    if (order_ != nullptr) {
      order_->Copy(slice.begin, slice.end, workspace.from, workspace.to, slice.first_line);
      const LineColumns copied = WorkingLines(slice, workspace);
      from = copied.from;
      to = copied.to;
    }
    if (query_.frame.converts() || !placed_.empty()) {
      workspace.from.Write(slice.first_line, query_.frame.ToWorking(from));
      workspace.to.Write(slice.first_line, query_.frame.ToWorking(to));
    }
    for (size_t i = 0, line = slice.first_line; i < slice.size() && !placed_.empty(); ++i, ++line) {
      auto& [observer, target] = placed_[slice.begin + i];
      observer = Place(world_, workspace.from.view()[line], judge_.above_ground, from.WayOf(i));
      target = Place(world_, workspace.to.view()[line], judge_.above_ground, to.WayOf(i));
      workspace.from.Set(line, observer.ForCulling());
      workspace.to.Set(line, target.ForCulling());
    }
    AppendLines(world_, WorkingLines(slice, workspace), workspace.lines);
  }

  void Complete(const Slice& slice, Workspace& workspace) override {
    if (query_.want_hits) return FindHits(slice, workspace);
    const auto verdicts =
        std::span(workspace.lines.verdicts).subspan(slice.first_line, slice.size());
    // This pass has no branches; the next corrects the few lines that it gets wrong.
    const auto status_of = [](Verdict verdict) {
      return verdict == Verdict::kClear ? SightStatus::kVisible : SightStatus::kBlocked;
    };
    if (order_ == nullptr) {
      std::ranges::transform(verdicts, &answer_.statuses[slice.begin], status_of);
    } else {
      for (size_t i = 0; i < verdicts.size(); ++i)
        answer_.statuses[order_->NumberAt(slice.begin + i)] = status_of(verdicts[i]);
    }
    size_t clear = std::ranges::count(verdicts, Verdict::kClear);
    size_t blocked = std::ranges::count(verdicts, Verdict::kBlocked);
    if (!judge_.Suffices(Verdict::kClear)) clear = 0;
    if (!judge_.Suffices(Verdict::kBlocked)) blocked = 0;
    workspace.tally.culled_clear += clear;
    workspace.tally.culled_blocked += blocked;
    if (clear + blocked == verdicts.size()) return;

    const LineColumns lines = WorkingLines(slice, workspace);
    for (size_t i = 0; i < verdicts.size(); ++i) {
      if (judge_.Suffices(verdicts[i])) continue;
      const auto [observer, target] = EndsOf(slice, lines, i, verdicts[i]);
      Record(judge_.Judge(observer, target, verdicts[i], workspace.tally),
             NumberAt(slice.begin + i));
    }
  }

  void Finish(absl::Status status) override { Deliver(done_, status, answer_); }

 private:
  static constexpr size_t kLinesAhead = 8;

  size_t NumberAt(size_t place) const {
    return order_ == nullptr ? place : order_->NumberAt(place);
  }

  std::array<PlacedPoint, 2> EndsOf(const Slice& slice, const LineColumns& lines, size_t i,
                                    Verdict verdict) const {
    if (!placed_.empty()) return placed_[slice.begin + i];
    return {judge_.Place(lines.from[i], verdict), judge_.Place(lines.to[i], verdict)};
  }

  // The culler read only the posts' levels.
  [[gnu::always_inline]] void PrefetchGround(const Vector3& point) const {
    const Sheet& sheet = world_.ground().sheets()[0];
    if (sheet.map().is_aligned()) sheet.Prefetch(sheet.map().ToGrid(point));
  }

  // A sorted line's answer is anywhere in its block.
  [[gnu::always_inline]] void PrefetchAnswer(size_t query) const {
    for (const Column<double>* column :
         {&answer_.hits.x, &answer_.hits.y, &answer_.hits.z, &answer_.hit_distances_m})
      __builtin_prefetch(&(*column)[query], 1);
    __builtin_prefetch(&answer_.hit_features[query], 1);
    __builtin_prefetch(&answer_.statuses[query], 1);
  }

  // Some lines whose hits are found together.
  struct HitLines {
    std::array<std::array<PlacedPoint, 2>, kLinesAdvancedAtOnce> ends;
    std::array<SightLine, kLinesAdvancedAtOnce> lines;
    std::array<HeadStart, kLinesAdvancedAtOnce> head_starts;
    Points hits;
  };

  [[gnu::flatten]] void FindHits(const Slice& slice, Workspace& workspace) {
    const LineColumns columns = WorkingLines(slice, workspace);
    const Verdict* verdicts = &workspace.lines.verdicts[slice.first_line];
    const float* cullers_head_starts = &workspace.lines.head_starts[slice.first_line];
    thread_local const auto room = std::make_unique<HitLines>();
    auto& [ends, lines, head_starts, hits] = *room;
    for (size_t first = 0; first < slice.size(); first += kLinesAdvancedAtOnce) {
      const size_t count = std::min(kLinesAdvancedAtOnce, slice.size() - first);
      for (size_t n = 0, i = first; n < count; ++n, ++i) {
        if (judge_.above_ground && i + kLinesAhead < slice.size()) {
          PrefetchGround(columns.from[i + kLinesAhead]);
          PrefetchGround(columns.to[i + kLinesAhead]);
        }
        ends[n] = EndsOf(slice, columns, i, verdicts[i]);
        lines[n] = LineBetween(ends[n][0].point, ends[n][1].point, query_.curvature);
        const bool is_settled = verdicts[i] == Verdict::kClear ||
                                std::min(ends[n][0].status, ends[n][1].status) != PointStatus::kOk;
        head_starts[n] = {is_settled ? 1 : cullers_head_starts[i]};
      }
      Advance(world_.ground(), std::span(lines).first(count), head_starts);
      hits.Assign(count, NAN);
      for (size_t n = 0, i = first; n < count; ++n, ++i) {
        if (i + kLinesAhead < slice.size()) PrefetchAnswer(NumberAt(slice.begin + i + kLinesAhead));
        const size_t query = NumberAt(slice.begin + i);
        const std::optional<Hit> hit = JudgeHit(*room, n, verdicts[i], query, workspace.tally);
        answer_.hit_distances_m[query] = hit ? hit->fraction * lines[n].length_m() : NAN;
        answer_.hit_features[query] = hit ? hit->feature : kNothing;
        if (hit) hits.Set(n, lines[n].At(hit->fraction));
      }
      query_.frame.FromWorking(hits);
      for (size_t n = 0; n < count; ++n)
        answer_.hits.Set(NumberAt(slice.begin + first + n), hits.view()[n]);
    }
  }

  // Records the status.
  std::optional<Hit> JudgeHit(const HitLines& some, size_t n, Verdict verdict, size_t query,
                              SightTally& tally) {
    const HeadStart& found = some.head_starts[n];
    if (verdict == Verdict::kBlocked && !is_sampled_ && plain_.Include(some.lines[n], found)) {
      ++tally.culled_blocked;
      answer_.statuses[query] = SightStatus::kBlocked;
      return Hit{found.fraction};
    }
    if (judge_.Suffices(verdict)) {
      ++tally.culled_clear;
      answer_.statuses[query] = SightStatus::kVisible;
      return std::nullopt;
    }
    const Judgement judgement =
        judge_.Judge(some.ends[n][0], some.ends[n][1], verdict, tally, found);
    Record(judgement, query);
    return judgement.status == SightStatus::kBlocked ? std::optional(judgement.hit) : std::nullopt;
  }

  LineColumns WorkingLines(const Slice& slice, const Workspace& workspace) const {
    const bool copied = query_.frame.converts() || order_ != nullptr || !placed_.empty();
    const size_t first = copied ? slice.first_line : slice.begin;
    return {(copied ? workspace.from.view() : query_.from).Slice(first, first + slice.size()),
            (copied ? workspace.to.view() : query_.to).Slice(first, first + slice.size()),
            query_.frame.above_ground() && placed_.empty(),
            query_.curvature,
            query_.options,
            query_.want_hits};
  }

  void Record(const Judgement& judgement, size_t query) {
    answer_.statuses[query] = judgement.status;
    if (!answer_.transmittances.empty()) answer_.transmittances[query] = judgement.transmittance;
  }

  const World& world_;
  const SightQuery query_;
  const std::shared_ptr<const LineOrder> order_;
  const Done<SightAnswer> done_;
  const LineJudge judge_;
  const PlainHits plain_{world_};
  const bool is_sampled_ = query_.options.sample_spacing_m.has_value();
  // If the query names ways. Its lines are then culled with absolute heights.
  std::vector<std::array<PlacedPoint, 2>> placed_;
  SightAnswer answer_;
};

}  // namespace

absl::Status CheckLines(const PointColumns& from, const PointColumns& to, const Limits& limits) {
  RETURN_IF_ERROR(CheckColumns(from, "observers"));
  RETURN_IF_ERROR(CheckColumns(to, "targets"));
  if (from.size() != to.size()) {
    return absl::InvalidArgumentError(
        absl::StrFormat("there are %d observers and %d targets, and a line needs one of each",
                        from.size(), to.size()));
  }
  return CheckLimit(from.size(), limits.items, "lines", "max_items");
}

absl::Status Validate(const QueryContext& context, SightQuery& query) {
  RETURN_IF_ERROR(CheckLines(query.from, query.to, context.limits()));
  return ValidateSight(context, query.curvature, query.options);
}

void Run(const QueryContext& context, const SightQuery& query, Done<SightAnswer> done) {
  // The sorted copy is a luxury, for a queue that has much room.
  const auto has_room = [&] {
    return context.pipeline.load().bytes + BytesHeld(query, /*is_sorted=*/true) <=
           context.limits().queued_bytes / 4;
  };
  // Order is for the CPU's cache, which with a GPU sees little ground unless hits are wanted.
  const bool needs_no_order =
      !query.want_hits && context.pipeline.GpuTakes(Kernel::kSight, query.from.size());
  if (NamesWays(query) || needs_no_order || !LineOrder::Pays(context.world, query) || !has_room()) {
    return context.pipeline.Submit(
        std::make_unique<SightJob>(context.world, query, nullptr, std::move(done)),
        context.control);
  }
  const auto order = std::make_shared<LineOrder>(query.from, query.to);
  auto sort = [order](size_t begin, size_t end) {
    for (size_t block = begin; block < end; ++block) order->Sort(block);
  };
  auto test = [context, query, order, done = std::move(done)](const absl::Status& sorted) {
    if (!sorted.ok()) return done(sorted);
    context.pipeline.Submit(std::make_unique<SightJob>(context.world, query, order, done),
                            context.control);
  };
  context.pipeline.Submit(
      std::make_unique<RangeJob>(order->blocks(), BytesHeld(query, /*is_sorted=*/true),
                                 std::move(sort), std::move(test), LineOrder::kBlockLines / 8),
      context.control);
}

}  // namespace ridgeline
