// Degrees, GPX, KML and GeoJSON given to the `ridgeline` command, on a terrain in UTM.
#include <gmock/gmock.h>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "tests/support/serving/process.h"

namespace ridgeline {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;

// A column of the first row.
std::string Cell(const Outcome& outcome, const std::string& column) {
  EXPECT_EQ(outcome.exit_status, 0) << outcome.err;
  const std::vector<std::string> rows = absl::StrSplit(outcome.out, '\n');
  const std::vector<std::string> names = absl::StrSplit(rows.at(0), ',');
  const std::vector<std::string> cells = absl::StrSplit(rows.at(1), ',');
  return cells.at(std::ranges::find(names, column) - names.begin());
}

double Figure(const Outcome& outcome, const std::string& column) {
  double value = NAN;
  EXPECT_TRUE(absl::SimpleAtod(Cell(outcome, column), &value)) << outcome.out;
  return value;
}

// A plain at 100 m from 3° W on the equator, where a second of arc is 30.910 m east and 30.703 m
// north. A river runs north 100 m along it, under one bridge.
class GeographicInput : public testing::Test {
 protected:
  static constexpr double kSecondNorthM = 30.7028;

  Scratch scratch_;
  const ServerProcess server_{
      {"--culler", "cpu", "--terrain",
       WriteRaster(scratch_.Path("plain.tif"), {21,
                                                21,
                                                {499'995, 10, 0, 205, 0, -10},
                                                "EPSG:32630",
                                                [](double, double) { return 100; }}),
       "--features", scratch_.Write("map.geojson", R"({"type": "FeatureCollection",
    "crs": {"type": "name", "properties": {"name": "EPSG:32630"}}, "features": [
    {"type": "Feature", "id": "river", "properties": {"waterway": "river", "width": 10},
     "geometry": {"type": "LineString", "coordinates": [[500100,-50], [500100,250]]}},
    {"type": "Feature", "id": "a|b", "properties": {"highway": "primary", "bridge": "yes"},
     "geometry": {"type": "LineString", "coordinates": [[500080,150], [500120,150]]}}]})")}};
  // 3.6 seconds north, with the pause that a receiver logs.
  const std::string track_ =
      R"(<?xml version="1.0"?><gpx version="1.1"><trk><name>walk</name><trkseg>
    <trkpt lat="0.0002" lon="-2.9998"><ele>130</ele></trkpt>
    <trkpt lat="0.0002" lon="-2.9998"><ele>130</ele></trkpt>
    <trkpt lat="0.0012" lon="-2.9998"><ele>140</ele></trkpt></trkseg></trk></gpx>)";
};

TEST_F(GeographicInput, DegreesInATableImplyTheirCrs) {
  EXPECT_EQ(Cell(server_.Ask({"elevation"}, "x,y\n2°59'56.76\"W,0°00'02\"N\n"), "feature_id"),
            "river");
  EXPECT_THAT(
      Figure(server_.Ask({"cost"}, "x1;y1;x2;y2\n2,9998W;0 0 1 N;2,9998W;0 0 3 N\n"), "length_m"),
      DoubleNear(2 * kSecondNorthM, 0.05));
  EXPECT_THAT(
      Figure(server_.Ask({"rays"}, "x,y,z,azimuth,elevation,range\n500010,20,10,0°,-30°,99"),
             "hit_distance_m"),
      DoubleNear(20, 0.01));
}

TEST_F(GeographicInput, DegreesInFlagsMayComeEitherWayRound) {
  for (const char* at :
       {"2.9991W,0.0005N", "0.0005N, 2.9991W", "-2.9991°,0.0005°", "0°00'02\"N 2°59'56.76\"W"}) {
    EXPECT_EQ(Cell(server_.Ask({"features", "--at", at}), "id"), "river") << at;
  }
  EXPECT_THAT(server_.Ask({"features", "--at", "1N,2N"}), FailsInOneLineWith("is a latitude"));
  EXPECT_THAT(server_.Ask({"viewshed", "--at", "3W,0N,2°"}), FailsInOneLineWith("is not X,Y,Z"));
  EXPECT_GT(Figure(server_.Ask({"viewshed", "--at", "2.9995W,0.001N,5", "--grid",
                                scratch_.Path("view.tif")}),
                   "cells"),
            400);

  // The routes stay in metres.
  const std::string north = "x1,y1,x2,y2\n500000,0,500000,200\n";
  EXPECT_THAT(
      Figure(server_.Ask({"cost", "--avoid-circle", "3W,0°0'3\"N,10"}, north), "stop_distance_m"),
      DoubleNear(3 * kSecondNorthM - 10.25, 0.05));
  EXPECT_THAT(Figure(server_.Ask({"cost", "--threat", "0°0'3\"N,3W,2", "--threat-range", "50",
                                  "--threat-cell-size", "1"},
                                 north),
                     "exposed_m"),
              DoubleNear(100, 2));
}

TEST_F(GeographicInput, AGpxTrackIsCostedAndRouted) {
  for (const char* command : {"cost", "route"}) {
    const Outcome outcome = server_.Ask({command}, track_);
    EXPECT_EQ(Cell(outcome, "id") + Cell(outcome, "status") + outcome.err, "walkok");
    EXPECT_THAT(Figure(outcome, "length_m"), DoubleNear(3.6 * kSecondNorthM, 0.05));
  }
  EXPECT_THAT(server_.Ask({"route", "--crs", "EPSG:32630"}, track_).out,
              HasSubstr("LINESTRING (500022.25"));
  // As heights above the ground, these would be over its ceiling.
  const Outcome flight = server_.Ask({"cost", "--profile", "flying"}, track_);
  EXPECT_EQ(Cell(flight, "status"), "ok");
  EXPECT_THAT(Figure(flight, "ascent_m"), DoubleNear(10, 0.001));
}

TEST_F(GeographicInput, TheGeoJsonThatRouteWritesCostsTheSame) {
  const std::string file = scratch_.Path("routes.geojson");
  for (const std::vector<std::string>& flags : std::vector<std::vector<std::string>>{
           {"--profile", "foot"},
           {"--crs", "EPSG:32630", "--threat", "500100,190,5", "--threat-range", "60"},
           {"--profile", "flying", "--heights", "agl"}}) {
    const auto run = [&](std::vector<std::string> words, const std::string& input) {
      words.insert(words.end(), flags.begin(), flags.end());
      return server_.Ask(words, input);
    };
    const Outcome route =
        run({"route", "--geojson", file}, "id,x1,y1,z1,x2,y2,z2\nt,500080,50,9,500120,50,20\n");
    const Outcome cost = run({"cost", file}, "");
    EXPECT_EQ(Cell(cost, "id") + Cell(cost, "status"), "tok") << flags[1];
    for (const char* column : {"length_m", "time_s", "penalty_s"})
      EXPECT_THAT(Figure(cost, column), DoubleNear(Figure(route, column), 0.001)) << flags[1];
  }
}

TEST_F(GeographicInput, AreasToAvoidMayBeDrawnInAMap) {
  const std::string kml = scratch_.Write("a.kml", R"(<kml><Placemark><Polygon><outerBoundaryIs>
    <LinearRing><coordinates>-3.001,0.001 -2.9995,0.001 -2.9995,0.002 -3.001,0.002</coordinates>
    </LinearRing></outerBoundaryIs></Polygon></Placemark></kml>)");
  const std::string line = R"({"type": "LineString", "coordinates": [[500010,0], [500010,200]]})";
  EXPECT_THAT(Figure(server_.Ask({"cost", "--avoid", kml}, line), "stop_distance_m"),
              DoubleNear(3.6 * kSecondNorthM - 0.25, 0.05));
}

TEST(GeographicInputWithNoCrs, GeoJsonIsInTheTerrainsMetres) {
  const Scratch scratch;
  const ServerProcess server(
      {"--culler", "cpu", "--terrain",
       WriteRaster(scratch.Path("flat.tif"),
                   {9, 9, {-45, 10, 0, 45, 0, -10}, "", [](double, double) { return 0; }})});
  EXPECT_EQ(Figure(server.Ask({"cost"}, R"({"type": "LineString", "coordinates": [[0,0], [3,4]]})"),
                   "length_m"),
            5);
}

}  // namespace
}  // namespace ridgeline
