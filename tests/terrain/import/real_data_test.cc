// Tests on public elevation data, which is not part of the project.
#include <gdal_priv.h>

#include <fstream>

#include "absl/strings/str_split.h"
#include "tests/support/files.h"
#include "tests/support/samples/imported.h"
#include "tests/support/samples/trials.h"

namespace ridgeline {
namespace {

// A file's posts as they stand, on a local metric grid with the first at (0, 0).
Terrain RawPosts(const std::string& path, int posts, double spacing_m) {
  GDALAllRegister();
  const GDALDatasetUniquePtr dataset(GDALDataset::Open(path.c_str(), GDAL_OF_RASTER));
  Terrain terrain{{0, 0, spacing_m, spacing_m}, Grid<float>(posts, posts)};
  EXPECT_EQ(dataset->GetRasterBand(1)->RasterIO(GF_Read, 0, 0, posts, posts, &terrain.heights(0, 0),
                                                posts, posts, GDT_Float32, 0, 0, nullptr),
            CE_None);
  return terrain;
}

class RealData : public testing::TestWithParam<CullerMode> {};

TEST_P(RealData, AgreesWithGdalsPublishedSightLines) {
  const std::string table = DataFile("oracles/los_n43.csv");
  SKIP_WITHOUT(table);
  const Terrain terrain = RawPosts(DataFile("formats/n43.dt0"), 121, 1000);
  TestEngine engine(terrain.MakeWorld(), GetParam());
  std::ifstream rows(table);
  std::string row;
  std::getline(rows, row);
  int checked = 0;
  for (; std::getline(rows, row); ++checked) {
    const std::vector<std::string> fields = absl::StrSplit(row, ',');
    bool buried = false;
    const auto end = [&](size_t first) {
      const int column = std::stoi(fields[first]);
      const int line = std::stoi(fields[first + 1]);
      const double z = std::stod(fields[first + 2]);
      buried = buried || z < terrain.heights(column, line);
      return Vector3{1000.0 * column, -1000.0 * line, z};
    };
    const SightStatus status = engine.Sight(end(0), end(3));
    EXPECT_EQ(status, fields[6] == "1" ? SightStatus::kVisible
                      : buried         ? SightStatus::kBelowGround
                                       : SightStatus::kBlocked)
        << row;
  }
  EXPECT_EQ(checked, 16);
}

TEST_P(RealData, AgreesWithTheOracleInThePyrenees) {
  const std::string file = DataFile("bench/pyrenees_30m.tif");
  SKIP_WITHOUT(file);
  const Terrain terrain = RawPosts(file, 700, 30);
  const Trial trial(terrain, true, kOpticalRefraction, 1500, TestSeed());
  EXPECT_THAT(
      trial.Mistakes(Must(TestEngine(terrain.MakeWorld(), GetParam())->Ask(trial.Query(true)))),
      testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Sight, RealData, EveryCuller());

TEST(RealFiles, TwoSrtmTilesJoinWithoutASeam) {
  const std::string south = DataFile("sites/bayreuth/N49E011.hgt.zip");
  SKIP_WITHOUT(south);
  Imported both({.files = {south, DataFile("sites/bayreuth/N50E011.hgt.zip")}, .fill_voids = true});
  EXPECT_EQ(both.terrain.world->void_posts(), 0);
  EXPECT_NEAR(both.Height(11.5, 49.99999), both.Height(11.5, 50.00001), 1);
  EXPECT_EQ(both.Sight({11.5, 49.9, 2000}, {11.6, 50.1, 2000}, {}), SightStatus::kVisible);
}

// Against the pixels as GDAL gives them, with none of our handling of units, frames or voids.
TEST(RealFiles, EveryRastersHeightsAreWhereItsPixelsAre) {
  SKIP_WITHOUT(DataFile("formats"));
  GDALAllRegister();
  for (const std::string name :
       {"39079G6_truncated.dem", "ann_arbor_2ft_dtm.tif", "epsg_2853_with_us_feet.tif",
        "float_nan.tif", "float_raster_with_nodata.tif", "france_15m.asc.gz", "geomatrix.tif",
        "minnesota_1m.tif", "n00_e006_3arc_v2.dt1", "n43.dt0", "n43_wgs72.dt0", "nodata_float.asc",
        "nodata_int.asc", "pixel_per_line.asc", "rotated.tif"}) {
    const std::string path = DataFile("formats/" + name);
    Imported imported({.files = {path}});
    const CPLConfigOptionSetter tidy("CPL_VSIL_GZIP_WRITE_PROPERTIES", "NO", true);
    const GDALDatasetUniquePtr dataset(GDALDataset::Open(
        ((name.ends_with(".gz") ? "/vsigzip/" : "") + path).c_str(), GDAL_OF_RASTER));
    std::array<double, 6> geo{};
    ASSERT_EQ(dataset->GetGeoTransform(geo.data()), CE_None);
    GDALRasterBand& band = *dataset->GetRasterBand(1);
    double compared = 0;
    double squares = 0;
    for (int row = 0; row < band.GetYSize(); row += 1 + band.GetYSize() / 40) {
      for (int column = 0; column < band.GetXSize(); column += 1 + band.GetXSize() / 40) {
        double value = NAN;
        ASSERT_EQ(
            band.RasterIO(GF_Read, column, row, 1, 1, &value, 1, 1, GDT_Float64, 0, 0, nullptr),
            CE_None);
        double x = 0;
        double y = 0;
        GDALApplyGeoTransform(geo.data(), column + 0.5, row + 0.5, &x, &y);
        const double error = imported.Height(x, y) - value;
        compared += std::isnan(error) ? 0 : 1;
        squares += std::isnan(error) ? 0 : error * error;
      }
    }
    EXPECT_GE(compared, 2) << name;
    EXPECT_LE(std::sqrt(squares / compared), 1e-3) << name;
  }
}

TEST(RealFiles, AGeoTiffsHiddenScaleAndUnitAreApplied) {
  const std::string scaled = DataFile("formats/tiff_vertcs_scale_offset.tif");
  SKIP_WITHOUT(scaled);
  EXPECT_EQ(Imported({.files = {scaled}}).Height(440'750, 3'751'290), 107 * 2 + 10);
  EXPECT_NEAR(
      Imported({.files = {DataFile("formats/vertcs_user_defined.tif")}}).Height(440'750, 3'751'290),
      107 * 0.3048, 1e-4);
}

}  // namespace
}  // namespace ridgeline
