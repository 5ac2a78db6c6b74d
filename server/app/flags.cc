#include "server/app/flags.h"

#include <CLI/CLI.hpp>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/quoted.h"

namespace ridgeline {
namespace {

// CLI11's own range lets NaN through.
void AddReal(CLI::App& app, const std::string& flag, const char* unit, double& value, double least,
             double most, const char* help) {
  const auto set = [=, &value](const std::string& text) {
    if (absl::SimpleAtod(text, &value) && value >= least && value <= most) return;
    throw CLI::ValidationError(
        flag, absl::StrFormat("%s is not a number from %g to %g", Quoted(text), least, most));
  };
  app.add_option_function<std::string>(flag, set, help)
      ->type_name(unit)
      ->default_str(absl::StrCat(value));
}

std::string AsSize(size_t bytes) {
  for (const auto& [unit, bits] : {std::pair("GiB", 30), {"MiB", 20}, {"KiB", 10}}) {
    if (bytes > 0 && bytes % (size_t{1} << bits) == 0) return absl::StrCat(bytes >> bits, unit);
  }
  return absl::StrCat(bytes);
}

// NaN if it is not one. Kubernetes leaves out the B.
double ReadSize(const std::string& text) {
  const std::map<std::string, double> units{
      {"", 1}, {"k", 1e3}, {"m", 1e6}, {"g", 1e9}, {"ki", 0x1p10}, {"mi", 0x1p20}, {"gi", 0x1p30}};
  const size_t end = text.find_last_of("0123456789") + 1;
  const std::string suffix = absl::AsciiStrToLower(absl::StripAsciiWhitespace(text.substr(end)));
  const auto unit = units.find(std::string(absl::StripSuffix(suffix, "b")));
  double number = 0;
  if (unit == units.end() || !absl::SimpleAtod(text.substr(0, end), &number)) return NAN;
  return std::round(number * unit->second);
}

std::string FlagFor(const char* limit) {
  return "--" + absl::StrReplaceAll(absl::StripSuffix(limit, "_s"), {{"_", "-"}});
}

void AddLimit(CLI::App& app, const NamedLimit<double>& limit, Limits& limits) {
  AddReal(app, FlagFor(limit.name), "SECONDS", limits.*limit.value, limit.least, limit.most,
          limit.meaning);
}

CLI::Option* AddCount(CLI::App& app, const std::string& flag, size_t& value, size_t least,
                      size_t most, const char* help) {
  const bool is_size = flag.ends_with("-bytes");
  const auto spell = [is_size](size_t count) {
    return is_size ? AsSize(count) : absl::StrCat(count);
  };
  const auto set = [=, &value](const std::string& text) {
    double count = NAN;
    if (is_size) count = ReadSize(text);
    if ((!is_size && !absl::SimpleAtod(text, &count)) || count != std::round(count) ||
        count < static_cast<double>(least) || count > static_cast<double>(most)) {
      throw CLI::ValidationError(
          flag, absl::StrFormat("%s is not a %s from %s to %s", Quoted(text),
                                is_size ? "size" : "whole number", spell(least), spell(most)));
    }
    value = static_cast<size_t>(count);
  };
  return app.add_option_function<std::string>(flag, set, help)
      ->type_name(is_size ? "SIZE" : "N")
      ->default_str(spell(value));
}

void AddLimit(CLI::App& app, const NamedLimit<size_t>& limit, Limits& limits) {
  AddCount(app, FlagFor(limit.name), limits.*limit.value, limit.least, limit.most, limit.meaning);
}

// An empty name, as from a variable that is not set, must not switch a guard off.
CLI::Option* AddFile(CLI::App& app, const char* flag, std::string& path, const char* help) {
  const auto set = [flag, &path](const std::string& given) {
    if (given.empty()) throw CLI::ValidationError(flag, "needs a file's name");
    path = given;
  };
  return app.add_option_function<std::string>(flag, set, help)->type_name("FILE");
}

void AddAccessFlags(CLI::App& app, ServerFlags& flags) {
  app.option_defaults()->group("Ports and access");
  const auto add_port = [&app](const char* flag, std::string& address, const char* help) {
    app.add_option(flag, address, help)->type_name("HOST:PORT")->capture_default_str();
  };
  add_port("--listen", flags.listen, "Where to serve gRPC");
  add_port("--metrics", flags.metrics, "Where to serve /metrics, /livez, /readyz and the console");
  app.add_flag("--no-console", flags.omits_console, "Leave the browser console off that port");
  add_port("--health", flags.health, "Where to serve gRPC's health service alone, open to all");
  AccessFiles& files = flags.access;
  CLI::Option* certificate =
      AddFile(app, "--tls-cert", files.certificate, "The server's certificate chain, in PEM");
  certificate->needs(AddFile(app, "--tls-key", files.key, "Its private key")->needs(certificate));
  AddFile(app, "--tls-client-ca", files.client_ca, "Admit only clients certified by these")
      ->needs(certificate);
  AddFile(app, "--token-file", files.tokens, "Admit only calls with one of these bearer tokens");
  app.add_flag("--allow-plaintext", flags.allows_plaintext,
               "Let any port be off loopback without TLS");
  app.add_flag("--allow-plaintext-monitoring", flags.allows_plaintext_monitoring,
               "The same, for --metrics and --health alone");
}

void AddWatchingFlags(CLI::App& app, ServerFlags& flags) {
  app.option_defaults()->group("Watching calls");
  AddReal(app, "--slow-call-ms", "MS", flags.slow_call_ms, 0, 1e9,
          "Log each call that takes this long, with its client and its stages");
  AddFile(app, "--record", flags.record, "Keep clients' requests, for ridgeline-load --replay");
  AddCount(app, "--max-record-bytes", flags.max_record_bytes, 1'024, size_t{1} << 50,
           "The recording ends at this size");
}

void AddEngineFlags(CLI::App& app, ServerFlags& flags) {
  app.option_defaults()->group("Culling and threads");
  EngineOptions& engine = flags.engine;
  app.add_option_function<std::string>(
         "--culler", [&engine](const std::string& mode) { engine.culler = CullerModes().at(mode); },
         "It changes speed, never answers. The default, auto, measures which is faster")
      ->check(CLI::IsMember(CullerModes()))
      ->type_name("CULLER");
  app.add_option("--gpu-device", flags.engine.gpu_device,
                 "An EGL device, as ridgeline-gpu-check numbers them")
      ->type_name("N");
  app.add_option("--gpu-ground-mb", engine.gpu_ground_mb,
                 "The most ground to put on the GPU; lines over the rest are culled on the CPU")
      ->check(CLI::Range(1, 1 << 20))
      ->type_name("MB")
      ->capture_default_str();
  AddReal(app, "--gpu-timeout", "SECONDS", engine.gpu_timeout_s, 0.01, 10,
          "A GPU that takes longer over a batch has hung");
  AddReal(app, "--gpu-retry", "SECONDS", engine.gpu_retry_s, 0.01, 86'400,
          "When to try a failed GPU again; it doubles each time, up to 32 times");
  AddReal(app, "--spot-check", "SHARE", engine.pipeline.spot_check_share, 0, 1,
          "Of culled answers, the share that is tested exactly as well");
  app.add_option("--threads", engine.pipeline.threads, "Threads in the CPU pool")
      ->check(CLI::Range(1, 1024))
      ->type_name("N")
      ->capture_default_str();
}

}  // namespace

void AddServerFlags(CLI::App& app, ServerFlags& flags) {
  app.description("Loads terrain once, and answers batched queries about it over gRPC.");
  app.footer(
      "SIGHUP reads the world, certificates and tokens again. SIGTERM drains and exits.\n\n"
      "Examples:\n"
      "  ridgeline-server --demo\n"
      "  ridgeline-server --terrain N42E001.hgt.zip --fill-voids --features andorra.osm.pbf\n"
      "  ridgeline-server --database andorra.rdb\n"
      "  ridgeline-server --config /etc/ridgeline/server.toml");
  app.add_flag("--map-database", flags.world.maps_database,
               "Read the ground of --database as it is needed, however small it is");
  app.add_option("--database-cache-mb", flags.world.database_cache_mb,
                 "The most of that ground to keep in memory; if all fits, it is read at once")
      ->check(CLI::Range(1, 1 << 30))
      ->type_name("MB");
  AddReal(app, "--drain-delay", "SECONDS", flags.drain_delay_s, 0, 3'600,
          "After SIGTERM, how long to go on serving while not ready");
  AddReal(app, "--drain-time", "SECONDS", flags.drain_s, 0, 3'600,
          "How long calls under way then have to finish");
  AddAccessFlags(app, flags);
  AddWatchingFlags(app, flags);
  AddEngineFlags(app, flags);
  app.option_defaults()->group("Limits");
  ForEachLimit([&](const auto& limit) { AddLimit(app, limit, flags.engine.pipeline.limits); });
}

}  // namespace ridgeline
