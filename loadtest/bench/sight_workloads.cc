// Sight lines and matrices in process, beside Embree.
#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>

#include "absl/strings/str_cat.h"
#include "loadtest/bench/bench.h"
#include "loadtest/bench/disagreement.h"
#include "loadtest/posts.h"
#include "loadtest/town_lines.h"
#include "terrain/frames/coordinate_systems.h"
#include "terrain/ground/walk.h"

namespace ridgeline::bench {
namespace {

using Form = EmbreePeer::Form;

constexpr double kMatrixSideM = 10'000;
constexpr double kMatrixHeightM = 2;
constexpr double kSampleSpacingM = 250;
// The slower cullers get this share of the work, to keep a workload short.
constexpr size_t kSlowCullerShare = 8;

size_t Count(const SightQuery& query) { return query.from.size(); }
size_t Count(const MatrixQuery& query) { return query.observers.size() * query.targets.size(); }

template <typename Query>
double NanosecondsEach(Engine& engine, const Query& query) {
  return Seconds([&] { Require(engine.Ask(query)); }) * 1e9 / static_cast<double>(Count(query));
}

// Our own variations: the earth's shape, the threads, the culler, and what each stage settles.
template <typename Query>
void MeasureBeside(const Site& site, Engine& engine, const Query& query, const Query& part,
                   Result& result) {
  const Settings& settings = site.settings();
  const auto relative_time = [&](Engine& other, const Query& other_query) {
    return Race(
               settings.rounds, [&] { return NanosecondsEach(engine, query); },
               [&] { return NanosecondsEach(other, other_query); })
        .ratio;
  };
  Query curved = query;
  curved.curvature = Curvature();
  result.beside.emplace_back("curved_over_flat", relative_time(engine, curved));
  result.beside.emplace_back("one_thread_over_all",
                             relative_time(*site.MakeEngine(settings.culler, 1), query));

  for (const auto& [name, mode] :
       {std::pair("cpu", CullerMode::kCpu), std::pair("gpu", CullerMode::kGpu),
        std::pair("none", CullerMode::kNone)}) {
    const std::unique_ptr<Engine> alone = site.MakeEngine(mode, settings.threads);
    if (alone == nullptr) continue;
    const bool software = alone->culler().hardware.ends_with("software rendering");
    const auto time = [&] {
      return NanosecondsEach(*alone, mode == CullerMode::kCpu ? query : part);
    };
    result.beside.emplace_back(absl::StrCat(software ? "software_rendering" : name, "_ns"),
                               Median({time(), time(), time()}));
  }

  SightTally tally;
  std::mutex mutex;
  const auto add_up = [&](const BatchReport& batch) {
    const std::lock_guard lock(mutex);
    tally += batch.sight;
  };
  Require(site.MakeEngine(add_up)->Ask(query));
  for (const auto& [name, count] : {std::pair("proved_clear", tally.culled_clear),
                                    std::pair("proved_blocked", tally.culled_blocked),
                                    std::pair("tested_exactly", tally.exact)}) {
    result.beside.emplace_back(
        absl::StrCat(name, "_percent"),
        100 * static_cast<double>(count) / static_cast<double>(tally.total()));
  }
}

template <typename Query>
Result RaceEmbree(Site& site, Engine& engine, const Query& query,
                  const std::function<void(Form)>& trace) {
  site.embree();  // Built before any clock starts.
  const Form form = FastestForm(trace);
  Result result = Race(
      site.settings().rounds, [&] { return NanosecondsEach(engine, query); },
      [&] { return Seconds([&] { trace(form); }) * 1e9 / static_cast<double>(Count(query)); });
  result.peer = absl::StrCat(EmbreePeer::Version(), ", ", form.Name());
  result.culler = engine.culler().Summary();
  result.unit = "ns/line";
  return result;
}

// The ground reflected at its edges until it has `factor` times the posts.
std::shared_ptr<const World> Enlarge(const Ground& ground, double factor) {
  const auto grow = [factor](int posts) {
    return static_cast<int>(std::lround(posts * std::sqrt(factor)));
  };
  const auto reflect = [](int i, int posts) {
    return posts - std::abs(i % (2 * posts - 2) - (posts - 1));
  };
  Grid<float> heights(grow(ground.columns()), grow(ground.rows()));
  for (int row = 0; row < heights.rows(); ++row) {
    for (int column = 0; column < heights.columns(); ++column) {
      heights(column, row) =
          ground.sheets()[0].PostAt(reflect(column, ground.columns()), reflect(row, ground.rows()));
    }
  }
  return std::make_shared<World>(Ground(ground.layout(), heights));
}

std::shared_ptr<const World> Aligned(const Sheet& sheet) {
  const PostLayout& own = sheet.map().layout();
  return std::make_shared<World>(
      Ground({0, 0, own.spacing_x_m, own.spacing_y_m}, HeightsOf(sheet)));
}

// An end over a void has no height to give the peer.
LineSample SampleKnownLines(const World& world, const Settings& settings) {
  const LineSample all = SampleLines(world, kGroundLines, settings.lines, settings.seed);
  LineSample known;
  for (size_t i = 0; i < all.from.size(); ++i) {
    if (std::isnan(all.from.z[i] + all.to.z[i])) continue;
    known.from.Add(all.from.view()[i]);
    known.to.Add(all.to.view()[i]);
  }
  return known;
}

// A void is a hole in the peer's mesh, and a line may go under the ground by one and out by
// another.
bool MayTunnel(const Ground& ground, const Vector3& from, const Vector3& to) {
  int voids = 0;
  bool was_void = false;
  WalkSegment(ground, from, to, {}, [&](const GroundPiece& piece) {
    if (!std::exchange(was_void, piece.is_void()) && piece.is_void()) ++voids;
  });
  return voids >= 2;
}

double Megabytes(auto bytes) { return static_cast<double>(bytes) / 1e6; }

// Our rate with longitudes and latitudes, as a share of that in the working frame.
void MeasureInDegrees(const Site& site, Engine& engine, const SightQuery& query, Result& result) {
  if (site.world().georeference().working_crs.empty()) return;
  SightQuery in_degrees = query;
  in_degrees.frame = Frame::Epsg(4326, HeightReference::kAbsolute);
  Require(CoordinateSystems(site.world()).Bind(in_degrees.frame));
  Points from(query.from);
  Points to(query.to);
  for (Points* ends : {&from, &to}) in_degrees.frame.FromWorking(*ends);
  in_degrees.from = from.view();
  in_degrees.to = to.view();
  result.beside.emplace_back(
      "rate_in_degrees_over_working",
      Race(
          site.settings().rounds, [&] { return NanosecondsEach(engine, in_degrees); },
          [&] { return NanosecondsEach(engine, query); })
          .ratio);
}

Result RunSample(Site& site, const LineSample& sample) {
  const size_t count = sample.from.size();
  const SightQuery query = AsQuery(sample, 0, count);
  const std::unique_ptr<Engine> engine = site.MakeEngine();
  std::vector<uint8_t> blocked(count);
  Result result = RaceEmbree(site, *engine, query, [&](Form form) {
    site.embree().TraceLines(query.from, query.to, form, std::span(blocked));
  });

  const SightAnswer answer = Require(engine->Ask(query));
  for (size_t i = 0; i < count; ++i) {
    const bool we_see =
        answer.statuses[i] == SightStatus::kVisible ||
        (answer.statuses[i] == SightStatus::kNoData && site.world().void_posts() > 0);
    if ((!we_see && answer.statuses[i] != SightStatus::kBlocked) ||
        (Disagree(site.world(), query.from[i], query.to[i], we_see, blocked[i] == 0) &&
         (we_see || !MayTunnel(site.world().ground(), query.from[i], query.to[i])))) {
      ++result.disagreements;
    }
  }
  MeasureBeside(site, *engine, query, AsQuery(sample, 0, 1 + count / kSlowCullerShare), result);

  MeasureInDegrees(site, *engine, query, result);

  // The other levels of detail.
  SightQuery other = query;
  const auto measure = [&](const char* name) {
    const auto time = [&] { return NanosecondsEach(*engine, other); };
    result.beside.emplace_back(name, Median({time(), time(), time()}));
    other = query;
  };
  other.options.sample_spacing_m = kSampleSpacingM;
  measure("sampled_ns");
  other.options = {.want_transmittances = true};
  measure("attenuated_ns");

  return result;
}

}  // namespace

Result RunLines(Site& site, const LineShape& shape) {
  return RunSample(site,
                   SampleLines(site.world(), shape, site.settings().lines, site.settings().seed));
}

Result RunSrtmLines(Site& site) {
  const Settings& settings = site.settings();
  const LineSample sample = SampleKnownLines(site.world(), settings);
  Result result = RunSample(site, sample);
  // The same posts, voids and all, as a projected raster would have them.
  const Site flat(Aligned(site.world().ground().sheets()[0]), settings);
  const LineSample flat_sample = SampleKnownLines(flat.world(), settings);
  const std::unique_ptr<Engine> engine = site.MakeEngine();
  const std::unique_ptr<Engine> flat_engine = flat.MakeEngine();
  const Result beside = Race(
      settings.rounds,
      [&] { return NanosecondsEach(*engine, AsQuery(sample, 0, sample.from.size())); },
      [&] {
        return NanosecondsEach(*flat_engine, AsQuery(flat_sample, 0, flat_sample.from.size()));
      });
  result.beside.emplace_back("rate_over_same_posts_in_metres", beside.ratio);
  return result;
}

Result RunTownLines(Site& site) {
  return RunSample(site,
                   SampleTownLines(site.world(), site.settings().lines, site.settings().seed));
}

MatrixSample::MatrixSample(const Site& site) {
  const Settings& settings = site.settings();
  const auto sample = [&](uint64_t seed) {
    return SamplePoints(site.world(), kMatrixSideM, kMatrixHeightM, settings.matrix_points, seed);
  };
  observers = sample(settings.seed);
  targets = sample(~settings.seed);
}

MatrixQuery MatrixSample::AsQuery() const {
  return {.observers = observers.view(),
          .targets = targets.view(),
          .frame = Frame::Working(),
          .curvature = Curvature::FlatEarth()};
}

Result RunMatrix(Site& site) {
  const size_t count = site.settings().matrix_points;
  const MatrixSample sample(site);
  const MatrixQuery query = sample.AsQuery();
  const std::unique_ptr<Engine> engine = site.MakeEngine();
  std::vector<uint8_t> blocked(count * count);
  Result result = RaceEmbree(site, *engine, query, [&](Form form) {
    site.embree().TraceMatrix(query.observers, query.targets, form, blocked);
  });

  const MatrixAnswer answer = Require(engine->Ask(query));
  for (size_t observer = 0; observer < count; ++observer) {
    for (size_t target = 0; target < count; ++target) {
      if (Disagree(site.world(), query.observers[observer], query.targets[target],
                   answer.Has(answer.visible, observer, target),
                   blocked[observer * count + target] == 0)) {
        ++result.disagreements;
      }
    }
  }
  MatrixQuery part = query;
  part.observers = query.observers.Slice(0, 1 + count / (4 * kSlowCullerShare));
  MeasureBeside(site, *engine, query, part, result);
  return result;
}

Result RunMemory(Site& site) {
  const EmbreePeer smallest(site.world(), site.settings().threads, /*as_grid=*/true);
  Result result{.peer = EmbreePeer::Version() + ", as compact grid geometry",
                .unit = "MB",
                .ours = Megabytes(site.world().bytes()),
                .theirs = Megabytes(smallest.bytes())};
  result.ratio = result.theirs / result.ours;
  result.beside = {{"peer_triangles_mb", Megabytes(site.embree().bytes())},
                   {"build_s", Seconds([&] { Aligned(site.world().ground().sheets()[0]); })},
                   {"peer_build_s", smallest.build_seconds()}};
  return result;
}

Result RunScale(Site& site) {
  constexpr size_t kFactor = 10;
  const Settings& settings = site.settings();
  const Site large(Enlarge(site.world().ground(), kFactor), settings);
  const LineSample usual_lines =
      SampleLines(site.world(), kGroundLines, settings.lines, settings.seed);
  const LineSample large_lines =
      SampleLines(large.world(), kGroundLines, kFactor * settings.lines, settings.seed);
  const std::unique_ptr<Engine> usual_engine = site.MakeEngine();
  const std::unique_ptr<Engine> large_engine = large.MakeEngine();
  Result result = Race(
      settings.rounds,
      [&] {
        return NanosecondsEach(*large_engine, AsQuery(large_lines, 0, large_lines.from.size()));
      },
      [&] { return NanosecondsEach(*usual_engine, AsQuery(usual_lines, 0, settings.lines)); });
  result.peer = "los-ground with a tenth of the posts and lines";
  result.culler = large_engine->culler().Summary();
  result.unit = "ns/line";
  result.beside = {{"mb", Megabytes(large.world().bytes())},
                   {"peer_mb", Megabytes(site.world().bytes())}};

  // The peer has other lines, so a sample of the answers is compared with the exact tester's.
  const SightQuery part = AsQuery(large_lines, 0, 1 + settings.lines / kSlowCullerShare);
  const SightAnswer culled = Require(large_engine->Ask(part));
  const SightAnswer exact =
      Require(large.MakeEngine(CullerMode::kNone, settings.threads)->Ask(part));
  for (size_t i = 0; i < exact.statuses.size(); ++i) {
    if (culled.statuses[i] != exact.statuses[i]) ++result.disagreements;
  }
  return result;
}

}  // namespace ridgeline::bench
