// ridgeline-bench: runs each workload beside its peer, and prints the ratios.
#include <CLI/CLI.hpp>
#include <filesystem>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>

#include "absl/strings/str_format.h"
#include "loadtest/bench/bench.h"
#include "loadtest/posts.h"
#include "proto/grpc_setup.h"
#include "terrain/demo/demo_world.h"
#include "terrain/import/import_terrain.h"

namespace ridgeline::bench {
namespace {

struct Terrain {
  enum class Kind : uint8_t { kOpen, kTown, kCountry, kSrtm };

  Kind kind;
  std::string name;
  std::string features;  // under the data's sites
};

std::vector<Terrain> Terrains(bool is_real) {
  using enum Terrain::Kind;
  if (!is_real) return {{kOpen, "demo"}, {kTown, "demo"}, {kCountry, "demo"}, {kSrtm, "demo"}};
  return {{kOpen, "pyrenees"},
          {kOpen, "franconia"},
          {kTown, "riviera", "monaco/monaco-2016.osm.pbf"},
          {kCountry, "pyrenees", "andorra/andorra.osm.pbf"},
          {kSrtm, "N42E001"}};
}

struct Workload {
  std::string name;
  std::function<Result(Site&)> run;
  Terrain::Kind terrain = Terrain::Kind::kOpen;
};

std::vector<Workload> Workloads() {
  std::vector<Workload> workloads;
  workloads.reserve(kLineShapes.size());
  for (const LineShape& shape : kLineShapes) {
    workloads.push_back({shape.name, [shape](Site& site) { return RunLines(site, shape); }});
  }
  workloads.insert(
      workloads.end(),
      {{"los-hits", [](Site& site) { return RunHits(site, kGroundLines); }},
       {"los-air-hits", [](Site& site) { return RunHits(site, kAirLines); }},
       {"rays", RunRays},
       {"los-srtm", RunSrtmLines, Terrain::Kind::kSrtm},
       {"matrix", RunMatrix},
       {"ceiling-sight", [](Site& site) { return RunSightCeiling(site, /*want_hits=*/false); }},
       {"ceiling-hits", [](Site& site) { return RunSightCeiling(site, /*want_hits=*/true); }},
       {"ceiling-matrix", RunMatrixCeiling},
       {"memory", RunMemory},
       {"memory-srtm", RunMemory, Terrain::Kind::kSrtm},
       {"wire", RunWire},
       {"latency", RunLatency},
       {"scale", RunScale},
       {"viewshed", RunViewshed},
       {"scene", RunScene},
       {"scene-moving", RunMovingScene},
       {"los-town", RunTownLines, Terrain::Kind::kTown},
       {"rays-town", RunTownRays, Terrain::Kind::kTown},
       {"buildings", RunBuildings, Terrain::Kind::kTown},
       {"route-cost", RunRouteCost, Terrain::Kind::kTown},
       {"collide-town", RunCollideTown, Terrain::Kind::kTown},
       {"collide-spheres", RunCollideSpheres, Terrain::Kind::kTown},
       {"route-plan", RunRoutePlan, Terrain::Kind::kCountry},
       {"travel-times", RunTravelTimes, Terrain::Kind::kCountry}});
  return workloads;
}

std::shared_ptr<const World> LoadTerrain(const std::string& data, const Terrain& terrain) {
  if (data.empty()) {
    const std::shared_ptr<const World> demo = MakeDemoWorld();
    if (terrain.kind == Terrain::Kind::kSrtm)
      return std::make_shared<World>(Bent(demo->ground().sheets()[0]));
    return terrain.kind != Terrain::Kind::kOpen ? demo : std::make_shared<World>(demo->ground());
  }
  if (terrain.kind == Terrain::Kind::kSrtm)
    return Require(ImportTerrain({.files = {data + "/sites/andorra/" + terrain.name + ".hgt.zip"}}))
        .world;
  ImportOptions options{.files = {data + "/bench/" + terrain.name + "_30m.tif"}};
  if (!terrain.features.empty()) options.features = {{data + "/sites/" + terrain.features}};
  return Require(ImportTerrain(options)).world;
}

void PrintJson(const std::string& workload, const std::string& terrain, const Settings& settings,
               const Result& result) {
  nlohmann::ordered_json line{{"workload", workload},
                              {"terrain", terrain},
                              {"peer", result.peer},
                              {"ratio", result.ratio},
                              {"disagreements", result.disagreements},
                              {"ours", result.ours},
                              {"theirs", result.theirs},
                              {"unit", result.unit},
                              {"culler", result.culler},
                              {"threads", settings.threads},
                              {"seed", settings.seed}};
  for (const auto& [name, value] : result.beside) line[name] = value;
  std::cout << line << '\n' << std::flush;
}

void PrintText(const std::string& workload, const std::string& terrain, const Result& result) {
  std::cout << absl::StrFormat("%-15s %-9s %6.2fx  %.1f against %.1f %s, %d disagreements\n",
                               workload, terrain, result.ratio, result.ours, result.theirs,
                               result.unit, result.disagreements);
  std::cout << "    peer: " << result.peer << '\n';
  if (!result.culler.empty()) std::cout << "    culler: " << result.culler << '\n';
  for (const auto& [name, value] : result.beside)
    std::cout << absl::StrFormat("    %s: %.4g\n", name, value);
  std::cout << std::flush;
}

int Main(int argc, char** argv) {
  Settings settings;
  std::string data;
  std::vector<std::string> only;
  bool json = false;
  const std::vector<Workload> workloads = Workloads();
  std::vector<std::string> names(workloads.size());
  std::ranges::transform(workloads, names.begin(), &Workload::name);

  const std::string program = std::filesystem::path(argv[0]).filename();
  CLI::App app("Runs each workload beside its peer. A ratio above 1 means that Ridgeline is ahead.",
               program);
  app.set_version_flag("--version", program + " " RIDGELINE_VERSION);
  app.footer("Examples:\n  " + program + "\n  " + program +
             " --data ~/ridgeline-data --only los-ground --json");
  app.add_option("--data", data,
                 "The folder of real terrain that the manual describes (default: the demo world)")
      ->check(CLI::ExistingDirectory);
  app.add_option("--only", only, "Workloads to run")->check(CLI::IsMember(names));
  app.add_flag("--json", json, "Print one object a line");
  app.add_option_function<std::string>(
         "--culler", [&](const std::string& name) { settings.culler = CullerModes().at(name); },
         "Ours (default auto)")
      ->check(CLI::IsMember(CullerModes()));
  app.option_defaults()->always_capture_default();
  app.add_option("--seed", settings.seed, "For the inputs");
  app.add_option("--threads", settings.threads, "For each side")->check(CLI::Range(1, 1024));
  app.add_option("--rounds", settings.rounds, "Interleaved runs")->check(CLI::Range(1, 1000));
  app.add_option("--lines", settings.lines, "In a batch")->check(CLI::Range(16, 1'000'000));
  app.add_option("--matrix-points", settings.matrix_points, "On each side")
      ->check(CLI::Range(2, 16'000));
  app.add_option("--buildings", settings.buildings, "In the larger world")
      ->check(CLI::Range(100, 10'000'000));
  CLI11_PARSE(app, argc, argv);

  if (!json) std::cout << "seed " << settings.seed << ", " << settings.threads << " threads\n";
  size_t disagreements = 0;
  for (const Terrain& terrain : Terrains(!data.empty())) {
    std::optional<Site> site;
    for (const Workload& workload : workloads) {
      if (workload.terrain != terrain.kind ||
          (!only.empty() && std::ranges::count(only, workload.name) == 0))
        continue;
      if (!site.has_value()) site.emplace(LoadTerrain(data, terrain), settings);
      const Result result = workload.run(*site);
      json ? PrintJson(workload.name, terrain.name, settings, result)
           : PrintText(workload.name, terrain.name, result);
      disagreements += result.disagreements;
    }
  }
  if (disagreements > 0)
    throw std::runtime_error(std::to_string(disagreements) + " answers disagree with the peers'");
  return 0;
}

}  // namespace
}  // namespace ridgeline::bench

int main(int argc, char** argv) {
  ridgeline::TuneGrpc();
  try {
    return ridgeline::bench::Main(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "ridgeline-bench: " << error.what() << '\n';
    return 1;
  }
}
