#include "server/program.h"

#include <CLI/CLI.hpp>
#include <chrono>
#include <cmath>
#include <exception>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "server/log.h"
#include "server/settings_file.h"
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
  for (const std::string& line : Summarise(terrain)) LogInfo("terrain", {{"report", line}});
  for (const std::string& warning : terrain.report.warnings)
    LogWarning("terrain", {{"report", warning}});
  LogInfo("terrain loaded",
          {{"seconds", std::chrono::duration<double>(Clock::now() - start).count()}});
  return terrain.world;
}

absl::StatusOr<std::shared_ptr<const World>> LoadSources(ImportOptions options) {
  const Clock::time_point start = Clock::now();
  options.progress = [told = start](const std::string& step, double fraction) mutable {
    if (Clock::now() - told < kProgressInterval) return;
    told = Clock::now();
    LogFields fields{{"step", step}};
    if (fraction > 0) fields.emplace_back("percent", std::round(100 * fraction));
    LogInfo("loading", fields);
  };
  ASSIGN_OR_RETURN(const ImportedTerrain terrain, ImportTerrain(options));
  return Announce(terrain, start);
}

absl::StatusOr<std::shared_ptr<const World>> LoadDatabase(const std::string& path,
                                                          Mapping mapping) {
  const Clock::time_point start = Clock::now();
  ASSIGN_OR_RETURN(const OpenedDatabase database, OpenDatabase(path, mapping));
  ImportReport report{.from_database = true};
  if (!database.rebuilt.empty()) {
    report.warnings.push_back(
        absl::StrCat(path, ": rebuilt the stale indexes ", absl::StrJoin(database.rebuilt, ", "),
                     "; ridgeline-import --database saves them for a quicker start"));
  }
  return Announce({database.world, report}, start);
}

struct LogFlags {
  std::string format = "text";
  std::string level = "info";
};

void AddLogFlags(CLI::App& app, LogFlags& flags) {
  app.option_defaults()->group("The log, on standard error");
  app.add_option("--log-format", flags.format)
      ->check(CLI::IsMember({"text", "json"}))
      ->type_name("FORMAT")
      ->capture_default_str();
  app.add_option("--log-level", flags.level)
      ->check(CLI::IsMember({"info", "warning", "error"}))
      ->type_name("LEVEL")
      ->capture_default_str();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const World>> LoadWorld(const WorldSource& source) {
  if (!source.files.files.empty()) return LoadSources(source.files);
  if (!source.demo)
    return LoadDatabase(source.database, source.maps_database ? Mapping::kFile : Mapping::kCopy);
  const Clock::time_point start = Clock::now();
  return Announce({MakeDemoWorld(), {}}, start);
}

int RunProgram(const char* name, int argc, char** argv, WorldSource& source,
               const std::function<void(CLI::App&)>& describe,
               const std::function<absl::Status()>& run) {
  LogFlags log;
  bool logs_json = false;
  std::string failure;
  try {
    CLI::App app("", name);
    app.set_version_flag("--version", app.get_name() + " " RIDGELINE_VERSION);
    app.failure_message([](const CLI::App* program, const CLI::Error& error) {
      return program->get_name() + ": " + error.what() + " (see --help)\n";
    });
    describe(app);
    AddSourceFlags(app, source);
    AddLogFlags(app, log);
    try {
      ParseWithSettings(app, {argv + 1, argv + argc});
      if (!source.demo && source.database.empty() && source.files.files.empty()) {
        throw CLI::RequiredError("--terrain FILE, --database FILE or --demo");
      }
    } catch (const CLI::ParseError& error) {
      return app.exit(error) == 0 ? 0 : 2;
    }
    logs_json = log.format == "json";
    StartLog(logs_json ? LogFormat::kJson : LogFormat::kText, log.level == "info" ? LogLevel::kInfo
                                                              : log.level == "warning"
                                                                  ? LogLevel::kWarning
                                                                  : LogLevel::kError);
    const absl::Status status = run();
    if (status.ok()) return 0;
    failure = std::string(status.message());
  } catch (const std::bad_alloc&) {
    failure = "out of memory";
  } catch (const std::exception& error) {
    failure = error.what();
  }
  if (logs_json) {
    LogError("failed", {{"error", failure}});
  } else {
    std::cerr << name << ": " << failure << '\n';
  }
  return 1;
}

}  // namespace ridgeline
