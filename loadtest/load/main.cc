// ridgeline-load: puts a server under load, and says how it stood up.
#include <httplib.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "clients/cli/connection_flags.h"
#include "clients/cli/failure.h"
#include "loadtest/load/driver.h"
#include "proto/grpc_setup.h"

namespace ridgeline::load {
namespace {

using cli::Failure;

constexpr int kMissedThreshold = 3;

struct Flags {
  ClientOptions client;
  std::string workload;
  WorkloadOptions requests;
  Campaign campaign;
  int connections = 4;
  double timeout_s = 10;
  uint64_t seed = 1;
  bool retries = false;
  bool json = false;
  bool quiet = false;
  std::string report;
  std::string metrics;
};

std::atomic<bool> interrupted = false;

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
      ->type_name("NAME")
      ->required();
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
      "With a rate; later calls wait, and the wait is timed")
      ->capture_default_str();
  add("--timeout", "SECONDS", flags.timeout_s, 0.001, 1e6, "Of each call")->capture_default_str();
  app.add_flag("--retry", flags.retries, "Retry as the client library does");
  app.add_option("--seed", flags.seed, "For the positions")->type_name("N")->capture_default_str();
  AddConnectionFlags(app, flags.client);

  app.option_defaults()->group("Thresholds, which give exit status 3 if they are missed");
  add("--max-p50-ms", "MS", campaign.thresholds.p50_ms, 0, 1e9, "");
  sweep->needs(add("--max-p99-ms", "MS", campaign.thresholds.p99_ms, 0, 1e9, ""));
  add("--max-error-share", "SHARE", campaign.thresholds.error_share, 0, 1,
      "From 0 to 1; with a limit on time, 0 by default");
  add("--min-queries-per-s", "RATE", campaign.thresholds.queries_per_s, 0, 1e15, "");

  app.option_defaults()->group("Output");
  app.add_flag("--json", flags.json, "Print the results as one JSON object");
  app.add_option("--report", flags.report, "Write them as a page with plots")
      ->type_name("FILE.html");
  app.add_option("--metrics", flags.metrics, "The server's, to follow its memory")
      ->type_name("HOST:PORT");
  app.add_flag("--quiet", flags.quiet, "Show no progress on standard error");
  app.footer("Workloads, and what a call holds without --batch:\n" + ListWorkloads() +
             "\nExamples:\n"
             "  ridgeline-load --workload los-ground --duration 10\n"
             "  ridgeline-load --workload mixed --rate 200 --duration 60 --report load.html");
}

// NaN if the server does not say.
double ResidentBytes(const std::string& metrics_address) {
  httplib::Client http("http://" + metrics_address);
  if (!http.is_valid()) return NAN;
  http.set_connection_timeout(1);
  http.set_read_timeout(1);
  const httplib::Result page = http.Get("/metrics");
  const std::string name = "\nprocess_resident_memory_bytes ";
  const size_t found = page ? page->body.find(name) : std::string::npos;
  return found == std::string::npos ? NAN : std::strtod(&page->body[found + name.size()], nullptr);
}

void Watch(const Flags& flags, Moment& moment, size_t in_flight) {
  if (!flags.metrics.empty()) moment.server_bytes = ResidentBytes(flags.metrics);
  if (flags.quiet) return;
  std::cerr << absl::StrFormat(
      "%5.0f s %8s calls/s  p50 %7s ms  p99 %7s ms %7s errors/s %6d in flight%s\n", moment.time_s,
      Figure(moment.answered_per_s), Figure(moment.p50_ms), Figure(moment.p99_ms),
      Figure(moment.errors_per_s), in_flight,
      flags.metrics.empty() ? "" : absl::StrCat("  ", Figure(moment.server_bytes / 1e6), " MB"));
}

Results Test(Flags flags, std::vector<Workload> workloads) {
  flags.client.timeout =
      std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(flags.timeout_s));
  flags.client.on_new_terrain = [](const std::string& /*first*/, const std::string& /*now*/) {};
  ClientOptions patient = flags.client;
  patient.timeout = std::max(patient.timeout, ClientOptions().timeout);
  const Client client(patient);
  const v1::GetInfoResponse info = cli::Require(client.GetInfo());
  if (!flags.metrics.empty() && std::isnan(ResidentBytes(flags.metrics)))
    throw Failure("there are no metrics at http://", flags.metrics, "/metrics");
  Places places(client, info, flags.seed);
  for (Workload& workload : workloads) Prepare(workload, places);

  if (!flags.retries) flags.client.max_attempts = 1;
  flags.campaign.least_concurrency =
      std::max(flags.connections, 2 * static_cast<int>(info.threads()));
  Driver driver(flags.client, flags.connections, workloads, interrupted);
  const Runner run = [&](const Pacing& pacing) -> std::optional<Step> {
    if (interrupted) return std::nullopt;
    if (pacing.is_trial) return driver.Run(pacing, nullptr);
    if (!flags.quiet)
      std::cerr << Pace({.rate = pacing.rate, .concurrency = pacing.in_flight}) << ":\n";
    return driver.Run(pacing, std::bind_front(Watch, std::cref(flags)));
  };
  // The first Ctrl-C ends the test early, with its results.
  for (const int number : {SIGINT, SIGTERM}) {
    std::signal(number, [](int caught) {
      interrupted = true;
      std::signal(caught, SIG_DFL);
    });
  }
  Results results{flags.client.address,
                  absl::StrFormat("Ridgeline %s, %d threads, culler %s", info.server_version(),
                                  info.threads(), info.culler().kind()),
                  flags.workload, flags.seed, flags.connections};
  Conduct(flags.campaign, run, results);
  if (results.steps.empty()) throw Failure("it was interrupted before it had any result");
  if (interrupted) {
    results.highest_rate.reset();
    results.missed.emplace_back("the test was interrupted");
  }
  return results;
}

int Main(int argc, char** argv) {
  Flags flags;
  CLI::App app("Puts a Ridgeline server under load, and says how it stood up.", "ridgeline-load");
  app.set_version_flag("--version", "ridgeline-load " RIDGELINE_VERSION);
  app.failure_message([](const CLI::App* /*app*/, const CLI::Error& error) {
    return std::string("ridgeline-load: ") + error.what() + " (see --help)\n";
  });
  AddFlags(app, flags);
  std::vector<Workload> workloads;
  try {
    app.parse(argc, argv);
    workloads = ParseMix(flags.workload, flags.requests);
    if (flags.workload == kSoak) {
      Campaign& campaign = flags.campaign;
      campaign.is_soak = true;
      if (app.count("--duration") == 0) campaign.duration_s = kSoakDurationS;
      if (app.count("--rate") + app.count("--concurrency") + app.count("--sweep") == 0)
        campaign.rates = {kSoakCallsPerS};
    }
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const Failure& error) {
    app.exit(CLI::ValidationError("--workload", error.what()));
    return 2;
  }
  // As the server's log gives it.
  flags.metrics =
      std::string(absl::StripSuffix(absl::StripPrefix(flags.metrics, "http://"), "/metrics"));
  // Found out now, and not after an hour's test. Appending leaves an earlier report as it is.
  const bool had_report = flags.report.empty() || std::filesystem::exists(flags.report);
  if (!flags.report.empty() && !std::ofstream(flags.report, std::ios::app))
    throw Failure(flags.report, ": ", std::strerror(errno));
  if (!had_report) std::remove(flags.report.c_str());

  const Results results = Test(flags, std::move(workloads));
  std::cout << (flags.json ? AsJson(results) : AsText(results)) << std::flush;
  if (!flags.report.empty() && !(std::ofstream(flags.report) << AsHtml(results) << std::flush))
    throw Failure(flags.report, ": ", std::strerror(errno));
  for (const std::string& missed : results.missed)
    std::cerr << "ridgeline-load: missed: " << missed << '\n';
  return results.missed.empty() ? 0 : kMissedThreshold;
}

}  // namespace
}  // namespace ridgeline::load

int main(int argc, char** argv) {
  ridgeline::TuneGrpc();
  ridgeline::SilenceGrpc();
  try {
    return ridgeline::load::Main(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "ridgeline-load: " << error.what() << '\n';
    return 1;
  }
}
