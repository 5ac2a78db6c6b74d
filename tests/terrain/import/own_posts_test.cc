// Rasters in degrees are served on their own posts, wherever on the earth they are.
#include <cmath>

#include "tests/support/dice.h"
#include "tests/support/files.h"
#include "tests/support/oracles/geodesic_oracle.h"
#include "tests/support/samples/imported.h"
#include "tests/support/samples/trials.h"

namespace ridgeline {
namespace {

using testing::HasSubstr;

// The lines start at known posts, or about `seam` if there is one.
void ExpectTheFilesOwnGround(const std::vector<std::string>& files, int stride,
                             std::optional<Vector3> seam = std::nullopt) {
  const GeodesicOracle oracle(files);
  Imported imported({.files = files, .finds_sea = false});
  EXPECT_FALSE(imported.terrain.report.resampling.has_value());
  const std::vector<Vector3> posts = oracle.Posts(stride);
  const Points places = PointsOf(posts);
  const ElevationAnswer ground = Must(imported.engine->Ask(ElevationQuery{places.view()}));
  for (size_t i = 0; i < posts.size(); ++i)
    ASSERT_NEAR(ground.elevations_m[i], posts[i].z, 0.01) << posts[i].x << ", " << posts[i].y;

  Dice dice(TestSeed());
  const auto near = [&](const Vector3& middle) {
    return Vector3{std::remainder(middle.x + dice.Between(-0.015, 0.015), 360),
                   middle.y + dice.Between(-0.015, 0.015), dice.Magnitude(2, 100)};
  };
  LineSample lines;
  std::vector<SightStatus> expected;
  while (expected.size() < 400) {
    const Vector3 middle = seam.value_or(posts[dice.Below(posts.size())]);
    const Vector3 from = near(middle);
    const Vector3 to = near(middle);
    if (const std::optional<SightStatus> status = oracle.Sight(from, to)) {
      lines.from.Add(from);
      lines.to.Add(to);
      expected.push_back(*status);
    }
  }
  EXPECT_THAT(expected, testing::IsSupersetOf({SightStatus::kVisible, SightStatus::kBlocked}));
  const SightQuery query{lines.from.view(), lines.to.view(), {}, Curvature(0)};
  for (const CullerMode mode : {CullerMode::kGpu, CullerMode::kCpu, CullerMode::kNone})
    EXPECT_EQ(Must(TestEngine(imported.terrain.world, mode)->Ask(query)).statuses, expected);
}

class OwnPosts : public testing::Test {
 protected:
  // Like SRTM and DTED, it has posts on all its edges, and whole metres. They are the same for
  // every tile that has them, and there is no telling one from the next.
  std::string Tile(double west, double south, double side = 0.1, int columns = 120,
                   int rows = 120) {
    const double across = side / columns;
    const double down = side / rows;
    return WriteRaster(scratch_.Path(std::to_string(++files_) + ".tif"),
                       {columns + 1,
                        rows + 1,
                        {west - across / 2, across, 0, south + side + down / 2, 0, -down},
                        "EPSG:4326",
                        [](double longitude, double latitude) {
                          Dice dice(std::llround((longitude + 360) * 1200) % 432'000 * 1'000'003 +
                                    std::llround(latitude * 1200));
                          return std::round(500 + 60 * std::sin(latitude * 300)) +
                                 dice.Whole(0, 25);
                        }});
  }

  Scratch scratch_;
  int files_ = 0;
};

TEST_F(OwnPosts, AcrossSeamsAndRoundTheCornerOfAnL) {
  ExpectTheFilesOwnGround({Tile(6.9, 44.9), Tile(7, 44.9), Tile(7, 45), Tile(6.9, 45)}, 1,
                          {{7, 45}});
  ExpectTheFilesOwnGround({Tile(6.9, 44.9), Tile(7, 44.9), Tile(7, 45)}, 1, {{7, 45}});
}

TEST_F(OwnPosts, AcrossALatitudeZoneOfDted) {
  ExpectTheFilesOwnGround({Tile(11, 49.9), Tile(11, 50, 0.1, 60)}, 1, {{11.05, 50}});
}

TEST_F(OwnPosts, AcrossTheEquatorAndTheDateLine) {
  ExpectTheFilesOwnGround({Tile(-0.1, -0.1), Tile(0, -0.1), Tile(0, 0), Tile(-0.1, 0)}, 1,
                          {{0, 0}});
  ExpectTheFilesOwnGround({Tile(179.9, -17), Tile(-180, -17)}, 1, {{180, -16.95}});
}

TEST_F(OwnPosts, FarToTheNorth) { ExpectTheFilesOwnGround({Tile(20, 82, 0.1, 20)}, 1); }

TEST_F(OwnPosts, InRealSrtmAndDted) {
  SKIP_WITHOUT(DataFile("formats"));
  ExpectTheFilesOwnGround({DataFile("sites/andorra/N42E001.hgt.zip")}, 3);
  ExpectTheFilesOwnGround({DataFile("formats/n00_e006_3arc_v2.dt1")}, 3, {{6.58, 0.26}});
  ExpectTheFilesOwnGround(
      {DataFile("sites/bayreuth/N49E011.hgt.zip"), DataFile("sites/bayreuth/N50E011.hgt.zip")}, 7,
      {{11.8, 50}});
}

TEST_F(OwnPosts, AGapOfAnyWidthIsNoData) {
  for (const double gap : {1.2 / 1200, 2.0 / 1200, 5.0 / 1200, 0.3}) {
    Imported apart({.files = {Tile(7, 45), Tile(7.1 + gap, 45)}});
    EXPECT_EQ(apart.Sight({7.05, 45.05, 900}, {7.15 + gap, 45.05, 900}, {}), SightStatus::kNoData)
        << gap;
  }
}

TEST_F(OwnPosts, ElevationNamesTheFileThatAnswered) {
  const std::vector<std::string> files{Tile(7, 45), Tile(7.1, 45), Tile(7.02, 45.02, 0.01)};
  Imported imported({.files = files});
  const Points places = PointsOf({{7.05, 45.05}, {7.15, 45.05}, {7.025, 45.025}, {9, 45}});
  EXPECT_THAT(
      Must(imported.engine->Ask(ElevationQuery{.points = places.view(), .want_files = true})).files,
      testing::ElementsAre("1.tif", "2.tif", "3.tif", ""));
}

TEST_F(OwnPosts, AnInsetCostsOnlyItsOwnPosts) {
  const std::string country = Tile(2.5, 44.7, 0.8, 960, 960);
  const std::string survey =
      WriteRaster(scratch_.Path("survey.tif"),
                  {300, 300, {500'000, 0.5, 0, 5e6, 0, -0.5}, "EPSG:32631", [](double x, double) {
                     return x / 1e3;
                   }});
  Imported both({.files = {country, survey}});
  EXPECT_NEAR(both.Height(500'070.25, 4'999'930, Epsg(32631)), 500.07025, 1e-4);
  EXPECT_LT(both.terrain.world->bytes(), 3 * 961 * 961 + 8 * 300 * 300);
}

TEST_F(OwnPosts, LengthsAreTrueOnTheWidestTerrainThatLoads) {
  Imported wide({.files = {Tile(0, 37, 18, 200, 200)}});
  Dice dice(TestSeed());
  for (int i = 0; i < 200; ++i) {
    const double reach = dice.Magnitude(0.01, 18);
    const Vector3 from{dice.OneIn(2) ? 0 : dice.Between(0, 18 - reach),
                       dice.OneIn(2) ? 37 : dice.Between(37, 55 - reach)};
    const Vector3 to = from + Vector3{dice.Between(0, reach), dice.Between(0, reach)};
    const Points ends = Must(wide.Bound({})).ToWorking(PointsOf({from, to}).view());
    EXPECT_NEAR(PlanLength(ends.view()[1] - ends.view()[0]) / GeodesicOracle::Distance(from, to), 1,
                0.005);
  }
  const std::string wider = Tile(0, 30, 30, 200, 200);
  EXPECT_THAT(std::string(ImportTerrain({.files = {wider}}).status().message()),
              HasSubstr("--bounds"));
  EXPECT_TRUE(ImportTerrain({.files = {wider}, .bounds = Bounds{5, 40, 15, 50}}).ok());
}

}  // namespace
}  // namespace ridgeline
