// Filling voids and levelling the sea, where sheets meet.
#include <cmath>

#include "tests/support/samples/slope.h"

namespace ridgeline {
namespace {

class Seams : public SlopeTest {
 protected:
  Seams() : SlopeTest(100) {}

  // Heights are by metres east and south of the first tile's corner.
  std::string Write(RasterSpec spec, const std::function<double(double, double)>& height = {}) {
    if (height) spec.height = [&](double x, double y) { return height(x - kEast, kNorth - y); };
    return WriteRaster(scratch_.Path(std::to_string(++files_) + ".tif"), spec);
  }
  // Two sheets, which meet 200 m east or south.
  std::vector<std::string> Ell(const std::function<double(double, double)>& height = {}) {
    return {Write(UtmTile(0, 0), height), Write(UtmTile(200, 0), height),
            Write(UtmTile(0, -200), height)};
  }
  static void ExpectNoStep(Imported& ell) {
    for (int along = 3; along < 190; along += 7) {
      EXPECT_NEAR(ell.Height(kEast + 199.99, kNorth - along),
                  ell.Height(kEast + 200.01, kNorth - along), 0.2);
      EXPECT_NEAR(ell.Height(kEast + along, kNorth - 199.99),
                  ell.Height(kEast + along, kNorth - 200.01), 0.2);
    }
  }

  int files_ = 0;
};

TEST_F(Seams, ACoastOrAFilledVoidAlongOneLeavesNoStep) {
  const auto island = [](double east, double south) {
    return std::max(east, south) < 200 ? 40 : -30;
  };
  Imported coast({.files = Ell(island), .sea_level_m = 0});
  ASSERT_EQ(coast.terrain.world->ground().sheets().size(), 2);
  EXPECT_NEAR(coast.Height(kEast + 200, kNorth - 55), 20, 1e-6);
  ExpectNoStep(coast);

  const auto holed = [](double east, double south) {
    return std::abs(std::max(east, south) - 200) < 20 ? NAN : (east + south) / 4;
  };
  Imported filled({.files = Ell(holed), .fill_voids = true});
  ExpectNoStep(filled);
}

TEST_F(Seams, AnInsetsVoidsOverOneAreNotFilled) {
  std::vector<std::string> files = Ell();
  files.push_back(Write(UtmTile(20, -20, 150, 2),
                        [](double east, double south) { return east + south < 100 ? 0 : NAN; }));
  Imported imported({.files = files, .fill_voids = true});
  for (int across = 190; across < 210; ++across) {
    ExpectSlopeAt(imported, across, -100);
    ExpectSlopeAt(imported, 100, -across);
  }
}

TEST_F(Seams, AHarboursSurveyMeetsASeaOfVoids) {
  Imported port({.files = {Write(UtmTile(0, 0, 20, 30),
                                 [](double east, double) { return east < 90 ? 9 : NAN; }),
                           Write(UtmTile(51, -201, 100, 2),
                                 [](double east, double) { return east < 90 ? 9 : 0.1; })},
                 .sea_level_m = 0});
  EXPECT_EQ(port.Sight({kEast + 150, kNorth - 300, 2}, {kEast + 550, kNorth - 320, 2}, {}),
            SightStatus::kVisible);
  EXPECT_EQ(port.Height(kEast + 150, kNorth - 300), 0);
  EXPECT_EQ(port.Height(kEast + 70, kNorth - 300), 9);
}

TEST_F(Seams, TilesJoinHoweverFarTheyAreFromTheFirst) {
  Imported imported({.files = {Write(UtmTile(-150'000, 0, 20, 1)), Write(UtmTile(0, 0, 20, 1)),
                               Write(UtmTile(20, 0, 20, 1))}});
  EXPECT_EQ(imported.terrain.world->ground().sheets().size(), 2);
  ExpectSlopeAt(imported, 19.8, -10);
}

}  // namespace
}  // namespace ridgeline
