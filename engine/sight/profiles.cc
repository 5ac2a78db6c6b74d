#include "engine/sight/profiles.h"

#include <cmath>
#include <memory>
#include <utility>

#include "base/status_macros.h"
#include "cpu_exact/radio/link.h"
#include "cpu_exact/sight/profile.h"
#include "engine/checks.h"
#include "engine/scheduler/pipeline.h"
#include "engine/sight/line_judge.h"
#include "engine/sight/lines.h"

namespace ridgeline {
namespace {

// Up to thirteen doubles and two ids, twice over for the reply.
constexpr size_t kBytesPerRow = 208 + 2 * kBytesPerId;

// A profile is taken of every triangle under its line, so there is nothing to cull.
class ProfileJob final : public Job {
 public:
  ProfileJob(const World& world, ProfileQuery query, Done<ProfileAnswer> done)
      : world_(world), query_(std::move(query)), done_(std::move(done)) {
    answer_.statuses.resize(queries());
    answer_.lengths_m.assign(queries(), NAN);
    if (query_.options.want_transmittances) answer_.transmittances.resize(queries());
    const std::vector<double> unknown(queries(), NAN);
    answer_.clearances = {unknown, unknown, std::vector(queries(), kNothing)};
    if (query_.frequency_hz.has_value()) {
      answer_.fresnel_clearances = answer_.clearances;
      answer_.losses.resize(queries());
    }

    const size_t count = queries() * query_.samples;
    ProfileAnswer::Samples& samples = answer_.samples;
    for (auto* column : {&samples.distances_m, &samples.ground_m, &samples.tops_m,
                         &samples.canopy_m, &samples.clearances_m}) {
      column->assign(count, NAN);
    }
    if (query_.frequency_hz.has_value()) samples.fresnel_radii_m.assign(count, NAN);
    samples.points.Assign(count, NAN);
    samples.top_features.assign(count, kNothing);
  }

  size_t queries() const override { return query_.from.size(); }
  size_t weight() const override { return 256 + query_.samples; }
  Kernel kernel() const override { return Kernel::kNone; }
  size_t bytes() const override { return queries() * (1 + query_.samples) * kBytesPerRow; }

  void Prepare(const Slice& /*slice*/, Workspace& /*workspace*/) override {}

  void Complete(const Slice& slice, Workspace& workspace) override {
    const Points from = query_.frame.ToWorking(query_.from.Slice(slice.begin, slice.end));
    const Points to = query_.frame.ToWorking(query_.to.Slice(slice.begin, slice.end));
    const LineJudge judge{world_, query_.frame.above_ground(), query_.curvature, query_.options};
    for (size_t i = 0; i < slice.size(); ++i) {
      const size_t query = slice.begin + i;
      const PlacedPoint observer =
          Place(world_, from.view()[i], judge.above_ground, query_.from.WayOf(query));
      const PlacedPoint target =
          Place(world_, to.view()[i], judge.above_ground, query_.to.WayOf(query));
      const Judgement judgement =
          judge.Judge(observer, target, Verdict::kUndecided, workspace.tally);
      if (!answer_.losses.empty())
        answer_.losses[query] =
            LinkTester{world_, radio(), query_.curvature, query_.options.classes}.Test(observer,
                                                                                       target);
      answer_.statuses[query] = judgement.status;
      if (!answer_.transmittances.empty()) answer_.transmittances[query] = judgement.transmittance;
      if (judgement.line.has_value()) Cut(*judgement.line, query);
    }
    ConvertSamples(slice.begin * query_.samples, slice.end * query_.samples);
  }

  void Finish(absl::Status status) override { Deliver(done_, status, answer_); }

 private:
  Radio radio() const { return {*query_.frequency_hz, query_.horizontal_polarisation}; }

  void Cut(const SightLine& line, size_t query) {
    const Profile profile(world_, line, query_.options.classes);
    const double length_m = answer_.lengths_m[query] = line.length_m();
    const auto record = [&](const Narrowest& least, ProfileAnswer::Narrowest& columns) {
      if (std::isnan(least.value)) return;
      columns.values[query] = least.value;
      columns.distances_m[query] = least.fraction * length_m;
      columns.features[query] = least.feature;
    };
    record(profile.LeastClearance(), answer_.clearances);
    if (query_.frequency_hz.has_value()) {
      record(profile.LeastFresnelClearance(radio().wavelength_m()), answer_.fresnel_clearances);
    }
    if (query_.samples == 0) return;

    ProfileAnswer::Samples& columns = answer_.samples;
    const std::vector<ProfileSample> samples = profile.Sample(query_.samples);
    for (size_t i = 0, row = query * samples.size(); i < samples.size(); ++i, ++row) {
      const double t = static_cast<double>(i) / static_cast<double>(samples.size() - 1);
      columns.distances_m[row] = t * length_m;
      columns.points.Set(row, line.At(t));
      columns.ground_m[row] = samples[i].ground_m;
      columns.tops_m[row] = samples[i].top_m;
      columns.top_features[row] = samples[i].feature;
      columns.canopy_m[row] = samples[i].canopy_m;
      columns.clearances_m[row] = samples[i].clearance_m;
      if (query_.frequency_hz.has_value()) {
        columns.fresnel_radii_m[row] = profile.FresnelRadius(radio().wavelength_m(), t);
      }
    }
  }

  void ConvertSamples(size_t begin, size_t end) {
    if (!query_.frame.converts()) return;
    ProfileAnswer::Samples& columns = answer_.samples;
    const PointColumns places = columns.points.view().Slice(begin, end);
    Points datum(PointColumns{places.x, places.y, {}});
    query_.frame.HeightsFromWorking(datum);
    for (auto* heights : {&columns.ground_m, &columns.tops_m, &columns.canopy_m}) {
      for (size_t row = begin; row < end; ++row) (*heights)[row] += datum.z[row - begin];
    }
    query_.frame.FromWorking(columns.points, begin, end);
  }

  const World& world_;
  const ProfileQuery query_;
  const Done<ProfileAnswer> done_;
  ProfileAnswer answer_;
};

}  // namespace

absl::Status Validate(const QueryContext& context, ProfileQuery& query) {
  const size_t max_items = context.limits().items;
  RETURN_IF_ERROR(CheckLines(query.from, query.to, context.limits()));
  RETURN_IF_ERROR(ValidateSight(context, query.curvature, query.options));
  RETURN_IF_ERROR(Check(query.samples != 1, "samples", 1, "0, or 2 or more"));
  // The cap keeps the product from wrapping round.
  RETURN_IF_ERROR(CheckLimit(query.from.size() * std::min<size_t>(query.samples, UINT32_MAX),
                             max_items, "samples", "max_items"));
  return CheckPositive("frequency_hz", query.frequency_hz);
}

// Even one profile can be too long for the caller's thread.
void Run(const QueryContext& context, const ProfileQuery& query, Done<ProfileAnswer> done) {
  context.pipeline.Enqueue(std::make_unique<ProfileJob>(context.world, query, std::move(done)),
                           context.control);
}

}  // namespace ridgeline
