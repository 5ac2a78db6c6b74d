// First hits, of sight lines and of a scanning sensor's rays, beside Embree.
#include <cmath>

#include "absl/strings/str_cat.h"
#include "geometry/angles.h"
#include "loadtest/bench/bench.h"
#include "loadtest/bench/disagreement.h"
#include "loadtest/town_lines.h"

namespace ridgeline::bench {
namespace {

constexpr double kSameHitM = 0.5;
// Those of a common 64-beam lidar.
constexpr size_t kBeams = 64;
constexpr size_t kAzimuths = 1'024;
constexpr double kHalfFieldDeg = 22.5;
constexpr double kSensorHeightM = 2;

// `lines` are the query's, as the peer is given them.
template <typename Query>
Result RaceForHits(Site& site, const Query& query, const LineSample& lines) {
  const size_t count = lines.from.size();
  const PointColumns from = lines.from.view();
  const PointColumns to = lines.to.view();
  const std::unique_ptr<Engine> engine = site.MakeEngine();
  std::vector<float> fractions(count);
  EmbreePeer& embree = site.embree();
  const auto trace = [&](EmbreePeer::Form form) {
    embree.TraceLines(from, to, form, std::span(fractions));
  };
  const EmbreePeer::Form form = FastestForm(trace);
  const double per_line = 1e9 / static_cast<double>(count);
  Result result = Race(
      site.settings().rounds,
      [&] { return per_line * Seconds([&] { Require(engine->Ask(query)); }); },
      [&] { return per_line * Seconds([&] { trace(form); }); });
  result.peer = absl::StrCat(EmbreePeer::Version(), ", ", form.Name());
  result.culler = engine->culler().Summary();
  result.unit = "ns/line";

  const Column<double> distances_m = Require(engine->Ask(query)).hit_distances_m;
  for (size_t i = 0; i < count; ++i) {
    const double length_m = Length(to[i] - from[i]);
    const double ours = std::isnan(distances_m[i]) ? 1 : distances_m[i] / length_m;
    if (std::abs(ours - fractions[i]) * length_m < kSameHitM) continue;
    // Between the two hits, one side has been stopped and the other has not.
    const Vector3 between = Between(from[i], to[i], (ours + fractions[i]) / 2);
    if (Disagree(site.world(), from[i], between, ours > fractions[i], ours < fractions[i]))
      ++result.disagreements;
  }
  return result;
}

// Whole scans, beam by beam, from places that are out of doors and whose range is all terrain.
Result RaceScans(Site& site, const Points& places, double range_m) {
  const World& world = site.world();
  const Aabb inland = world.ground().box().GrownInPlan(-range_m - 100);
  LineSample lines;
  std::vector<double> azimuths_deg;
  std::vector<double> elevations_deg;
  for (size_t i = 0; i < places.size() && lines.from.size() < site.settings().lines; ++i) {
    const Vector3 place = places.view()[i];
    const Vector3 sensor{place.x, place.y, world.ground().HeightAt(place) + kSensorHeightM};
    if (!inland.HoldsInPlan(sensor) ||
        TestSight(world, {sensor, sensor + Vector3{0, 0, 500}}).status != SightStatus::kVisible)
      continue;
    for (size_t beam = 0; beam < kBeams; ++beam) {
      const double elevation_deg =
          kHalfFieldDeg * (2.0 * static_cast<double>(beam) / (kBeams - 1) - 1);
      const auto [up, level] = SineAndCosine(elevation_deg);
      for (size_t step = 0; step < kAzimuths; ++step) {
        const auto [east, north] =
            SineAndCosine(azimuths_deg.emplace_back(360.0 * static_cast<double>(step) / kAzimuths));
        elevations_deg.push_back(elevation_deg);
        lines.from.Add(sensor);
        lines.to.Add(sensor + range_m * Vector3{level * east, level * north, up});
      }
    }
  }
  const std::vector<double> ranges_m(azimuths_deg.size(), range_m);
  const SightQuery like = AsQuery(lines, 0, 0);
  return RaceForHits(site,
                     RayQuery{.origins = lines.from.view(),
                              .azimuths_deg = azimuths_deg,
                              .elevations_deg = elevations_deg,
                              .ranges_m = ranges_m,
                              .frame = like.frame,
                              .curvature = like.curvature,
                              .options = like.options},
                     lines);
}

constexpr size_t kPlacesToTry = 256;

}  // namespace

Result RunHits(Site& site, const LineShape& shape) {
  const size_t count = site.settings().lines;
  const LineSample sample = SampleLines(site.world(), shape, count, site.settings().seed);
  SightQuery query = AsQuery(sample, 0, count);
  query.want_hits = true;
  return RaceForHits(site, query, sample);
}

Result RunRays(Site& site) {
  return RaceScans(site,
                   SampleLines(site.world(), kGroundLines, kPlacesToTry, site.settings().seed).from,
                   5'000);
}

Result RunTownRays(Site& site) {
  return RaceScans(site, SampleTownLines(site.world(), kPlacesToTry, site.settings().seed).to, 200);
}

}  // namespace ridgeline::bench
