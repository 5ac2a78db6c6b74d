// ridgeline-load: puts a server under load, and says how it stood up.
#include <httplib.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "clients/cli/failure.h"
#include "loadtest/load/comparison.h"
#include "loadtest/load/driver.h"
#include "loadtest/load/flags.h"
#include "loadtest/replay/replay.h"
#include "proto/grpc_setup.h"

namespace ridgeline::load {
namespace {

using cli::Failure;

constexpr int kMissedThreshold = 3;
// Too few for a server to refuse as a flood.
constexpr int kInFlightAtFullSpeed = 8;

std::atomic<bool> interrupted = false;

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

// The first Ctrl-C ends the test early, with its results.
void CatchInterrupts() {
  for (const int number : {SIGINT, SIGTERM}) {
    std::signal(number, [](int caught) {
      interrupted = true;
      std::signal(caught, SIG_DFL);
    });
  }
}

void Generate(Flags flags, std::vector<Workload> workloads, const Client& client,
              const v1::GetInfoResponse& info, Results& results) {
  Places places(client, info, flags.seed);
  for (Workload& workload : workloads) Prepare(workload, places);
  flags.campaign.least_concurrency =
      std::max(flags.connections, 2 * static_cast<int>(info.threads()));
  Driver driver(Connect(flags.client, flags.connections), workloads, interrupted);
  const Runner run = [&](const Pacing& pacing) -> std::optional<Step> {
    if (interrupted) return std::nullopt;
    if (pacing.is_trial) return driver.Run(pacing, nullptr);
    if (!flags.quiet)
      std::cerr << Pace({.rate = pacing.rate, .concurrency = pacing.in_flight}) << ":\n";
    return driver.Run(pacing, std::bind_front(Watch, std::cref(flags)));
  };
  CatchInterrupts();
  Conduct(flags.campaign, run, results);
}

void PlayRecording(Flags flags, const v1::GetInfoResponse& info, Results& results) {
  const Script script(flags.recording, info.terrain_hash());
  std::vector<Connection> connections = Connect(flags.client, flags.connections);
  const Runner run = [&](const Pacing& /*pacing*/) -> std::optional<Step> {
    auto [step, check] = Play({script, flags.replay, info}, std::move(connections),
                              std::bind_front(Watch, std::cref(flags)), interrupted);
    results.replay = std::move(check);
    return step.total.calls == 0 ? std::nullopt : std::optional(std::move(step));
  };
  results.workload = "replay of " + flags.recording;
  flags.campaign.concurrency = 1;  // so that there is one run, and no trial
  CatchInterrupts();
  Conduct(flags.campaign, run, results);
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

  if (!flags.retries) flags.client.max_attempts = 1;
  Results results{flags.client.address,
                  absl::StrFormat("Ridgeline %s, %d threads, culler %s", info.server_version(),
                                  info.threads(), info.culler().kind()),
                  flags.workload, flags.seed, flags.connections};
  workloads.empty() ? PlayRecording(flags, info, results)
                    : Generate(flags, std::move(workloads), client, info, results);
  if (results.steps.empty()) throw Failure("it was interrupted before it had any result");
  if (interrupted) {
    results.highest_rate.reset();
    results.missed.emplace_back("the test was interrupted");
  }
  return results;
}

int Conclude(const std::vector<std::string>& missed) {
  for (const std::string& each : missed) std::cerr << "ridgeline-load: missed: " << each << '\n';
  return missed.empty() ? 0 : kMissedThreshold;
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
    if (app.count("--workload") > 0) workloads = ParseMix(flags.workload, flags.requests);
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
  if (!flags.compared.empty()) {
    const Comparison comparison =
        cli::Require(Compare(flags.compared[0], flags.compared[1], flags.max_slowdown));
    std::cout << (flags.json ? comparison.json : comparison.text) << std::flush;
    return Conclude(comparison.missed);
  }
  flags.replay.max_in_flight = std::isinf(flags.replay.speed) && app.count("--max-in-flight") == 0
                                   ? kInFlightAtFullSpeed
                                   : flags.campaign.max_in_flight;
  // As the server's log gives it.
  flags.metrics =
      std::string(absl::StripSuffix(absl::StripPrefix(flags.metrics, "http://"), "/metrics"));
  std::error_code absent;
  if (std::filesystem::equivalent(flags.report, flags.recording, absent))
    throw Failure("--report would overwrite the recording");
  // Found out now, and not after an hour's test. Appending leaves an earlier report as it is.
  const bool had_report = flags.report.empty() || std::filesystem::exists(flags.report);
  if (!flags.report.empty() && !std::ofstream(flags.report, std::ios::app))
    throw Failure(flags.report, ": ", std::strerror(errno));
  if (!had_report) std::remove(flags.report.c_str());

  const Results results = Test(flags, std::move(workloads));
  std::cout << (flags.json ? AsJson(results) : AsText(results)) << std::flush;
  if (!flags.report.empty() && !(std::ofstream(flags.report) << AsHtml(results) << std::flush))
    throw Failure(flags.report, ": ", std::strerror(errno));
  return Conclude(results.missed);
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
