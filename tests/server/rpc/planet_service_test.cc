// Every kind of request takes its curvature from the terrain's own planet.
#include "absl/strings/str_cat.h"
#include "terrain/import/import_terrain.h"
#include "tests/support/files.h"
#include "tests/support/serving/served_scenes.h"

namespace ridgeline {
namespace {

using absl::StrCat;
using testing::ElementsAre;

// On a level plain there, two eyes 2 m up part at 5,272 m, and on the earth at 10,905 m.
class MoonService : public testing::Test {
 protected:
  static constexpr const char* kEyes = "{x: [0, 0] y: [0, 0] z: [2, 2]}";
  static constexpr const char* kTargets = "{x: [5270, 5275] y: [0, 0] z: [2, 2]}";

  Scratch scratch_;
  const std::string file_ =
      WriteRaster(scratch_.Path("moon.tif"),
                  {70, 3, {-150, 100, 0, 150, 0, -100}, "+proj=eqc +R=1737400", [](double, double) {
                     return 0;
                   }});
  const Served served_{Must(ImportTerrain({.files = {file_}})).world};
  const Client client_ = served_.Connect();
};

TEST_F(MoonService, LinesMatricesAndProfiles) {
  const std::string lines = StrCat("observers ", kEyes, " targets ", kTargets);
  const auto parted = ElementsAre(v1::SIGHT_STATUS_VISIBLE, v1::SIGHT_STATUS_BLOCKED);
  EXPECT_THAT(Must(client_.CheckSight(Parse<v1::CheckSightRequest>(lines))).statuses(), parted);
  EXPECT_THAT(Must(client_.GetProfile(Parse<v1::GetProfileRequest>(lines))).statuses(), parted);
  EXPECT_EQ(Must(client_.CheckSightMatrix(Parse<v1::CheckSightMatrixRequest>(lines))).visible()[0],
            1);
  EXPECT_THAT(
      Must(client_.CheckSight(Parse<v1::CheckSightRequest>(lines + " options {refraction: 0.1}")))
          .statuses(),
      testing::Each(v1::SIGHT_STATUS_VISIBLE));
}

TEST_F(MoonService, Rays) {
  // The horizon dips by 0.0869 degrees, and on the earth by 0.042.
  const auto request = Parse<v1::CastRaysRequest>(
      StrCat("origins ", kEyes,
             " azimuths_deg: [90, 90] elevations_deg: [-0.088, -0.086] ranges_m: [6000, 6000]"));
  EXPECT_THAT(Must(client_.CastRays(request)).statuses(),
              ElementsAre(v1::RAY_STATUS_HIT, testing::Ne(v1::RAY_STATUS_HIT)));
}

TEST_F(MoonService, Viewsheds) {
  int64_t seen = 0;
  const auto request =
      Parse<v1::StreamViewshedRequest>("observer {x: 0 y: 0 z: 2} target_height_m: 2");
  const auto count = [&](const v1::StreamViewshedResponse& tile) {
    seen += std::ranges::count(tile.statuses(), v1::SIGHT_STATUS_VISIBLE);
  };
  ASSERT_TRUE(client_.StreamViewshed(request, count).ok());
  EXPECT_EQ(seen, 3 * 54);  // from x = -100 to 5,200
}

TEST_F(MoonService, Threats) {
  const auto request = Parse<v1::CostRoutesRequest>(
      "options {mover {height_m: 2} threats {observers {x: 0 y: 0 z: 2}}} "
      "routes {points {x: [5000, 6000] y: [0, 0]}}");
  EXPECT_NEAR(Must(client_.CostRoutes(request)).costs().exposed_m(0), 272, 15);
}

TEST_F(MoonService, Scenes) {
  const auto member = Join(client_, "drives_clock: true");
  Say(*member, BallAt(0, 0, 0) + BallAt(1, 5270, 0) + BallAt(2, 5275, 0) +
                   "questions {name: 'sight' sight {}} advance_to_s: 1");
  EXPECT_TRUE(member->state().Sees("sight", 0, 1));
  EXPECT_FALSE(member->state().Sees("sight", 0, 2));
}

}  // namespace
}  // namespace ridgeline
