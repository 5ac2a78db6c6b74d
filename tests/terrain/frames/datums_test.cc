// What ties a terrain to its planet: the datums of its heights and positions, and its width.
#include <cmath>

#include "absl/strings/str_cat.h"
#include "terrain/frames/gdal_support.h"
#include "tests/support/files.h"
#include "tests/support/samples/imported.h"

namespace ridgeline {
namespace {

using absl::StatusCode;
using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using enum VerticalDatum;

const Frame kOnEllipsoid{.heights = HeightReference::kEllipsoid};
// The British national grid's projection and ellipsoid, without their datum.
constexpr const char* kBareAiry =
    "+proj=tmerc +lat_0=49 +lon_0=-2 +k=0.9996012717 +x_0=400000 +y_0=-100000 +ellps=airy";

class Datums : public testing::Test {
 protected:
  // Ground at 100 m at (x, y), which rises by 1 m in each pixel to the east.
  std::string Ramp(const std::string& crs, double x, double y, double pixel = 10) {
    return WriteRaster(scratch_.Path(absl::StrCat(++files_, ".tif")),
                       {60,
                        60,
                        {x - 30 * pixel, pixel, 0, y + 30 * pixel, 0, -pixel},
                        crs,
                        [=](double east, double) { return 100 + (east - x) / pixel; }});
  }
  static std::string ErrorOf(const ImportOptions& options) {
    return std::string(ImportTerrain(options).status().message());
  }
  // Some tests are of what happens without a grid, which a machine may have.
  static bool Converts(const char* from, const char* to) {
    return MakeTransform(Must(ParseCrs(from)), Must(ParseCrs(to))).ok();
  }

  Scratch scratch_;
  int files_ = 0;
};

TEST_F(Datums, TheReportStatesTheHeightDatumAndHowItIsKnown) {
  const auto report = [&](const char* crs, std::optional<VerticalDatum> datum = {}) {
    return Summarise(Must(ImportTerrain({.files = {Ramp(crs, 5e5, 5e6)}, .height_datum = datum})));
  };
  EXPECT_THAT(report("EPSG:32631"), Contains(HasSubstr("EGM96 geoid, assumed; --height-datum")));
  EXPECT_THAT(report("EPSG:32631+5773"), Contains(HasSubstr("EGM96 geoid, as the file's")));
  EXPECT_THAT(report("EPSG:32631+3855"), Contains(HasSubstr("EGM2008 geoid, as the file's")));
  EXPECT_THAT(report("EPSG:32631+5709"), Contains(HasSubstr("EGM96 geoid, assumed")));
  EXPECT_THAT(report("EPSG:32631+3855", kEllipsoid),
              Contains(HasSubstr("ellipsoid, as --height-datum says")));
  EXPECT_THAT(report(""), Contains(HasSubstr("local, assumed")));
}

TEST_F(Datums, HeightsInArcticDemsCrsAreDoubtedUntilTheirDatumIsGiven) {
  // In Iceland, where the geoid is over 60 m above the ellipsoid.
  const std::string file = Ramp("EPSG:3413", 1.2e6, -2.5e6);
  Imported assumed({.files = {file}});
  EXPECT_THAT(assumed.terrain.report.warnings, Contains(HasSubstr("--height-datum ellipsoid")));
  EXPECT_NEAR(assumed.Height(1.2e6, -2.5e6, kOnEllipsoid), 166, 3);
  Imported told({.files = {file}, .height_datum = kEllipsoid});
  EXPECT_THAT(told.terrain.report.warnings, IsEmpty());
  EXPECT_NEAR(told.Height(1.2e6, -2.5e6, kOnEllipsoid), 100, 1e-3);
}

TEST_F(Datums, RemaIsServedOnItsEllipsoid) {
  const std::string file = DataFile("formats/rema_venable.tif");
  SKIP_WITHOUT(file);
  EXPECT_THAT(Must(ImportTerrain({.files = {file}})).report.warnings, Contains(HasSubstr("REMA")));
  Imported rema({.files = {file}, .height_datum = kEllipsoid});
  EXPECT_EQ(rema.Height(-1'830'000, 80'000, kOnEllipsoid), rema.Height(-1'830'000, 80'000));
}

TEST_F(Datums, EllipsoidHeightsAreRefusedWhereTheyCannotBeKnown) {
  const std::string file = Ramp("EPSG:32631", 5e5, 5e6);
  Imported local({.files = {file}, .height_datum = kLocal});
  EXPECT_NEAR(local.Height(5e5, 5e6, Epsg(32631)), 100, 1e-3);
  for (const Frame& spec : {kOnEllipsoid, Epsg(4978)}) {
    EXPECT_THAT(local.Bound(spec).status(),
                IsError(StatusCode::kFailedPrecondition, "local datum"));
  }
  Imported egm2008({.files = {file}, .height_datum = kEgm2008});
  if (Converts("EPSG:4979", "EPSG:4326+3855")) {
    EXPECT_NEAR(egm2008.Height(5e5, 5e6, kOnEllipsoid), 151, 3);
  } else {
    EXPECT_THAT(egm2008.Bound(kOnEllipsoid).status(),
                IsError(StatusCode::kFailedPrecondition, "us_nga_egm08_25.tif"));
  }
}

TEST_F(Datums, FilesAboveTheEllipsoidAndTheSeaDoNotMix) {
  const std::vector files{Ramp("EPSG:4979", 3, 45, 1e-4), Ramp("EPSG:4326", 3.006, 45, 1e-4)};
  EXPECT_THAT(ErrorOf({.files = files}), HasSubstr("--height-datum"));
  EXPECT_EQ(ErrorOf({.files = files, .height_datum = kEllipsoid}), "");
}

TEST_F(Datums, ABallparkShiftIsRefusedWhereverItWouldBeUsed) {
  const std::string file = Ramp(kBareAiry, 530'000, 180'000);
  const auto refusal = HasSubstr("ballpark");
  Imported london({.files = {file}});
  EXPECT_NEAR(london.Height(530'000, 180'000), 100, 1e-3);
  for (const uint32_t code : {4326, 4978, 32630})
    EXPECT_THAT(std::string(london.Bound(Epsg(code)).status().message()), refusal);
  const std::string degrees = Ramp("EPSG:4326", -0.128, 51.504, 1e-4);
  EXPECT_THAT(ErrorOf({.files = {file, degrees}}), AllOf(HasSubstr(degrees), refusal));
  EXPECT_THAT(ErrorOf({.files = {file}, .bounds = Bounds{-1, 51, 0, 52, "EPSG:4326"}}), refusal);
  const std::string map =
      scratch_.Write("a.geojson", R"({"type": "Feature", "properties": {"natural": "tree"},
                       "geometry": {"type": "Point", "coordinates": [-0.128, 51.504]}})");
  EXPECT_THAT(ErrorOf({.files = {file}, .features = {{map}}}), AllOf(HasSubstr(map), refusal));
  EXPECT_EQ(ErrorOf({.files = {file}, .crs = "EPSG:27700", .features = {{map}}}), "");
}

TEST_F(Datums, AMissingGridIsNamed) {
  // EPSG ties St. George Island's datum to others only by a grid.
  if (Converts("EPSG:4138", "EPSG:4269")) GTEST_SKIP() << "the grid is installed";
  Imported island({.files = {Ramp("EPSG:4138", -169.6, 56.57, 1e-4)}});
  EXPECT_THAT(island.Bound(Epsg(4326)).status(),
              IsError(StatusCode::kFailedPrecondition, "us_noaa_stgeorge.tif"));
}

TEST_F(Datums, AShiftThatHoldsOnlyElsewhereIsRefused) {
  EXPECT_TRUE(Imported({.files = {Ramp("EPSG:4267", -100, 40, 1e-4)}}).Bound(Epsg(4326)).ok());
  EXPECT_THAT(Imported({.files = {Ramp("EPSG:4267", 20, 10, 1e-4)}}).Bound(Epsg(4326)).status(),
              IsError(StatusCode::kInvalidArgument, "ballpark"));
}

TEST_F(Datums, DatumsThatAreAlikeNeedNoShift) {
  for (const char* crs : {"+proj=longlat +ellps=WGS84", "+proj=longlat +ellps=GRS80", "EPSG:4490",
                          "EPSG:4258", "+proj=longlat +R=6371007.181"}) {
    Imported london({.files = {Ramp(crs, -0.128, 51.504, 1e-4)}});
    EXPECT_NEAR(london.Height(-0.128, 51.504, Epsg(4326)), 100, 1e-3) << crs;
    EXPECT_NEAR(london.Height(-0.128, 51.504, Epsg(4979)), 100, 1e-3) << crs;
    // The shift from there to the British datum still applies, and is 0.0016 degrees.
    EXPECT_NEAR(london.Height(-0.128, 51.504, Epsg(4277)), 84, 0.5) << crs;
  }
  EXPECT_NEAR(Imported({.files = {Ramp(kBareAiry, 530'000, 180'000)}})
                  .Height(530'000, 180'000, Epsg(27700)),
              100, 1e-3);
  // The Greek datum is on GRS 80 too, but 150 m from WGS 84.
  EXPECT_NEAR(Imported({.files = {Ramp("+proj=longlat +ellps=GRS80", 23.7, 38, 1e-4)}})
                  .Height(23.7, 38, Epsg(4121)),
              117, 1);
}

TEST_F(Datums, AnotherPlanetHasItsOwnRadiusAndNoneOfTheEarthsFrames) {
  const std::string file = Ramp("+proj=longlat +R=1737400", 340, -20, 1e-3);
  Imported moon({.files = {file}});
  EXPECT_EQ(moon.systems.planet().radius_m, 1'737'400);
  EXPECT_NEAR(moon.terrain.world->ground().layout().spacing_x_m, 28.4, 0.1);
  EXPECT_NEAR(moon.Height(340.01, -20), 110, 1e-3);
  EXPECT_THAT(Summarise(moon.terrain), Contains(HasSubstr("radius 1737400 m")));
  EXPECT_THAT(moon.Bound(Epsg(4326)).status(),
              IsError(StatusCode::kFailedPrecondition, "not on the earth"));
  EXPECT_FALSE(moon.Bound(kOnEllipsoid).ok());
  EXPECT_THAT(ErrorOf({.files = {file}, .height_datum = kEgm96}), HasSubstr("not on the earth"));
  EXPECT_THAT(ErrorOf({.files = {file, Ramp("EPSG:4326", -20, -20, 1e-3)}}),
              HasSubstr("only one of them is on the earth"));
  for (const char* earth : {"", "EPSG:4267", "EPSG:3857", "+proj=sinu +R=6371007.181"})
    EXPECT_TRUE(PlanetOf(earth).is_earth()) << earth;
}

TEST_F(Datums, DistancesFromAPlanetsCentreBecomeHeights) {
  RasterSpec spec{
      9, 9, {0, 100, 0, 0, 0, -100}, "+proj=eqc +R=1737400", [](double, double) { return -3000; }};
  spec.scale = 0.5;
  spec.offset = 1'737'400;
  EXPECT_EQ(Imported({.files = {WriteRaster(scratch_.Path("a.tif"), spec)}}).Height(450, -450),
            -1500);
}

TEST_F(Datums, WhatIsTooWideForOneFrameIsRefusedAndAPartOfItLoads) {
  const auto height = [](double lon, double lat) { return lon + 10 * lat; };
  const auto too_wide = AllOf(HasSubstr("too wide"), HasSubstr("--bounds"));
  for (const RasterSpec& spec :
       {RasterSpec{360, 180, {-180, 1, 0, 90, 0, -1}, "EPSG:4326", height},
        RasterSpec{361, 181, {-180.5, 1, 0, 90.5, 0, -1}, "EPSG:4326", height},
        RasterSpec{360, 180, {0, 1, 0, 90, 0, -1}, "EPSG:4326", height},
        RasterSpec{40, 20, {0, 1, 0, 60, 0, -1}, "EPSG:4326", height}}) {
    const std::string file = WriteRaster(scratch_.Path("wide.tif"), spec);
    EXPECT_THAT(ErrorOf({.files = {file}}), too_wide);
    EXPECT_NEAR(Imported({.files = {file}, .bounds = Bounds{5, 44, 12, 48}}).Height(8, 46), 468,
                0.5);
  }
  EXPECT_THAT(ErrorOf({.files = {Ramp("EPSG:3857", 0, 0, 667'916)}}), too_wide);
  EXPECT_THAT(ErrorOf({.files = {Ramp("EPSG:32631", 5e5, 5e6), Ramp("EPSG:32637", 5e5, 5e6)}}),
              too_wide);
}

TEST_F(Datums, PositionsStayInTheFirstFilesCrsWhenBoundsLeaveItOut) {
  Imported part({.files = {Ramp("EPSG:4326", 4, 45, 1e-4), Ramp("EPSG:32631", 5e5, 5e6)},
                 .bounds = Bounds{2.9, 45.1, 3.1, 45.2}});
  EXPECT_NEAR(part.Height(3, 45.153), 100, 1e-3);
}

}  // namespace
}  // namespace ridgeline
