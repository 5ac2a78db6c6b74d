#include "terrain/features/sea.h"

#include <random>

#include "absl/strings/str_join.h"
#include "tests/support/samples/collisions.h"
#include "tests/support/samples/sketched_map.h"

namespace ridgeline {
namespace {

using testing::HasSubstr;
using testing::Optional;

std::string ReportOf(const Imported& site) { return absl::StrJoin(Summarise(site.terrain), "\n"); }

bool IsSea(Imported& site, const Vector3& at, const Frame& spec = {}) {
  const Points points = PointsOf({at});
  const uint32_t surface =
      Must(site.engine->Ask(ElevationQuery{points.view(), spec, false, true})).surfaces[0];
  return surface < site.features().size() && site.features()[surface].has(Feature::kSea);
}

TEST(Sea, AStraitBetweenTwoCoastlinesIsOnlyForBoats) {
  SketchedMap map;
  map.Way({{803, -50}, {803, 1050}}, "natural=coastline");
  map.Way({{1207, 1050}, {1207, -50}}, "natural=coastline");
  Mover swimmer = Mover::Foot();
  swimmer.fording = Fording::kAll;
  for (const Mover& mover : {swimmer, Mover::Wheeled()}) {
    Router& router = map.RouterFor(mover);
    const RouteCost cost = router.Cost({{500, 500}, {1500, 500}});
    EXPECT_EQ(cost.status, RouteStatus::kImpassable);
    EXPECT_NEAR(cost.place.x, 803 - mover.width_m / 2, 0.02);
    const RouteCost planned = router.Plan({{500, 500}, {1500, 500}}).cost;
    EXPECT_EQ(planned.status, RouteStatus::kNoRoute);
    EXPECT_THAT(router.IdOf(planned.feature), testing::StartsWith("sea/"));
  }
  Router& boats = map.RouterFor(Mover::Boat());
  EXPECT_EQ(boats.Plan({{900, 50}, {1100, 950}}).cost.status, RouteStatus::kOk);
  EXPECT_EQ(boats.Cost({{900, 50}, {1300, 50}}).status, RouteStatus::kImpassable);

  ImportOptions options = map.Options();
  options.finds_sea = false;
  map.Load(options);
  EXPECT_EQ(map.RouterFor(swimmer).Cost({{500, 500}, {1500, 500}}).status, RouteStatus::kOk);
}

TEST(Sea, ItsOutlineIsTheCoastlineOfAnyIsland) {
  std::mt19937_64 random(11);
  std::uniform_real_distribution<double> share(0, 1);
  for (int trial = 0; trial < 4; ++trial) {
    std::vector<Vector3> coast;
    for (int i = 0; i < 40; ++i) {
      const double radius_m = 30 + 400 * share(random);
      coast.push_back(
          {1250 + radius_m * std::cos(i * M_PI / 20), 500 + radius_m * std::sin(i * M_PI / 20)});
    }
    coast.push_back(coast.front());
    SketchedMap map;
    map.ground = [&](double x, double y) { return Encloses(coast, {x, y}) ? 5 : -20; };
    map.Way({coast.begin(), coast.begin() + 15}, "natural=coastline");
    map.Way({coast.begin() + 14, coast.end()}, "natural=coastline");
    Imported& site = map.Load();
    for (int i = 0; i < 300; ++i) {
      const Vector3 at{2000 * share(random), 1000 * share(random)};
      EXPECT_EQ(IsSea(site, at), !Encloses(coast, at)) << at.x << ", " << at.y;
      EXPECT_GE(site.Height(at.x, at.y), 0);
    }
  }
}

TEST(Sea, ACoastlineThatAnExtractCutsShortFloodsNoLand) {
  SketchedMap map;
  map.ground = [](double, double y) { return y < 500 ? 0 : 8; };
  map.Way({{800, 503}, {1200, 503}}, "natural=coastline");
  Imported& site = map.Load();
  for (const double x : {10, 790, 1000, 1210, 1990}) {
    EXPECT_TRUE(IsSea(site, {x, 20})) << x;
    EXPECT_TRUE(IsSea(site, {x, 490})) << x;
    EXPECT_FALSE(IsSea(site, {x, 510})) << x;
  }
}

TEST(Sea, ByACoastlineItsLevelIsThatOfTheRastersWater) {
  for (const auto& [water_m, land_m, level_m] :
       {std::tuple(1.2, 5.0, 1.2), {-28.0, -27.0, -28.0}, {-20.0, -2.0, 0.0}}) {
    SketchedMap map;
    map.ground = [water_m = water_m, land_m = land_m](double x, double y) {
      return x < 500 ? land_m : water_m + 0.03 * std::sin(x * y);
    };
    map.Way({{500, -50}, {500, 1050}}, "natural=coastline");
    Imported& site = map.Load();
    EXPECT_TRUE(IsSea(site, {1900, 500})) << water_m;
    EXPECT_NEAR(site.Height(1900, 500), level_m, 0.02);
  }
}

TEST(Sea, HighGroundThatTheMapLeavesOutIsKept) {
  SketchedMap map;
  map.ground = [](double x, double) { return x < 500 ? 5 : x < 600 ? 0 : 60; };
  map.Way({{500, -50}, {500, 1050}}, "natural=coastline");
  Imported& site = map.Load();
  EXPECT_TRUE(IsSea(site, {550, 500}));
  EXPECT_FALSE(IsSea(site, {700, 500}));
  EXPECT_EQ(site.Height(700, 500), 60);
  EXPECT_THAT(site.terrain.report.warnings, testing::Contains(HasSubstr("sea on its right")));
}

TEST(Sea, APartThatIsAllOffshoreIsStillSea) {
  SketchedMap map;
  map.Way({{500, -50}, {500, 1050}}, "natural=coastline");
  ImportOptions options = map.Options();
  options.bounds = Bounds{1500, 200, 1900, 600};
  EXPECT_TRUE(IsSea(map.Load(options), {1700, 400}));
}

TEST(Sea, ALevelMakesSeaOfVoidsThatJoinTheEdge) {
  SketchedMap map;
  map.ground = [](double x, double y) {
    const bool is_hole = std::hypot(x - 300, y - 500) < 50;
    return is_hole || (x > 800 && x < 1200) ? NAN : 60;
  };
  ImportOptions options{.files = map.Options().files};
  const auto boat_from_top = [&] {
    return map.Load(options).Sight({780, 500, 30}, {1000, 500, 2}, Curvature::FlatEarth());
  };
  EXPECT_EQ(boat_from_top(), SightStatus::kNoData);
  options.sea_level_m = 0;
  for (const bool fills : {false, true}) {
    options.fill_voids = fills;
    EXPECT_EQ(boat_from_top(), SightStatus::kVisible);
    Imported& site = map.Load(options);
    EXPECT_EQ(site.Height(1000, 500), 0);
    EXPECT_FALSE(IsSea(site, {300, 500}));
    EXPECT_EQ(site.Status(300, 500), fills ? PointStatus::kOk : PointStatus::kNoData);
  }
}

TEST(Sea, ItHidesOneBeachFromAnotherAndStopsBodies) {
  const Scratch scratch;
  ImportOptions options{
      .files = {WriteRaster(
          scratch.Path("bed.tif"),
          {420, 20, {0, 100, 0, 2000, 0, -100}, "+proj=tmerc +datum=WGS84", [](double x, double) {
             return x < 1000 || x > 41'000 ? 1 : -100;
           }})}};
  const Vector3 west{900, 1000, 2};
  const Vector3 east{41'100, 1000, 2};
  Imported dry(options);
  EXPECT_EQ(dry.Sight(west, east, {}), SightStatus::kVisible);
  EXPECT_THAT(ReportOf(dry), HasSubstr("--sea-level 0"));

  options.sea_level_m = 0;
  Imported wet(options);
  EXPECT_EQ(wet.Sight(west, east, {}), SightStatus::kBlocked);
  EXPECT_THAT(SeaLevelOf(*wet.terrain.world), Optional(0));
  const Collisions dive =
      Collide(*wet.engine, {MovingTo(Sphere({9000, 1000, 11}, 1), {9000, 1000, -9})});
  ASSERT_EQ(dive.contacts.size(), 1);
  EXPECT_NEAR(dive.contacts[0].time, 0.5, 1e-9);
}

TEST(Sea, InSrtmItIsTheZerosThatJoinTheEdgeOverASquareKilometre) {
  constexpr int kSide = 1201;
  std::string posts;
  for (int row = 0; row < kSide; ++row) {
    for (int column = 0; column < kSide; ++column) {
      const auto is_in = [&](int west, int north, int side) {
        return column >= west && column < west + side && row >= north && row < north + side;
      };
      int height = row > 900 || is_in(0, 0, 6) || is_in(300, 300, 100) ? 0 : 50;
      if (is_in(600, 1000, 4) || is_in(900, 801, 100)) height = -3;
      posts += {static_cast<char>(height >> 8), static_cast<char>(height)};
    }
  }
  const Scratch scratch;
  Imported site({.files = {scratch.Write("N00E003.hgt", posts)}});
  const auto is_sea = [&](int column, int row) {
    return IsSea(site, {3 + column / 1200.0, 1 - row / 1200.0});
  };
  EXPECT_TRUE(is_sea(10, 1190));
  EXPECT_TRUE(is_sea(602, 1002)) << "a pit amid the waves";
  EXPECT_FALSE(is_sea(2, 2)) << "too small";
  EXPECT_FALSE(is_sea(350, 350)) << "inland";
  EXPECT_FALSE(is_sea(950, 850)) << "a polder";
}

TEST(RealSea, MonacoHasItsHarbourAndItsRock) {
  const std::string tile = DataFile("sites/monaco/N43E007.hgt.zip");
  SKIP_WITHOUT(tile);
  Imported site({.files = {tile}, .features = {{DataFile("sites/monaco/monaco-2016.osm.pbf")}}});
  EXPECT_TRUE(IsSea(site, {7.4260, 43.7355})) << "Port Hercule";
  EXPECT_TRUE(IsSea(site, {7.8, 43.2}));
  EXPECT_FALSE(IsSea(site, {7.4240, 43.7312})) << "the Rock";
  EXPECT_FALSE(IsSea(site, {7.4165, 43.7270})) << "Fontvieille";
  EXPECT_FALSE(IsSea(site, {7.2620, 43.7102})) << "Nice";
}

}  // namespace
}  // namespace ridgeline
