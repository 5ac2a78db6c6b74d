#include <cmath>

#include "terrain/store/database.h"
#include "tests/support/dice.h"
#include "tests/support/files.h"
#include "tests/support/samples/imported.h"
#include "tests/support/samples/routes.h"
#include "tests/support/samples/sketched_map.h"
#include "tests/support/samples/trials.h"

namespace ridgeline {
namespace {

using testing::HasSubstr;

// A level kilometre, from (0, 0) to the north-east.
class WithLandCover : public testing::Test {
 protected:
  ImportOptions Options(const std::function<double(double, double)>& value, int pixels = 100) {
    return {.files = {WriteRaster(
                scratch_.Path("ground.tif"),
                {20, 20, {0, 50, 0, 1000, 0, -50}, "", [](double, double) { return 9; }})},
            .land_cover = {WriteRaster(
                scratch_.Path("cover.tif"),
                {pixels, pixels, {0, 1000.0 / pixels, 0, 1000, 0, -1000.0 / pixels}, "", value})}};
  }
  // Forest, scrub, and a river with a ford in the north.
  static double Stripes(double x, double y) {
    return x > 100 && x < 130              ? 10
           : x > 300 && x < 400            ? 20
           : x > 600 && x < 620 && y < 800 ? 80
                                           : 30;
  }

  Scratch scratch_;
};

TEST_F(WithLandCover, SightFadesByTheForestPixelsThatItCrosses) {
  const auto is_forest = [](double x, double y) {
    return Dice(static_cast<int>(x / 10) * 1'000 + static_cast<int>(y / 10)).OneIn(4);
  };
  const ImportOptions options =
      Options([&](double x, double y) { return is_forest(x, y) ? 10 : 40; });
  for (const CullerMode mode : {CullerMode::kGpu, CullerMode::kCpu, CullerMode::kNone}) {
    Imported imported(options, mode);
    Dice dice(TestSeed());
    for (int i = 0; i < 20; ++i) {
      const Vector3 from{dice.Between(100, 900), dice.Between(100, 900), 2};
      const Vector3 to = from + Vector3{dice.Between(-40, 40), dice.Between(-40, 40)};
      double within_m = 0;
      for (int step = 0; step < 400; ++step) {
        const Vector3 at = from + (step + 0.5) / 400 * (to - from);
        within_m += is_forest(at.x, at.y) ? Length(to - from) / 400 : 0;
      }
      EXPECT_NEAR(imported.Look(from, to).transmittances[0],
                  std::exp(-options.defaults.forest_extinction * within_m), 0.02);
    }
    EXPECT_EQ(imported.Look({5, 5, 30}, {995, 995, 30}).transmittances[0], 1);
    EXPECT_EQ(imported.Sight({5, 5, 2}, {995, 995, 2}, {}), SightStatus::kObscured);
  }
}

TEST_F(WithLandCover, MoversGoAtEachKindsSpeedAndRoundWater) {
  const auto built = Must(ImportTerrain(Options(Stripes))).world;
  ASSERT_TRUE(WriteDatabase(*built, scratch_.Path("a.rdb")).ok());
  for (const auto& world :
       {built, Must(OpenDatabase(scratch_.Path("a.rdb"), {.even_if_it_fits = true})).world}) {
    Router router(world, CullerMode::kCpu);
    const Mover& foot = router.options.mover;
    const double open_s = router.Cost({{700, 50}, {800, 50}}).effort.time_s;
    EXPECT_NEAR(router.Cost({{250, 50}, {450, 50}}).effort.time_s,
                open_s * (1 + foot.speed(Surface::kGround) / foot.speed(Surface::kScrub)), 1e-4);
    const RouteCost wet = router.Cost({{500, 50}, {700, 50}});
    EXPECT_EQ(wet.cause, Cause::kObstacle);
    EXPECT_EQ(router.IdOf(wet.feature), "cover/water");
    EXPECT_NEAR(wet.distance_m, 100 - foot.reach_m(), 1e-6);
    EXPECT_NEAR(router.Plan({{500, 500}, {720, 500}}).cost.effort.length_m,
                20 + 2 * std::hypot(100, 300), 40);
  }
}

TEST_F(WithLandCover, APixelCostsAByteHoweverBrokenTheCover) {
  const ImportOptions plain = Options([](double, double) { return 10; }, 10);
  const size_t before = Must(ImportTerrain(plain)).world->bytes();
  const ImportOptions chequered = Options(
      [](double x, double y) { return (static_cast<int>(x) + static_cast<int>(y)) % 2 * 70 + 10; },
      1000);
  EXPECT_LT(Must(ImportTerrain(chequered)).world->bytes(), before + 1'100'000);
}

TEST_F(WithLandCover, TheFinerOfTwoRastersCountsWhereItHasAClass) {
  ImportOptions options = Options([](double, double) { return 10; });
  options.land_cover.push_back(WriteRaster(
      scratch_.Path("fine.tif"),
      {100, 100, {0, 4, 0, 400, 0, -4}, "", [](double x, double) { return x < 200 ? 30 : NAN; }}));
  Imported imported(options);
  EXPECT_EQ(imported.Sight({100, 10, 2}, {100, 390, 2}, {}), SightStatus::kVisible);
  EXPECT_EQ(imported.Sight({300, 10, 2}, {300, 390, 2}, {}), SightStatus::kObscured);
}

TEST_F(WithLandCover, AnotherProductNeedsItsClassesNamed) {
  ImportOptions options = Options([](double x, double) { return x < 500 ? 41 : 11; });
  const auto error = [&] { return std::string(ImportTerrain(options).status().message()); };
  EXPECT_THAT(error(), testing::AllOf(HasSubstr("cover.tif"), HasSubstr("--land-cover-classes")));
  options.land_cover_classes = "41=woods";
  EXPECT_THAT(error(), HasSubstr("41=woods"));
  options.land_cover_classes = "10=forest";
  EXPECT_THAT(Must(ImportTerrain(options)).report.warnings,
              testing::Contains(HasSubstr("is open ground")));
  options.land_cover_classes = "41=forest, 11=water";
  EXPECT_THAT(Must(ImportTerrain(options)).report.land_cover_m2,
              testing::ElementsAre(testing::Pair("forest", 5e5), testing::Pair("water", 5e5)));
}

TEST(LandCoverAndMaps, MappedWaterIsFordedAsTheMapSaysButOpensNoWayAcrossALake) {
  SketchedMap map;
  map.Way({{500, 0}, {500, 1000}}, "waterway=stream");
  map.Area(1200, 0, 1400, 1000, "natural=water intermittent=yes");
  ImportOptions options = map.Options();
  options.land_cover = {map.Raster("cover.tif", [](double x, double y) {
    const bool is_lake = std::hypot(x - 500, y - 700) < 100;
    return is_lake || (x > 490 && x < 520) || (x > 1190 && x < 1410) ? 80 : 30;
  })};
  map.Load(options);
  Router& router = map.RouterFor(Mover::Foot());
  EXPECT_EQ(router.Cost({{400, 200}, {1500, 200}}).cause, Cause::kNone);
  EXPECT_EQ(router.IdOf(router.Cost({{500, 400}, {500, 900}}).feature), "cover/water");
}

TEST(RealLandCover, SaoTomeIsForestInTheSea) {
  const std::string cover = DataFile("formats/worldcover_sao_tome.tif");
  SKIP_WITHOUT(cover);
  Imported island({.files = {DataFile("formats/n00_e006_3arc_v2.dt1")}, .land_cover = {cover}});
  EXPECT_EQ(island.Sight({6.62, 0.12, 5}, {6.6206, 0.12, 5}, {}), SightStatus::kObscured);
  EXPECT_EQ(island.Sight({6.72, 0.12, 5}, {6.73, 0.12, 5}, {}), SightStatus::kVisible);
}

}  // namespace
}  // namespace ridgeline
