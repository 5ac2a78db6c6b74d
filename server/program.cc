#include "server/program.h"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <chrono>
#include <exception>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "server/source_flags.h"
#include "terrain/demo_world.h"
#include "terrain/io/database.h"
#include "terrain/status_macros.h"

namespace ridgeline {
namespace {

using Clock = std::chrono::steady_clock;

// A load that is quicker than this says nothing until it is done.
constexpr std::chrono::seconds kProgressInterval{2};

std::shared_ptr<const World> Announce(const ImportedTerrain& terrain, Clock::time_point start) {
  spdlog::info("terrain loaded in {:.3g} s",
               std::chrono::duration<double>(Clock::now() - start).count());
  for (const std::string& line : Summarise(terrain)) spdlog::info("  {}", line);
  for (const std::string& warning : terrain.report.warnings) spdlog::warn("{}", warning);
  return terrain.world;
}

absl::StatusOr<std::shared_ptr<const World>> LoadSources(ImportOptions options) {
  const Clock::time_point start = Clock::now();
  options.progress = [told = start](const std::string& step, double fraction) mutable {
    if (Clock::now() - told < kProgressInterval) return;
    told = Clock::now();
    spdlog::info("{}{}", step, fraction > 0 ? fmt::format(": {:.0f}%", 100 * fraction) : "");
  };
  ASSIGN_OR_RETURN(const ImportedTerrain terrain, ImportTerrain(options));
  return Announce(terrain, start);
}

absl::StatusOr<std::shared_ptr<const World>> LoadDatabase(const std::string& path) {
  const Clock::time_point start = Clock::now();
  ASSIGN_OR_RETURN(const OpenedDatabase database, OpenDatabase(path));
  ImportReport report{.from_database = true};
  if (!database.rebuilt.empty()) {
    report.warnings.push_back(
        absl::StrCat(path, ": rebuilt the stale indexes ", absl::StrJoin(database.rebuilt, ", "),
                     "; ridgeline-import --database saves them for a quicker start"));
  }
  return Announce({database.world, report}, start);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const World>> LoadWorld(const WorldSource& source) {
  if (!source.files.files.empty()) return LoadSources(source.files);
  if (!source.demo) return LoadDatabase(source.database);
  const Clock::time_point start = Clock::now();
  return Announce({MakeDemoWorld(), {}}, start);
}

int RunProgram(const char* name, int argc, char** argv, WorldSource& source,
               const std::function<void(CLI::App&)>& describe,
               const std::function<absl::Status()>& run) {
  std::string failure;
  try {
    CLI::App app("", name);
    app.set_version_flag("--version", app.get_name() + " " RIDGELINE_VERSION);
    app.failure_message([](const CLI::App* program, const CLI::Error& error) {
      return program->get_name() + ": " + error.what() + " (see --help)\n";
    });
    describe(app);
    AddSourceFlags(app, source);
    try {
      app.parse(argc, argv);
      if (!source.demo && source.database.empty() && source.files.files.empty()) {
        throw CLI::RequiredError("--terrain FILE, --database FILE or --demo");
      }
    } catch (const CLI::ParseError& error) {
      return app.exit(error) == 0 ? 0 : 2;
    }
    spdlog::set_default_logger(spdlog::stderr_color_mt("ridgeline"));
    spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %^%-7l%$ %v");
    const absl::Status status = run();
    if (status.ok()) return 0;
    failure = std::string(status.message());
  } catch (const std::bad_alloc&) {
    failure = "out of memory";
  } catch (const std::exception& error) {
    failure = error.what();
  }
  std::cerr << name << ": " << failure << '\n';
  return 1;
}

}  // namespace ridgeline
