// A ray is the sight line to where its range, or the terrain, ends.
#include "engine/sight/rays.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <memory>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "cpu_exact/placement.h"
#include "cpu_exact/sight/corridor.h"
#include "cull/allowed_proofs.h"
#include "cull/sight/cull_input.h"
#include "engine/checks.h"
#include "engine/scheduler/pipeline.h"
#include "geometry/angles.h"
#include "geometry/interval.h"
#include "terrain/ground/ground.h"

namespace ridgeline {
namespace {

// Six doubles in, and eight out twice over.
constexpr size_t kBytesPerRay = 176 + kBytesPerId;
// Further than any terrain is wide or high, and near enough to keep hits precise.
constexpr double kLongestRangeM = 1e7;

RayStatus StatusOf(PointStatus origin) {
  static constexpr std::array kStatuses{RayStatus::kInvalid, RayStatus::kOutside,
                                        RayStatus::kOffWay,  RayStatus::kBelowGround,
                                        RayStatus::kNoData,  RayStatus::kMiss};
  return kStatuses[static_cast<size_t>(origin)];
}

// A scanning sensor's rays share their origin, and have the same few angles again and again.
class AngleCache {
 public:
  std::pair<double, double> SineAndCosineOf(double degrees) {
    // Evenly spaced angles fall in different places, up to one for each.
    Entry& entry =
        entries_[static_cast<size_t>(std::fmin(std::abs(degrees), 1e9) * kEntries / 360) %
                 kEntries];
    if (std::bit_cast<uint64_t>(entry.degrees) != std::bit_cast<uint64_t>(degrees))
      entry = {degrees, SineAndCosine(degrees)};
    return entry.wave;
  }

 private:
  static constexpr size_t kEntries = 2'048;

  struct Entry {
    double degrees = NAN;
    std::pair<double, double> wave;
  };
  std::array<Entry, kEntries> entries_;
};

struct Recent {
  Vector3 origin{NAN, NAN, NAN};
  std::string_view way;
  PlacedPoint placed;
};

// Each query is one line of the batch, in order. Until it is complete, its status is what it will
// be if nothing is hit.
class RayJob final : public Job {
 public:
  RayJob(const World& world, RayQuery query, Done<RayAnswer> done)
      : world_(world), ground_(world.ground()), query_(std::move(query)), done_(std::move(done)) {
    answer_.statuses.resize(queries());
    if (!query_.origins.way_ids.empty()) corridors_.assign(queries(), {kNoFeature});
    answer_.hits.Assign(queries(), NAN);
    answer_.hit_distances_m.assign(queries(), NAN);
    answer_.normals.Assign(queries(), NAN);
    answer_.hit_features.assign(queries(), kNothing);
    if (query_.options.want_transmittances) answer_.transmittances.assign(queries(), NAN);
  }

  size_t queries() const override { return query_.origins.size(); }
  size_t bytes() const override { return queries() * kBytesPerRay; }

  void Prepare(const Slice& slice, Workspace& workspace) override {
    Points from = query_.frame.ToWorking(query_.origins.Slice(slice.begin, slice.end));
    const std::vector<double> norths = query_.frame.NorthBearings(from);
    Points to;
    to.Assign(from.size(), NAN);
    Recent last;
    for (size_t i = 0; i < from.size(); ++i) {
      answer_.statuses[slice.begin + i] = Aim(slice.begin + i, norths[i], i, from, to, last);
    }
    workspace.from.Write(slice.first_line, from);
    workspace.to.Write(slice.first_line, to);
    for (size_t i = 0; i < from.size(); ++i) {
      if (IsCovered(slice.begin + i)) from.z[i] = NAN;  // which no culler looks at
    }
    AppendLines(
        world_,
        {from.view(), to.view(), false, query_.curvature, query_.options, /*wants_hits=*/true},
        workspace.lines);
  }

  void Complete(const Slice& slice, Workspace& workspace) override {
    for (size_t ray = slice.begin, line = slice.first_line; ray < slice.end; ++ray, ++line) {
      const Vector3 to = workspace.to.view()[line];
      if (std::isnan(to.x)) {
        ++workspace.tally.by_ends;
        continue;
      }
      workspace.tally.Count(workspace.lines.verdicts[line]);
      Follow(ray, workspace.from.view()[line], to, workspace.lines.verdicts[line],
             workspace.lines.head_starts[line]);
    }
    query_.frame.FromWorking(answer_.hits, slice.begin, slice.end);
  }

  void Finish(absl::Status status) override { Deliver(done_, status, answer_); }

 private:
  bool IsCovered(size_t ray) const {
    return !corridors_.empty() && corridors_[ray].index != kNoFeature;
  }

  // Makes from[i] absolute and sets to[i], unless the ray is no good.
  RayStatus Aim(size_t ray, double north_deg, size_t i, Points& from, Points& to, Recent& last) {
    const double range_m = query_.ranges_m[ray];
    if (!std::isfinite(query_.azimuths_deg[ray] + range_m) || range_m < 0 ||
        !(std::abs(query_.elevations_deg[ray]) <= 90)) {
      return RayStatus::kInvalid;
    }
    const std::string_view way = query_.origins.WayOf(ray);
    if (from.view()[i] != last.origin || way != last.way) {
      last.origin = from.view()[i];
      last.way = way;
      last.placed = Place(world_, last.origin, query_.frame.above_ground(), way);
    }
    const auto [start, status, corridor] = last.placed;
    if (status != PointStatus::kOk) return StatusOf(status);
    from.z[i] = start.z;
    if (!corridors_.empty()) corridors_[ray] = corridor;

    thread_local AngleCache azimuths;
    thread_local AngleCache elevations;
    const auto [east, north] = azimuths.SineAndCosineOf(query_.azimuths_deg[ray] + north_deg);
    const auto [up, level] = elevations.SineAndCosineOf(query_.elevations_deg[ray]);
    Vector3 step = std::min(range_m, kLongestRangeM) * Vector3{level * east, level * north, up};
    const Aabb& box = ground_.box();
    // A ray may run along the edge.
    const Aabb rim = box.GrownInPlan(2 * kRimCells * ground_.layout().spacing_x_m);
    const double kept =
        std::max(0.0, Interval{}
                          .Within(WhereBetween(start.x, step.x, rim.low.x, rim.high.x))
                          .Within(WhereBetween(start.y, step.y, rim.low.y, rim.high.y))
                          .end);
    step = kept * step;
    // A line sinks by its sag times t at first, so this makes it leave at the angle asked for.
    step.z += query_.curvature.Sag(PlanDot(step, step));
    const Vector3 end = from.view()[i] + step;
    to.Set(i, box.Clamp(end));
    return kept == 1 && ground_.Covers(end) ? RayStatus::kMiss : RayStatus::kLeftTerrain;
  }

  void Follow(size_t ray, const Vector3& from, const Vector3& to, Verdict verdict,
              float head_start) {
    const SightOptions& options = query_.options;
    SightLine line = LineBetween(from, to, query_.curvature);
    const SightTest test{options.classes, SampleSteps(from, to, options), /*find_hit=*/true,
                         head_start};
    auto [result, open] =
        IsCovered(ray) ? TestFromCorridors(world_, line, {corridors_[ray], {kNoFeature}}, test)
                       : CorridorSight{verdict == Verdict::kClear ? SightResult{}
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
    if (status == RayStatus::kHit) {
      answer_.hits.Set(ray, line.to);
      answer_.hit_distances_m[ray] = line.length_m();
      answer_.normals.Set(ray, result.hit.normal);
      answer_.hit_features[ray] = result.hit.feature;
    }
    if (!options.want_transmittances && !(status == RayStatus::kHit && may_obscure_)) return;
    const double passed = Transmittance(world_, line, open, options);
    if (options.want_transmittances) answer_.transmittances[ray] = passed;
    if (status == RayStatus::kHit && passed < options.min_transmittance) {
      status = RayStatus::kObscured;
    }
  }

  const World& world_;
  const Ground& ground_;
  const RayQuery query_;
  const Done<RayAnswer> done_;
  const bool may_obscure_ = AllowedProofs(world_, query_.options).may_obscure;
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
  context.pipeline.Submit(std::make_unique<RayJob>(context.world, query, std::move(done)),
                          context.control);
}

}  // namespace ridgeline
