#include "engine/sight/rays.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "cpu_exact/sight/corridor.h"
#include "cpu_exact/sight/head_starts.h"
#include "cpu_exact/sight/plain_hits.h"
#include "cull/allowed_proofs.h"
#include "cull/sight/cull_input.h"
#include "engine/checks.h"
#include "engine/scheduler/pipeline.h"
#include "engine/scheduler/range_job.h"
#include "engine/sight/scans.h"

namespace ridgeline {
namespace {

// Six doubles in, and eight out twice over.
constexpr size_t kBytesPerRay = 176 + kBytesPerId;

size_t BytesHeld(const RayQuery& query, std::span<const Scan> scans) {
  size_t bytes = query.origins.size() * kBytesPerRay;
  for (const Scan& scan : scans) bytes += (scan.end - scan.begin) * Scan::kBytesPerRay;
  return bytes;
}

// Each ray that is in no scan is one line of the batch, in order.
class RayJob final : public Job {
 public:
  RayJob(const Pipeline& pipeline, const World& world, RayQuery query, std::vector<Scan> scans,
         Done<RayAnswer> done)
      : pipeline_(pipeline),
        world_(world),
        ground_(world.ground()),
        query_(std::move(query)),
        scans_(std::move(scans)),
        done_(std::move(done)) {
    answer_.statuses.resize(queries());
    if (!query_.origins.way_ids.empty()) corridors_.assign(queries(), {kNoFeature});
    answer_.hits.Grow(queries());
    answer_.hit_distances_m.resize(queries());
    answer_.normals.Grow(queries());
    answer_.hit_features.resize(queries());
    if (query_.options.want_transmittances) answer_.transmittances.assign(queries(), NAN);
  }

  size_t queries() const override { return query_.origins.size(); }
  size_t bytes() const override { return BytesHeld(query_, scans_); }

  void Prepare(const Slice& slice, Workspace& workspace) override {
    ForEachRun(slice, [&](size_t begin, size_t end, const Scan* scan) {
      if (scan == nullptr) return AppendRays(begin, end, workspace);
      ForSome(end - begin, pipeline_.spot_check_share(),
              [&](size_t i) { workspace.own_check.Note(scan->Check(world_, query_, begin + i)); });
    });
  }

  void Complete(const Slice& slice, Workspace& workspace) override {
    thread_local const auto rays = std::make_unique<Rays>();
    size_t line = slice.first_line;
    ForEachRun(slice, [&](size_t begin, size_t end, const Scan* scan) {
      for (rays->first = begin; rays->first < end; rays->first += rays->count) {
        rays->count = std::min(kLinesAdvancedAtOnce, end - rays->first);
        if (scan != nullptr) {
          LookUp(*scan, *rays);
        } else {
          TakeFromCuller(workspace, std::exchange(line, line + rays->count), *rays);
        }
        Advance(ground_, std::span(rays->lines).first(rays->count), rays->head_starts);
        Follow(*rays, workspace.tally);
      }
    });
    query_.frame.FromWorking(answer_.hits, slice.begin, slice.end);
  }

  void Finish(absl::Status status) override { Deliver(done_, status, answer_); }

 private:
  // Some that are followed together. Their statuses are what they will be if nothing is hit.
  struct Rays {
    size_t first;
    size_t count;
    const SolidPanorama* solids;
    std::array<SightLine, kLinesAdvancedAtOnce> lines;
    std::array<HeadStart, kLinesAdvancedAtOnce> head_starts;
    std::array<Verdict, kLinesAdvancedAtOnce> verdicts;
  };

  bool IsCovered(size_t ray) const {
    return !corridors_.empty() && corridors_[ray].index != kNoFeature;
  }

  // Calls `visit(begin, end, scan)` for the slice's rays, with a null scan between scans.
  template <typename Visit>
  void ForEachRun(const Slice& slice, Visit visit) const {
    auto scan = std::ranges::upper_bound(scans_, slice.begin, {}, &Scan::end);
    for (size_t ray = slice.begin; ray < slice.end;) {
      const bool is_scan = scan != scans_.end() && scan->begin <= ray;
      const size_t end = is_scan ? scan->end : scan != scans_.end() ? scan->begin : slice.end;
      visit(ray, std::min(end, slice.end), is_scan ? &*scan++ : nullptr);
      ray = end;
    }
  }

  void AppendRays(size_t begin, size_t end, Workspace& workspace) {
    Points from = query_.frame.ToWorking(query_.origins.Slice(begin, end));
    const std::vector<double> norths = query_.frame.NorthBearings(from);
    const size_t first = workspace.lines.size();
    workspace.from.Grow(first + from.size());
    workspace.to.Grow(first + from.size());
    RayAimer aimer(ground_, query_);
    RayOrigin origin;
    for (size_t i = 0, ray = begin; ray < end; ++i, ++ray) {
      const std::string_view way = query_.origins.WayOf(ray);
      if (i == 0 || query_.origins[ray] != query_.origins[ray - 1] ||
          way != query_.origins.WayOf(ray - 1))
        origin = {Place(world_, from.view()[i], query_.frame.above_ground(), way), norths[i]};
      if (!corridors_.empty()) corridors_[ray] = origin.placed.corridor;
      SightLine line;
      answer_.statuses[ray] = aimer.Aim(ray, origin, line);
      workspace.from.Set(first + i, line.from);
      workspace.to.Set(first + i, line.to);
      from.z[i] = origin.placed.ForCulling().z;
    }
    AppendLines(world_,
                {from.view(), workspace.to.view().Slice(first, first + from.size()), false,
                 query_.curvature, query_.options, /*wants_hits=*/true},
                workspace.lines);
  }

  void TakeFromCuller(const Workspace& workspace, size_t line, Rays& rays) const {
    rays.solids = nullptr;
    for (size_t i = 0; i < rays.count; ++i, ++line) {
      rays.lines[i] =
          LineBetween(workspace.from.view()[line], workspace.to.view()[line], query_.curvature);
      rays.verdicts[i] = workspace.lines.verdicts[line];
      const bool is_settled = rays.verdicts[i] == Verdict::kClear || std::isnan(rays.lines[i].to.x);
      rays.head_starts[i] = {is_settled ? 1 : workspace.lines.head_starts[line]};
    }
  }

  [[gnu::flatten]] void LookUp(const Scan& scan, Rays& rays) {
    RayAimer aimer(ground_, query_);
    for (size_t i = 0; i < rays.count; ++i)
      answer_.statuses[rays.first + i] = aimer.Aim(rays.first + i, scan.origin, rays.lines[i]);
    // Panoramas are switched off with the culler, if a spot check finds either wrong.
    const bool is_trusted = pipeline_.cpu_culls();
    rays.solids = is_trusted && scan.solids.has_value() ? &*scan.solids : nullptr;
    for (size_t i = 0; i < rays.count; ++i) {
      const SightLine& line = rays.lines[i];
      if (std::isnan(line.to.x)) {
        rays.head_starts[i] = {1};
        continue;
      }
      const double head_start = is_trusted ? scan.ground->HeadStartOf(line) : 0;
      const bool is_clear = head_start == 1 && plain_.MeetsNoSolid(line, 1, rays.solids);
      rays.head_starts[i] = {head_start};
      rays.verdicts[i] = is_clear ? Verdict::kClear : Verdict::kUndecided;
    }
  }

  [[gnu::flatten]] void Follow(const Rays& rays, SightTally& tally) {
    const size_t end = rays.first + rays.count;
    answer_.hits.Fill(rays.first, end, {NAN, NAN, NAN});
    answer_.normals.Fill(rays.first, end, {NAN, NAN, NAN});
    std::fill_n(&answer_.hit_distances_m[rays.first], rays.count, NAN);
    std::fill_n(&answer_.hit_features[rays.first], rays.count, kNothing);
    for (size_t i = 0; i < rays.count; ++i) {
      if (std::isnan(rays.lines[i].to.x)) {
        ++tally.by_ends;
        continue;
      }
      tally.Count(rays.verdicts[i]);
      if (rays.verdicts[i] == Verdict::kClear && !query_.options.want_transmittances) continue;
      const HeadStart& found = rays.head_starts[i];
      if (hits_suffice_ && plain_.Include(rays.lines[i], found, rays.solids)) {
        const Vector3 hit = rays.lines[i].At(found.fraction);
        answer_.statuses[rays.first + i] = RayStatus::kHit;
        Record(rays.first + i, {rays.lines[i].from, hit}, plain_.NormalOf(found, hit), kNoFeature);
      } else {
        TestExactly(rays, i);
      }
    }
  }

  void Record(size_t ray, const SightLine& to_hit, const Vector3& normal, uint32_t feature) {
    answer_.hits.Set(ray, to_hit.to);
    answer_.hit_distances_m[ray] = to_hit.length_m();
    answer_.normals.Set(ray, normal);
    answer_.hit_features[ray] = feature;
  }

  [[gnu::noinline]] void TestExactly(const Rays& rays, size_t i) {
    const size_t ray = rays.first + i;
    const SightOptions& options = query_.options;
    SightLine line = rays.lines[i];
    const SightTest test{.classes = options.classes,
                         .sample_steps = SampleSteps(line.from, line.to, options),
                         .head_start = IsCovered(ray) ? HeadStart{} : rays.head_starts[i],
                         .solids = rays.solids};
    auto [result, open] =
        IsCovered(ray)
            ? TestFromCorridors(world_, line, {corridors_[ray], {kNoFeature}}, test)
            : CorridorSight{rays.verdicts[i] == Verdict::kClear ? SightResult{}
                                                                : TestSight(world_, line, test)};
    RayStatus& status = answer_.statuses[ray];
    const double hit = result.status == SightStatus::kBlocked ? result.hit.fraction : HUGE_VAL;
    if (const double t = std::min(hit, result.void_fraction); t <= 1) {
      // Beyond the files' edges, a resampled sheet is first their edge heights and then a void.
      status = !ground_.Covers(line.At(t)) ? RayStatus::kLeftTerrain
               : t < hit                   ? RayStatus::kNoData
                                           : RayStatus::kHit;
      line = {line.from, line.At(t), line.sag_m * t * t};
      if (open.begin > 0) open.begin /= t;
    }
    if (status == RayStatus::kNoData) return;
    if (status == RayStatus::kHit) Record(ray, line, result.hit.normal, result.hit.feature);
    if (!options.want_transmittances && !(status == RayStatus::kHit && may_obscure_)) return;
    const double passed = Transmittance(world_, line, open, options);
    if (options.want_transmittances) answer_.transmittances[ray] = passed;
    if (status == RayStatus::kHit && passed < options.min_transmittance) {
      status = RayStatus::kObscured;
    }
  }

  const Pipeline& pipeline_;
  const World& world_;
  const Ground& ground_;
  const RayQuery query_;
  const std::vector<Scan> scans_;
  const Done<RayAnswer> done_;
  const bool may_obscure_ = AllowedProofs(world_, query_.options).may_obscure;
  const PlainHits plain_{world_};
  // Whether a hit is all that there is to find, and is on the terrain.
  const bool hits_suffice_ = !may_obscure_ && !query_.options.want_transmittances &&
                             !query_.options.sample_spacing_m.has_value() &&
                             query_.origins.way_ids.empty() && ground_.sheets()[0].covers_all();
  std::vector<BvhItem> corridors_;  // if the query names ways
  RayAnswer answer_;
};

}  // namespace

absl::Status Validate(const QueryContext& context, RayQuery& query) {
  RETURN_IF_ERROR(CheckColumns(query.origins, "origins"));
  const size_t rays = query.origins.size();
  if (query.azimuths_deg.size() != rays || query.elevations_deg.size() != rays ||
      query.ranges_m.size() != rays) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "there are %d origins, %d azimuths, %d elevations and %d ranges, and a ray needs one of "
        "each",
        rays, query.azimuths_deg.size(), query.elevations_deg.size(), query.ranges_m.size()));
  }
  RETURN_IF_ERROR(CheckLimit(rays, context.limits().items, "rays", "max_items"));
  return ValidateSight(context, query.curvature, query.options);
}

void Run(const QueryContext& context, const RayQuery& query, Done<RayAnswer> done) {
  const auto scans = std::make_shared<std::vector<Scan>>();
  if (context.pipeline.cpu_culls() && !context.pipeline.gpu_culls_all() &&
      AllowedProofs(context.world, query.options).panoramas)
    *scans = Scan::FindAll(query);
  // Panoramas must not be why a request is refused.
  if (!scans->empty() &&
      context.pipeline.load().bytes + BytesHeld(query, *scans) > context.limits().queued_bytes / 2)
    scans->clear();
  auto follow = [context, query, scans, done = std::move(done)](const absl::Status& surveyed) {
    if (!surveyed.ok()) return done(surveyed);
    std::erase_if(*scans, [](const Scan& scan) { return !scan.ground.has_value(); });
    context.pipeline.Submit(
        std::make_unique<RayJob>(context.pipeline, context.world, query, std::move(*scans), done),
        context.control);
  };
  if (scans->empty()) return follow(absl::OkStatus());
  auto survey = [&world = context.world, query, scans](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) (*scans)[i].Survey(world, query);
  };
  context.pipeline.Submit(
      std::make_unique<RangeJob>(scans->size(), BytesHeld(query, *scans), std::move(survey),
                                 std::move(follow), Scan::kLeastRays),
      context.control);
}

}  // namespace ridgeline
