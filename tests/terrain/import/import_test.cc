#include <cpl_vsi.h>

#include <cmath>

#include "tests/support/files.h"
#include "tests/support/samples/imported.h"
#include "tests/support/samples/slope.h"

namespace ridgeline {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

class ImportTest : public SlopeTest {
 protected:
  ImportTest() : SlopeTest(100) {}

  std::string Write(const RasterSpec& spec, const std::string& extension = ".tif") {
    return WriteRaster(scratch_.Path(std::to_string(++files_) + extension), spec);
  }

  int files_ = 0;
};

TEST_F(ImportTest, AMetricRasterIsUsedPostForPost) {
  RasterSpec spec = UtmTile(0, 0);
  spec.geotransform[5] = -7;
  Imported imported({.files = {Write(spec)}});
  EXPECT_FALSE(imported.terrain.report.resampling.has_value());
  EXPECT_THAT(imported.terrain.report.warnings, IsEmpty());
  EXPECT_EQ(imported.terrain.world->ground().columns(), 20);
  EXPECT_EQ(imported.terrain.world->ground().rows(), 20);
  ExpectSlopeAt(imported, 63, -41);
  EXPECT_EQ(imported.Height(kEast, kNorth), imported.Height(kEast + 5, kNorth - 3.5));
  EXPECT_EQ(imported.Status(kEast - 0.01, kNorth), PointStatus::kOutside);
}

TEST_F(ImportTest, HeightsAreNotHalfAPixelOff) {
  // Both files are tied at x = 0 and hold 0, 10, 20; GDAL takes the corner, whichever they store.
  Imported area({.files = {Write({3, 2, {0, 10, 0, 20, 0, -10}, "EPSG:32631", [](double x, double) {
                                    return x - 5;
                                  }})}});
  EXPECT_DOUBLE_EQ(area.Height(10, 10), 5);
  Imported point({.files = {Write({.columns = 3,
                                   .rows = 2,
                                   .geotransform = {-5, 10, 0, 25, 0, -10},
                                   .crs = "EPSG:32631",
                                   .height = [](double x, double) { return x; },
                                   .pixel_is_point = true})}});
  EXPECT_DOUBLE_EQ(point.Height(10, 10), 10);
}

TEST_F(ImportTest, RotatedAndSouthUpRastersLieWhereTheySay) {
  RasterSpec south_up = UtmTile(0, -200);
  south_up.geotransform[5] = 10;
  Imported flipped({.files = {Write(south_up)}});
  ExpectSlopeAt(flipped, 31, -47);

  RasterSpec rotated = UtmTile(0, 0);
  rotated.geotransform = {kEast, 8, 6, kNorth, 6, -8};
  Imported turned({.files = {Write(rotated)}});
  ExpectSlopeAt(turned, 140, -20);
  EXPECT_FALSE(turned.terrain.report.resampling.has_value());
  EXPECT_EQ(turned.Status(kEast + 10, kNorth + 100), PointStatus::kOutside);
  EXPECT_EQ(turned.terrain.world->void_posts(), 0);
}

TEST_F(ImportTest, TilesJoinIntoOneSurface) {
  Imported imported(
      {.files = {Write(UtmTile(200, 0)), Write(UtmTile(0, 0)), Write(UtmTile(0, -200))}});
  EXPECT_FALSE(imported.terrain.report.resampling.has_value());
  for (const double across : {196.0, 200.0, 203.0}) {
    ExpectSlopeAt(imported, across, -100);
    ExpectSlopeAt(imported, 100, -across);
  }
  // The fourth quarter is no tile's. A point there is outside, and a line across it is unknown.
  EXPECT_EQ(imported.Status(kEast + 300, kNorth - 200), PointStatus::kOk);
  EXPECT_EQ(imported.Status(kEast + 300, kNorth - 200.01), PointStatus::kOutside);
  EXPECT_EQ(imported.Sight({kEast + 390, kNorth - 190, 50}, {kEast + 190, kNorth - 390, 50}, {}),
            SightStatus::kNoData);
  EXPECT_EQ(imported.Sight({kEast + 100, kNorth - 100, 50}, {kEast + 300, kNorth - 202, 50}, {}),
            SightStatus::kOutside);
  EXPECT_EQ(imported.terrain.world->void_posts(), 0);
}

TEST_F(ImportTest, WhereTilesOverlapTheFinerWinsAndThenTheEarlier) {
  RasterSpec fine = UtmTile(52, -52, 20, 2);
  fine.height = [](double, double) { return 7; };
  RasterSpec later = UtmTile(100, 0);
  later.height = [](double, double) { return 9; };
  Imported imported({.files = {Write(UtmTile(0, 0)), Write(fine), Write(later)}});
  EXPECT_EQ(imported.terrain.world->ground().sheets().size(), 2);
  EXPECT_EQ(imported.Height(kEast + 70, kNorth - 70), 7);
  ExpectSlopeAt(imported, 150, -150);
  EXPECT_EQ(imported.Height(kEast + 250, kNorth - 70), 9);
  EXPECT_EQ(imported.terrain.world->void_posts(), 0);
}

TEST_F(ImportTest, AFilesVoidsTakeAnotherFilesHeightsButNotItsExtendedEdge) {
  RasterSpec holed = UtmTile(0, 0);
  holed.height = [](double x, double y) { return x > kEast + 170 && y > kNorth - 100 ? NAN : 0; };
  for (const bool fill : {false, true}) {
    Imported over({.files = {Write(holed), Write(UtmTile(0, 0, 10, 40))}, .fill_voids = fill});
    ExpectSlopeAt(over, 190, -50);
  }
  Imported beside({.files = {Write(holed), Write(UtmTile(200, 3))}});
  EXPECT_EQ(beside.Status(kEast + 195, kNorth - 50), PointStatus::kNoData);
  EXPECT_GT(beside.terrain.world->void_posts(), 20);

  Imported apart({.files = {Write(holed), Write(UtmTile(400, 0))}, .fill_voids = true});
  EXPECT_EQ(apart.Height(kEast + 199, kNorth - 50), 0);
  EXPECT_EQ(apart.Sight({kEast + 100, kNorth - 50, 900}, {kEast + 500, kNorth - 50, 900}, {}),
            SightStatus::kNoData);
  EXPECT_GT(Must(ImportTerrain({.files = {Write(holed)}, .cell_size_m = 13}))
                .report.resampling.value_or(ResamplingError())
                .lost_posts,
            0);
}

TEST_F(ImportTest, AnUnmarkedVoidInFeetIsNoPit) {
  RasterSpec spec = UtmTile(0, 0);
  spec.height = [](double x, double) { return x < kEast + 10 ? -32768 : 100; };
  EXPECT_EQ(Must(ImportTerrain({.files = {Write(spec)}, .metres_per_height_unit = 0.3048}))
                .world->void_posts(),
            20);
}

TEST_F(ImportTest, FormatsThatGdalPadsWithZerosAreCheckedForLength) {
  for (const auto& [driver, extension] :
       {std::pair("ENVI", ".img"), {"netCDF", ".nc"}, {"AAIGrid", ".asc"}}) {
    RasterSpec spec = UtmTile(0, 0, 100);
    spec.driver = driver;
    const std::string file = Write(spec, extension);
    EXPECT_EQ(ErrorOf({.files = {file}}), "") << driver;
    const size_t size = std::filesystem::file_size(file);
    std::filesystem::resize_file(
        file, spec.driver == "AAIGrid" ? ReadFile(file).rfind(' ', size - 3) : size * 3 / 4);
    EXPECT_THAT(ErrorOf({.files = {file}}), HasSubstr("is truncated")) << driver;
  }
}

TEST_F(ImportTest, DegreesAreResampledOnlyOnRequestWithTheErrorReported) {
  const auto waves = [](double lon, double lat) {
    return 500 + 100 * std::sin(200 * lon) * std::cos(150 * lat);
  };
  Imported imported(
      {.files = {Write({200, 100, {10, 0.001, 0, 60.1, 0, -0.001}, "EPSG:4326", waves})},
       .cell_size_m = 55});
  EXPECT_EQ(imported.terrain.world->void_posts(), 0);

  double worst_m = 0;
  for (int row = 0; row < 100; row += 3) {
    for (int column = 0; column < 200; column += 3) {
      const double lon = 10.0005 + 0.001 * column;
      const double lat = 60.0005 + 0.001 * row;
      worst_m = std::max(worst_m, std::abs(imported.Height(lon, lat) - waves(lon, lat)));
    }
  }
  const double reported_m = imported.terrain.report.resampling.value_or(ResamplingError()).max_m;
  EXPECT_THAT(worst_m, testing::AllOf(testing::Gt(reported_m / 3), testing::Le(reported_m + 0.01)));
  for (int step = 0; step <= 40; ++step) {
    const double lon = 10 + 0.005 * step;
    const double lat = 60 + 0.0025 * step;
    for (const auto& [x, y] : {std::pair(lon, 60.0), {lon, 60.1}, {10.0, lat}, {10.2, lat}}) {
      EXPECT_EQ(imported.Status(x, y), PointStatus::kOk) << x << ", " << y;
    }
    EXPECT_EQ(imported.Status(lon, 60.10005), PointStatus::kOutside);
  }
}

TEST_F(ImportTest, WebMercatorIsNotTakenForMetres) {
  // At 60 degrees north its metres are half a metre long.
  Imported imported(
      {.files = {Write({50, 50, {0, 100, 0, 8'402'000, 0, -100}, "EPSG:3857", [](double x, double) {
                          return x;
                        }})}});
  EXPECT_NEAR(imported.terrain.world->ground().layout().spacing_x_m, 50, 0.2);
  EXPECT_NEAR(imported.Height(2345, 8'400'000), 2345, 0.05);
}

TEST_F(ImportTest, FeetBecomeMetres) {
  const RasterSpec spec{
      10, 10, {13'292'000, 2, 0, 283'000, 0, -2}, "EPSG:2253", [](double, double) { return 1000; }};
  Imported undeclared({.files = {Write(spec)}});
  EXPECT_NEAR(undeclared.terrain.world->ground().layout().spacing_x_m, 0.6096, 1e-12);
  EXPECT_EQ(undeclared.Height(13'292'010, 282'990), 1000);
  EXPECT_THAT(undeclared.terrain.report.warnings, Contains(HasSubstr("--height-unit")));
  EXPECT_NEAR(Imported({.files = {Write(spec)}, .metres_per_height_unit = 0.3048})
                  .Height(13'292'010, 282'990),
              304.8, 1e-4);

  RasterSpec declared = spec;
  declared.unit = "ft";
  declared.scale = 2;
  declared.offset = 10;
  EXPECT_NEAR(Imported({.files = {Write(declared)}}).Height(13'292'010, 282'990), 2010 * 0.3048,
              1e-4);
  declared.unit = "fathom";
  EXPECT_THAT(ErrorOf({.files = {Write(declared)}}), HasSubstr("heights in \"fathom\""));
}

TEST_F(ImportTest, TilesMeetAcrossTheDateLine) {
  const auto rising = [](double lon, double) { return 1000 * ((lon < 0 ? lon + 360 : lon) - 179); };
  Imported imported(
      {.files = {Write({50, 50, {179.95, 0.001, 0, -17, 0, -0.001}, "EPSG:4326", rising}),
                 Write({50, 50, {-180, 0.001, 0, -17, 0, -0.001}, "EPSG:4326", rising})}});
  EXPECT_LT(imported.terrain.world->ground().columns(), 110);
  for (const double lon : {179.97, 180.0, -180.0, -179.97})
    EXPECT_NEAR(imported.Height(lon, -17.02), rising(lon, 0), 0.01);
}

TEST_F(ImportTest, WithNoCrsItIsLocalMetresUnlessOneIsNamed) {
  RasterSpec spec = UtmTile(0, 0);
  spec.crs = "";
  const std::string file = Write(spec);
  Imported local({.files = {file}});
  EXPECT_THAT(local.terrain.report.warnings, Contains(HasSubstr("no CRS")));
  ExpectSlopeAt(local, 50, -50);
  EXPECT_THAT(local.Bound(Epsg(4326)).status(),
              IsError(absl::StatusCode::kFailedPrecondition, "--terrain-crs"));

  Imported named({.files = {file}, .crs = "EPSG:32631"});
  EXPECT_THAT(named.terrain.report.warnings, IsEmpty());
  EXPECT_NEAR(named.Height(3.001, 45.153, Epsg(4326)), 105.2, 0.1);
  EXPECT_THAT(ErrorOf({.files = {file}, .crs = "EPSG:4326"}), HasSubstr("check the CRS"));
  EXPECT_THAT(ErrorOf({.files = {file}, .crs = "UTM-ish"}),
              HasSubstr("not a known coordinate system"));
  EXPECT_THAT(ErrorOf({.files = {Write(UtmTile(0, 0)), file}}), HasSubstr(file + ": has no CRS"));
}

TEST_F(ImportTest, CellSizeResamples) {
  Imported imported({.files = {Write(UtmTile(0, 0))}, .cell_size_m = 25});
  EXPECT_EQ(imported.terrain.world->ground().layout().spacing_y_m, 25);
  ExpectSlopeAt(imported, 110, -90);
  EXPECT_THAT(ErrorOf({.files = {Write(UtmTile(0, 0))}, .cell_size_m = 1e-4}),
              HasSubstr("over the limit"));
  EXPECT_THAT(ErrorOf({.files = {Write(UtmTile(0, 0))}, .cell_size_m = -1}), HasSubstr("positive"));
}

TEST_F(ImportTest, ReadsSrtmDtedAndAsciiGridsPlainOrPacked) {
  const auto steps = [](double lon, double lat) { return std::round(1200 * (lon - 6 + lat - 45)); };
  const auto degree_tile = [&](int posts, const char* driver) {
    const double step = 1.0 / (posts - 1);
    return RasterSpec{.columns = posts,
                      .rows = posts,
                      .geotransform = {6 - step / 2, step, 0, 46 + step / 2, 0, -step},
                      .crs = "EPSG:4326",
                      .height = steps,
                      .driver = driver};
  };
  const auto pack = [](const std::string& file, const std::string& into) {
    const std::string content = ReadFile(file);
    VSILFILE* out = VSIFOpenL(into.c_str(), "wb");
    VSIFWriteL(content.data(), 1, content.size(), out);
    VSIFCloseL(out);
  };
  const std::string hgt = WriteRaster(scratch_.Path("N45E006.hgt"), degree_tile(1201, "SRTMHGT"));
  pack(hgt, "/vsizip/" + hgt + ".zip/N45E006.hgt");
  for (const std::string& file : {hgt + ".zip", Write(degree_tile(121, "DTED"), ".dt0")}) {
    EXPECT_NEAR(Imported({.files = {file}}).Height(6.25, 45.5), 900, 0.1) << file;
  }

  const std::string zip = ReadFile(hgt + ".zip");
  EXPECT_EQ(ErrorOf({.files = {scratch_.Write("renamed.zip", zip)}}), "");
  for (size_t cut = 3; cut < 30; ++cut) {
    const std::string file =
        scratch_.Write(std::to_string(cut) + ".hgt.zip", zip.substr(0, zip.size() - cut));
    // Some cuts lose only bytes that nothing reads.
    EXPECT_THAT(ErrorOf({.files = {file}, .cell_size_m = 5000}),
                testing::AnyOf("", HasSubstr("truncated")));
  }

  const std::string grid = scratch_.Write(
      "grid.asc", "ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 10\n1 2\n3 4.5\n");
  pack(grid, "/vsigzip/" + grid + ".gz");
  pack(grid, "/vsizip/" + grid + ".zip/grid.asc");
  pack(scratch_.Write("README", "Heights in metres.\n"), "/vsizip/" + grid + ".zip/README");
  for (const std::string& file : {grid, grid + ".gz", grid + ".zip"})
    EXPECT_EQ(Imported({.files = {file}}).Height(15, 5), 4.5);
}

TEST_F(ImportTest, BadFilesGetOneLineThatNamesThem) {
  const std::string whole = ReadFile(Write(UtmTile(0, 0, 200)));
  RasterSpec all_void = UtmTile(0, 0);
  all_void.height = [](double, double) { return NAN; };
  const std::vector<std::pair<std::string, const char*>> cases{
      {scratch_.Path("absent.tif"), "No such file"},
      {scratch_.Write("empty.tif", ""), "is empty"},
      {scratch_.Write("notes.tif", "These are not heights.\n"), "not a raster"},
      {scratch_.Write("half.tif", whole.substr(0, whole.size() / 2)), "truncated"},
      {scratch_.Write("stub.tif", whole.substr(0, 20)), "truncated"},
      {scratch_.Write("N45E006.hgt", std::string(5000, '\1')), "truncated"},
      {scratch_.Write("N45E006.hgt.zip", "PK\x03\x04 and no more"), "truncated"},
      {scratch_.Write("short.asc",
                      "ncols 2\nnrows 3\nxllcorner 0\nyllcorner 0\ncellsize 10\n1 2\n3 4\n"),
       "truncated"},
      {scratch_.Write("photo.ppm", "P6\n2 2\n255\n" + std::string(12, 'x')), "colour picture"},
      {Write(all_void), "every height is a void"}};
  for (const auto& [file, cause] : cases) {
    EXPECT_THAT(
        ErrorOf({.files = {file}}),
        testing::AllOf(testing::StartsWith(file), HasSubstr(cause), testing::Not(HasSubstr("\n"))));
  }
}

TEST_F(ImportTest, TellsOfItsProgress) {
  std::vector<std::string> steps;
  Must(ImportTerrain({.files = {Write(UtmTile(0, 0))},
                      .cell_size_m = 5,
                      .progress = [&](const std::string& step, double fraction) {
                        EXPECT_TRUE(fraction >= 0 && fraction <= 1);
                        steps.push_back(step);
                      }}));
  EXPECT_THAT(steps, testing::IsSupersetOf(
                         {HasSubstr("reading"), HasSubstr("resampling"), HasSubstr("indexes")}));
}

class ImportedSight : public ImportTest, public testing::WithParamInterface<CullerMode> {};

TEST_P(ImportedSight, CurvatureSurvivesALongitudeLatitudeRaster) {
  Imported sea({.files = {Write({100,
                                 20,
                                 {9.9, 0.005, 0, 60.05, 0, -0.005},
                                 "EPSG:4326",
                                 [](double, double) { return 0; }})}},
               GetParam());
  EXPECT_EQ(sea.Sight({10, 60, 2}, {10.1, 60, 2}, Curvature(0)), SightStatus::kVisible);
  EXPECT_EQ(sea.Sight({10, 60, 2}, {10.3, 60, 2}, Curvature(0)), SightStatus::kBlocked);
}

TEST_P(ImportedSight, VoidsAreNotHeightsHoweverTheyAreMarked) {
  const Frame absolute{.heights = HeightReference::kAbsolute};
  for (const auto& [mark, declared] : {std::pair<double, bool>(-32768, true),
                                       {NAN, true},
                                       {NAN, false},
                                       {-32768, false},
                                       {-9999, false}}) {
    RasterSpec spec{5, 5, {-5, 10, 0, 45, 0, -10}, "", [mark = mark](double x, double y) {
                      return x == 20 && y == 20 ? mark : 100;
                    }};
    if (declared) spec.no_data = mark;
    const std::string file = Write(spec);
    Imported holed({.files = {file}}, GetParam());
    EXPECT_EQ(holed.Sight({0, 20, 102}, {40, 20, 102}, Curvature::FlatEarth(), absolute),
              SightStatus::kNoData);
    EXPECT_EQ(holed.Sight({0, 0, 102}, {40, 0, 102}, Curvature::FlatEarth(), absolute),
              SightStatus::kVisible);
    EXPECT_EQ(holed.terrain.world->void_posts(), 1);

    Imported filled({.files = {file}, .fill_voids = true}, GetParam());
    EXPECT_EQ(filled.terrain.report.filled_voids, 1);
    EXPECT_NEAR(filled.Height(20, 20), 100, 1e-4);
    EXPECT_EQ(filled.Sight({0, 20, 102}, {40, 20, 102}, Curvature::FlatEarth(), absolute),
              SightStatus::kVisible);
  }
}

TEST_P(ImportedSight, ARidgeOnTheJoinOfTwoTilesBlocks) {
  RasterSpec west = UtmTile(0, 0);
  RasterSpec east = UtmTile(200, 0);
  west.height =
      east.height = [](double x, double) { return std::abs(x - kEast - 200) < 10 ? 30 : 0; };
  Imported imported({.files = {Write(west), Write(east)}}, GetParam());
  EXPECT_EQ(imported.Sight({kEast + 20, kNorth - 50, 29}, {kEast + 380, kNorth - 90, 29}, {}),
            SightStatus::kBlocked);
  EXPECT_EQ(imported.Sight({kEast + 20, kNorth - 50, 31}, {kEast + 380, kNorth - 90, 31}, {}),
            SightStatus::kVisible);
  EXPECT_EQ(imported.Height(kEast + 200, kNorth - 77), 30);
}

INSTANTIATE_TEST_SUITE_P(Import, ImportedSight, EveryCuller());

}  // namespace
}  // namespace ridgeline
