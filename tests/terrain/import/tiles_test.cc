// Folders of tiles, parts of them, and terrains too large to load whole.
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "tests/support/files.h"
#include "tests/support/samples/imported.h"
#include "tests/support/samples/slope.h"

namespace ridgeline {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class TilesTest : public SlopeTest {
 protected:
  // Partly below the sea.
  TilesTest() : SlopeTest(-30) {}

  std::string Write(const std::string& name, const RasterSpec& spec) {
    const std::filesystem::path path = scratch_.Path(name);
    std::filesystem::create_directories(path.parent_path());
    return WriteRaster(path, spec);
  }
  // The same ground in `side` x `side` pixels, which take no room until they are read.
  std::string WriteStretched(const std::string& name, const RasterSpec& spec, int side) {
    const double pixel = spec.geotransform[1] * spec.columns / side;
    return scratch_.Write(
        name, absl::StrCat(
                  "<VRTDataset rasterXSize='", side, "' rasterYSize='", side, "'><SRS>", spec.crs,
                  "</SRS><GeoTransform>500000,", pixel, ",0,5000000,0,", -pixel, "</GeoTransform>",
                  "<VRTRasterBand dataType='Float32' band='1'><SimpleSource><SourceFilename>",
                  Write(name + ".tif", spec), "</SourceFilename><SrcRect xOff='0' yOff='0' xSize='",
                  spec.columns, "' ySize='", spec.rows, "'/><DstRect xOff='0' yOff='0' xSize='",
                  side, "' ySize='", side, "'/></SimpleSource></VRTRasterBand></VRTDataset>"));
  }
};

TEST_F(TilesTest, AFolderIsItsTilesInOrder) {
  const std::vector<std::string> tiles{Write("Höhen 地形/a.TIF", UtmTile(0, 0)),
                                       Write("Höhen 地形/b.tif", UtmTile(200, 0, 40, 5)),
                                       Write("Höhen 地形/south/c.tif", UtmTile(0, -200))};
  for (const char* clutter : {"._a.tif", "a.tfw.txt", "preview.jpg"})
    scratch_.Write(absl::StrCat("Höhen 地形/", clutter), "no raster");
  Imported folder({.files = {scratch_.Path("Höhen 地形")}});
  EXPECT_EQ(folder.terrain.world->content_hash(),
            Imported({.files = tiles}).terrain.world->content_hash());
  EXPECT_THAT(folder.terrain.report.warnings,
              ElementsAre(AllOf(HasSubstr("left out: 1"), HasSubstr("preview.jpg"))));
  for (const auto& [east, north] : {std::pair(63, -41), {333, -150}, {50, -333}})
    ExpectSlopeAt(folder, east, north);
  EXPECT_EQ(folder.Status(kEast + 300, kNorth - 300), PointStatus::kOutside);
}

TEST_F(TilesTest, AFolderThatIsInDoubtIsRefused) {
  std::filesystem::create_directory(scratch_.Path("empty"));
  EXPECT_THAT(ErrorOf({.files = {scratch_.Path("empty")}}),
              HasSubstr("no file named as tiles are"));
  Write("layers/ground.tif", UtmTile(0, 0));
  Write("layers/treetops.tif", UtmTile(0, 0, 40, 5));
  EXPECT_THAT(ErrorOf({.files = {scratch_.Path("layers")}}),
              AllOf(HasSubstr("treetops.tif: covers the same ground as"), HasSubstr("ground.tif")));
  Write("damaged/a.tif", UtmTile(0, 0));
  scratch_.Write("damaged/b.tif", "cut short");
  EXPECT_THAT(ErrorOf({.files = {scratch_.Path("damaged")}}), HasSubstr("b.tif: is not a raster"));
}

TEST_F(TilesTest, BoundsKeepThePostsThatCoverThem) {
  RasterSpec south_up = UtmTile(200, -200);
  south_up.geotransform[5] = 10;
  const std::vector<std::string> files{Write("a.tif", UtmTile(0, 0)),
                                       Write("b.tif", UtmTile(200, 0)),
                                       Write("far.tif", UtmTile(9000, 0))};
  const Bounds bounds{kEast + 152, kNorth - 88, kEast + 248, kNorth - 52};
  Imported part({.files = files, .bounds = bounds});
  EXPECT_FALSE(part.terrain.report.resampling.has_value());
  EXPECT_EQ(part.terrain.world->ground().columns(), 12);
  EXPECT_EQ(part.terrain.world->ground().rows(), 6);
  for (const double east : {152, 200, 248}) {
    for (const double north : {-88, -52}) ExpectSlopeAt(part, east, north);
  }
  Imported flipped({.files = {Write("up.tif", south_up)}, .bounds = bounds});
  ExpectSlopeAt(flipped, 248, -88);
  EXPECT_EQ(flipped.terrain.world->ground().rows(), 6);
}

TEST_F(TilesTest, BoundsMayBeInDegrees) {
  // The tile's west edge is zone 31's meridian, and 0.001 degrees are 78.6 m there.
  Imported part({.files = {Write("a.tif", UtmTile(0, 0, 100))},
                 .bounds = Bounds{3.002, 45, 3.004, 46, "EPSG:4326"}});
  ExpectSlopeAt(part, 158, -500);
  ExpectSlopeAt(part, 314, -500);
  EXPECT_EQ(part.Status(kEast + 130, kNorth - 500), PointStatus::kOutside);
  EXPECT_EQ(part.Status(kEast + 345, kNorth - 500), PointStatus::kOutside);
}

TEST_F(TilesTest, BoundsCutTheDateLineOutOfAWorldMap) {
  const auto height = [](double lon, double lat) { return 10 * (lon < 0 ? lon + 360 : lon) + lat; };
  for (const double west : {-180.0, 0.0}) {
    const std::string world =
        Write("w.tif", {1440, 40, {west, 0.25, 0, -12, 0, -0.25}, "EPSG:4326", height});
    Imported fiji({.files = {world}, .bounds = Bounds{178, -18, -179, -16}});
    EXPECT_LT(fiji.terrain.world->ground().columns(), 20);
    for (const double lon : {178.5, 179.99, -179.99, -179.5})
      EXPECT_NEAR(fiji.Height(lon, -17), height(lon, -17), 0.01) << west << " " << lon;
  }
}

TEST_F(TilesTest, BadBoundsAreExplained) {
  const std::string file = Write("a.tif", UtmTile(0, 0));
  EXPECT_THAT(ErrorOf({.files = {file}, .bounds = Bounds{3, 45, 4, 46}}),
              AllOf(HasSubstr("spans 500000,4999800,500200,5000000"), HasSubstr("--bounds-crs")));
  for (const Bounds& bad : {Bounds{kEast + 9, 0, kEast, kNorth},
                            {0, 5, 9, 5},
                            {0, 0, NAN, 9},
                            {3.1, 45, 2.9, 46, "EPSG:4326"}})
    EXPECT_THAT(ErrorOf({.files = {file}, .bounds = bad}), HasSubstr("WEST,SOUTH,EAST,NORTH"));
}

TEST_F(TilesTest, WhatIsTooLargeIsRefusedAndAPartOfItLoads) {
  const std::string vast = WriteStretched("vast.vrt", UtmTile(0, 0, 100, 1000), 100'000);
  EXPECT_THAT(ErrorOf({.files = {vast}}), AllOf(HasSubstr("--bounds"), HasSubstr("--cell-size")));
  Imported part(
      {.files = {vast},
       .bounds = Bounds{kEast + 70'400, kNorth - 90'600, kEast + 70'600, kNorth - 90'400}});
  ExpectSlopeAt(part, 70'500, -90'500, 1e-3);
}

TEST_F(TilesTest, ACoarseCellReadsOnlySomeOfALargeFile) {
  const std::string large = WriteStretched("large.vrt", UtmTile(0, 0, 900, 10), 9'000);
  Imported coarse({.files = {large}, .cell_size_m = 100});
  EXPECT_THAT(coarse.terrain.report.warnings, Contains(HasSubstr("one pixel in 50")));
  // Stretching leaves steps of 10 m, so a height may be that of 5 m away in x and y.
  for (const double along : {200, 4'321, 8'700}) ExpectSlopeAt(coarse, along, -along, 0.75);

  // It is still the finer of two, and still reaches its neighbour.
  RasterSpec wider = UtmTile(0, 0, 400, 30);
  wider.height = [](double, double) { return 7; };
  Imported over({.files = {Write("wider.tif", wider), large}, .cell_size_m = 100});
  ExpectSlopeAt(over, 4'321, -4'321, 0.75);
  Imported beside(
      {.files = {large, Write("east.tif", UtmTile(9'000, 0, 300, 30))}, .cell_size_m = 100});
  for (int east = 8'900; east < 9'100; east += 7) ExpectSlopeAt(beside, east, -4'321, 6);
}

}  // namespace
}  // namespace ridgeline
