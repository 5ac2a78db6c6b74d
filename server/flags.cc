#include "server/flags.h"

#include <CLI/CLI.hpp>
#include <map>

namespace ridgeline {

std::variant<ServerFlags, int> ParseFlags(int argc, char** argv) {
  ServerFlags flags;
  CLI::App app("Loads terrain once, and answers batched queries about it over gRPC.",
               "ridgeline-server");
  app.set_version_flag("--version", "ridgeline-server " RIDGELINE_VERSION);
  app.footer(
      "Examples:\n"
      "  ridgeline-server --demo\n"
      "  ridgeline-server --terrain N42E001.hgt.zip N42E002.hgt.zip --fill-voids");
  app.failure_message([](const CLI::App* /*app*/, const CLI::Error& error) {
    return std::string("ridgeline-server: ") + error.what() + " (see --help)\n";
  });

  CLI::Option* demo = app.add_flag("--demo", flags.demo, "Serve a generated world");
  app.add_option("--terrain", flags.terrain.files, "Elevation rasters, joined into one surface")
      ->type_name("FILE")
      ->excludes(demo);
  app.add_option("--terrain-crs", flags.terrain.crs, "Their CRS, if they lack one or it is wrong")
      ->type_name("EPSG:N")
      ->excludes(demo);
  const std::map<std::string, double> units{{"m", 1}, {"ft", 0.3048}, {"us-ft", 1200.0 / 3937}};
  app.add_option_function<std::string>(
         "--height-unit",
         [&](const std::string& unit) { flags.terrain.metres_per_height_unit = units.at(unit); },
         "The unit of their heights, if they lack one or it is wrong")
      ->check(CLI::IsMember(units))
      ->type_name("UNIT")
      ->excludes(demo);
  app.add_option("--cell-size", flags.terrain.cell_size_m,
                 "Resample to posts this many metres apart")
      ->type_name("M")
      ->excludes(demo);
  app.add_flag("--fill-voids", flags.terrain.fill_voids, "Interpolate missing heights")
      ->excludes(demo);

  app.add_option("--listen", flags.listen, "Where to serve gRPC")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  app.add_option("--metrics", flags.metrics, "Where to serve /metrics")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  const std::map<std::string, CullerMode> modes = CullerModes();
  app.add_option_function<std::string>(
         "--culler", [&](const std::string& mode) { flags.culler = modes.at(mode); },
         "It changes speed, never answers. The default, auto, measures which is faster")
      ->check(CLI::IsMember(modes))
      ->type_name("CULLER");
  app.add_option("--gpu-device", flags.gpu.device,
                 "An EGL device, as ridgeline-gpu-check numbers them")
      ->type_name("N");
  app.add_option("--threads", flags.threads, "Threads in the CPU pool")
      ->check(CLI::Range(1, 1024))
      ->type_name("N")
      ->capture_default_str();

  try {
    app.parse(argc, argv);
    if (!flags.demo && flags.terrain.files.empty())
      throw CLI::RequiredError("--terrain FILE or --demo");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return flags;
}

}  // namespace ridgeline
