// A plane survives any interpolation, so every way of loading it must give it back.
#pragma once

#include <string>

#include "tests/support/files.h"
#include "tests/support/samples/imported.h"

namespace ridgeline {

class SlopeTest : public testing::Test {
 protected:
  static constexpr double kEast = 500'000;
  static constexpr double kNorth = 5'000'000;

  // The plane has this height at (kEast, kNorth), from which the places below are measured.
  explicit SlopeTest(double height_m) : height_m_(height_m) {}

  RasterSpec UtmTile(double west, double north, int posts = 20, double spacing = 10) const {
    return {posts,
            posts,
            {kEast + west, spacing, 0, kNorth + north, 0, -spacing},
            "EPSG:32631",
            [this](double x, double y) { return Slope(x, y); }};
  }
  void ExpectSlopeAt(Imported& imported, double east, double north, double within_m = 1e-4) const {
    EXPECT_NEAR(imported.Height(kEast + east, kNorth + north), Slope(kEast + east, kNorth + north),
                within_m)
        << east << ", " << north;
  }
  static std::string ErrorOf(const ImportOptions& options) {
    return std::string(ImportTerrain(options).status().message());
  }

  Scratch scratch_;

 private:
  double Slope(double x, double y) const {
    return height_m_ + 0.1 * (x - kEast) + 0.05 * (y - kNorth);
  }

  double height_m_;
};

}  // namespace ridgeline
