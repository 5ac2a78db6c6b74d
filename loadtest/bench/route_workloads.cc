#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <numbers>
#include <random>

#include "cpu_exact/route/leg_tester.h"
#include "loadtest/bench/bench.h"
#include "loadtest/bench/boost_peer.h"
#include "loadtest/geos_crossings.h"
#include "loadtest/town_lines.h"
#include "terrain/ground/ground.h"

namespace ridgeline::bench {
namespace {

constexpr size_t kLinesToASegment = 50;  // GEOS is too slow for as many segments as there are lines
constexpr double kRouteM = 25'000;
constexpr int kMaxPlanRounds = 3;

// Runs `work(thread)` on so many threads, and passes on what any of them throws.
void OnEachThread(int threads, const std::function<void(int)>& work) {
  std::vector<std::future<void>> running;
  running.reserve(threads);
  for (int i = 0; i < threads; ++i) running.push_back(std::async(std::launch::async, work, i));
  for (std::future<void>& one : running) one.get();
}

// Two posts at which a mover can stand, on either side of a place near the middle of the features.
Points DrawEnds(const World& world, double apart_m, std::mt19937_64& random) {
  Vector3 middle;
  const Path vertices = world.features().vertices.imported.span();
  for (const Vector3& vertex : vertices)
    middle = middle + (1.0 / static_cast<double>(vertices.size())) * vertex;
  const Travel travel{Mover::Foot()};
  LegTester tester(world, travel);
  std::uniform_real_distribution<double> either(-1, 1);
  while (true) {
    const double angle = std::numbers::pi * either(random);
    const Vector3 centre = middle + apart_m / 8 * Vector3{either(random), either(random)};
    Points ends;
    for (const double side : {-0.5, 0.5}) {
      const GridPoint at = world.ground().sheets()[0].map().ToGrid(
          centre + side * apart_m * Vector3{std::cos(angle), std::sin(angle)});
      const Vector3 post =
          world.ground().sheets()[0].map().ToWorking({std::round(at.u), std::round(at.v)});
      if (tester.Cost({post, post}, tester.LookUp({post, post})).is_passable()) ends.Add(post);
    }
    if (ends.size() == 2) return ends;
  }
}

}  // namespace

Result RunRouteCost(Site& site) {
  const Settings& settings = site.settings();
  const size_t count = std::max<size_t>(settings.lines / kLinesToASegment, 16);
  const Points ends = SampleTownSegments(site.world(), count, settings.seed);
  std::mutex mutex;
  PairingTally tally;
  const std::unique_ptr<Engine> engine = site.MakeEngine([&](const BatchReport& batch) {
    const std::lock_guard lock(mutex);
    tally += batch.footprints;
  });
  const CostQuery query{.routes = {ends.view()}, .crossed = kAllClasses};
  CostAnswer ours;

  std::vector<std::unique_ptr<GeosCrossings>> peers(settings.threads);
  const double peer_build_s = Seconds([&] {
    OnEachThread(settings.threads,
                 [&](int i) { peers[i] = std::make_unique<GeosCrossings>(site.world()); });
  });
  std::vector<CrossedLengths> theirs(count);
  const auto run_peer = [&] {
    std::atomic<size_t> next = 0;
    OnEachThread(settings.threads, [&](int thread) {
      for (size_t i = next++; i < count; i = next++)
        theirs[i] = peers[thread]->Cross(ends.view()[2 * i], ends.view()[2 * i + 1]);
    });
  };
  run_peer();  // Prepared geometries index themselves on first use.
  const double per_segment = 1e6 / static_cast<double>(count);
  Result result = Race(
      settings.rounds,
      [&] { return per_segment * Seconds([&] { ours = Require(engine->Ask(query)); }); },
      [&] { return per_segment * Seconds(run_peer); });

  std::span<const Crossing> rest = ours.crossings;
  for (size_t i = 0; i < count; rest = rest.subspan(ours.crossing_counts[i++])) {
    result.disagreements += peers[0]->CountDisagreements(
        ends.view()[2 * i], ends.view()[2 * i + 1], rest.first(ours.crossing_counts[i]), theirs[i]);
  }
  result.peer = "GEOS STRtree with prepared geometries";
  result.culler = engine->culler().Summary();
  result.unit = "us a segment";
  const auto footprints = static_cast<double>(tally.total());
  result.beside = {
      {"crossings_per_segment",
       static_cast<double>(ours.crossings.size()) / static_cast<double>(count)},
      {"candidates_per_segment", static_cast<double>(tally.pairs) / footprints},
      {"share_dropped", static_cast<double>(tally.dropped) / footprints},
      {"share_unpaired", static_cast<double>(tally.unpaired) / footprints},
      {"our_precomputation_s",
       Seconds([&] { CoverageMap::Of(site.world().ground(), site.world().features()); })},
      {"our_precomputation_bytes",
       site.world().coverage().cells.bytes() + site.world().coverage().entries.bytes() +
           site.world().coverage().tiles.bytes() + site.world().coverage().items.bytes()},
      {"peer_precomputation_s", peer_build_s}};
  for (const CullerMode mode : {CullerMode::kNone, CullerMode::kGpu}) {
    const std::unique_ptr<Engine> other = site.MakeEngine(mode, settings.threads);
    if (other == nullptr) continue;
    result.disagreements += Require(other->Ask(query)).crossings == ours.crossings ? 0 : 1;
    result.beside.emplace_back(
        mode == CullerMode::kGpu ? "us_with_gpu_culler" : "us_with_no_culler",
        per_segment * Seconds([&] { Require(other->Ask(query)); }));
  }
  return result;
}

// In each round, each thread has a route of its own, and nothing is shared between them.
Result RunRoutePlan(Site& site) {
  const Settings& settings = site.settings();
  const World& world = site.world();
  const std::unique_ptr<Engine> engine = site.MakeEngine();

  const Aabb box = world.ground().box();
  const double apart_m =
      std::min(kRouteM, 0.41 * std::min(box.high.x - box.low.x, box.high.y - box.low.y));
  std::mt19937_64 random(settings.seed);
  const Frame on_foot = Frame::Working(HeightReference::kAboveGround);

  struct Trial {
    Points ends;
    PlannedRoute ours;
    PeerRoute theirs;
    PlannedRoute thorough;
  };
  std::vector<Trial> trials;
  std::vector<double> thorough_ratios;
  // The sum of the threads' times, so that the longer route of a round does not hide the shorter.
  const auto time_round = [&](const std::function<void(Trial&)>& plan) {
    std::atomic<double> seconds = 0;
    OnEachThread(settings.threads,
                 [&](int i) { seconds += Seconds([&] { plan(trials.end()[-1 - i]); }); });
    return 1e3 * seconds / settings.threads;
  };
  Result result = Race(
      std::min(settings.rounds, kMaxPlanRounds),
      [&] {
        for (int i = 0; i < settings.threads; ++i)
          trials.push_back({DrawEnds(world, apart_m, random)});
        return time_round([&](Trial& trial) {
          trial.ours = Require(engine->Ask(PlanQuery{{trial.ends.view()}, on_foot})).routes[0];
        });
      },
      [&] {
        const double peer_ms = time_round([&](Trial& trial) {
          trial.theirs =
              PlanWithBoost(world, Mover::Foot(), trial.ends.view()[0], trial.ends.view()[1]);
        });
        thorough_ratios.push_back(
            peer_ms / time_round([&](Trial& trial) {
              trial.thorough = Require(engine->Ask(PlanQuery{.waypoints = {trial.ends.view()},
                                                             .frame = on_foot,
                                                             .search = {.thorough = true}}))
                                   .routes[0];
            }));
        return peer_ms;
      });

  std::vector<double> cost_ratios;
  std::vector<double> node_ratios;
  double over_thorough = 1;
  double missed_by_peer = 0;
  for (const auto& [ends, ours, theirs, thorough] : trials) {
    over_thorough =
        std::fmax(over_thorough, ours.cost.effort.cost_s() / thorough.cost.effort.cost_s());
    const double cost_s =
        ours.cost.status == RouteStatus::kOk ? ours.cost.effort.cost_s() : HUGE_VAL;
    missed_by_peer += theirs.cost_s == HUGE_VAL ? 1 : 0;
    result.disagreements += cost_s > 1.01 * theirs.cost_s ? 1 : 0;
    cost_ratios.push_back(cost_s == theirs.cost_s ? 1 : cost_s / theirs.cost_s);
    node_ratios.push_back(static_cast<double>(ours.nodes) / static_cast<double>(theirs.nodes));
  }
  result.peer = "Boost.Graph A*";
  result.culler = engine->culler().Summary();
  result.unit = "ms a route";
  result.beside = {{"route_m", apart_m},
                   {"routes_that_the_peer_missed", missed_by_peer},
                   {"median_cost_ratio", Median(cost_ratios)},
                   {"worst_cost_ratio", std::ranges::max(cost_ratios)},
                   {"median_node_ratio", Median(node_ratios)},
                   {"ratio_if_thorough", Median(thorough_ratios)},
                   {"worst_cost_over_thorough", over_thorough}};
  return result;
}

}  // namespace ridgeline::bench
