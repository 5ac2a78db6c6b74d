// Values in a raster that are not heights, and heights that only look false.
#include <gdal_priv.h>

#include <cmath>

#include "tests/support/files.h"
#include "tests/support/samples/imported.h"
#include "tests/support/samples/slope.h"

namespace ridgeline {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* kMars = "+proj=eqc +R=3396190";

class Voids : public SlopeTest {
 protected:
  using Values = std::function<double(int column, int row)>;
  static constexpr int kSide = 20;

  Voids() : SlopeTest(400) {}

  ImportedTerrain Load(const Values& values, double spacing_m = 30,
                       const std::string& crs = "EPSG:32631") {
    const double west = crs == kMars ? 0 : kEast;
    const auto height = [&](double x, double y) {
      return values(static_cast<int>((x - west) / spacing_m), static_cast<int>(-y / spacing_m));
    };
    return Must(
        ImportTerrain({.files = {WriteRaster(
                           scratch_.Path("a.tif"),
                           {kSide, kSide, {west, spacing_m, 0, 0, 0, -spacing_m}, crs, height})}}));
  }
  // A square of `value`, `side` pixels wide, amid a plain at 400.
  static Values Patch(double value, int side, int first = 5) {
    return [=](int column, int row) {
      return std::min(column, row) >= first && std::max(column, row) < first + side ? value : 400;
    };
  }

  GDALDatasetUniquePtr Create(const std::string& path, int bands, GDALDataType type) {
    GDALAllRegister();
    GDALDatasetUniquePtr dataset(GetGDALDriverManager()->GetDriverByName("GTiff")->Create(
        path.c_str(), kSide, kSide, bands, type, nullptr));
    dataset->SetGeoTransform(UtmTile(0, 0).geotransform.data());
    dataset->SetProjection("EPSG:32631");
    return dataset;
  }
  static void Fill(GDALRasterBand& band, const Values& values) {
    std::vector<double> all(kSide * kSide);
    for (int i = 0; i < kSide * kSide; ++i) all[i] = values(i % kSide, i / kSide);
    ASSERT_EQ(
        band.RasterIO(GF_Write, 0, 0, kSide, kSide, all.data(), kSide, kSide, GDT_Float64, 0, 0),
        CE_None);
  }
};

TEST_F(Voids, UnmarkedSentinelsAreVoidsAndAreCounted) {
  for (const double mark : {-10000.0, -9999.0, -999.0, -999.9, -500.0, 9999.0, 12719.0, 32767.0,
                            65535.0, -99999.0, -3.4e38}) {
    for (const auto& [side, first] : {std::pair(1, 5), {12, 5}, {7, 0}}) {
      const ImportedTerrain terrain = Load(Patch(mark, side, first));
      EXPECT_EQ(terrain.world->void_posts(), side * side) << mark;
      EXPECT_EQ(terrain.world->ground().lowest_m(), 400) << mark;
      EXPECT_EQ(terrain.world->ground().highest_m(), 400) << mark;
      EXPECT_THAT(terrain.report.warnings,
                  ElementsAre(HasSubstr(": " + std::to_string(side * side) + " values")));
    }
  }
  const auto two_marks = [](int column, int row) {
    return Patch(column % 2 == 0 ? -9999 : -10000, 12)(column, row);
  };
  EXPECT_EQ(Load(two_marks).world->void_posts(), 144);
}

TEST_F(Voids, LoneSpikesAndPitsAreVoids) {
  for (const double spike : {4321.0, -2345.0}) {
    EXPECT_EQ(Load(Patch(spike, 1)).world->void_posts(), 1);
    EXPECT_EQ(Load(Patch(spike, 1, 0)).world->void_posts(), 1);
    EXPECT_EQ(Load(Patch(spike, 3)).world->void_posts(), 9);
  }
}

TEST_F(Voids, RealGroundIsKept) {
  const auto cone = [](double top_m, double fall_m) {
    return [=](int column, int row) { return top_m - fall_m * std::hypot(column - 9, row - 9); };
  };
  const auto terrace = [](double level_m) {
    return [=](int column, int) { return level_m + 7 * (column - std::clamp(column, 5, 12)); };
  };
  const std::vector<std::pair<const char*, ImportedTerrain>> cases{
      {"Everest", Load(cone(8849, 45))},
      {"a trench", Load(cone(-9999, -20))},
      {"the deep sea floor", Load(terrace(-10000))},
      {"a terrace", Load(terrace(999))},
      {"a sunken terrace", Load(terrace(-999))},
      {"a level sea floor", Load(Patch(-999, kSide, 0))},
      {"the tallest tower", Load(Patch(400 + 828, 1), 1)},
      {"a mesa", Load(Patch(2400, 6))},
      {"an island in coarse pixels", Load(Patch(4000, 1), 5000)},
      {"Olympus Mons", Load(cone(21'229, 300), 463, kMars)}};
  for (const auto& [name, terrain] : cases) {
    EXPECT_EQ(terrain.world->void_posts(), 0) << name;
    EXPECT_THAT(terrain.report.warnings, IsEmpty()) << name;
  }
  EXPECT_EQ(Load(cone(21'229, 300), 463, "").world->ground().highest_m(), 21'229);
}

TEST_F(Voids, UndeclaredFeetAreKeptWithAWarning) {
  const ImportedTerrain terrain =
      Load([](int column, int row) { return column + row == 0 ? -9999 : 14'000 - 9 * column; });
  EXPECT_EQ(terrain.world->void_posts(), 1);
  EXPECT_THAT(terrain.report.warnings, Contains(HasSubstr("--height-unit")));
}

TEST_F(Voids, AnotherFileFillsUnmarkedVoids) {
  RasterSpec holed = UtmTile(0, 0);
  holed.height = [](double x, double) { return x < kEast + 50 ? -999 : 400; };
  Imported both({.files = {WriteRaster(scratch_.Path("a.tif"), holed),
                           WriteRaster(scratch_.Path("b.tif"), UtmTile(0, 0))}});
  ExpectSlopeAt(both, 25, -55);
}

TEST_F(Voids, AlphaAndMaskBandsMarkVoidsTogetherWithNoData) {
  const auto write = [&](const std::string& way, GDALDataType type, bool has_no_data) {
    std::string path = scratch_.Path(way + ".tif");
    const GDALDatasetUniquePtr dataset = Create(path, way == "mask" ? 1 : 2, type);
    GDALRasterBand& heights = *dataset->GetRasterBand(1);
    if (way == "alpha") dataset->GetRasterBand(2)->SetColorInterpretation(GCI_AlphaBand);
    if (way == "named") dataset->GetRasterBand(2)->SetDescription("dataMask");
    if (way == "mask") dataset->CreateMaskBand(GMF_PER_DATASET);
    Fill(way == "mask" ? *heights.GetMaskBand() : *dataset->GetRasterBand(2),
         [](int column, int) { return 255 * static_cast<int>(column >= 3); });
    Fill(heights, [](int column, int) { return column < 3 ? 0 : 400 + column / 19; });
    if (has_no_data) heights.SetNoDataValue(401);
    return path;
  };
  for (const std::string way : {"alpha", "named", "mask"}) {
    for (const GDALDataType type : {GDT_Float32, GDT_Int16, GDT_UInt16}) {
      for (const bool has_no_data : {false, true}) {
        const std::string path = write(way, type, has_no_data);
        const ImportedTerrain terrain = Must(ImportTerrain({.files = {path}}));
        EXPECT_EQ(terrain.world->void_posts(), (has_no_data ? 4 : 3) * kSide) << way << type;
        EXPECT_EQ(terrain.world->ground().lowest_m(), 400) << way << type;
      }
    }
  }
}

TEST_F(Voids, PicturesAndClassesLoadWithTheDoubtNamed) {
  const auto warnings = [&](const char* name, GDALDataType type, auto change) {
    GDALDatasetUniquePtr dataset = Create(scratch_.Path(name), 1, type);
    change(*dataset->GetRasterBand(1));
    Fill(*dataset->GetRasterBand(1), [](int column, int) { return 170 + column; });
    dataset.reset();
    return Must(ImportTerrain({.files = {scratch_.Path(name)}})).report.warnings;
  };
  const auto plain = [](GDALRasterBand&) {};
  EXPECT_THAT(warnings("a.tif", GDT_Byte, plain), ElementsAre(HasSubstr("may be a hillshade")));
  EXPECT_THAT(warnings("b.tif", GDT_Int16, plain), IsEmpty());
  EXPECT_THAT(warnings("Hillshade_1.tif", GDT_Int16, plain), ElementsAre(HasSubstr("hillshade")));
  EXPECT_THAT(warnings("c.tif", GDT_Byte, [](GDALRasterBand& band) { band.SetScale(4); }),
              IsEmpty());
  EXPECT_THAT(warnings("d.tif", GDT_Byte,
                       [](GDALRasterBand& band) {
                         GDALColorTable palette;
                         const GDALColorEntry green{0, 128, 0, 255};
                         palette.SetColorEntry(255, &green);
                         band.SetColorTable(&palette);
                       }),
              ElementsAre(HasSubstr("land cover")));
}

TEST(RealVoids, NoHeightOfTheEarthOrItsSeaFloorIsTakenForFalse) {
  const std::string globe = DataFile("formats/etopo1_1deg.tif");
  SKIP_WITHOUT(globe);
  for (int west = -180; west < 180; west += 6) {
    const ImportedTerrain strip = Must(ImportTerrain(
        {.files = {globe}, .cell_size_m = 1e5, .bounds = Bounds{1.0 * west, -88, west + 6.0, 88}}));
    EXPECT_THAT(strip.report.warnings, IsEmpty()) << west;
  }
}

TEST(RealVoids, LandCoverIsDoubtedAndSurfaceModelsAreNot) {
  const std::string cover = DataFile("formats/worldcover_sao_tome.tif");
  SKIP_WITHOUT(cover);
  EXPECT_THAT(Must(ImportTerrain({.files = {cover}, .bounds = Bounds{6.6, 0.2, 6.61, 0.21}}))
                  .report.warnings,
              ElementsAre(HasSubstr("land cover")));
  for (const char* name : {"sites/gothenburg/DSM_KRbig.tif", "formats/rema_venable.tif"}) {
    EXPECT_THAT(Must(ImportTerrain({.files = {DataFile(name)}})).report.warnings,
                Not(Contains(HasSubstr("values"))));
  }
}

}  // namespace
}  // namespace ridgeline
