// Small worlds with known routes, under every culler.
#include <cmath>

#include "absl/strings/str_cat.h"
#include "tests/support/samples/routes.h"

namespace ridgeline {
namespace {

using enum RouteStatus;
using testing::Contains;
using testing::ElementsAre;

constexpr SearchOptions kNetwork{PlanMode::kNetwork};
constexpr SearchOptions kMinLink{PlanMode::kMinLink};

class PlanCases : public RouteCases {};
INSTANTIATE_TEST_SUITE_P(Cullers, PlanCases, EveryCuller(), testing::PrintToStringParamName());

TEST_P(PlanCases, NothingLeaksThroughADiagonalBarrier) {
  std::vector<FeatureDraft> squares;
  Terrain voids = Terrain::Flat(5, 5, 10, 0);
  for (int i = 0; i < 5; ++i) {
    squares.push_back(
        Building(absl::StrCat(i), {Rectangle(10 * i - 5, 10 * i - 5, 10 * i + 5, 10 * i + 5)}, 5));
    voids.heights(i, 4 - i) = kVoid;
  }
  for (const PlanMode mode : {PlanMode::kCrossCountry, PlanMode::kMinLink}) {
    Router& router = Load(squares, Terrain::Flat(5, 5, 10, 0));
    for (const double width_m : {0.5, 0.0}) {
      router.options.mover.width_m = width_m;
      EXPECT_EQ(router.Plan({{0, 40}, {40, 0}}, {mode}).cost.status, kNoRoute);
    }
    EXPECT_EQ(Load({}, voids).Plan({{0, 40}, {40, 0}}, {mode}).cost.status, kNoData);
  }
}

TEST_P(PlanCases, ABridgeOfTwoWaysKeepsTheHeightOfItsBanks) {
  const Terrain gorge = Terrain::FromFunction(
      31, 21, 10, [](double x, double) { return x > 100 && x < 200 ? 0 : 50; });
  const FeatureDraft river = Waterway("river", {{150, -50}, {150, 250}}, "river", 20);
  for (const PlanMode mode : {PlanMode::kCrossCountry, PlanMode::kNetwork, PlanMode::kMinLink}) {
    Router& router = Load({river, RoadBridge("west", {{100, 100}, {150, 100}}),
                           RoadBridge("east", {{200, 100}, {150, 100}})},
                          gorge);
    const PlannedRoute route = router.Plan({{100, 100}, {200, 100}}, {mode});
    EXPECT_NEAR(route.cost.effort.length_m, 100, 1e-9);
    EXPECT_NEAR(route.cost.effort.ascent_m, 0, 1e-9);
    EXPECT_THAT(router.WaysOf(route), ElementsAre("west", "east"));
    EXPECT_THAT(route.points.z, testing::Each(50));
    EXPECT_EQ(router.Plan({{20, 20}, {280, 190}}, {mode}).cost.status, kOk);
    EXPECT_EQ(router.Plan({{20, 20}, {150, 101}}, {mode}).points.z.back(), 50);
    if (mode != PlanMode::kNetwork) {
      EXPECT_EQ(router.Plan({{100, 100}, {120, 30}}, {mode}).cost.status, kNoRoute) << "jumped off";
    }
    EXPECT_EQ(Load({river}, gorge).Plan({{100, 100}, {200, 100}}, {mode}).cost.status, kNoRoute);
  }
}

TEST_P(PlanCases, NoRouteNamesTheEnclosedEndAndWhatEnclosesIt) {
  const Vector3 inside{200, 200};
  const Vector3 outside{20, 30};
  const std::vector<DraftPath> ring{Rectangle(150, 150, 250, 250),
                                    Rectangle(170, 170, 230, 230, true)};
  const Terrain mesa = Terrain::FromFunction(41, 41, 10, [](double x, double y) {
    return std::max(std::abs(x - 200), std::abs(y - 200)) < 45 ? 100 : 0;
  });
  for (const PlanMode mode : {PlanMode::kCrossCountry, PlanMode::kMinLink}) {
    const auto expect = [&](Router& router, Cause cause, const std::string& id) {
      for (const uint32_t end : {0, 1}) {
        const RouteCost cost =
            router.Plan({end == 0 ? inside : outside, end == 0 ? outside : inside}, {mode}).cost;
        EXPECT_EQ(cost.status, kNoRoute);
        EXPECT_EQ(cost.leg, end);
        EXPECT_EQ(cost.cause, cause);
        EXPECT_EQ(router.IdOf(cost.feature), id);
      }
    };
    expect(Load({Building("cloister", ring, 10)}), Cause::kObstacle, "cloister");
    expect(Load({Lake("moat", ring)}), Cause::kObstacle, "moat");
    expect(Load({}, mesa), Cause::kTooSteep, "");
  }
  Router& router =
      Load({Road("main", {{0, 30}, {200, 30}, {400, 30}}), Road("spur", {{200, 30}, {200, 100}}),
            Road("island", {{200, 190}, {200, 210}})});
  const RouteCost cost = router.Plan({outside, inside}, kNetwork).cost;
  EXPECT_EQ(cost.cause, Cause::kDisconnected);
  EXPECT_EQ(cost.leg, 1);
  EXPECT_EQ(router.IdOf(cost.feature), "island");
}

TEST_P(PlanCases, AGoalOnAnUpperFloorIsNotReachedOnTheGround) {
  DraftMesh floor;
  AddBox({100, 100, 3}, {120, 120, 3.2}, floor);
  Router& router = Load({Mesh("house", floor)});
  EXPECT_EQ(router.Plan({{20, 20}, {110, 110, 1.5}}).cost.status, kOk);
  const RouteCost cost = router.Plan({{20, 20}, {110, 110, 4.5}}).cost;
  EXPECT_EQ(cost.status, kNoRoute);
  EXPECT_EQ(cost.cause, Cause::kUpperFloor);
  EXPECT_EQ(cost.leg, 1);
  EXPECT_EQ(router.IdOf(cost.feature), "house");
}

TEST_P(PlanCases, AStartInsideABuildingIsMovedOutOnlyIfThatIsAllowed) {
  Router& router = Load({Building("house", {Rectangle(100, 100, 120, 120)}, 10)});
  const std::vector<Vector3> ends{{101, 110}, {20, 110}};
  EXPECT_EQ(router.Plan(ends).cost.status, kNoRoute);
  EXPECT_EQ(router.Plan(ends, {.max_snap_m = 1}).cost.status, kNoRoute);
  const PlannedRoute route = router.Plan(ends, {.max_snap_m = 2});
  EXPECT_EQ(route.cost.status, kOk);
  EXPECT_NEAR(route.snap_m, 1.25, 0.1);

  Router& past_court = Load({Building(
      "block", {Rectangle(100, 100, 140, 140), Rectangle(110, 110, 130, 130, true)}, 10)});
  EXPECT_NEAR(past_court.Plan({{107, 120}, {20, 120}}, {.max_snap_m = 10}).snap_m, 7.25, 0.1);
  const RouteCost shut_in = past_court.Plan({{107, 120}, {20, 120}}, {.max_snap_m = 5}).cost;
  EXPECT_EQ(shut_in.status, kNoRoute);
  EXPECT_EQ(past_court.IdOf(shut_in.feature), "block");
}

TEST_P(PlanCases, FailureNeverLooksLikeSuccess) {
  Router& router = Load(
      {Lake("moat", {Rectangle(4800, 4800, 5200, 5200), Rectangle(4950, 4950, 5050, 5050, true)})},
      Terrain::Flat(1000, 1000, 10, 0));
  for (const std::vector<Vector3>& ends :
       {std::vector<Vector3>{{100, 100}, {5000, 5000}}, {{5000, 5000}, {100, 100}}}) {
    const PlannedRoute island = router.Plan(ends);
    EXPECT_EQ(island.cost.status, kNoRoute);
    EXPECT_EQ(island.cell_size_m, 10);
    EXPECT_LT(island.nodes, 500);
    EXPECT_EQ(island.points.size(), 0);
  }
  const PlannedRoute starved = router.Plan({{4700, 5000}, {5300, 5000}}, {.max_nodes = 10});
  EXPECT_EQ(starved.cost.status, kBudgetExhausted);
  EXPECT_EQ(starved.nodes, 10);
  EXPECT_EQ(router.Plan({{4700, 5000}, {5300, 5000}}).cost.status, kOk);

  const RouteCost in_water = router.Plan({{4700, 5000}, {4850, 5000}}).cost;
  EXPECT_EQ(in_water.status, kNoRoute);
  EXPECT_EQ(router.IdOf(in_water.feature), "moat");
  EXPECT_EQ(in_water.leg, 1);
  EXPECT_EQ(router.Plan({{0, 0}, {-100, 0}}).cost.status, kOutside);
  EXPECT_EQ(router.Plan({{0, 0}, {NAN, 0}}).cost.status, kInvalid);
  EXPECT_EQ(router.Plan({{0, 0}}).cost.status, kInvalid);
}

TEST_P(PlanCases, RoutesGoAtAnyAngleAndThroughTheirWaypoints) {
  Router& router = Load({Building("block", {Rectangle(100, 0, 200, 300)}, 5)});
  EXPECT_EQ(router.Plan({{3, 310}, {377, 391}}).ways.size(), 1);
  EXPECT_EQ(router.Plan({{33, 33}, {33, 33}}).cost.effort.length_m, 0);
  const PlannedRoute round = router.Plan({{50, 200}, {250, 200}});
  EXPECT_NEAR(round.cost.effort.length_m, 100 + 2 * std::hypot(50, 100), 1);
  EXPECT_EQ(round.ways.size(), 3);
  EXPECT_THAT(router.Plan({{10, 10}, {77, 40}, {10, 70}}).points.x, ElementsAre(10, 77, 10));
  const PlannedRoute direct = router.Plan({{50, 100}, {50, 200}, {250, 200}}, {PlanMode::kDirect});
  EXPECT_EQ(direct.cost.status, kImpassable);
  EXPECT_EQ(direct.points.size(), 3);
}

TEST_P(PlanCases, CoarseCellsNeitherHideAnAlleyNorSkipAFence) {
  const std::vector<FeatureDraft> town{
      Building("west", {{{{-20, 100}, {133, 100}, {133, 207}, {251, 207}, {251, 300}, {-20, 300}}}},
               9),
      Building("east", {{{{134, 100}, {420, 100}, {420, 300}, {252, 300}, {252, 206}, {134, 206}}}},
               9)};
  std::vector<FeatureDraft> fenced = town;
  fenced.push_back(Wall("fence", {{190, 200}, {190, 210}}, 1, 0.01));
  for (const double cell_m : {7.0, 30.0, 150.0, 1000.0}) {
    Router& router = Load(town);
    const PlannedRoute route = router.Plan({{20, 20}, {380, 380}}, {.cell_size_m = cell_m});
    EXPECT_NEAR(route.cost.effort.length_m, 608, 3) << cell_m;
    router.options.mover.width_m = 1.1;
    EXPECT_EQ(router.Plan({{20, 20}, {380, 380}}, {.cell_size_m = cell_m}).cost.status, kNoRoute);
    EXPECT_EQ(Load(fenced).Plan({{20, 20}, {380, 380}}, {.cell_size_m = cell_m}).cost.status,
              kNoRoute);
  }
}

TEST_P(PlanCases, ASlopeThatIsTooSteepIsClimbedInZigzags) {
  Router& router =
      Load({}, Terrain::FromFunction(21, 21, 10, [](double x, double) { return 1.2 * x; }));
  const Effort climb = router.Plan({{0, 100}, {200, 100}}).cost.effort;
  EXPECT_LE(climb.max_grade, 1.001);
  EXPECT_NEAR(climb.ascent_m, 240, 1e-3);
}

TEST_P(PlanCases, AVehicleGoesOutOfItsWayForARoad) {
  Router& router = Load({Road("bypass", {{0, 33}, {15, 97}, {385, 97}, {400, 33}}, "primary")});
  EXPECT_NEAR(router.Plan({{0, 20}, {400, 20}}).cost.effort.length_m, 400, 1e-9);
  router.options.mover = Mover::Wheeled();
  EXPECT_LT(router.Plan({{0, 20}, {400, 20}}).cost.effort.time_s, 39);
}

TEST_P(PlanCases, ATunnelIsEnteredOnlyAtItsEnds) {
  const Terrain ridge = Terrain::FromFunction(
      41, 41, 10, [](double x, double) { return std::max(0.0, 80 - 0.8 * std::abs(x - 200)); });
  Router& router =
      Load({Tunnel("a", {{100, 200}, {200, 200}}), Tunnel("b", {{200, 200}, {300, 200}}),
            Building("fort", {Rectangle(140, 190, 160, 210)}, 9)},
           ridge);
  const PlannedRoute through = router.Plan({{50, 180}, {350, 180}});
  EXPECT_THAT(router.WaysOf(through), ElementsAre("", "a", "b", ""));
  EXPECT_NEAR(through.cost.effort.ascent_m, 0, 1e-6);
  EXPECT_NEAR(router.Plan({{50, 200}, {200, 200}}).cost.effort.ascent_m, 80, 1e-3);
}

TEST_P(PlanCases, ANetworkSnapsAndObeysOneWayStreets) {
  Router& router =
      Load({Road("one-way", {{100, 100}, {300, 100}}, "residential", Feature::kOneWay),
            Road("loop", {{300, 100}, {300, 200}, {100, 200}, {100, 100}}),
            RoadBridge("flyover", {{200, 150}, {200, 250}}), Road("far", {{0, 390}, {50, 390}})});
  const std::vector<Vector3> westward{{280, 93}, {120, 96}};
  EXPECT_NEAR(router.Plan(westward, kNetwork).cost.effort.length_m, 160, 1e-9);
  router.options.mover = Mover::Wheeled();
  const PlannedRoute round = router.Plan(westward, kNetwork);
  EXPECT_THAT(round.points.x, ElementsAre(280, 300, 300, 100, 100, 120));
  EXPECT_THAT(router.WaysOf(round), ElementsAre("one-way", "loop", "one-way"));
  EXPECT_NEAR(round.snap_m, 7, 1e-9);
  EXPECT_NEAR(router.Plan({{120, 96}, {280, 93}}, kNetwork).cost.effort.length_m, 160, 1e-9);
  EXPECT_NEAR(router.Plan({{120, 96}, {290, 180}, {280, 93}}, kNetwork).cost.effort.length_m, 760,
              1e-6);
  EXPECT_EQ(router.Plan({{120, 100}, {200, 250}}, kNetwork).cost.status, kNoRoute);
  EXPECT_EQ(router.Plan({{120, 100}, {20, 385}}, kNetwork).cost.status, kNoRoute);
  const RouteCost too_far =
      router.Plan(westward, {.mode = PlanMode::kNetwork, .max_snap_m = 5}).cost;
  EXPECT_EQ(too_far.status, kNoRoute);
  EXPECT_EQ(too_far.cause, Cause::kNoWayNear);
  router.options.mover.speed(Surface::kGround) = 0;
  EXPECT_GT(router.Plan({{280, 100}, {120, 100}}).cost.effort.length_m, 400);
}

TEST_P(PlanCases, AWaypointInANetworkIsLeftAsItWasReached) {
  Router& router =
      Load({Road("through", {{0, 100}, {150, 100}, {400, 100}}),
            RoadBridge("over", {{100, 50}, {100, 200}}),
            Road("spur", {{150, 100}, {160, 130}, {200, 130}}, "residential", Feature::kOneWay)});
  router.options.mover = Mover::Wheeled();
  router.options.mover.width_m = 6;  // just as wide as the roads
  EXPECT_EQ(router.Plan({{10, 100}, {100, 100}, {100, 190}}, kNetwork).cost.status, kNoRoute);
  const PlannedRoute route = router.Plan({{10, 100}, {180, 117}, {390, 100}}, kNetwork);
  EXPECT_THAT(router.WaysOf(route), ElementsAre("through"));
  EXPECT_NEAR(route.snap_m, 17, 1e-9);
}

TEST_P(PlanCases, ATunnelThatNarrowsDoesNotComeOutOnTheHillAboveIt) {
  FeatureDraft footway = Tunnel("footway", {{200, 200}, {350, 200}});
  footway.kind = "footway";
  Router& router = Load({Tunnel("road", {{50, 200}, {200, 200}}), footway},
                        Terrain::FromFunction(41, 41, 10, [](double x, double) {
                          return std::abs(x - 200) < 100 ? 100 : 0;
                        }));
  router.options.mover = Mover::Wheeled();
  EXPECT_EQ(router.Plan({{20, 200}, {220, 250}}).cost.status, kNoRoute);
}

TEST_P(PlanCases, AGapBetweenRoundThingsOrBesideACrowdOfCornersIsFound) {
  Router& router = Load({});
  const Points north = PointsOf({{0, 417}});
  const Points south = PointsOf({{400, 17}});
  router.options.areas = {{north.view(), 282.3}, {south.view(), 282.3}};
  EXPECT_EQ(router.Plan({{10, 100}, {300, 395}}, {.cell_size_m = 130}).cost.status, kOk);

  DraftPath tower;
  for (int i = 0; i < 256; ++i)
    tower.vertices.push_back(
        {141 + 3 * std::cos(i * M_PI / 128), 150 + 3 * std::sin(i * M_PI / 128)});
  Router& lane = Load({Building("tower", {tower}, 9),
                       Wall("lane", {{131, 390}, {131, 10}, {137, 10}, {137, 390}}, 2, 0.3)});
  EXPECT_EQ(lane.Plan({{136, 150}, {300, 300}}, {.cell_size_m = 100}).cost.status, kOk);
}

TEST_P(PlanCases, BoatsKeepToWaterways) {
  Router& router = Load({Waterway("river", {{0, 0}, {100, 0}, {100, 300}}, "river", 12),
                         Waterway("canal", {{100, 300}, {300, 300}}, "canal", 8),
                         Road("road", {{0, 10}, {300, 290}})},
                        Terrain::FromFunction(41, 41, 10, [](double, double y) { return 2 * y; }));
  const PlannedRoute route =
      router.Plan({{0, 8}, {300, 292}}, {.mode = PlanMode::kNetwork, .waterways = true});
  EXPECT_THAT(router.WaysOf(route), ElementsAre("river", "canal"));
  EXPECT_NEAR(route.cost.effort.time_s, 600 / 2.5, 1e-9);
}

TEST_P(PlanCases, AreasAreSkirtedIfThatIsWorthIt) {
  Router& router = Load({});
  const Points centre = PointsOf({{200, 200}});
  const auto plan_with = [&](std::optional<double> penalty) {
    router.options.areas = {{centre.view(), 100, penalty}};
    return router.Plan({{0, 200}, {400, 200}}).cost.effort;
  };
  EXPECT_NEAR(plan_with(0.01).length_m, 400, 0.1);
  for (const Effort& round : {plan_with(5), plan_with(std::nullopt)}) {
    EXPECT_EQ(round.penalty_s, 0);
    EXPECT_NEAR(round.length_m, 2 * std::sqrt(3e4) + 100 * M_PI / 3, 6);
  }
}

TEST_P(PlanCases, WithAThreatARouteKeepsToDeadGround) {
  const Terrain ditch = Terrain::FromFunction(
      61, 41, 10, [](double, double y) { return std::min(0.0, 0.5 * std::abs(y - 60) - 15); });
  Router& router = Load({}, ditch);
  const Points eye = PointsOf({{300, 400, 3}});
  router.options.threats = {.observers = eye.view()};
  EXPECT_NEAR(router.Cost({{0, 120}, {600, 120}}).effort.exposed_m, 600, 1e-6);
  const PlannedRoute covered = router.Plan({{0, 120}, {600, 120}});
  EXPECT_LT(covered.cost.effort.exposed_m, 120);
  EXPECT_LT(std::ranges::min(covered.points.y), 90);
}

TEST_P(PlanCases, MinLinkTakesFewerLegsThanTheShortestRoute) {
  DraftPath disc;
  for (int i = 0; i < 48; ++i)
    disc.vertices.push_back(
        {200 + 80 * std::cos(i * M_PI / 24), 200 + 80 * std::sin(i * M_PI / 24)});
  Router& arena = Load({Building("arena", {disc}, 20)});
  EXPECT_GT(arena.Plan({{100, 200}, {300, 200}}).ways.size(), 8);
  EXPECT_EQ(arena.Plan({{100, 200}, {300, 200}}, kMinLink).ways.size(), 2);
  EXPECT_EQ(arena.Plan({{100, 20}, {300, 20}}, kMinLink).ways.size(), 1);

  // Each of three baffles needs a bend.
  Router& maze =
      Load({Wall("a", {{100, -20}, {100, 350}}, 3, 4), Wall("b", {{200, 50}, {200, 420}}, 3, 4),
            Wall("c", {{300, -20}, {300, 350}}, 3, 4)});
  EXPECT_EQ(maze.Plan({{50, 200}, {350, 200}}, kMinLink).ways.size(), 4);
}

TEST_P(PlanCases, AFlyerGoesOverWhatItsCeilingAllowsAndOtherwiseRound) {
  const auto fly = [this](double wall_end_y, double ceiling_m) {
    Router& router = Load({Building("wall", {Rectangle(190, -20, 210, wall_end_y)}, 40)});
    router.options.mover = Mover::Flying();
    router.options.mover.flight->ceiling_m = ceiling_m;
    return router.Plan({{50, 100, 5}, {350, 100, 5}}, kMinLink);
  };
  const PlannedRoute over = fly(420, 60);
  ASSERT_EQ(over.ways.size(), 2);
  EXPECT_THAT(over.points.z[1], testing::AllOf(testing::Gt(41), testing::Le(60)));
  const PlannedRoute round = fly(360, 30);
  EXPECT_EQ(round.ways.size(), 2);
  EXPECT_THAT(round.points.y, Contains(testing::Gt(361)));
}

TEST_P(PlanCases, AFlyerFindsAWindowThatNoGuessWouldAndKnowsWhenThereIsNone) {
  const auto fly_out = [this](double sill_m) {
    Router& router = Load({Building("cell",
                                    {{{{100, 100},
                                       {112, 100},
                                       {112, 104},
                                       {111, 104},
                                       {111, 101},
                                       {101, 101},
                                       {101, 111},
                                       {111, 111},
                                       {111, 108},
                                       {112, 108},
                                       {112, 112},
                                       {100, 112}}}},
                                    50),
                           Building("sill", {Rectangle(111, 104, 112, 108)}, sill_m),
                           Building("lintel", {Rectangle(111, 104, 112, 108)}, 50, 8),
                           Building("screen", {Rectangle(116, 95, 117, 120)}, 50)});
    router.options.mover = Mover::Flying();
    router.options.mover.flight->ceiling_m = 10;
    return router.Plan({{103, 103, 2}, {20, 300, 5}}, kMinLink);
  };
  const PlannedRoute out = fly_out(4);
  EXPECT_EQ(out.cost.status, kOk);
  EXPECT_GT(out.nodes, 0);
  EXPECT_LE(out.ways.size(), 5);
  const PlannedRoute shut_in = fly_out(7);
  EXPECT_EQ(shut_in.cost.status, kNoRoute);
  EXPECT_EQ(shut_in.cell_size_m, 1.25);
}

}  // namespace
}  // namespace ridgeline
