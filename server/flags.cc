#include "server/flags.h"

#include <CLI/CLI.hpp>

namespace ridgeline {

void AddServerFlags(CLI::App& app, ServerFlags& flags) {
  app.description("Loads terrain once, and answers batched queries about it over gRPC.");
  app.footer(
      "Examples:\n"
      "  ridgeline-server --demo\n"
      "  ridgeline-server --terrain N42E001.hgt.zip --fill-voids --features andorra.osm.pbf\n"
      "  ridgeline-server --database andorra.rdb");
  app.add_option("--listen", flags.listen, "Where to serve gRPC")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  app.add_option("--metrics", flags.metrics, "Where to serve /metrics")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  app.add_option_function<std::string>(
         "--culler", [&flags](const std::string& mode) { flags.culler = CullerModes().at(mode); },
         "It changes speed, never answers. The default, auto, measures which is faster")
      ->check(CLI::IsMember(CullerModes()))
      ->type_name("CULLER");
  app.add_option("--gpu-device", flags.gpu.device,
                 "An EGL device, as ridgeline-gpu-check numbers them")
      ->type_name("N");
  app.add_option("--threads", flags.threads, "Threads in the CPU pool")
      ->check(CLI::Range(1, 1024))
      ->type_name("N")
      ->capture_default_str();
  app.add_option("--search-memory", flags.search_mib, "The most that one route search may hold")
      ->check(CLI::Range(1, 65'536))
      ->type_name("MIB")
      ->capture_default_str();
  app.add_option("--max-scenes", flags.scenes.scenes, "Live scenes at one time")
      ->check(CLI::Range(0, 4'096))
      ->type_name("N")
      ->capture_default_str();
  app.add_option_function<int>(
         "--member-expiry",
         [&flags](int seconds) { flags.scenes.expiry = std::chrono::seconds(seconds); },
         "How long a scene waits for a member that is cut off (default 30)")
      ->check(CLI::Range(1, 86'400))
      ->type_name("SECONDS");
}

}  // namespace ridgeline
