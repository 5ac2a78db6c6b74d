// `ridgeline cost` and `ridgeline route`, from source files to tables, GeoJSON and pictures.
#include <gdal_priv.h>
#include <gmock/gmock.h>
#include <ogrsf_frmts.h>

#include "absl/strings/str_split.h"
#include "tests/support/serving/process.h"

#include <fstream>
#include <sstream>

namespace ridgeline {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

// The first so many fields of each row after the header.
std::vector<std::string> Rows(const Outcome& outcome, size_t fields) {
  EXPECT_EQ(outcome.exit_status, 0) << outcome.err;
  std::vector<std::string> rows = absl::StrSplit(outcome.out, '\n', absl::SkipEmpty());
  for (std::string& row : rows) {
    size_t end = 0;
    for (size_t i = 0; i < fields && end != std::string::npos; ++i) end = row.find(',', end + 1);
    row = row.substr(0, end);
  }
  return {rows.begin() + (rows.empty() ? 0 : 1), rows.end()};
}

// A plain near 3° E on the equator, with a river down its middle and one bridge.
class RoutePrograms : public testing::Test {
 protected:
  Scratch scratch_;
  const ServerProcess server_{
      {"--culler", "cpu", "--terrain",
       WriteRaster(scratch_.Path("plain.tif"), {21,
                                                21,
                                                {499'995, 10, 0, 205, 0, -10},
                                                "EPSG:32631",
                                                [](double, double) { return 100; }}),
       "--features", scratch_.Write("map.geojson", R"json({"type": "FeatureCollection",
    "crs": {"type": "name", "properties": {"name": "EPSG:32631"}}, "features": [
    {"type": "Feature", "id": "river", "properties": {"waterway": "river", "width": 10},
     "geometry": {"type": "LineString", "coordinates": [[500100,-50], [500100,250]]}},
    {"type": "Feature", "id": "=a|b,\\c", "properties": {"highway": "primary", "bridge": "yes"},
     "geometry": {"type": "LineString", "coordinates": [[500080,150], [500120,150]]}},
    {"type": "Feature", "id": "barn", "properties": {"building": "barn", "height": 10},
     "geometry": {"type": "Polygon", "coordinates": [
       [[500030,10], [500040,10], [500040,30], [500030,30], [500030,10]]]}}]})json")}};
  const std::string across_ = "id,x1,y1,x2,y2\n@trip,500080,50,500120,50\n";
  const std::string degrees_ = "lon1,lat1,z1,lon2,lat2,z2\n3.0001,0.0002,3,3.0016,0.0002,3\n";
};

TEST_F(RoutePrograms, CostSaysWhatALegTakesOrWhatStopsIt) {
  EXPECT_EQ(
      server_.Ask({"cost", "--profile", "foot"}, across_ + "up,500000,0,500000,100\nnan,,0,1,1\n")
          .out,
      "id,status,length_m,ascent_m,descent_m,time_s,max_grade,penalty_s,cause,stop_distance_m,stop_"
      "x,stop_y,stop_z,feature_id,feature_class\n"
      "'@trip,impassable,40,0,0,,0,,obstacle,14.751,500094.751,50,100,river,water\n"
      "up,ok,100,0,0,72,0,0,,,,,,,\n"
      "nan,invalid,,,,,,,,,,,,,\n");
  EXPECT_THAT(
      Rows(server_.Ask({"cost", "--fording", "rivers", "--speed", "ford=1,ground=2"}, across_), 6),
      testing::ElementsAre("'@trip,ok,40,0,0,25"));
  EXPECT_EQ(
      server_
          .Ask({"cost", "--crossings"},
               "WKT\nLINESTRING (500000 20, 500200 20)\n\"linestring z(500000 0 1,500001 0 1)\"\n")
          .out,
      "row,status,feature_id,feature_class,entry_m,exit_m\n"
      "0,impassable,barn,building,30,40\n0,impassable,river,water,95,105\n1,ok,,,,\n");
}

TEST_F(RoutePrograms, PosesNameTheirWaysAndOtherCommandsReadThem) {
  const std::string poses = scratch_.Path("poses.csv");
  const std::string way = R"("=a|b,\c")";
  const Outcome route = server_.Ask(
      {"route", "--profile", "wheeled", "--mode", "network", "--poses", poses, "--pose-step", "2"},
      "id,x1,y1,way1,x2,y2\nb,500086,150," + way + ",500120,150\n");
  EXPECT_THAT(route.out, testing::EndsWith(",0 2\n"));
  std::stringstream written;
  written << std::ifstream(poses).rdbuf();
  EXPECT_EQ(written.str(),
            "id,time_s,x,y,z,heading,pitch,roll,way\n"
            R"(b,0,500086,150,100,90,0,0,"'=a|b,\c")"
            "\n"
            R"(b,2,500120,150,100,90,0,0,"'=a|b,\c")"
            "\n");
  EXPECT_THAT(Rows(server_.Ask({"elevation", poses}), 3), testing::Each("b,ok,100"));
  EXPECT_THAT(Rows(server_.Ask({"elevation"}, "x,y,way\n500100,20," + way + "\n"), 1),
              testing::ElementsAre("off_way"));
  EXPECT_THAT(Rows(server_.Ask({"los"},
                               "x1,y1,z1,way1,x2,y2,z2,way2\n500100,150,1,,500100,20,1,"
                               "river\n500100,150,1,barn,500100,20,1,\n"),
                   1),
              testing::ElementsAre("visible", "off_way"));
  const std::string eyes = scratch_.Write("eyes.csv",
                                          "id,x,y,z,heading,min_azimuth,max_azimuth\nnorth,500150,"
                                          "100,2,0,-20,20\nall,500150,100,2,,,\n");
  EXPECT_EQ(server_.Ask({"matrix", eyes, "-"}, "x,y,z\n500150,190,2\n500150,10,2\n").out,
            "observer,target\nnorth,0\nall,0\nall,1\n");
}

TEST_F(RoutePrograms, WhatRouteWritesCostReadsToTheSameFigures) {
  const std::string on_bridge = "id,x1,y1,x2,y2\nb,500080,150,500120,150\n";
  const std::vector<std::tuple<std::string, std::vector<std::string>, std::vector<std::string>>>
      trips{
          {across_, {}, {}},
          {on_bridge, {"--profile", "wheeled"}, {"--mode", "network"}},
          {across_,
           {"--threat", "500100,190,5", "--threat-range", "60", "--avoid-circle",
            "500080,100,10,2"},
           {"--cell-size", "5"}},
          {degrees_, {"--profile", "tracked"}, {"--mode", "min-link"}},
          {degrees_, {"--profile", "flying", "--ceiling", "8"}, {}},
          {"x1,y1,z1,x2,y2,z2\n500010,20,103,500190,20,103\n",
           {"--profile", "flying", "--ceiling", "8"},
           {"--heights", "absolute"}},
          {"x1,y1,z1,x2,y2,z2\n6369495,333822,22,6369486,333988,22\n", {}, {"--crs", "EPSG:4978"}}};
  for (const auto& [table, shared, own] : trips) {
    std::vector<std::string> words = shared;
    words.insert(words.begin(), "cost");
    std::vector<std::string> planning = words;
    planning[0] = "route";
    planning.insert(planning.end(), own.begin(), own.end());
    const Outcome route = server_.Ask(planning, table);
    EXPECT_THAT(route.out, AllOf(HasSubstr("ok,"), HasSubstr("LINESTRING")));
    EXPECT_EQ(Rows(server_.Ask(words, route.out), 9), Rows(route, 9)) << route.out;
  }
  EXPECT_THAT(server_.Ask({"route"}, on_bridge).out,
              HasSubstr(R"csv(,"\=a\|b,\\c","LINESTRING (500080 150,500120 150)")csv"));
}

TEST_F(RoutePrograms, AreasAndThreatsComeFromFlagsOrTables) {
  const std::string north = "x1,y1,x2,y2\n500010,40,500010,200\n";
  const std::string areas = scratch_.Write("areas.csv",
                                           "name;geometry;Within M;Penalty S Per M\n"
                                           "a;POINT (500010 60);5;1,5\nb;LINESTRING (500000 90, "
                                           "500050 90, 500050 130, 500000 130);1;10\n");
  EXPECT_THAT(Rows(server_.Ask({"cost", "--avoid", areas, "--avoid-box", "500000,150,500020,160,1",
                                "--avoid-box", "500000,170,500020,180,2"},
                               north),
                   7),
              testing::ElementsAre("ok,160,0,0,115.2,0,85"));
  EXPECT_THAT(server_.Ask({"cost", "--avoid-circle", "500010,100,5"}, north).out,
              HasSubstr("avoided_area,54.751,"));
  EXPECT_THAT(Rows(server_.Ask({"cost", "--threats",
                                scratch_.Write("eyes.csv", "lon,lat,z\n3.001,0.0015,9\n")},
                               north),
                   9),
              testing::ElementsAre("ok,160,0,0,115.2,0,1152,160,115.2"));
}

TEST_F(RoutePrograms, OptionsThatCanHaveNoEffectAreWarnedOf) {
  EXPECT_THAT(server_.Ask({"cost", "--avoid-circle", "3,0.001,50"}, across_).err,
              HasSubstr("missed the terrain"));
  EXPECT_THAT(server_.Ask({"cost", "--threat", "500035,20,2"}, across_).err,
              HasSubstr("threat 0 is inside building barn"));
  EXPECT_THAT(server_.Ask({"cost", "--threat-range", "50"}, across_).err, HasSubstr("no threats"));
  EXPECT_THAT(server_.Ask({"cost", "--max-grade", "30"}, across_).err, HasSubstr("rise over run"));
  EXPECT_EQ(
      server_.Ask({"cost", "--avoid-circle", "499990,0,50", "--threat", "500035,20,12"}, across_)
          .err,
      "");
}

TEST_F(RoutePrograms, RoutesAreWrittenAsGeoJsonAndDrawn) {
  const std::string geojson = scratch_.Path("routes.geojson");
  const std::string png = scratch_.Path("routes.png");
  GDALAllRegister();
  for (const char* command : {"cost", "route"}) {
    const Outcome outcome = server_.Ask({command, "--geojson", geojson, "--picture", png},
                                        across_ + "\"\"\"barn\"\"\",500000,0,500035,20\n");
    ASSERT_EQ(outcome.exit_status, 0) << outcome.err;
    const GDALDatasetUniquePtr map(GDALDataset::Open(geojson.c_str(), GDAL_OF_VECTOR));
    ASSERT_EQ(map->GetLayer(0)->GetFeatureCount(), 2);
    const OGRFeatureUniquePtr route(map->GetLayer(0)->GetNextFeature());
    EXPECT_STREQ(route->GetFieldAsString("id"), "@trip");
    EXPECT_NEAR(route->GetGeometryRef()->toLineString()->getX(0), 3 + 80 / 111'275.0, 1e-8);
    EXPECT_EQ(route->GetGeometryRef()->toLineString()->getZ(0), 100);
    const OGRFeatureUniquePtr barn(map->GetLayer(0)->GetNextFeature());
    EXPECT_STREQ(barn->GetFieldAsString("id"), "\"barn\"");
    EXPECT_STREQ(barn->GetFieldAsString("feature_id"), "barn");

    const GDALDatasetUniquePtr picture(GDALDataset::Open(png.c_str(), GDAL_OF_RASTER));
    std::vector<std::array<uint8_t, 3>> pixels(static_cast<size_t>(picture->GetRasterXSize()) *
                                               picture->GetRasterYSize());
    ASSERT_EQ(picture->RasterIO(GF_Read, 0, 0, picture->GetRasterXSize(), picture->GetRasterYSize(),
                                pixels.data(), picture->GetRasterXSize(), picture->GetRasterYSize(),
                                GDT_Byte, 3, nullptr, 3, 0, 1),
              CE_None);
    EXPECT_GT(std::ranges::count(pixels, std::array<uint8_t, 3>{20, 70, 210}), 200)
        << "the route's line";
    EXPECT_GT(std::ranges::count(pixels, std::array<uint8_t, 3>{215, 25, 35}), 20)
        << "the obstruction's cross";
  }
}

TEST_F(RoutePrograms, BadInputIsNamedAndEarlierRowsAreKept) {
  const auto with_row = [&](const std::string& row) {
    return server_.Ask({"cost"}, "wkt,ways\n\"LINESTRING (500000 0,500010 0)\",\n" + row + "\n");
  };
  EXPECT_THAT(with_row("POINT (1 2),").out, HasSubstr("\nok,10,"));
  EXPECT_THAT(with_row("POINT (1 2),"),
              FailsInOneLineWith(":3: wkt is \"POINT (1 2)\", which is not one LINESTRING"));
  EXPECT_THAT(with_row("\"LINESTRING (1 2,3 x)\","),
              FailsInOneLineWith("cannot be read: Expected number"));
  EXPECT_THAT(with_row("\"LINESTRING (1,5 2,5,3,5 4,5)\","), FailsInOneLineWith("cannot be read"));
  EXPECT_THAT(with_row("\"LINESTRING (1 2,3 4\","), FailsInOneLineWith("end of stream"));
  EXPECT_THAT(with_row("\"LINESTRING (1 2,3 4)\nand\nmore\","),
              FailsInOneLineWith("cannot be read"));
  EXPECT_THAT(with_row("\"LINESTRING (1 2,3 4)\",a|b"),
              FailsInOneLineWith("names 2 ways for 1 legs"));
  EXPECT_THAT(server_.Ask({"route"}, "x,y\n1,2\n"), FailsInOneLineWith("x1,y1,x2,y2, or wkt"));
  EXPECT_THAT(server_.Ask({"route", "--profile", "flying"}, across_),
              FailsInOneLineWith("lacks z1,z2"));
  EXPECT_THAT(server_.Ask({"route", "--speed", "mud=1"}, across_), FailsInOneLineWith("main_road"));
  EXPECT_THAT(server_.Ask({"route", "--picture", scratch_.Path("map.geojson")}, across_),
              FailsInOneLineWith(".png"));
  EXPECT_THAT(Rows(server_.Ask({"route", "--max-nodes", "10"}, across_), 2),
              testing::ElementsAre(StartsWith("'@trip,budget_exhausted")));
}

}  // namespace
}  // namespace ridgeline
