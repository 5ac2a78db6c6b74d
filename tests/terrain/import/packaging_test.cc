// Rasters as they are handed out: in archives, as lists of points, and without their sidecars.
#include <cpl_vsi.h>
#include <gdal_priv.h>
#include <gdal_utils.h>

#include <algorithm>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tests/support/dice.h"
#include "tests/support/files.h"
#include "tests/support/samples/imported.h"
#include "tests/support/samples/slope.h"

namespace ridgeline {
namespace {

using absl::StrCat;
using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Packaging : public SlopeTest {
 protected:
  using Entries = std::vector<std::pair<std::string, std::string>>;

  Packaging() : SlopeTest(100) {}

  std::string Bytes(const RasterSpec& spec) {
    return ReadFile(WriteRaster(scratch_.Path("loose"), spec));
  }
  std::string Zip(const std::string& name, const Entries& entries) {
    for (const auto& [entry, content] : entries) {
      VSILFILE* out = VSIFOpenL(StrCat("/vsizip/", scratch_.Path(name), "/", entry).c_str(), "wb");
      if (!content.empty()) VSIFWriteL(content.data(), 1, content.size(), out);
      VSIFCloseL(out);
    }
    return scratch_.Path(name);
  }
  static std::string HashOf(const std::vector<std::string>& files) {
    return Must(ImportTerrain({.files = files})).world->content_hash();
  }
};

TEST_F(Packaging, AZipIsAFolderOfTiles) {
  const std::string west = Bytes(UtmTile(0, 0));
  const std::string east = Bytes(UtmTile(200, 0));
  const std::string loose =
      HashOf({scratch_.Write("west.tif", west), scratch_.Write("east.tif", east)});
  const std::string zip = Zip("tiles.ZIP", {{"dem/", ""},
                                            {"dem/1 m/", ""},
                                            {"dem/1 m/a.tif", west},
                                            {"dem/b.tif", east},
                                            {"dem/b.tif.xml", "<about/>"},
                                            {"dem/.DS_Store", "litter"},
                                            {"__MACOSX/dem/._b.tif", "litter"}});
  EXPECT_EQ(HashOf({zip}), loose);
  EXPECT_THAT(Must(ImportTerrain({.files = {zip}})).report.warnings, IsEmpty());
  EXPECT_EQ(HashOf({Zip("outer.zip", {{"x/a.zip", ReadFile(Zip("a.zip", {{"y/a.tif", west}}))},
                                      {"x/b.zip", ReadFile(Zip("b.zip", {{"b.tif", east}}))}})}),
            loose);
  EXPECT_EQ(HashOf({Zip("unnamed.zip", {{"dem/heights", west}})}),
            HashOf({scratch_.Path("west.tif")}));
}

TEST_F(Packaging, OneLayerOfAZipCanBeNamed) {
  RasterSpec count = UtmTile(0, 0);
  count.height = [](double, double) { return 3; };
  const std::string zip =
      Zip("a.zip", {{"t/dem.tif", Bytes(UtmTile(0, 0))}, {"t/num.tif", Bytes(count)}});
  EXPECT_THAT(ErrorOf({.files = {zip}}), HasSubstr("the same ground as " + zip + "/t/dem.tif"));
  Imported dem({.files = {zip + "/t/dem.tif"}});
  ExpectSlopeAt(dem, 50, -50);
  EXPECT_THAT(ErrorOf({.files = {zip + "/t/absent.tif"}}), HasSubstr("is not in its archive"));
}

TEST_F(Packaging, FeaturesMayBeInFoldersOfAZip) {
  const std::string ground = WriteRaster(scratch_.Path("ground.tif"), UtmTile(0, 0));
  const std::string tree = R"({"type": "Feature", "properties": {"natural": "tree"},
                               "geometry": {"type": "Point", "coordinates": [3.001, 45.153]}})";
  const GDALDatasetUniquePtr source(GDALDataset::Open(scratch_.Write("a.geojson", tree).c_str()));
  GDALDatasetH handle = source.get();
  GDALClose(
      GDALVectorTranslate(scratch_.Path("a.shp").c_str(), nullptr, 1, &handle, nullptr, nullptr));
  Entries entries{{"__MACOSX/map/._oaks.shp", "litter"}, {"map/README", "Trees."}};
  for (const char* name : {"map/oaks", "map/more/elms"}) {
    for (const char* ending : {".shp", ".shx", ".dbf", ".prj"})
      entries.emplace_back(StrCat(name, ending), ReadFile(scratch_.Path(StrCat("a", ending))));
  }
  const auto count = [&](const FeatureSource& features) {
    return Must(ImportTerrain({.files = {ground}, .features = {features}}))
        .world->features()
        .size();
  };
  const std::string zip = Zip("map.zip", entries);
  EXPECT_EQ(count({zip}), 2);
  EXPECT_EQ(count({.path = zip, .layer = "oaks"}), 1);
  EXPECT_EQ(count({Zip("json.zip", {{"map/a.geojson", tree}, {"map/README", "Trees."}})}), 1);
  std::filesystem::remove(scratch_.Path("a.shx"));
  EXPECT_THAT(ErrorOf({.files = {ground}, .features = {{scratch_.Path("a.shp")}}}),
              AllOf(HasSubstr("a.shx"), Not(HasSubstr("damaged"))));
}

TEST_F(Packaging, AnXyzGridMayComeInAnyOrderAndWithPointsLeftOut) {
  struct Style {
    const char* header;
    std::function<std::string(int x, int y, double z)> line;
  };
  const std::vector<Style> styles{
      {"", [](int x, int y, double z) { return absl::StrFormat("%d %d %.1f\n", x, y, z); }},
      {"\xEF\xBB\xBF\"id\",\"Northing\",\"Easting\",\"Elevation\"\r\n",
       [](int x, int y, double z) { return absl::StrFormat("7,%d,%d,%.1f\r\n", y, x, z); }},
      {"# survey\nx, y, z\n",
       [](int x, int y, double z) { return absl::StrFormat("%d, %d, %.1f\n", x, y, z); }},
      {"X;Y;Z\n", [](int x, int y, double z) {
         return absl::StrFormat("%d;%d;%d,%d\n", x, y, static_cast<int>(z), y % 20 / 2);
       }}};
  for (const Style& style : styles) {
    std::vector<std::string> by_columns;
    for (int x = 0; x <= 60; x += 10) {
      for (int y = 0; y <= 40; y += 10) {
        if (x != 50 && !(x == 10 && y == 20)) by_columns.push_back(style.line(x, y, x + y / 20.0));
      }
    }
    std::vector<std::string> shuffled = by_columns;
    std::ranges::shuffle(shuffled, std::mt19937(1));
    for (const std::vector<std::string>& lines : {by_columns, shuffled}) {
      Imported grid({.files = {scratch_.Write("a.xyz", style.header + absl::StrJoin(lines, ""))}});
      EXPECT_EQ(grid.terrain.world->void_posts(), 6) << style.header;
      EXPECT_EQ(grid.Status(10, 20), PointStatus::kNoData);
      EXPECT_EQ(grid.Height(0, 0), 0);
      EXPECT_EQ(grid.Height(30, 30), 31.5);
    }
  }
  // GDAL reads this one, but with ground at 0 for the middle.
  const std::string by_rows = "0 0 0\n1 0 2\n2 0 3\n0 1 4\n2 1 6\n0 2 7\n1 2 8\n2 2 9\n";
  EXPECT_EQ(Imported({.files = {scratch_.Write("rows.txt", by_rows)}}).Status(1, 1),
            PointStatus::kNoData);
}

TEST_F(Packaging, AnXyzGridInRoundedDegreesTakesItsPrj) {
  std::string lines;
  for (int column = 0; column < 400; ++column) {
    for (int row = 0; row < 3 && (column < 50 || column > 350); ++row)
      absl::StrAppendFormat(&lines, "%.6f %.6f %d\n", 7 + column / 3600.0, row / 3600.0, column);
  }
  const std::string prj =
      R"(GEOGCS["GCS_WGS_1984",DATUM["D_WGS_1984",SPHEROID["WGS_1984",6378137,)"
      R"(298.257223563]],PRIMEM["Greenwich",0],UNIT["Degree",0.0174532925199433]])";
  Imported grid({.files = {Zip("a.zip", {{"d/a.xyz", lines}, {"d/a.prj", prj}})}});
  EXPECT_NEAR(grid.Height(7.1, 0.0003, Epsg(4326)), 360, 0.01);
}

TEST_F(Packaging, ASoundFileIsNotCalledDamaged) {
  Dice dice(1);
  std::string scattered;
  for (int i = 0; i < 500; ++i)
    absl::StrAppendFormat(&scattered, "%.2f %.2f 5\n", dice.Between(0, 20), dice.Between(0, 20));
  // Its compression is one that GDAL has no codec for.
  std::string packed = Bytes(UtmTile(0, 0));
  packed.replace(packed.find(std::string("\3\1\3\0\1\0\0\0\1\0", 10)) + 8, 2, "\x98\x87");
  const std::vector<std::pair<std::string, const char*>> cases{
      {scratch_.Write("cloud.xyz", scattered), "regular grid"},
      {scratch_.Write("twice.xyz", "0 0 1\n1 0 1\n0 1 1\n0 0 2\n"), "two heights at 0, 0"},
      {scratch_.Write("packed.tif", packed), "codec"},
      {scratch_.Write("short.vrt",
                      "<VRTDataset rasterXSize='9' rasterYSize='9'><VRTRasterBand band='1' "
                      "dataType='Int16'><SimpleSource><SourceFilename>moved.tif</SourceFilename>"
                      "</SimpleSource></VRTRasterBand></VRTDataset>"),
       "moved.tif"},
      {scratch_.Write("lonely.bil", std::string(800, '\1')), ".hdr"},
      {scratch_.Write("renamed.hgt", std::string(2 * 1201 * 1201, '\1')), "not named like"},
      {scratch_.Write("cloud.laz", "LASF" + std::string(400, '\1')), "point cloud"},
      {scratch_.Write("map.geojson", R"({"type": "FeatureCollection", "features": []})"),
       "--features"},
      {scratch_.Write("login.zip", "<html>Please sign in</html>"), "not the archive"},
      {scratch_.Write("nothing.zip", "PK\5\6" + std::string(18, '\0')), "empty archive"},
      {Zip("notes.zip", {{"a/notes.txt", "No heights."}}), "holds no raster"}};
  for (const auto& [file, cause] : cases) {
    EXPECT_THAT(ErrorOf({.files = {file}}),
                AllOf(testing::StartsWith(file), HasSubstr(cause), Not(HasSubstr("truncated")),
                      Not(HasSubstr("damaged"))));
  }
}

}  // namespace
}  // namespace ridgeline
