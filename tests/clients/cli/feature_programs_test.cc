// From source files to a database, a server and every command that knows of features.
#include <gdal_priv.h>
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <filesystem>

#include "absl/strings/str_format.h"
#include "tests/support/serving/process.h"

namespace ridgeline {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class FeaturePrograms : public testing::Test {
 protected:
  Outcome Import(const std::vector<std::string>& flags) {
    std::vector<std::string> words{"ridgeline-import", "--output", database_, "--terrain",
                                   terrain_};
    words.insert(words.end(), flags.begin(), flags.end());
    return Execute({words});
  }

  Scratch scratch_;
  const std::string database_ = scratch_.Path("town.rdb");
  const std::string terrain_ = WriteRaster(
      scratch_.Path("plain.tif"),
      {21, 21, {499'995, 10, 0, 205, 0, -10}, "EPSG:32631", [](double, double) { return 100; }});
  const std::string map_ = scratch_.Write("map.geojson", R"json({"type": "FeatureCollection",
    "crs": {"type": "name", "properties": {"name": "EPSG:32631"}}, "features": [
    {"type": "Feature", "id": "=HYPERLINK(\"x\")",
     "properties": {"building": "barn", "height": "10 m", "name": "+Old, \"red\""},
     "geometry": {"type": "Polygon", "coordinates": [
       [[500050,50], [500070,50], [500070,70], [500050,70], [500050,50]],
       [[500055,55], [500055,58], [500058,55], [500055,55]]]}},
    {"type": "Feature", "id": "wood", "properties": {"natural": "wood"},
     "geometry": {"type": "Polygon", "coordinates": [
       [[500100,100], [500120,100], [500120,150], [500100,150], [500100,100]]]}}]})json");
  const std::string barn_ = R"csv("'=HYPERLINK(""x"")")csv";
};

TEST_F(FeaturePrograms, ADatabaseAnswersEachCommandAsItsSourcesDo) {
  const Outcome imported = Import({"--features", map_, "--default", "forest.height=15"});
  ASSERT_EQ(imported.exit_status, 0) << imported.err;
  EXPECT_THAT(imported.err, AllOf(HasSubstr("1 building, 1 forest"),
                                  HasSubstr("1  forest height of 15 m (wood)")));
  const ServerProcess server({"--database", database_});
  const ServerProcess from_sources({"--terrain", terrain_, "--default", "forest.height=15",
                                    "--features", map_, "--culler", "none"});
  const std::string info = server.Ask({"info"}).out;
  EXPECT_THAT(from_sources.Ask({"info"}).out, AllOf(HasSubstr("1 building, 1 forest"),
                                                    HasSubstr(info.substr(info.find("hash"), 43))));

  const std::string lines =
      "x1,y1,z1,x2,y2,z2\n500000,60,2,500200,60,2\n500000,120,2,500200,120,2\n";
  EXPECT_EQ(server.Ask({"los", "--detail", "--flat-earth"}, lines).out,
            "status,hit_x,hit_y,hit_z,hit_distance_m,feature_id,transmittance,feature_"
            "class\nblocked,500050,60,102,50," +
                barn_ + ",0,building\nvisible,,,,,,0.367879,\n");
  EXPECT_EQ(
      server.Ask({"los", "--ignore", "building,road", "-", "--min-transmittance", "0.5"}, lines)
          .out,
      "status,transmittance\nvisible,1\nobscured,0.367879\n");
  EXPECT_EQ(
      server.Ask({"los", "--ignore", "all", "--visibility", "200", "--sample-spacing", "50"}, lines)
          .out,
      "status,transmittance\nvisible,0.05\nvisible,0.05\n");
  EXPECT_EQ(server.Ask({"elevation"}, "x,y\n500110,120\n500010,10\n").out,
            "status,elevation_m,surface,feature_id\nok,100,forest,wood\nok,100,ground,\n");
  EXPECT_EQ(server
                .Ask({"matrix", "-",
                      scratch_.Write("t.csv", "x,y,z\n500100,60,2\n500010,60,2\n500200,200,2\n"),
                      "--detail", "--max-range", "150"},
                     "x,y,z\n500000,60,2\n")
                .out,
            "observer,target,status,feature_id,transmittance,feature_class\n0,0,blocked," + barn_ +
                ",0,building\n0,1,visible,,1,\n");
  for (const char* header :
       {"x,y,z,azimuth,elevation,range", "x,y,z,Azimuth_deg,elevation_deg,range_m"}) {
    EXPECT_EQ(server
                  .Ask({"rays", "--flat-earth"},
                       header + std::string("\n500060,0,2,0,0,99\n500060,0,2,0,0,9\n"))
                  .out,
              "status,hit_x,hit_y,hit_z,hit_distance_m,nx,ny,nz,feature_id,feature_class\nhit,"
              "500060,50,102,50,0,-1,0," +
                  barn_ + ",building\nmiss,,,,,,,,,\n");
  }
  EXPECT_THAT(server.Ask({"features", "--at", "60,900040"}).err,
              HasSubstr("every point is off the terrain"));
  const std::string link = "x1,y1,z1,x2,y2,z2\n500000,60,12,500120,60,12\n";
  EXPECT_THAT(server.Ask({"profile", "--flat-earth", "--frequency-mhz", "2997.92458"}, link).out,
              HasSubstr("\nvisible,120,2,50," + barn_ + ",1.1547,60,"));
  EXPECT_THAT(server.Ask({"profile", "--flat-earth", "--samples", "3"}, link).out,
              HasSubstr("\n0,visible,60,500060,60,112,100,110," + barn_ + ",,2\n"));
  EXPECT_EQ(
      server.Ask({"features", "--at", "500040,60", "--within", "11"}).out,
      "id,class,kind,name,shape,substance,footing,bottom_m,top_m,width_m,guessed,wkt,closed_to,max_"
      "height_m,max_width_m\n" +
          barn_ +
          R"csv(,building,barn,"'+Old, ""red""",polygon,solid,level,,110,,,"POLYGON Z ((500050 50 100,500070 50 100,500070 70 100,500050 70 100,500050 50 100),(500055 55 100,500055 58 100,500058 55 100,500055 55 100))")csv" +
          ",,,\n");
  EXPECT_THAT(
      server
          .Ask({"features", "--crs", "EPSG:4326", "--box", "3.0008,0.0008,3.002,0.002",
                "--no-geometry"})
          .out,
      testing::EndsWith("max_width_m\nwood,forest,wood,,polygon,foliage,draped,,15,,height,,,\n"));
}

TEST_F(FeaturePrograms, GdalReadsTheViewshedsGridWhichAgreesWithLos) {
  const std::string degrees = WriteRaster(
      scratch_.Path("degrees.tif"),
      {21, 21, {3, 1e-4, 0, 0.002, 0, -1e-4}, "EPSG:4326", [](double, double) { return 100; }});
  for (const std::string& terrain : {terrain_, degrees}) {
    const ServerProcess server({"--terrain", terrain, "--features", map_, "--culler", "cpu"});
    const std::string grid = scratch_.Path("v.tif");
    const Outcome made = server.Ask(
        {"viewshed", "--crs", "EPSG:32631", "--at", "500085,75,5", "--radius", "110", "--cell-size",
         "4", "--target-height", "1", "--min-transmittance", "0.9", "--grid", grid, "--picture",
         scratch_.Path("v.png"), "--transmittance", scratch_.Path("t.tif")});
    ASSERT_EQ(made.exit_status, 0) << made.err;
    const GDALDatasetUniquePtr raster(GDALDataset::Open(grid.c_str()));
    ASSERT_NE(raster->GetSpatialRef(), nullptr);
    OGRSpatialReference utm;
    utm.importFromEPSG(32631);
    const std::unique_ptr<OGRCoordinateTransformation> to_utm(
        OGRCreateCoordinateTransformation(raster->GetSpatialRef(), &utm));
    std::array<double, 6> place{};
    raster->GetGeoTransform(place.data());
    std::string lines = "x1,y1,z1,x2,y2,z2\n";
    std::string expected = "status\n";
    for (int row = 0; row < raster->GetRasterYSize(); ++row) {
      for (int column = 0; column < raster->GetRasterXSize(); ++column) {
        uint8_t value = 0;
        ASSERT_EQ(raster->GetRasterBand(1)->RasterIO(GF_Read, column, row, 1, 1, &value, 1, 1,
                                                     GDT_Byte, 0, 0, nullptr),
                  CE_None);
        if (value == raster->GetRasterBand(1)->GetNoDataValue()) continue;
        double x = place[0] + (column + 0.5) * place[1];
        double y = place[3] + (row + 0.5) * place[5];
        to_utm->Transform(1, &x, &y);
        absl::StrAppendFormat(&lines, "500085,75,5,%.9f,%.9f,1\n", x, y);
        expected += std::array{"blocked\n", "visible\n", "obscured\n"}.at(value);
      }
    }
    std::string answered =
        server.Ask({"los", "--crs", "EPSG:32631", "--min-transmittance", "0.9"}, lines).out;
    for (size_t comma = answered.find(','); comma != std::string::npos;
         comma = answered.find(',', comma))
      answered.erase(comma, answered.find('\n', comma) - comma);
    EXPECT_TRUE(answered == expected);
    EXPECT_THAT(expected, AllOf(HasSubstr("blocked"), HasSubstr("visible"), HasSubstr("obscured")));
    EXPECT_EQ(
        GDALDatasetUniquePtr(GDALDataset::Open(scratch_.Path("v.png").c_str()))->GetRasterCount(),
        3);
    EXPECT_EQ(GDALDatasetUniquePtr(GDALDataset::Open(scratch_.Path("t.tif").c_str()))
                  ->GetRasterBand(1)
                  ->GetRasterDataType(),
              GDT_Float32);
    EXPECT_THAT(server.Ask({"viewshed", "--at", "0,0,2", "--grid", grid}),
                FailsInOneLineWith("the observer is off the terrain"));
    EXPECT_THAT(server.Ask({"viewshed", "--at", "0,0,2", "--picture", terrain}),
                FailsInOneLineWith("must end in .png"));
  }
}

TEST_F(FeaturePrograms, AnImportThatFailsLeavesTheOldDatabaseAndNothingElse) {
  ASSERT_EQ(Import({}).exit_status, 0);
  const std::string old = ReadFile(database_);
  EXPECT_THAT(Import({"--features", scratch_.Path("absent.pbf")}),
              FailsInOneLineWith("absent.pbf: No such file"));
  // As on a full disk. The child inherits the limit.
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{4096, usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  const Outcome cut = Import({"--features", map_});
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_EQ(cut.exit_status, 1);
  EXPECT_THAT(cut.err, HasSubstr("town.rdb: cannot be written: File too large"));
  EXPECT_TRUE(ReadFile(database_) == old);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch_.Path("")), {}), 3);
}

TEST_F(FeaturePrograms, AServerWhosePagedDatabaseIsCutSaysSoAndGoesOn) {
  ASSERT_EQ(Import({"--features", map_}).exit_status, 0);
  ServerProcess server({"--database", database_, "--culler", "cpu", "--map-database"});
  std::filesystem::resize_file(database_, 0);
  EXPECT_THAT(server.Ask({"elevation"}, "x,y\n500010,10\n"), FailsInOneLineWith(database_));
  EXPECT_EQ(server.Ask({"info"}, "").exit_status, 0);
}

TEST_F(FeaturePrograms, FlagsThatCannotWorkAreRefused) {
  EXPECT_THAT(Import({"--feature-class", "building", "--features", map_}),
              FailsInOneLineWith("must follow the --features"));
  EXPECT_THAT(Import({"--features", map_, "--feature-class", "house"}),
              FailsInOneLineWith("--feature-class"));
  EXPECT_THAT(Import({"--default", "building.height=high"}),
              FailsInOneLineWith("must be a number"));
  EXPECT_THAT(StartServer({"--database", database_, "--features", map_}),
              FailsInOneLineWith("--database excludes --features"));
  EXPECT_THAT(StartServer({"--database", terrain_}),
              FailsInOneLineWith("plain.tif: is not a Ridgeline database"));
  EXPECT_THAT(Import({"--features", map_, "--layer", "a", "--layer", "map"}),
              FailsInOneLineWith("given twice"));
  // Each --features has its own options.
  EXPECT_THAT(Import({"--features", map_, "--feature-class", "water", "--features", map_}).err,
              HasSubstr("features    1 building, 1 forest, 2 water"));
}

}  // namespace
}  // namespace ridgeline
