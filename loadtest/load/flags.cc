#include "loadtest/load/flags.h"

#include <CLI/CLI.hpp>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "clients/cli/connection_flags.h"

namespace ridgeline::load {
namespace {

// CLI11's own range lets NaN through.
CLI::Validator From(double least, double most, bool is_whole) {
  return {[=](const std::string& text) {
            double number = 0;
            const bool fits = absl::SimpleAtod(text, &number) && number >= least &&
                              number <= most && (!is_whole || number == std::round(number));
            return fits ? ""
                        : absl::StrFormat("\"%s\" is not a %snumber from %.15g to %.15g", text,
                                          is_whole ? "whole " : "", least, most);
          },
          ""};
}

}  // namespace

void AddFlags(CLI::App& app, Flags& flags) {
  const auto add = [&app](const char* flag, const char* type, auto& value, double least,
                          double most, const char* help) {
    return app.add_option(flag, value, help)
        ->type_name(type)
        ->check(From(least, most, std::string_view(type) == "N"));
  };
  Campaign& campaign = flags.campaign;
  app.add_option("--workload", flags.workload,
                 "One of those below, or a mix, as in los-air:9,matrix:1")
      ->type_name("NAME");
  add("--duration", "SECONDS", campaign.duration_s, 0.01, 1e7, "Of each run")
      ->capture_default_str();
  CLI::Option* rate =
      add("--rate", "CALLS_PER_S", campaign.rates, 0.001, 1e7,
          "Send on schedule; several, with commas, give a curve. Without it, find the peak")
          ->delimiter(',');
  add("--concurrency", "N", campaign.concurrency, 1, 1e5, "Keep this many calls in flight")
      ->excludes(rate);
  CLI::Option* sweep =
      app.add_flag("--sweep", campaign.sweeps, "Find the highest rate within the thresholds")
          ->excludes(rate);
  add("--batch", "N", flags.requests.batch, 1, 1 << 23, "Queries in a call");
  app.add_flag("--stream", flags.requests.streams, "Use the streaming RPCs, where there are some");
  add("--connections", "N", flags.connections, 1, 1'024, "Each counts as a client")
      ->capture_default_str();
  add("--max-in-flight", "N", campaign.max_in_flight, 1, 1e6,
      "With a rate or a replay; later calls wait, and the wait is timed")
      ->capture_default_str();
  add("--timeout", "SECONDS", flags.timeout_s, 0.001, 1e6, "Of each call")->capture_default_str();
  app.add_flag("--retry", flags.retries, "Retry as the client library does");
  app.add_option("--seed", flags.seed, "For the positions")->type_name("N")->capture_default_str();
  AddConnectionFlags(app, flags.client);

  app.option_defaults()->group("In place of a workload");
  CLI::Option* replay =
      app.add_option("--replay", flags.recording, "Play a server's --record, and check the answers")
          ->type_name("FILE")
          ->excludes("--workload", "--duration", "--rate", "--concurrency", "--sweep", "--batch",
                     "--stream", "--retry", "--seed", "--client-name");
  const auto set_speed = [&flags](const std::string& text) {
    flags.replay.speed = text == "max" ? HUGE_VAL : std::stod(text);
  };
  const auto check_speed = [](std::string text) {
    const std::string fault = text == "max" ? "" : From(0.001, 1e6, false)(text);
    return fault.empty() ? fault : fault + ", or max";
  };
  app.add_option_function<std::string>("--speed", set_speed,
                                       "Times the recorded pace; max is as fast as it is answered")
      ->type_name("FACTOR")
      ->default_str("1")
      ->check(check_speed)
      ->needs(replay);
  add("--copies", "N", flags.replay.copies, 1, 1'000, "Play this many at once")->needs(replay);
  add("--repeat", "N", flags.replay.repeats, 1, 1e6, "Play it this many times")->needs(replay);
  CLI::Option* compare = app.add_option("--compare", flags.compared,
                                        "Set two results of --json or --report side by side")
                             ->expected(2)
                             ->type_name("FILE")
                             ->excludes("--workload", "--replay");

  app.option_defaults()->group("Thresholds, which give exit status 3 if they are missed");
  add("--max-p50-ms", "MS", campaign.thresholds.p50_ms, 0, 1e9, "");
  sweep->needs(add("--max-p99-ms", "MS", campaign.thresholds.p99_ms, 0, 1e9, ""));
  add("--max-error-share", "SHARE", campaign.thresholds.error_share, 0, 1,
      "From 0 to 1; with a limit on time, 0 by default");
  add("--min-queries-per-s", "RATE", campaign.thresholds.queries_per_s, 0, 1e15, "");
  add("--max-slowdown", "FACTOR", flags.max_slowdown, 1, 1e6, "Of any figure that is compared")
      ->needs(compare);
  compare->excludes("--max-p50-ms", "--max-p99-ms", "--max-error-share", "--min-queries-per-s");

  app.option_defaults()->group("Output");
  app.add_flag("--json", flags.json, "Print the results as one JSON object");
  app.add_option("--report", flags.report, "Write them as a page with plots")
      ->type_name("FILE.html")
      ->excludes(compare);
  app.add_option("--metrics", flags.metrics, "The server's, to follow its memory")
      ->type_name("HOST:PORT");
  app.add_flag("--quiet", flags.quiet, "Show no progress on standard error");
  app.footer("Workloads, and what a call holds without --batch:\n" + ListWorkloads() +
             "\nExamples:\n"
             "  ridgeline-load --workload los-ground --duration 10\n"
             "  ridgeline-load --workload mixed --rate 200 --duration 60 --report load.html\n"
             "  ridgeline-load --replay exercise.rec --speed 4\n"
             "  ridgeline-load --compare before.html after.html --max-slowdown 1.2");
  app.callback([&app] {
    if (app.count("--workload") + app.count("--replay") + app.count("--compare") == 0)
      throw CLI::RequiredError("--workload, --replay or --compare");
  });
}

}  // namespace ridgeline::load
