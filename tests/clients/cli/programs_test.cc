#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>
#include <sstream>

#include "absl/strings/str_format.h"
#include "tests/support/serving/process.h"

namespace ridgeline {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class ProgramsTest : public testing::Test {
 protected:
  Scratch scratch_;
  // A plain at 100 m, 20 km long, with a wall 50 m high at x = 500,500 and a void at (500,200,
  // 900).
  std::string terrain_ = WriteRaster(
      scratch_.Path("plain.tif"),
      {201, 11, {499'950, 100, 0, 1'050, 0, -100}, "EPSG:32631", [](double x, double y) {
         return x == 500'200 && y == 900 ? NAN : x == 500'500 ? 150 : 100;
       }});
};

TEST_F(ProgramsTest, AnswersEachCommand) {
  ServerProcess server({"--terrain", terrain_, "--culler", "cpu"});
  EXPECT_EQ(
      server
          .Ask({"elevation", "-", "--normals"}, "id,x,y\n=A1,500450,0\nfar,0,0\nhole,500200,900\n")
          .out,
      "id,status,elevation_m,nx,ny,nz,surface,feature_id\n"
      "'=A1,ok,125,-0.447214,0,0.894427,ground,\nfar,outside,,,,,,\nhole,no_data,,,,,ground,\n");
  EXPECT_EQ(server.Ask({"elevation"}, "lat,lon\n0.001,3.001\n").out,
            "status,elevation_m,surface,feature_id\nok,100,ground,\n");

  const std::string lines = "x1,y1,z1,x2,y2,z2\n500000,0,10,501000,0,10\n501000,0,2,512200,0,2\n";
  EXPECT_EQ(server.Ask({"los", "-"}, lines).out, "status\nblocked\nblocked\n");
  EXPECT_EQ(server.Ask({"los", "-", "--refraction", "0.25", "--crs", "working"}, lines).out,
            "status\nblocked\nvisible\n");
  EXPECT_EQ(server.Ask({"los", "-", "--heights", "absolute"}, lines).out,
            "status\nbelow_ground\nbelow_ground\n");
  EXPECT_EQ(server.Ask({"los", scratch_.Write("lines.csv", lines), "--flat-earth", "--detail"}).out,
            "status,hit_x,hit_y,hit_z,hit_distance_m,feature_id,transmittance,feature_class\n"
            "blocked,500420,0,110,420,,0,ground\nvisible,,,,,,1,\n");

  const std::string observers =
      scratch_.Write("o.csv", "id,x,y,z\nwest,500000,900,2\neast,501000,900,2\nlost,0,0,2\n");
  const std::string targets =
      scratch_.Write("t.csv", "x,y,z\n500000,0,2\n500400,900,2\n503000,0,2\n");
  const Outcome matrix = server.Ask({"matrix", observers, targets});
  EXPECT_EQ(matrix.out, "observer,target\nwest,0\neast,2\n");
  EXPECT_THAT(matrix.err, HasSubstr("1 point is outside (the first is lost)"));
  EXPECT_EQ(server.Ask({"matrix", observers, targets, "--no-data", "--max-range", "1000"}).out,
            "observer,target,status\nwest,0,visible\nwest,1,no_data\n");

  EXPECT_THAT(server.Ask({"info"}).out,
              AllOf(HasSubstr("201 x 11, 100 x 100 m apart, 1 void"), HasSubstr("EPSG:32631")));
  EXPECT_EQ(nlohmann::json::parse(server.Ask({"info", "--json"}).out)["terrain"]["max_elevation_m"],
            150);
  EXPECT_THAT(server.Scrape(), HasSubstr("ridgeline_queries_total{method=\"StreamSight\"} 8\n"));

  const Outcome stopped = server.Terminate();
  EXPECT_EQ(stopped.exit_status, 0);
  EXPECT_THAT(stopped.err, AllOf(HasSubstr("extent"), HasSubstr("voids       1 of 2211 posts"),
                                 HasSubstr("resampling  none"), HasSubstr("memory")));
  EXPECT_THAT(server.Ask({"info"}),
              FailsInOneLineWith(server.address() + " has stopped or cannot be reached"));
}

TEST_F(ProgramsTest, TheCommandNamesBadInputAndKeepsTheRowsBeforeIt) {
  const ServerProcess server({"--terrain", terrain_, "--culler", "cpu"});
  const Outcome cut =
      server.Ask({"los"}, "x1,y1,z1,x2,y2,z2\n500000,0,2,500100,0,2\n500000,0,two,500100,0,2\n");
  EXPECT_EQ(cut.out, "status\nvisible\n");
  EXPECT_THAT(cut, FailsInOneLineWith("standard input:3: z1 is \"two\""));
  EXPECT_THAT(server.Ask({"los", scratch_.Path("absent.csv")}),
              FailsInOneLineWith("absent.csv: No such file"));
  EXPECT_THAT(server.Ask({"elevation", "--crs", "EPSG:1"}, "x,y\n1,1\n"),
              FailsInOneLineWith("EPSG:1 is not a known"));
  EXPECT_THAT(server.Ask({"elevation", "--crs", "utm"}),
              FailsInOneLineWith("neither EPSG:N nor working"));
  EXPECT_THAT(server.Ask({"matrix", "-", scratch_.Write("t.csv", "x,y,z\n")}, "lon,lat,z\n"),
              FailsInOneLineWith("--crs"));
  EXPECT_THAT(server.Ask({"elevation"}, "x,y\n0,900000\n").err,
              HasSubstr("every row is off the terrain"));
}

TEST_F(ProgramsTest, IdsAreEscapedInTablesAndPlainInWarnings) {
  const ServerProcess server({"--terrain", terrain_, "--culler", "cpu"});
  const std::string points = scratch_.Write("points.csv",
                                            "id,x,y,z,radius,azimuth_deg,elevation_deg,range_m\n"
                                            "@a,500000,0,2,5,90,0,10\n@off,0,0,2,5,90,0,10\n");
  const std::string lines =
      scratch_.Write("lines.csv", "id,x1,y1,z1,x2,y2,z2\n@a,500000,0,2,500100,0,2\n");
  for (const auto& [command, table] : {std::pair("elevation", points),
                                       {"rays", points},
                                       {"collide", points},
                                       {"los", lines},
                                       {"profile", lines}}) {
    EXPECT_THAT(server.Ask({command, table}).out, HasSubstr("\n'@a,")) << command;
  }

  const Outcome matrix = server.Ask({"matrix", points, points});
  EXPECT_EQ(matrix.out, "observer,target\n'@a,'@a\n");
  EXPECT_THAT(matrix.err, HasSubstr("the first is @off"));
  const std::string statuses = scratch_.Path("statuses.csv");
  EXPECT_THAT(server.Ask({"collide", points, "--statuses", statuses}).err,
              HasSubstr("the first is @off"));
  EXPECT_EQ(ReadFile(statuses), "id,status\n'@a,ok\n'@off,outside\n");
}

TEST_F(ProgramsTest, EveryTableIsSplitToFitTheServersLimits) {
  const ServerProcess roomy({"--terrain", terrain_, "--culler", "cpu"});
  const ServerProcess tight(
      {"--terrain", terrain_, "--culler", "cpu", "--max-items", "4", "--max-matrix-pairs", "3"});
  std::string point_rows = "x,y,z,radius,azimuth_deg,elevation_deg,range_m\n";
  std::string line_rows = "x1,y1,z1,x2,y2,z2\n";
  for (int x = 500'010; x < 501'000; x += 90) {
    absl::StrAppendFormat(&point_rows, "%d,100,2,5,90,0,300\n", x);
    absl::StrAppendFormat(&line_rows, "%d,100,2,%d,300,2\n", x, x + 200);
  }
  const std::string points = scratch_.Write("points.csv", point_rows);
  const std::string lines = scratch_.Write("lines.csv", line_rows);
  const std::vector<std::vector<std::string>> commands{{"elevation", points},
                                                       {"rays", points},
                                                       {"collide", points},
                                                       {"matrix", points, points},
                                                       {"matrix", points, points, "--detail"},
                                                       {"los", lines},
                                                       {"profile", lines},
                                                       {"profile", lines, "--samples", "4"},
                                                       {"cost", lines, "--threats", points},
                                                       {"route", lines, "--mode", "direct"}};
  for (const std::vector<std::string>& words : commands) {
    const Outcome split = tight.Ask(words);
    EXPECT_EQ(split.exit_status, 0) << words[0] << ": " << split.err;
    EXPECT_EQ(split.out, roomy.Ask(words).out) << words[0];
  }
  EXPECT_THAT(tight.Ask({"profile", lines, "--samples", "5"}), FailsInOneLineWith("max_items"));
}

TEST_F(ProgramsTest, InfoCountsOneThreadInTheSingular) {
  const ServerProcess server({"--terrain", terrain_, "--culler", "cpu", "--threads", "1"});
  EXPECT_THAT(server.Ask({"info"}).out, HasSubstr(", 1 thread\n"));
}

TEST_F(ProgramsTest, RowsFromAPipeAreAnsweredAsTheyCome) {
  const ServerProcess server({"--terrain", terrain_, "--culler", "cpu"});
  const std::string pipe = scratch_.Path("pipe");
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  Process los({{"ridgeline", "los", pipe, "--server", server.address()}});
  std::ofstream rows(pipe);
  rows << "id,x1,y1,z1,x2,y2,z2\r\nfirst,500000,0,2,500100,0,2\r\n" << std::flush;
  EXPECT_EQ(los.AwaitOutput("first,"), "visible");
  rows << "second,500000,0,2,501000,0,2\r\n" << std::flush;
  EXPECT_EQ(los.AwaitOutput("second,"), "blocked");
  rows.close();
  EXPECT_EQ(los.Wait().exit_status, 0);
}

TEST_F(ProgramsTest, TheServerRefusesBadStartsInOneLine) {
  const std::string whole = ReadFile(terrain_);
  EXPECT_THAT(StartServer({"--terrain", scratch_.Path("absent.tif")}),
              FailsInOneLineWith("absent.tif: No such file"));
  EXPECT_THAT(
      StartServer({"--terrain", scratch_.Write("cut.tif", whole.substr(0, whole.size() / 2))}),
      FailsInOneLineWith("cut.tif: is truncated"));
  EXPECT_THAT(StartServer({"--terrain", terrain_, scratch_.Write("a.txt", "words\n")}),
              FailsInOneLineWith("a.txt: is not a raster"));
  EXPECT_THAT(StartServer({}), FailsInOneLineWith("--terrain FILE, --database FILE or --demo"));
  EXPECT_THAT(StartServer({"--demo", "--culler", "fast"}), FailsInOneLineWith("--culler"));
  EXPECT_THAT(StartServer({"--demo", "--listen", "50051"}), FailsInOneLineWith("not an address"));

  const ServerProcess first({"--terrain", terrain_, "--culler", "none"});
  EXPECT_THAT(StartServer({"--demo", "--listen", first.address()}),
              FailsInOneLineWith(first.address() + ": the port is already in use"));
  EXPECT_THAT(StartServer({"--demo", "--metrics", first.metrics_address()}),
              FailsInOneLineWith("already in use"));
}

TEST_F(ProgramsTest, WithNoEglVendorAutoServesAndGpuSaysWhatToCheck) {
  const std::vector<std::string> no_vendor{"__EGL_VENDOR_LIBRARY_FILENAMES=" +
                                           scratch_.Path("absent.json")};
  const ServerProcess server({"--terrain", terrain_}, no_vendor);
  EXPECT_THAT(server.Ask({"info"}).out,
              AllOf(HasSubstr("culler     cpu"), HasSubstr("no usable EGL device")));
  EXPECT_EQ(server.Ask({"los"}, "x1,y1,z1,x2,y2,z2\n500000,0,2,501000,0,2\n").out,
            "status\nblocked\n");
  EXPECT_THAT(StartServer({"--demo", "--culler", "gpu"}, no_vendor),
              FailsInOneLineWith("Check that the driver's vendor file"));
  EXPECT_THAT(Execute({{"ridgeline-gpu-check"}, "", no_vendor}),
              FailsInOneLineWith("no usable EGL device"));
}

TEST_F(ProgramsTest, SoftwareRenderingIsNamedInTheLogInfoAndMetrics) {
  const std::vector<std::string> mesa_alone{
      "__EGL_VENDOR_LIBRARY_FILENAMES=/usr/share/glvnd/egl_vendor.d/50_mesa.json"};
  // Mesa lists its software device last, after any real ones.
  const std::string devices = StartServer({"--demo", "--gpu-device", "77"}, mesa_alone).err;
  EXPECT_THAT(devices, HasSubstr("no usable EGL device 77"));
  const std::string last = std::to_string(std::stoi(devices.substr(devices.rfind(" [") + 2)));
  for (const char* culler : {"auto", "gpu"}) {
    ServerProcess server({"--terrain", terrain_, "--culler", culler, "--gpu-device", last},
                         mesa_alone);
    for (const std::string& text :
         {server.AwaitLog("culler chosen "), server.Ask({"info"}).out, server.Scrape()}) {
      EXPECT_THAT(text, AllOf(HasSubstr("llvmpipe"), HasSubstr("software rendering")));
    }
  }
}

TEST(Programs, EachCommandsHelpHasExamplesOfItsOwn) {
  const std::vector<std::string> commands{"info", "elevation", "los",      "matrix",
                                          "rays", "profile",   "viewshed", "features",
                                          "cost", "route",     "collide"};
  for (const std::string& command : commands) {
    const std::string help = Execute({{"ridgeline", command, "--help"}}).out;
    const size_t examples = help.find("\nExample");
    ASSERT_NE(examples, std::string::npos) << command;
    for (const std::string& other : commands) {
      EXPECT_EQ(help.find("ridgeline " + other, examples) != std::string::npos, other == command)
          << command << " and " << other;
    }
  }
}

TEST(Programs, TheGpuCheckPassesWithoutGrpcOrGdal) {
  const Outcome check = Execute({{"ridgeline-gpu-check", "--lines", "3000", "--seconds", "0"}});
  EXPECT_EQ(check.exit_status, 0) << check.err;
  EXPECT_THAT(check.out,
              AllOf(HasSubstr("EGL devices"), HasSubstr("M lines, pairs, footprints or boxes"),
                    HasSubstr("Transfers"), HasSubstr("The whole pipeline"),
                    HasSubstr("The best batch is"), HasSubstr("All kernels passed")));
  const std::string libraries =
      Execute({{"ridgeline-gpu-check"}, "", {"LD_TRACE_LOADED_OBJECTS=1"}}).out;
  EXPECT_THAT(libraries, AllOf(HasSubstr("libepoxy"), Not(HasSubstr("grpc")),
                               Not(HasSubstr("gdal")), Not(HasSubstr("protobuf"))));
}

#ifdef RIDGELINE_BENCH
TEST(Benchmark, EveryWorkloadAgreesWithItsPeer) {
  const Outcome bench =
      Execute({{"ridgeline-bench", "--json", "--culler", "cpu", "--rounds", "1", "--lines", "5000",
                "--matrix-points", "100", "--buildings", "2000"}});
  EXPECT_EQ(bench.exit_status, 0) << bench.err;
  std::istringstream lines(bench.out);
  std::vector<std::string> workloads;
  for (std::string line; std::getline(lines, line);) {
    const nlohmann::json result = nlohmann::json::parse(line);
    workloads.push_back(result.at("workload"));
    EXPECT_EQ(result.at("terrain"), "demo");
    EXPECT_EQ(result.at("disagreements"), 0);
    EXPECT_TRUE(result.at("peer").is_string() && result.at("ratio").is_number());
  }
  EXPECT_THAT(workloads,
              testing::ElementsAre("los-ground", "los-air", "los-high", "los-hits", "los-air-hits",
                                   "rays", "matrix", "ceiling-sight", "ceiling-hits",
                                   "ceiling-matrix", "memory", "wire", "latency", "scale",
                                   "viewshed", "scene", "scene-moving", "los-town", "rays-town",
                                   "buildings", "route-cost", "collide-town", "collide-spheres",
                                   "route-plan", "travel-times", "los-srtm", "memory-srtm"));
}
#endif

TEST(Programs, AMillionLinesInDegreesOverAndorra) {
  const std::string tile = DataFile("sites/andorra/N42E001.hgt.zip");
  SKIP_WITHOUT(tile);
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> place(0.05, 0.95);
  std::uniform_real_distribution<double> reach(-0.04, 0.04);
  std::string table = "id,x1,y1,z1,x2,y2,z2\n";
  for (int i = 0; i < 1'000'000; ++i) {
    const double lon = 1 + place(random);
    const double lat = 42 + place(random);
    absl::StrAppendFormat(&table, "%d,%.7f,%.7f,2,%.7f,%.7f,2\n", i, lon, lat, lon + reach(random),
                          lat + reach(random));
  }
  const std::string exact =
      ServerProcess({"--terrain", tile, "--culler", "none"}).Ask({"los"}, table).out;
  EXPECT_EQ(std::ranges::count(exact, '\n'), 1'000'001);
  EXPECT_TRUE(exact.find("\n999999,") != std::string::npos &&
              exact.find("outside") == std::string::npos);
  for (const char* status : {",visible", ",blocked", ",no_data"})
    EXPECT_NE(exact.find(status), std::string::npos) << status;
  for (const char* culler : {"cpu", "gpu"}) {
    EXPECT_TRUE(ServerProcess({"--terrain", tile, "--culler", culler}).Ask({"los"}, table).out ==
                exact)
        << culler;
  }
}

}  // namespace
}  // namespace ridgeline
