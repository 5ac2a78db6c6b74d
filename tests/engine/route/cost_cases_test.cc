// Small worlds with known costs, under every culler.
#include <cmath>

#include "terrain/demo/demo_town.h"
#include "terrain/demo/demo_world.h"
#include "tests/support/samples/routes.h"

namespace ridgeline {
namespace {

using enum RouteStatus;
using testing::ElementsAre;

class CostCases : public RouteCases {};
INSTANTIATE_TEST_SUITE_P(Cullers, CostCases, EveryCuller(), testing::PrintToStringParamName());

MATCHER_P2(StopsAt, cause, distance_m, "") {
  return arg.status == kImpassable && arg.cause == cause &&
         std::abs(arg.distance_m - distance_m) < 0.01 && std::isnan(arg.effort.time_s);
}
MATCHER_P(Takes, seconds, "") {
  return arg.status == kOk && std::abs(arg.effort.time_s - seconds) < 1e-6;
}

Terrain Ramp(double grade) {
  return Terrain::FromFunction(101, 5, 10, [grade](double x, double) { return grade * x; });
}

TEST_P(CostCases, UphillIsNotDownhillAndPiecesAddUp) {
  for (const auto& [rise_m, up_s, down_s] :
       {std::array{100.0, 1320.0, 520.02}, {300, 2520, 1319.94}}) {
    Router& router = Load({}, Ramp(rise_m / 1000));
    const RouteCost up = router.Cost({{0, 13}, {1000, 13}});
    EXPECT_THAT(up, Takes(up_s));
    EXPECT_NEAR(up.effort.ascent_m, rise_m, 1e-9);
    EXPECT_NEAR(up.effort.descent_m, 0, 1e-9);
    EXPECT_NEAR(up.effort.max_grade, rise_m / 1000, 1e-9);
    EXPECT_THAT(router.Cost({{1000, 13}, {0, 13}}), Takes(down_s));
    std::vector<Vector3> pieces;
    for (int i = 0; i <= 10; ++i) pieces.push_back({100.0 * i, 13});
    EXPECT_THAT(router.Cost(pieces), Takes(up_s));
    std::ranges::reverse(pieces);
    EXPECT_THAT(router.Cost(pieces), Takes(down_s));
  }
}

TEST_P(CostCases, SlopeLimitsAreOnTheGradeAlongTravel) {
  EXPECT_THAT(Load({}, Ramp(1)).Cost({{0, 10}, {100, 10}}), Takes(672));
  Router& router = Load({Road("road", {{200, 20}, {300, 20}})}, Ramp(1.2));
  EXPECT_THAT(router.Cost({{50, 0}, {50, 30}, {60, 30}}), StopsAt(Cause::kTooSteep, 30));
  EXPECT_EQ(router.Cost({{50, 0}, {70, 40}}).status, kOk);
  router.options.mover.off_road.downhill = 2;
  EXPECT_EQ(router.Cost({{60, 30}, {50, 30}}).status, kOk);
  EXPECT_EQ(router.Cost({{50, 30}, {60, 30}}).status, kImpassable);
  router.options.mover.on_road.uphill = 2;
  EXPECT_THAT(router.Cost({{200, 20}, {350, 20}}), StopsAt(Cause::kTooSteep, 103));
}

TEST_P(CostCases, EachRouteHasAStatusOfItsOwn) {
  Terrain terrain = Terrain::Flat(21, 21, 10, 5);
  terrain.heights(10, 10) = kVoid;
  Router& router = Load({Building("barn", {Rectangle(150, 90, 160, 110)}, 5)}, terrain);
  const Points points = PointsOf({{0, 0},
                                  {10, 0},
                                  {NAN, 0},
                                  {10, 0},
                                  {7, 7},
                                  {0, 0},
                                  {5, 5},
                                  {999, 0},
                                  {50, 100},
                                  {120, 100},
                                  {50, 100},
                                  {120, 100},
                                  {200, 100},
                                  {3, 3},
                                  {3, 3}});
  const std::vector<uint32_t> counts{2, 2, 0, 1, 3, 2, 3, 2};
  const std::vector<RouteCost> routes =
      Must(router.engine()->Ask(CostQuery{{points.view(), counts}})).routes;
  std::vector<RouteStatus> statuses(routes.size());
  std::ranges::transform(routes, statuses.begin(), &RouteCost::status);
  EXPECT_THAT(statuses,
              ElementsAre(kOk, kInvalid, kInvalid, kInvalid, kOutside, kNoData, kImpassable, kOk));
  EXPECT_NEAR(routes[5].distance_m, 40, 1e-6);
  EXPECT_THAT(routes[6], StopsAt(Cause::kObstacle, 99.75));
  EXPECT_EQ(routes[6].leg, 1);
  EXPECT_EQ(routes[6].effort.length_m, 150);
  EXPECT_EQ(routes[6].place.z, 5);
  EXPECT_THAT(routes[7], Takes(0));
}

TEST_P(CostCases, AMoverKeepsHalfItsWidthFromObstacles) {
  Router& router = Load({Building("north", {Rectangle(100, 101, 120, 120)}, 5),
                         Building("south", {Rectangle(100, 80, 120, 99)}, 5),
                         Wall("wire", {{200, 0}, {200, 400}}, 1, 0.01)});
  router.options.mover.width_m = 2;
  EXPECT_THAT(router.Cost({{50, 100}, {150, 100}}), Takes(72));
  router.options.mover.width_m = 2.01;
  EXPECT_THAT(router.Cost({{50, 100}, {150, 100}}), StopsAt(Cause::kObstacle, 49.91));
  router.options.mover.width_m = 0;
  const RouteCost wire = router.Cost({{150, 100}, {250, 100}});
  EXPECT_THAT(wire, StopsAt(Cause::kObstacle, 49.995));
  EXPECT_EQ(router.IdOf(wire.feature), "wire");
  EXPECT_THAT(router.Cost({{110, 110}, {111, 110}}), StopsAt(Cause::kObstacle, 0));
  router.options.mover.classes = ~MaskOf(FeatureClass::kWall);
  EXPECT_THAT(router.Cost({{150, 100}, {250, 100}}), Takes(72));
}

TEST_P(CostCases, AMoverPassesUnderWhatIsHigherThanItIs) {
  Router& router = Load({Building("arch", {Rectangle(100, 0, 120, 40)}, 10, 4)}, Ramp(0.05));
  EXPECT_EQ(router.Cost({{50, 20}, {150, 20}}).status, kOk);
  router.options.mover.height_m = 3.5;  // The ground rises to within that of it half way through.
  // Its leading edge is higher than its middle, by the slope over half of its diagonal.
  const double early_m = std::numbers::sqrt2 * router.options.mover.reach_m();
  EXPECT_THAT(router.Cost({{50, 20}, {150, 20}}), StopsAt(Cause::kObstacle, 60.02 - early_m));
}

TEST_P(CostCases, AMeshIsEnteredByItsDoorway) {
  Router router(MakeDemoWorld(), GetParam());
  const auto walk = [&](double east_m) {
    return router.Cost({kDemoSquare + Vector3{east_m, -10}, kDemoSquare + Vector3{east_m, 0}});
  };
  EXPECT_EQ(walk(0).status, kOk);
  EXPECT_THAT(walk(2), StopsAt(Cause::kObstacle, 5.75));
  const PlannedRoute to_back_room =
      router.Plan({kDemoSquare + Vector3{0, 20}, kDemoSquare + Vector3{-4, -3}});
  EXPECT_EQ(to_back_room.cost.status, kOk);
  EXPECT_GT(to_back_room.cost.effort.length_m, 40);
  router.options.mover = Mover::Wheeled();
  EXPECT_EQ(walk(0).status, kImpassable);
}

TEST_P(CostCases, ARoadLiesOverAFordAndAFordOverAForest) {
  Router& router = Load({Forest("wood", {Rectangle(100, 0, 200, 400)}, 20, 0.1),
                         Waterway("brook", {{150, 0}, {150, 400}}, "stream", 4),
                         Road("lane", {{0, 50}, {400, 50}}, "track"),
                         Road("highway", {{0, 52}, {400, 52}}, "primary"),
                         Road("trail", {{0, 300}, {400, 300}}, "path")});
  EXPECT_THAT(router.Cost({{50, 200}, {250, 200}}), Takes(100 * 0.72 + 96 / 1.0 + 4 / 0.5));
  EXPECT_THAT(router.Cost({{50, 300}, {250, 300}}), Takes(200 * 0.72));
  router.options.mover = Mover::Wheeled();
  EXPECT_THAT(router.Cost({{50, 48}, {250, 48}}), Takes(200 / 6.0));
  EXPECT_THAT(router.Cost({{50, 50}, {250, 50}}), Takes(200 / 17.0));
  EXPECT_THAT(router.Cost({{50, 290}, {50, 310}}), Takes(20 / 3.0));
  const RouteCost on_trail = router.Cost({{50, 300}, {250, 300}});
  EXPECT_THAT(on_trail, StopsAt(Cause::kSurface, 50));
  EXPECT_EQ(router.IdOf(on_trail.feature), "wood");
  router.options.mover.speed(Surface::kGround) = 0;
  EXPECT_THAT(router.Cost({{50, 50}, {50, 0}}), StopsAt(Cause::kSurface, 3));
}

TEST_P(CostCases, FordingSaysWhichWaterIsAnObstacle) {
  FeatureDraft culvert = Waterway("culvert", {{20, 0}, {20, 400}}, "river", 10);
  culvert.flags = Feature::kUnderground;
  Router& router = Load({culvert, Waterway("brook", {{100, 0}, {100, 400}}, "stream", 2),
                         Waterway("river", {{200, 0}, {200, 400}}, "river", 10),
                         Lake("lake", {Rectangle(300, 0, 320, 400)})});
  std::vector<std::string> stops;
  for (const Fording fording :
       {Fording::kNone, Fording::kStreams, Fording::kRivers, Fording::kAll}) {
    router.options.mover.fording = fording;
    stops.push_back(router.IdOf(router.Cost({{0, 200}, {400, 200}}).feature));
  }
  EXPECT_THAT(stops, ElementsAre("brook", "river", "lake", ""));
  EXPECT_THAT(router.Cost({{0, 200}, {400, 200}}), Takes(368 * 0.72 + 32 / 0.5));
}

TEST_P(CostCases, ALegMustKeepToTheWayThatItNames) {
  Router& router =
      Load({Road("high", {{0, 100}, {100, 100}, {100, 200}}, "primary", Feature::kOneWay),
            Road("steps", {{0, 0}, {50, 0}}, "steps")});
  EXPECT_THAT(router.Cost({{90, 100}, {10, 100}}, {"high"}), Takes(80 * 0.72));
  router.options.mover = Mover::Wheeled();
  EXPECT_THAT(router.Cost({{10, 100}, {100, 100}, {100, 180}}, {"high", "high"}),
              Takes(170 / 17.0));
  EXPECT_THAT(router.Cost({{90, 100}, {10, 100}}, {"high"}), StopsAt(Cause::kOneWay, 0));
  EXPECT_THAT(router.Cost({{10, 100}, {150, 100}}, {"high"}), StopsAt(Cause::kOffWay, 93.01));
  EXPECT_THAT(router.Cost({{10, 100}, {20, 100}}, {"low"}), StopsAt(Cause::kOffWay, 0));
  EXPECT_THAT(router.Cost({{0, 0}, {20, 0}}, {"steps"}), StopsAt(Cause::kClosedWay, 0));
  EXPECT_THAT(router.Cost({{10, 100}, {90, 100}}), Takes(80 / 17.0));
  EXPECT_THAT(router.Cost({{90, 100}, {10, 100}}), Takes(80 / 3.0));
  router.options.mover.width_m = 7;
  EXPECT_THAT(router.Cost({{10, 100}, {20, 100}}, {"high"}), StopsAt(Cause::kClosedWay, 0));
}

TEST_P(CostCases, NothingImportedStopsALegThatNamesItsRoad) {
  const auto statuses_with = [this](const FeatureDraft& draft) {
    Router& router = Load({Road("road", {{0, 100}, {100, 100}, {200, 100}}), draft});
    router.options.mover = Mover::Wheeled();
    router.options.mover.fording = Fording::kNone;
    return std::pair(router.Cost({{0, 100}, {200, 100}}).status,
                     router.Cost({{0, 100}, {200, 100}}, {"road"}).status);
  };
  for (const FeatureDraft& draft : {Building("beside", {Rectangle(50, 100.5, 60, 110)}, 5),
                                    Building("over", {Rectangle(50, 90, 60, 110)}, 5),
                                    Wall("gated", {{100, 0}, {100, 100}, {100, 200}}, 2, 0.3),
                                    Wall("misplaced", {{50, 0}, {50, 200}}, 2, 0.3)}) {
    EXPECT_EQ(statuses_with(draft), std::pair(kImpassable, kOk)) << draft.id;
  }
  // Over water a road carries any leg.
  for (const FeatureDraft& draft : {Waterway("alongside", {{0, 104}, {200, 104}}, "river", 12),
                                    Waterway("across", {{50, 0}, {50, 200}}, "river", 12),
                                    Lake("lake", {Rectangle(50, 50, 90, 150)})}) {
    EXPECT_EQ(statuses_with(draft), std::pair(kOk, kOk)) << draft.id;
  }
}

TEST_P(CostCases, ADeckIsJoinedOnlyAtTheGroundOrByAWay) {
  const Terrain ridge = Terrain::FromFunction(
      41, 41, 10, [](double x, double) { return std::max(0.0, 50 - 0.5 * std::abs(x - 200)); });
  Router& router = Load({Tunnel("tunnel", {{100, 200}, {200, 200}, {250, 200}, {300, 200}}),
                         Road("shaft", {{250, 200}, {250, 250}})},
                        ridge);
  EXPECT_THAT(router.Cost({{90, 200}, {100, 200}, {300, 200}, {310, 200}}, {"", "tunnel", ""}),
              Takes(220 * 0.72));
  EXPECT_THAT(router.Cost({{200, 150}, {200, 200}, {300, 200}}, {"", "tunnel"}),
              StopsAt(Cause::kOffWay, 50));
  EXPECT_THAT(router.Cost({{100, 200}, {170, 200}, {170, 210}}, {"tunnel", ""}),
              StopsAt(Cause::kOffWay, 70));
  EXPECT_EQ(router.Cost({{100, 200}, {250, 200}, {250, 210}}, {"tunnel", "shaft"}).status, kOk);
}

TEST_P(CostCases, CrossingsAreJoinedAcrossBendsAndRunToTheEnd) {
  Router& router =
      Load({Building("yard", {Rectangle(200, 90, 230, 120), Rectangle(210, 95, 220, 110, true)}, 5),
            Forest("wood", {Rectangle(40, 40, 120, 160)}, 20, 0.1),
            Road("road", {{150, 0}, {150, 100}, {150, 400}})});
  const auto list = [&](ClassMask classes) {
    std::vector<std::string> rows;
    for (const auto& [feature, entry_m, exit_m] :
         router.CostAll({{100, 0}, {100, 100}, {300, 100}}, {}, classes).crossings) {
      rows.push_back(
          (std::ostringstream() << router.IdOf(feature) << " " << entry_m << " " << exit_m).str());
    }
    return rows;
  };
  EXPECT_THAT(list(kAllClasses),
              ElementsAre("wood 40 120", "road 147 153", "yard 200 210", "yard 220 230"));
  EXPECT_THAT(list(MaskOf(FeatureClass::kRoad)), ElementsAre("road 147 153"));
}

TEST_P(CostCases, AreasStopAMoverOrAddAPenaltyApartFromItsTime) {
  Router& router = Load({});
  const Points square = PointsOf({{100, 50}, {150, 50}, {150, 150}, {100, 150}});
  const Points centre = PointsOf({{200, 100}});
  router.options.areas = {{square.view(), 0, 2}, {centre.view(), 10, 0.5}};
  const RouteCost cost = router.Cost({{0, 100}, {300, 100}});
  EXPECT_THAT(cost, Takes(216));
  EXPECT_NEAR(cost.effort.penalty_s, 110, 1e-9);
  router.options.areas[1].penalty_s_per_m.reset();
  EXPECT_THAT(router.Cost({{0, 100}, {300, 100}}), StopsAt(Cause::kAvoidedArea, 189.75));
}

TEST_P(CostCases, ExposureCountsWhereAThreatSeesTheMover) {
  Router& router = Load(
      {Wall("screen", {{100, 150}, {300, 150}}, 10, 1), Tunnel("tunnel", {{0, 300}, {400, 300}})});
  const Points threat = PointsOf({{200, 1e6, 2}});
  router.options.threats = {.observers = threat.view()};
  const Points ends = PointsOf({{0, 0}, {1, 1}});
  EXPECT_THAT(router.engine()->Ask(CostQuery{{ends.view()}, {}, router.options}).status(),
              IsError(absl::StatusCode::kInvalidArgument, "threat 0 is off the terrain"));

  const Points eye = PointsOf({{200, 400, 2}});
  router.options.threats = {.observers = eye.view(), .cell_size_m = 1, .penalty = 3};
  // The screen's shadow is from x = 80 to 320 there, and a cell with one corner in view is exposed.
  const Effort past = router.Cost({{0, 100}, {400, 100}}).effort;
  EXPECT_NEAR(past.exposed_m, 160, 2.5);
  EXPECT_NEAR(past.exposed_s, 0.72 * past.exposed_m, 1e-9);
  EXPECT_NEAR(past.penalty_s, 3 * past.exposed_s, 1e-9);
  EXPECT_NEAR(past.time_s, 288, 1e-9);
  EXPECT_NEAR(router.Cost({{0, 100}, {33.3, 100}, {81.7, 100}, {400, 100}}).effort.exposed_m,
              past.exposed_m, 1e-9);
  EXPECT_NEAR(router.Cost({{0, 300}, {400, 300}}).effort.exposed_m, 400, 1e-9);
  EXPECT_EQ(router.Cost({{0, 300}, {400, 300}}, {"tunnel"}).effort.exposed_m, 0);
  router.options.threats.range_m = 125;
  EXPECT_NEAR(router.Cost({{0, 300}, {400, 300}}).effort.exposed_m, 150, 3);
  EXPECT_GT(router.engine().tally().total(), 1000);
}

TEST_P(CostCases, ABridgeIsExposedAtTheHeightOfItsDeck) {
  Router& router = Load({RoadBridge("bridge", {{140, 100}, {260, 100}})},
                        Terrain::FromFunction(41, 41, 10, [](double x, double) {
                          return x > 145 && x < 255 ? 0 : 50;
                        }));
  const Points eye = PointsOf({{0, 100, 52}});
  router.options.threats = {.observers = eye.view()};
  EXPECT_NEAR(router.Cost({{170, 100}, {230, 100}}, {"bridge"}).effort.exposed_m, 60, 1e-9);
  EXPECT_EQ(router.Cost({{170, 100}, {230, 100}}).effort.exposed_m, 0);
}

TEST_P(CostCases, AFlyerKeepsItsRadiusFromAllThingsAndStaysUnderItsCeiling) {
  DraftMesh slab;
  AddBox({300, 290, 10}, {310, 310, 12}, slab);
  Terrain terrain = Terrain::Flat(41, 41, 10, 0);
  terrain.heights(5, 5) = 100;  // at (50, 350)
  Router& router =
      Load({Building("tower", {Rectangle(100, 90, 120, 110)}, 30),
            Building("arch", {Rectangle(200, 90, 220, 110)}, 30, 10),
            Forest("wood", {Rectangle(100, 190, 120, 210)}, 20, 0.1), Mesh("slab", slab)},
           terrain);
  router.options.mover = Mover::Flying();
  router.options.mover.width_m = 4;
  EXPECT_THAT(router.Cost({{50, 100, 32}, {250, 100, 32}}), Takes(200 / 15.0));
  EXPECT_THAT(router.Cost({{50, 100, 29}, {250, 100, 29}}), StopsAt(Cause::kObstacle, 48));
  EXPECT_THAT(router.Cost({{150, 100, 8}, {250, 100, 8}}), Takes(100 / 15.0));
  EXPECT_THAT(router.Cost({{150, 100, 9}, {250, 100, 9}}), StopsAt(Cause::kObstacle, 48));
  EXPECT_THAT(router.Cost({{50, 200, 15}, {250, 200, 15}}), StopsAt(Cause::kObstacle, 48));
  EXPECT_THAT(router.Cost({{250, 300, 13}, {350, 300, 13}}),
              StopsAt(Cause::kObstacle, 50 - std::sqrt(3)));
  EXPECT_THAT(router.Cost({{0, 0, 12}, {100, 0, -8}}), StopsAt(Cause::kObstacle, 50));
  // Its centre clears the spike's tip, which is not under it, by less than its radius.
  EXPECT_THAT(router.Cost({{0, 351.5, 101}, {100, 351.5, 101}}),
              StopsAt(Cause::kObstacle, 50 - std::sqrt(0.75)));
  EXPECT_THAT(router.Cost({{0, 0, 100}, {100, 0, 140}}), StopsAt(Cause::kCeiling, 50));
  router.options.mover.flight->max_altitude_m = 110;
  EXPECT_THAT(router.Cost({{0, 0, 100}, {100, 0, 140}}), StopsAt(Cause::kCeiling, 25));
  EXPECT_THAT(router.Cost({{0, 0, 10}, {0, 0, 40}}), Takes(2));
}

}  // namespace
}  // namespace ridgeline
