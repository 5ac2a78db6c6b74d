// Seeded legs and routes against oracles, and under every culler.
#include <bit>
#include <random>
#include <thread>

#include "absl/strings/str_cat.h"
#include "loadtest/geos_crossings.h"
#include "loadtest/gpu_check/pair_audit.h"
#include "terrain/ground/ground.h"
#include "tests/support/oracles/route_oracle.h"
#include "tests/support/samples/routes.h"
#include "tests/support/samples/towns.h"

namespace ridgeline {
namespace {

using enum RouteStatus;

constexpr ClassMask kBuildings = MaskOf(FeatureClass::kBuilding);
constexpr ClassMask kSolids = kBuildings | MaskOf(FeatureClass::kWall);

class RouteProperties : public testing::Test {
 protected:
  double Draw(double low, double high) {
    return std::uniform_real_distribution(low, high)(random_);
  }
  Vector3 DrawPlace(double side_m) { return {Draw(0, side_m), Draw(0, side_m)}; }

  Terrain RoughHills(int posts, double roughness_m) {
    const double phase = Draw(0, 6);
    return Terrain::FromFunction(posts, posts, 10, [&](double x, double y) {
      return 25 * std::sin(x / 90 + phase) * std::cos(y / 70) + Draw(0, roughness_m);
    });
  }

  // Turned blocks and thin walls, dense enough to leave alleys and closed yards, in 200 m square.
  std::vector<FeatureDraft> Clutter() {
    std::vector<FeatureDraft> drafts;
    for (int i = 0; i < 70; ++i) {
      const Vector3 centre = DrawPlace(200);
      const Vector3 along = Draw(4, 22) * PlanDirection({Draw(-1, 1), Draw(-1, 1)});
      const Vector3 aside = Draw(0.1, 0.6) * LeftOf(along);
      drafts.push_back(
          i % 3 == 0
              ? Wall(absl::StrCat(i), {centre - along, centre + aside, centre + 2 * along}, 2, 0.05)
              : Building(absl::StrCat(i),
                         {{{centre - along - aside, centre + along - aside, centre + along + aside,
                            centre - along + aside}}},
                         9));
    }
    return drafts;
  }

  // With fords, forests and roads over whatever the awkward town has.
  std::vector<FeatureDraft> Countryside(const Terrain& terrain) {
    std::vector<FeatureDraft> drafts = AwkwardTown(terrain, TestSeed());
    const Aabb box = Ground(terrain.layout, terrain.heights).box();
    const auto place = [&] {
      return Vector3{Draw(box.low.x, box.high.x), Draw(box.low.y, box.high.y)};
    };
    for (int i = 0; i < 12; ++i) {
      drafts.push_back(
          i % 3 == 0 ? Waterway(absl::StrCat("brook", i), {place(), place(), place()}, "stream", 3)
                     : Road(absl::StrCat("road", i), {place(), place(), place()},
                            i % 2 == 0 ? "track" : "primary"));
    }
    return drafts;
  }

  std::mt19937_64 random_{TestSeed()};
};

Points EndsOf(const std::vector<Sweep>& sweeps) {
  Points ends;
  for (const Sweep& sweep : sweeps) {
    ends.Add(sweep.from);
    ends.Add(sweep.to);
  }
  return ends;
}

// To the last bit, NaN included.
auto Fingerprint(const RouteCost& route) {
  return std::tuple(route.status, route.cause, route.feature,
                    std::bit_cast<uint64_t>(route.distance_m),
                    std::bit_cast<std::array<uint64_t, 8>>(route.effort));
}

TEST_F(RouteProperties, TimeIsTheSumOverTinySteps) {
  const Terrain terrain = RoughHills(41, 3);
  Router router(terrain.MakeWorld(), CullerMode::kCpu);
  router.options.mover.off_road = {9, 9};
  for (int i = 0; i < 24; ++i) {
    const bool on_posts = i % 3 == 0;
    const auto place = [&] {
      return on_posts ? 10 * Vector3{std::round(Draw(0, 8)), std::round(Draw(0, 8))}
                      : DrawPlace(80);
    };
    const std::vector<Vector3> ends{place(), place()};
    if (ends[0] == ends[1]) continue;
    const Effort ours = router.Cost(ends).effort;
    const Walked theirs = WalkInSteps(terrain, ends[0], ends[1], 20'000);
    EXPECT_NEAR(ours.ascent_m, theirs.ascent_m, 0.01);
    EXPECT_NEAR(ours.time_s, theirs.time_s, 0.08);
  }
}

TEST_F(RouteProperties, CostsAreTheSameToTheLastBitUnderEveryCullerAndBuffer) {
  for (const auto& [name, make] : TownGrounds()) {
    const Terrain terrain = make(TestSeed());
    const auto world = terrain.MakeWorld(Countryside(terrain));
    Points ends = EndsOf(AwkwardSweeps(*world, 1500, TestSeed()));
    for (double& z : ends.z) z = Draw(1, 25);
    const Points eye = PointsOf({ends.view()[0] + Vector3{0, 0, 30}});
    std::vector<TravelOptions> options{{Mover::Foot()}, {Mover::Tracked()}, {Mover::Flying()}};
    if (world->void_posts() == 0) options[1].threats.observers = eye.view();
    TestEngine exact(world, CullerMode::kNone, {.threads = 1});
    for (const PipelineOptions& pipeline :
         {PipelineOptions{.threads = 2},
          {.threads = 3, .cpu_batch_queries = 300, .batch_pairs = 50}}) {
      for (const CullerMode mode : {CullerMode::kCpu, CullerMode::kGpu}) {
        TestEngine engine(world, mode, pipeline);
        for (const TravelOptions& travel : options) {
          const CostQuery query{{ends.view()}, {}, travel, kAllClasses};
          const CostAnswer expected = Must(exact->Ask(query));
          const CostAnswer answer = Must(engine->Ask(query));
          EXPECT_TRUE(answer.crossings == expected.crossings &&
                      answer.crossing_counts == expected.crossing_counts)
              << name;
          EXPECT_TRUE(
              std::ranges::equal(answer.routes, expected.routes, {}, Fingerprint, Fingerprint))
              << name;
          EXPECT_GT(std::ranges::count(answer.routes, kOk, &RouteCost::status), 10) << name;
        }
        PairingTally tally;
        for (const BatchReport& report : engine.reports()) tally += report.footprints;
        EXPECT_EQ(tally.unpaired > 0, pipeline.batch_pairs == 50) << name;
      }
    }
  }
}

TEST_F(RouteProperties, AJobOnTheCallersThreadHasTheSameRoomForPairs) {
  const Terrain terrain = RoughHills(41, 1);
  const auto world = terrain.MakeWorld(Countryside(terrain));
  const Points ends = EndsOf(AwkwardSweeps(*world, 500, TestSeed()));
  for (const size_t room : {size_t{1}, PairBatch().max_pairs}) {
    PairingTally tally;
    EngineOptions options{
        .culler = CullerMode::kCpu,
        .pipeline = {.threads = 1, .inline_queries = SIZE_MAX, .batch_pairs = room}};
    options.pipeline.on_batch = [&,
                                 caller = std::this_thread::get_id()](const BatchReport& report) {
      EXPECT_EQ(std::this_thread::get_id(), caller);
      tally += report.footprints;
    };
    const CostQuery query{{ends.view()}, {}, {Mover::Foot()}, kAllClasses};
    Must(Must(Engine::Create(world, options))->Ask(query));
    EXPECT_EQ(tally.unpaired > 0, room == 1);
  }
}

TEST_F(RouteProperties, CostAddsUpWhereverALegIsCut) {
  const Terrain terrain = RoughHills(41, 1);
  Router router(terrain.MakeWorld(Countryside(terrain)), CullerMode::kCpu);
  const Points eye = PointsOf({{200, 200, 70}});
  const Points area = PointsOf({{50, 50}, {300, 90}, {150, 330}});
  router.options = {Mover::Tracked(), {{area.view(), 5, 0.5}}, {.observers = eye.view()}};
  router.options.mover.classes = ~(kSolids | MaskOf(FeatureClass::kFence));
  router.options.mover.off_road = {9, 9};
  double exposed_m = 0;
  for (int i = 0; i < 100; ++i) {
    const Vector3 from = DrawPlace(400);
    const Vector3 to = DrawPlace(400);
    const RouteCost whole = router.Cost({from, to});
    const RouteCost cut =
        router.Cost({from, Between(from, to, Draw(0, 0.5)), Between(from, to, Draw(0.5, 1)), to});
    ASSERT_EQ(whole.status, cut.status);
    if (whole.status != kOk) continue;
    EXPECT_NEAR(whole.effort.time_s, cut.effort.time_s, 1e-6);
    EXPECT_NEAR(whole.effort.penalty_s, cut.effort.penalty_s, 1e-6);
    exposed_m += whole.effort.exposed_m;
  }
  EXPECT_GT(exposed_m, 1000);
}

TEST_F(RouteProperties, CrossingsAndClearancesAreThoseOfGeos) {
  const Terrain flat = Terrain::Flat(21, 21, 10, 0);
  std::vector<FeatureDraft> drafts = Clutter();
  drafts.push_back(
      Forest("wood", {Rectangle(20, 20, 150, 120), Rectangle(50, 50, 90, 90, true)}, 20, 0.1));
  drafts.push_back(Road("road", {DrawPlace(200), DrawPlace(200), DrawPlace(200), DrawPlace(200)}));
  drafts.push_back(Tree("tree", DrawPlace(200), 0.1));
  const auto world = flat.MakeWorld(drafts);
  GeosCrossings geos(*world);
  Router router(world, CullerMode::kCpu);
  int passable = 0;
  for (int i = 0; i < 1000; ++i) {
    const Vector3 from = DrawPlace(200);
    const Vector3 to = Between(from, DrawPlace(200), std::pow(Draw(0.1, 1), 3));
    const double reach_m = Draw(0.01, 3);
    router.options.mover.width_m = 2 * reach_m;
    const CostAnswer answer = router.CostAll({from, to}, {}, kAllClasses);
    EXPECT_EQ(geos.CountDisagreements(from, to, answer.crossings, geos.Cross(from, to)), 0);
    const double clear_m = geos.Distance(from, to, kSolids, 5) - reach_m;
    if (std::abs(clear_m) < 0.002) continue;
    const RouteCost& cost = answer.routes[0];
    EXPECT_EQ(cost.status, clear_m > 0 ? kOk : kImpassable);
    passable += clear_m > 0 ? 1 : 0;
    if (cost.distance_m > 0) {
      EXPECT_NEAR(geos.Distance(from, cost.place, kSolids, 5), reach_m, 0.002);
    }
  }
  EXPECT_GT(passable, 100);
  EXPECT_EQ(geos.CountDisagreements({0, 30}, {200, 30}, {}, geos.Cross({0, 30}, {200, 30})),
            geos.Cross({0, 30}, {200, 30}).size());
}

TEST_F(RouteProperties, NoRouteCostsMoreThanDijkstrasOverThePosts) {
  const Terrain terrain = RoughHills(60, 14);
  Router router(terrain.MakeWorld(), CullerMode::kCpu);
  double ratios = 0;
  int found = 0;
  for (int i = 0; i < 30; ++i) {
    const std::pair<int, int> start(random_() % 60, random_() % 60);
    const std::pair<int, int> goal(random_() % 60, random_() % 60);
    const double theirs_s = CheapestOverPosts(terrain, start, goal);
    if (theirs_s == HUGE_VAL || start == goal) continue;
    const auto place = [](std::pair<int, int> post) {
      return Vector3{10.0 * post.first, 590.0 - 10 * post.second};
    };
    const double ours_s = router.Plan({place(start), place(goal)}).cost.effort.time_s;
    EXPECT_LE(ours_s, theirs_s * (1 + 1e-5));
    ratios += ours_s / theirs_s;
    ++found;
  }
  EXPECT_GT(found, 20);
  EXPECT_GT(ratios / found, 0.85);
}

// The witness is a wider mover on cells fine enough to find any gap by themselves.
TEST_F(RouteProperties, CoarseCellsFindEveryRouteAndTouchNothing) {
  const auto world = Terrain::Flat(21, 21, 10, 0).MakeWorld(Clutter());
  GeosCrossings geos(*world);
  Router router(world, CullerMode::kCpu);
  Points ends;
  while (ends.size() < 60) {
    const Vector3 place = DrawPlace(200);
    if (geos.Distance(place, place, kSolids, 1) == 1) ends.Add(place);
  }
  TravelOptions wider;
  wider.mover.width_m = 0.8;
  const PlanAnswer witness = Must(router.Ask({{ends.view()}, {}, wider, {.cell_size_m = 0.7}}));
  int found = 0;
  for (size_t i = 0; i < witness.routes.size(); ++i) {
    if (witness.routes[i].cost.status != kOk) continue;
    ++found;
    for (const SearchOptions& search : {SearchOptions{.cell_size_m = 10},
                                        {.cell_size_m = 30},
                                        {.cell_size_m = 300},
                                        {PlanMode::kMinLink}}) {
      const PlannedRoute route = router.Plan({ends.view()[2 * i], ends.view()[2 * i + 1]}, search);
      ASSERT_EQ(route.cost.status, kOk) << i << " in cells of " << search.cell_size_m.value_or(0);
      if (search.mode == PlanMode::kCrossCountry) {
        EXPECT_LT(route.cost.effort.length_m, 1.35 * witness.routes[i].cost.effort.length_m);
      }
      for (size_t leg = 0; leg < route.ways.size(); ++leg) {
        EXPECT_GT(geos.Distance(route.points.view()[leg], route.points.view()[leg + 1], kSolids, 1),
                  0.249);
      }
    }
  }
  EXPECT_GT(found, 8);
}

TEST_F(RouteProperties, PlansAreTheSameUnderEveryCullerAloneOrTogether) {
  const Terrain terrain = RoughHills(41, 2);
  const auto world = terrain.MakeWorld(Countryside(terrain));
  Points ends;
  for (int i = 0; i < 24; ++i) ends.Add(DrawPlace(400));
  const Points eye = PointsOf({{200, 200, 40}});
  const PlanQuery query{{ends.view()}, {}, {.threats = {.observers = eye.view()}}};
  const PlanAnswer together = Must(Router(world, CullerMode::kNone).Ask(query));
  EXPECT_GT(std::ranges::count(together.routes, kOk,
                               [](const PlannedRoute& route) { return route.cost.status; }),
            1);
  for (const CullerMode mode : {CullerMode::kCpu, CullerMode::kGpu}) {
    Router router(world, mode);
    for (size_t i = 0; i < together.routes.size(); ++i) {
      PlanQuery one = query;
      one.waypoints.points = ends.view().Slice(2 * i, 2 * i + 2);
      const PlannedRoute alone = Must(router.Ask(one)).routes[0];
      EXPECT_EQ(alone.points.x, together.routes[i].points.x);
      EXPECT_EQ(alone.nodes, together.routes[i].nodes);
      EXPECT_TRUE(Fingerprint(alone.cost) == Fingerprint(together.routes[i].cost));
    }
  }
}

}  // namespace
}  // namespace ridgeline
