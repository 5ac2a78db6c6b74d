// ridgeline: asks a server questions from CSV tables.
#include <CLI/CLI.hpp>
#include <chrono>
#include <cmath>
#include <exception>
#include <iostream>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "clients/cli/commands.h"

namespace ridgeline::cli {
namespace {

constexpr const char* kExamples =
    "Examples:\n"
    "  ridgeline info --wait\n"
    "  printf 'lon,lat\\n1.52,42.51\\n' | ridgeline elevation -\n"
    "  ridgeline los lines.csv --crs EPSG:4326 --detail > answers.csv\n"
    "  ridgeline matrix observers.csv targets.csv --max-range 5000";

void SetCrs(const std::string& text, v1::Frame& frame) {
  const std::string name = absl::AsciiStrToLower(text);
  uint32_t code = 0;
  if (name == "working") {
    frame.set_working(true);
  } else if (absl::SimpleAtoi(absl::StripPrefix(name, "epsg:"), &code)) {
    frame.set_epsg(code);
  } else {
    throw CLI::ValidationError("--crs", "\"" + text + "\" is neither EPSG:N nor working");
  }
}

// Adds an option whose value is one of `choices`, and passes what that stands for to `set`.
template <typename T, typename Set>
void AddChoice(CLI::App& app, const char* name, const std::map<std::string, T>& choices, Set set,
               const char* help) {
  app.add_option_function<std::string>(
         name, [choices, set](const std::string& choice) { set(choices.at(choice)); }, help)
      ->check(CLI::IsMember(choices));
}

// They are added to the program and to each command, so that they may stand on either side of it.
void AddCommonOptions(CLI::App& app, Arguments& arguments) {
  app.add_option("--server", arguments.client.address, "The server")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  app.add_option_function<double>(
         "--timeout",
         [&](double seconds) {
           if (std::isnan(seconds)) throw CLI::ValidationError("--timeout", "is not a number");
           arguments.client.timeout =
               std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
         },
         "The longest wait for an answer (default 60)")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.001, 1e6));
  app.add_flag("--wait", arguments.client.wait_for_server,
               "Wait that long for the server to start");
  app.add_option_function<std::string>(
         "--crs", [&](const std::string& text) { SetCrs(text, arguments.frame); },
         "The CRS of positions (default: the first terrain file's)")
      ->type_name("EPSG:N|working");
  AddChoice<v1::HeightReference>(
      app, "--heights",
      {{"agl", v1::HEIGHT_REFERENCE_AGL},
       {"absolute", v1::HEIGHT_REFERENCE_ABSOLUTE},
       {"ellipsoid", v1::HEIGHT_REFERENCE_ELLIPSOID}},
      [&](v1::HeightReference heights) { arguments.frame.set_heights(heights); },
      "What z is measured from (default agl, above the ground)");
}

CLI::App& AddCommand(CLI::App& app, const char* name, const char* help,
                     void (*run)(const Arguments&), Arguments& arguments) {
  CLI::App& command = *app.add_subcommand(name, help);
  AddCommonOptions(command, arguments);
  command.callback([run, &arguments] { run(arguments); });
  return command;
}

void AddTableOptions(CLI::App& command, Arguments& arguments) {
  AddChoice<char>(
      command, "--decimal", {{"point", '.'}, {"comma", ','}},
      [&](char mark) { arguments.decimal_mark = mark; },
      "The decimal mark, where a table leaves it in doubt");
  command.add_flag("--stats", arguments.stats, "Print counts and the rate to standard error");
}

void AddSightOptions(CLI::App& command, Arguments& arguments) {
  AddTableOptions(command, arguments);
  command.add_flag_callback(
      "--flat-earth", [&] { arguments.sight.set_flat_earth(true); },
      "Ignore the earth's curvature");
  command
      .add_option_function<double>(
          "--refraction", [&](double c) { arguments.sight.set_refraction(c); },
          "The refraction coefficient (default 1/7; radio uses 0.25)")
      ->type_name("C");
}

int Main(int argc, char** argv) {
  Arguments arguments;
  CLI::App app(
      "Asks a Ridgeline server about its terrain. Reads CSV with a header, and writes CSV.",
      "ridgeline");
  app.set_version_flag("--version", "ridgeline " RIDGELINE_VERSION);
  app.footer(kExamples);
  app.failure_message([](const CLI::App* /*app*/, const CLI::Error& error) {
    return std::string("ridgeline: ") + error.what() + " (see --help)\n";
  });
  app.require_subcommand(0, 1);
  AddCommonOptions(app, arguments);

  AddCommand(app, "info", "Describe the server and its terrain", RunInfo, arguments)
      .add_flag("--json", arguments.json, "Print everything, as JSON");

  CLI::App& elevation =
      AddCommand(app, "elevation", "The ground's height at each x,y", RunElevation, arguments);
  elevation.add_option("FILE", arguments.file, "Columns x,y and perhaps id; - is standard input");
  elevation.add_flag("--normals", arguments.normals, "Also print the ground's unit normal");
  AddTableOptions(elevation, arguments);

  CLI::App& los = AddCommand(app, "los", "Whether x1,y1,z1 sees x2,y2,z2", RunLos, arguments);
  los.add_option("FILE", arguments.file,
                 "Columns x1,y1,z1,x2,y2,z2 and perhaps id; - is standard input");
  los.add_flag("--detail", arguments.detail, "Also print where each line is first blocked");
  AddSightOptions(los, arguments);

  CLI::App& matrix =
      AddCommand(app, "matrix", "Which observers see which targets", RunMatrix, arguments);
  matrix.add_option("OBSERVERS", arguments.file, "Columns x,y,z and perhaps id")->required();
  matrix.add_option("TARGETS", arguments.targets_file, "The same")->required();
  matrix.add_option("--max-range", arguments.max_range_m, "Leave out pairs further apart")
      ->type_name("M");
  matrix.add_flag("--no-data", arguments.no_data,
                  "Also list pairs that voids leave unknown, with a status column");
  AddSightOptions(matrix, arguments);

  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty())
      throw CLI::RequiredError("A command (info, elevation, los or matrix)");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return 0;
}

}  // namespace
}  // namespace ridgeline::cli

int main(int argc, char** argv) {
  try {
    return ridgeline::cli::Main(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "ridgeline: " << error.what() << '\n';
    return 1;
  }
}
