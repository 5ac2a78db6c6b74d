// A matrix is two jobs: one places its points, and the next makes lines of the pairs that their
// horizons leave open.
#include "engine/sight/matrix.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>

#include "base/status_macros.h"
#include "cpu_exact/placement.h"
#include "cull/sight/cull_input.h"
#include "cull/sight/horizons.h"
#include "engine/checks.h"
#include "engine/scheduler/pipeline.h"
#include "engine/scheduler/range_job.h"
#include "engine/sight/line_judge.h"

namespace ridgeline {
namespace {

// Three doubles in, the same converted, a placed point and a status.
constexpr size_t kBytesPerMatrixPoint = 104;

// A horizon costs about as much as it saves on this many pairs.
constexpr size_t kMinPairsForHorizon = 192;
constexpr size_t kMaxHorizons = 65'536;
constexpr size_t kWorkOfAHorizon = 32;

bool WantsHorizons(const PointColumns& own, const PointColumns& others) {
  return others.size() >= kMinPairsForHorizon && own.size() <= kMaxHorizons;
}

// The observers or the targets.
struct PointSet {
  explicit PointSet(const PointColumns& columns) : given(columns), placed(columns.size()) {
    working.Assign(columns.size(), 0);
  }

  void Place(const World& world, const Frame& frame, bool makes_absolute, size_t begin,
             size_t end) {
    working.Write(begin, frame.ToWorking(given.Slice(begin, end)));
    for (size_t i = begin; i < end; ++i) {
      placed[i] = ridgeline::Place(world, working.view()[i], frame.above_ground(), given.WayOf(i));
      if (makes_absolute) working.Set(i, placed[i].ForCulling());
      if (horizons.has_value() && placed[i].status == PointStatus::kOk && !placed[i].is_covered())
        horizons->Set(i, placed[i].point);
    }
  }

  std::vector<PointStatus> Statuses() const {
    std::vector<PointStatus> statuses(placed.size());
    std::ranges::transform(placed, statuses.begin(), &PlacedPoint::status);
    return statuses;
  }

  PointColumns given;
  Points working;
  std::vector<PlacedPoint> placed;
  std::optional<Horizons> horizons;  // on both sets, or neither
};

struct PointSets {
  PointSet observers;
  PointSet targets;
  std::vector<Lookout> lookouts;  // if the query has views
};

// Such a matrix is culled with absolute heights.
bool NamesWays(const MatrixQuery& query) {
  return !query.observers.way_ids.empty() || !query.targets.way_ids.empty();
}

void AimLookouts(const MatrixQuery& query, size_t begin, size_t end, PointSets& sets) {
  if (query.views.empty() || begin == end) return;
  const std::vector<double> norths = query.frame.NorthBearings(Points(
      PointColumns{sets.observers.working.x, sets.observers.working.y, {}}.Slice(begin, end)));
  for (size_t i = begin; i < end; ++i)
    sets.lookouts[i] = {query.views[query.views.size() == 1 ? 0 : i],
                        {std::isfinite(norths[i - begin]) ? norths[i - begin] : 0}};
}

size_t RowBytes(const MatrixQuery& query) { return (query.targets.size() + 7) / 8; }

size_t BytesHeld(const MatrixQuery& query) {
  // Each plane of bits is held twice while it is copied to the reply.
  return (query.observers.size() + query.targets.size()) * kBytesPerMatrixPoint +
         (query.views.empty() ? 0 : query.observers.size() * 4 * sizeof(Lookout)) +
         Horizons::BytesFor(query.observers.size(), WantsHorizons(query.observers, query.targets)) +
         Horizons::BytesFor(query.targets.size(), WantsHorizons(query.targets, query.observers)) +
         query.observers.size() * RowBytes(query) * (query.want_no_data ? 4 : 2) +
         (query.want_details ? query.observers.size() * query.targets.size() * kBytesPerId : 0);
}

// Query number q is the pair (q / targets, q % targets).
class PairJob final : public Job {
 public:
  PairJob(const Pipeline& pipeline, const World& world, MatrixQuery query,
          std::shared_ptr<const PointSets> sets, Done<MatrixAnswer> done)
      : pipeline_(pipeline),
        world_(world),
        query_(std::move(query)),
        sets_(std::move(sets)),
        done_(std::move(done)),
        judge_{world, query_.frame.above_ground(), query_.curvature, query_.options,
               query_.want_details} {
    answer_.observer_statuses = sets_->observers.Statuses();
    answer_.target_statuses = sets_->targets.Statuses();
    answer_.row_bytes = RowBytes(query_);
    answer_.visible.resize(query_.observers.size() * answer_.row_bytes);
    if (query_.want_no_data) answer_.no_data.resize(answer_.visible.size());
    if (!query_.want_details) return;
    answer_.statuses.assign(queries(), SightStatus::kOutOfRange);
    answer_.hit_features.assign(queries(), kNothing);
    if (query_.options.want_transmittances) answer_.transmittances.assign(queries(), NAN);
  }

  size_t queries() const override { return query_.observers.size() * query_.targets.size(); }
  size_t bytes() const override { return BytesHeld(query_); }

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

  void Finish(absl::Status status) override { Deliver(done_, status, answer_); }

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
      const PlacedPoint& to = sets_->targets.placed[target];
      if (const auto status = StatusFromEnds(from.status, to.status)) [[unlikely]] {
        if (status != SightStatus::kNoData || InView(observer, from.point, to.point)) {
          Record({*status}, observer, target);
        }
        continue;
      }
      queries[line - first_line] = static_cast<uint32_t>(first_query + target);
      workspace.to.Set(line, targets[target]);
      line += static_cast<size_t>(InView(observer, from.point, to.point));
    }
    workspace.from.Fill(first_line, line, sets_->observers.working.view()[observer]);
    return line;
  }

  // An end over a void has no height, and then the horizontal distance decides.
  bool InView(size_t observer, const Vector3& from, const Vector3& to) const {
    if (query_.max_range_m == HUGE_VAL && query_.views.empty()) return true;
    Vector3 step = to - from;
    if (std::isnan(step.z)) step.z = 0;
    return Dot(step, step) <= query_.max_range_m * query_.max_range_m &&
           (query_.views.empty() ||
            sets_->lookouts[observer].Covers(step, query_.curvature.Sag(PlanDot(step, step))));
  }

  void Record(const Judgement& judgement, size_t observer, size_t target) {
    const SightStatus status = judgement.status;
    if (query_.want_details) {
      const size_t pair = observer * query_.targets.size() + target;
      answer_.statuses[pair] = status;
      if (status == SightStatus::kBlocked) answer_.hit_features[pair] = judgement.hit.feature;
      if (!answer_.transmittances.empty()) answer_.transmittances[pair] = judgement.transmittance;
    }
    if (status != SightStatus::kVisible && status != SightStatus::kNoData) return;
    std::vector<uint8_t>& bits =
        status == SightStatus::kVisible ? answer_.visible : answer_.no_data;
    if (bits.empty()) return;
    // Two slices can share a byte.
    std::atomic_ref(bits[observer * answer_.row_bytes + target / 8])
        .fetch_or(1U << (target % 8), std::memory_order_relaxed);
  }

  const Pipeline& pipeline_;
  const World& world_;
  const MatrixQuery query_;
  const std::shared_ptr<const PointSets> sets_;
  const Done<MatrixAnswer> done_;
  const LineJudge judge_;
  // The usual case, whose rows need no look at each pair.
  const bool wants_every_target_ =
      query_.max_range_m == HUGE_VAL && query_.views.empty() &&
      std::ranges::all_of(sets_->targets.placed,
                          [](const PlacedPoint& to) { return to.status == PointStatus::kOk; });
  MatrixAnswer answer_;
};

}  // namespace

absl::Status Validate(const QueryContext& context, MatrixQuery& query) {
  RETURN_IF_ERROR(CheckColumns(query.observers, "observers"));
  RETURN_IF_ERROR(CheckColumns(query.targets, "targets"));
  const Limits& limits = context.limits();
  const size_t pairs = query.observers.size() * query.targets.size();
  RETURN_IF_ERROR(CheckLimit(query.observers.size() + query.targets.size(), limits.items,
                             "observers and targets", "max_items"));
  RETURN_IF_ERROR(CheckLimit(pairs, limits.matrix_pairs, "pairs", "max_matrix_pairs"));
  if (query.want_details)
    RETURN_IF_ERROR(CheckLimit(pairs, limits.items, "pairs with details", "max_items"));
  RETURN_IF_ERROR(ValidateSight(context, query.curvature, query.options));
  RETURN_IF_ERROR(Check(query.views.size() <= 1 || query.views.size() == query.observers.size(),
                        "the number of views", query.views.size(),
                        "0, 1 or that of the observers"));
  for (const FieldOfView& view : query.views) RETURN_IF_ERROR(CheckView(view));
  return Check(query.max_range_m >= 0, "max_range_m", query.max_range_m, "0 or more");
}

void Run(const QueryContext& context, const MatrixQuery& query, Done<MatrixAnswer> done) {
  const auto sets =
      std::make_shared<PointSets>(PointSets{PointSet(query.observers), PointSet(query.targets)});
  const size_t observers = query.observers.size();
  if (!query.views.empty()) sets->lookouts.assign(observers, {{}, {}});
  const bool for_observers = WantsHorizons(query.observers, query.targets);
  const bool for_targets = WantsHorizons(query.targets, query.observers);
  const bool has_horizons =
      (for_observers || for_targets) && observers > 0 && context.pipeline.cpu_culls() &&
      !context.pipeline.gpu_culls_all() &&
      AllowedProofs(context.world, query.options, query.want_details).horizons;
  if (has_horizons) {
    // A matrix is mostly on one sheet, and points that are on another get no horizons.
    const Ground& ground = context.world.ground();
    const Vector3 middle =
        query.frame.ToWorking(query.observers.Slice(observers / 2, observers / 2 + 1)).view()[0];
    const Sheet& sheet = ground.sheets()[std::max(ground.Find(middle).sheet, 0)];
    sets->observers.horizons.emplace(sheet, observers, for_observers);
    sets->targets.horizons.emplace(sheet, query.targets.size(), for_targets);
  }
  auto place = [&world = context.world, sets, observers, query](size_t begin, size_t end) {
    sets->observers.Place(world, query.frame, NamesWays(query), std::min(begin, observers),
                          std::min(end, observers));
    sets->targets.Place(world, query.frame, NamesWays(query),
                        std::max(begin, observers) - observers,
                        std::max(end, observers) - observers);
    AimLookouts(query, std::min(begin, observers), std::min(end, observers), *sets);
  };
  auto pair_up = [context, query, sets, done = std::move(done)](const absl::Status& status) {
    if (!status.ok()) return done(status);
    context.pipeline.Submit(
        std::make_unique<PairJob>(context.pipeline, context.world, query, sets, done),
        context.control);
  };
  context.pipeline.Submit(std::make_unique<RangeJob>(
                              observers + query.targets.size(), BytesHeld(query), std::move(place),
                              std::move(pair_up), has_horizons ? kWorkOfAHorizon : 1),
                          context.control);
}

}  // namespace ridgeline
