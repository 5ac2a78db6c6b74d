#include <cmath>
#include <numbers>

#include "geometry/polynomial_map.h"
#include "terrain/frames/extents.h"
#include "tests/support/dice.h"
#include "tests/support/files.h"
#include "tests/support/samples/imported.h"

namespace ridgeline {
namespace {

using absl::StatusCode;

// EGM96 at (0, 0), as its makers publish it.
constexpr double kGeoidM = 17.16;

Vector3 EarthCentred(double lon_degrees, double lat_degrees, double height_m) {
  constexpr double kEccentricity2 = 6.69437999014e-3;
  const double lon = lon_degrees * std::numbers::pi / 180;
  const double lat = lat_degrees * std::numbers::pi / 180;
  const double radius = 6'378'137 / std::sqrt(1 - kEccentricity2 * std::sin(lat) * std::sin(lat));
  return {(radius + height_m) * std::cos(lat) * std::cos(lon),
          (radius + height_m) * std::cos(lat) * std::sin(lon),
          (radius * (1 - kEccentricity2) + height_m) * std::sin(lat)};
}

// Ground at 100 m round (0, 0), that rises by 10 m each 0.001 degrees east of 0.01.
class CoordinateSystemsTest : public testing::Test {
 protected:
  std::string Ramp(const std::string& crs) const {
    return WriteRaster(scratch_.Path("ramp.tif"),
                       {60, 40, {-0.0205, 0.001, 0, 0.02, 0, -0.001}, crs, [](double lon, double) {
                          return lon > 0.025 ? 100 : 100 + std::max(0.0, 1e4 * (lon - 0.01));
                        }});
  }
  SightAnswer Detail(const Vector3& from, const Vector3& to, const Frame& spec) {
    const Points eyes = PointsOf({from});
    const Points targets = PointsOf({to});
    return Must(ramp_.engine->Ask(
        SightQuery{eyes.view(), targets.view(), spec, Curvature::FlatEarth(), true}));
  }

  Scratch scratch_;
  Imported ramp_{{.files = {Ramp("EPSG:4326")}}};
};

// Ellipsoid heights take PROJ's own path, so they are the oracle.
TEST_F(CoordinateSystemsTest, FittedDegreesAreProjsOnTheTerrainAndOffIt) {
  Dice dice(1);
  Points degrees = PointsOf({{NAN, 0, 0}, {0, HUGE_VAL, 0}, {0, 95, 0}});
  for (int i = 0; i < 1001; ++i)
    degrees.Add({dice.Between(-0.04, 0.06), dice.Between(-0.03, 0.03), 7});
  const Points fitted = Must(ramp_.Bound(Epsg(4326))).ToWorking(degrees.view());
  const Points exact =
      Must(ramp_.Bound(Epsg(4326, HeightReference::kEllipsoid))).ToWorking(degrees.view());
  EXPECT_FALSE(fitted.view()[0].is_finite());
  EXPECT_FALSE(fitted.view()[1].is_finite());
  EXPECT_GT(fitted.x[2], 1e100);
  size_t differ = 0;
  for (size_t i = 3; i < degrees.size(); ++i) {
    ASSERT_LT(PlanLength(fitted.view()[i] - exact.view()[i]), 2 * CoordinateSystems::kMaxFitErrorM);
    ASSERT_EQ(fitted.z[i], 7);
    differ += fitted.x[i] != exact.x[i] ? 1 : 0;
  }
  EXPECT_GT(differ, 0) << "the polynomials were not used";
}

TEST(PolynomialMaps, ARoughOrBrokenTransformIsNotFitted) {
  const auto fits = [](auto east) {
    const auto exact = [&](std::span<double> x, std::span<double> y) {
      for (size_t i = 0; i < x.size(); ++i) x[i] = east(x[i], y[i]);
    };
    return PolynomialMap::Fit(exact, {{0, 0}, {1, 1}}, 2e-8).error <= 2e-8;
  };
  EXPECT_TRUE(fits([](double x, double y) { return 6e6 * std::sin(x / 57) * std::cos(y / 57); }));
  EXPECT_FALSE(fits([](double x, double) { return 1e5 * x + 1e-5 * std::abs(x - 0.3); }));
  EXPECT_FALSE(fits([](double x, double y) { return x + y > 1.99 ? NAN : x; }));
}

TEST_F(CoordinateSystemsTest, LongitudeIsAlwaysX) {
  EXPECT_NEAR(ramp_.Height(0.018, 0.001), 180, 0.01);
  EXPECT_NEAR(ramp_.Height(0.018, 0.001, Epsg(4326)), 180, 0.01);
  EXPECT_NEAR(ramp_.Height(0.001, 0.018, Epsg(4326)), 100, 0.01);
  EXPECT_NEAR(ramp_.Height(0.018 * 111'319.49, 0, Epsg(3857)), 180, 0.01);
}

TEST_F(CoordinateSystemsTest, EllipsoidHeightsGoByTheGeoid) {
  EXPECT_NEAR(ramp_.Height(0, 0, Epsg(4326, HeightReference::kEllipsoid)), 100 + kGeoidM, 0.01);
  EXPECT_EQ(ramp_.Sight({0, 0, 100.1 + kGeoidM}, {0.001, 0, 200}, {},
                        Epsg(4326, HeightReference::kEllipsoid)),
            SightStatus::kVisible);
  EXPECT_EQ(ramp_.Sight({0, 0, 99.9 + kGeoidM}, {0.001, 0, 200}, {},
                        Epsg(4326, HeightReference::kEllipsoid)),
            SightStatus::kBelowGround);
  Imported on_ellipsoid({.files = {Ramp("EPSG:4326")}, .crs = "EPSG:4979"});
  EXPECT_NEAR(on_ellipsoid.Height(0, 0, Epsg(4326, HeightReference::kEllipsoid)), 100, 1e-6);
}

TEST_F(CoordinateSystemsTest, HitsComeBackInTheRequestsFrame) {
  const SightAnswer degrees = Detail({0, 0, 50}, {0.035, 0, 50}, Epsg(4326));
  EXPECT_NEAR(degrees.hits.x[0], 0.015, 1e-6);
  EXPECT_NEAR(degrees.hits.z[0], 150, 1e-6);
  EXPECT_NEAR(degrees.hit_distances_m[0], 0.015 * 111'319.49, 0.1);

  // Earth-centred positions carry their own height, whatever `heights` says.
  const SightAnswer dis =
      Detail(EarthCentred(0, 0, 150 + kGeoidM), EarthCentred(0.035, 0, 150 + kGeoidM), Epsg(4978));
  const Vector3 expected = EarthCentred(0.015, 0, 150 + kGeoidM);
  EXPECT_NEAR(dis.hits.x[0], expected.x, 0.02);
  EXPECT_NEAR(dis.hits.y[0], expected.y, 0.2);
  EXPECT_NEAR(dis.hits.z[0], expected.z, 0.02);
  EXPECT_NEAR(ramp_.Elevation(EarthCentred(0.018, 0.001, 5000), Epsg(4978)).elevations_m[0],
              180 + kGeoidM, 0.02);
}

TEST_F(CoordinateSystemsTest, APointThatCannotBeConvertedIsOutsideAndOneNotFiniteIsInvalid) {
  for (const Frame& spec : {Epsg(4326), Epsg(4326, HeightReference::kEllipsoid), Epsg(4978)}) {
    for (const Vector3& point :
         {Vector3{0, 95, 2}, Vector3{90, 0, 2}, Vector3{180, 0, 2}, Vector3{-1e300, 0, 2}}) {
      EXPECT_EQ(ramp_.Sight(point, point, {}, spec), SightStatus::kOutside) << point.x;
    }
    for (const Vector3& point : {Vector3{NAN, 0, 2}, Vector3{0, HUGE_VAL, 2}, Vector3{0, 0, NAN}}) {
      EXPECT_EQ(ramp_.Sight(point, {0, 0, 2}, {}, spec), SightStatus::kInvalid);
    }
  }
}

TEST_F(CoordinateSystemsTest, RefusesCodesThatAreNoUse) {
  EXPECT_THAT(ramp_.Bound(Epsg(999'999)).status(),
              IsError(StatusCode::kInvalidArgument, "EPSG:999999 is not a known"));
  EXPECT_THAT(ramp_.Bound(Epsg(5773)).status(),
              IsError(StatusCode::kInvalidArgument, "not a projected or geographic"));
  EXPECT_THAT(ramp_.Bound(Epsg(7415)).status(),
              IsError(StatusCode::kInvalidArgument, "vertical datum"));
}

TEST_F(CoordinateSystemsTest, ExtentsAreGivenInEachFrame) {
  const WorldExtents extents = ExtentsOf(*ramp_.terrain.world);
  EXPECT_EQ(extents.source.epsg, 4326);
  EXPECT_NEAR(extents.source.min_x, -0.0205, 2e-5);
  EXPECT_NEAR(extents.source.max_y, 0.02, 2e-5);
  EXPECT_NEAR(extents.working.max_x - extents.working.min_x, 0.06 * 111'319.49, 5);
}

}  // namespace
}  // namespace ridgeline
