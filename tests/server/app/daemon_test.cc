// ridgeline-server as an operator meets it: settings, the log, ports and signals.
#include <gtest/gtest.h>
#include <httplib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <atomic>
#include <csignal>
#include <nlohmann/json.hpp>
#include <sstream>

#include "absl/strings/str_replace.h"
#include "engine/limits.h"
#include "tests/support/serving/keys.h"
#include "tests/support/serving/process.h"
#include "tests/support/serving/raw_call.h"

namespace ridgeline {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Daemon : public testing::Test {
 protected:
  std::string Plain(const std::string& name, double height_m) const {
    return WriteRaster(
        scratch_.Path(name),
        {100, 100, {500'000, 10, 0, 1'000, 0, -10}, "EPSG:32631", [=](double, double) {
           return height_m;
         }});
  }
  std::string Database(const std::string& name, double height_m) const {
    EXPECT_EQ(Execute({{"ridgeline-import", "--terrain", Plain("source.tif", height_m), "--output",
                        scratch_.Path(name)}})
                  .exit_status,
              0);
    return scratch_.Path(name);
  }
  static std::string Height(const ServerProcess& server) {
    return server.Ask({"elevation"}, "x,y\n500500,500\n").out;
  }

  Scratch scratch_;
  const std::string plain_ = Plain("plain.tif", 100);
};

TEST_F(Daemon, IsLiveButNotReadyWhileLoadingAndCanBeStoppedThen) {
  const std::string never_written = scratch_.Path("slow.rdb");
  ASSERT_EQ(mkfifo(never_written.c_str(), 0600), 0);
  const std::string metrics = FreeAddress();
  const std::string health = FreeAddress();
  Process server({{"ridgeline-server", "--database", never_written, "--listen", "127.0.0.1:0",
                   "--metrics", metrics, "--health", health}});
  server.AwaitLog("live, and not yet ready");
  EXPECT_EQ(Fetch(metrics, "/livez").status, 200);
  EXPECT_EQ(Fetch(metrics, "/readyz").status, 503);
  EXPECT_EQ(ValueOf("ridgeline_ready", Fetch(metrics, "/metrics").body), 0);
  EXPECT_TRUE(IsServing(health, "liveness"));
  EXPECT_FALSE(IsServing(health));
  EXPECT_EQ(server.Terminate().exit_status, 0);
}

TEST_F(Daemon, GoesOnAnsweringWhileItWithdrawsAndThenExitsZero) {
  ServerProcess server({"--terrain", plain_, "--culler", "cpu", "--drain-delay", "4"});
  EXPECT_EQ(Fetch(server.metrics_address(), "/readyz").status, 200);
  server.Signal(SIGTERM);
  AwaitThat([&] { return Fetch(server.metrics_address(), "/readyz").status == 503; });
  EXPECT_THAT(Height(server), HasSubstr("ok,100"));
  EXPECT_EQ(server.Wait().exit_status, 0);
}

TEST_F(Daemon, ReloadsUnderLoadWithNoFailedCallAndKeepsWhatItHasIfTheFileIsBad) {
  const std::string higher = ReadFile(Database("higher.rdb", 200));
  const std::string database = Database("world.rdb", 100);
  const std::string lower = ReadFile(database);
  ServerProcess server({"--database", database, "--culler", "gpu", "--gpu-timeout", "10"});
  Process load({{"ridgeline-load", "--server", server.address(), "--workload", "mixed", "--batch",
                 "100", "--concurrency", "8", "--duration", "120", "--timeout", "60", "--json"}});
  load.AwaitLog("in flight");
  auto reload = [&, times = size_t{0}](const std::string& bytes) mutable {
    const char* calls = R"(ridgeline_calls_total{code="OK",method="CheckSight"})";
    scratch_.Write("world.rdb", bytes);  // in place, as cp does
    server.Signal(SIGHUP);
    server.AwaitLogCount("terrain_hash=", 1 + ++times);
    const double before = server.Metric(calls);
    AwaitThat([&] { return server.Metric(calls) > before + 50; });
    return Height(server);
  };

  EXPECT_THAT(reload(higher.substr(0, higher.size() / 2)), HasSubstr("ok,100"));
  EXPECT_THAT(server.AwaitLog("reload failed"), HasSubstr("world.rdb: is truncated"));
  EXPECT_EQ(server.Metric("ridgeline_last_reload_succeeded"), 0);
  EXPECT_THAT(reload(higher), HasSubstr("ok,200"));
  EXPECT_THAT(reload(lower), HasSubstr("ok,100"));
  EXPECT_EQ(server.Metric("ridgeline_last_reload_succeeded"), 1);

  const json result = json::parse(load.Terminate().out);
  EXPECT_EQ(result["errors"], 0) << result["first_errors"];
  EXPECT_EQ(result["missed"], json({"the test was interrupted"}));
  EXPECT_EQ(result["terrain_hashes"].size(), 2);
  AwaitThat([&] { return server.Metric("ridgeline_terrains") == 1; });
  EXPECT_EQ(server.Terminate().exit_status, 0);
}

TEST_F(Daemon, RefusesToListenOffLoopbackWithoutTlsOrLeave) {
  for (const char* everywhere : {"0.0.0.0:0", "0:0"}) {
    EXPECT_THAT(StartServer({"--demo", "--listen", everywhere}),
                FailsInOneLineWith("or else --allow-plaintext"));
  }
  EXPECT_THAT(StartServer({"--demo", "--listen", "0.0.0.0:0", "--allow-plaintext-monitoring"}),
              FailsInOneLineWith("--listen 0.0.0.0:0 can be reached"));
  for (const char* flag : {"--metrics", "--health"})
    EXPECT_THAT(StartServer({"--demo", flag, "0.0.0.0:0"}),
                FailsInOneLineWith("--allow-plaintext-monitoring"));
  EXPECT_THAT(StartServer({"--demo", "--token-file", ""}), FailsInOneLineWith("needs a file"));
  EXPECT_THAT(StartServer({"--demo", "--tls-client-ca", plain_}),
              FailsInOneLineWith("requires --tls-cert"));

  // These get past the guard, to the missing file.
  const Keys keys;
  const auto is_let_through = FailsInOneLineWith("absent.rdb: No such file");
  EXPECT_THAT(
      StartServer({"--database", "absent.rdb", "--listen", "0.0.0.0:0", "--allow-plaintext"}),
      is_let_through);
  EXPECT_THAT(StartServer({"--database", "absent.rdb", "--listen", "0.0.0.0:0", "--tls-cert",
                           keys.Certificate("server"), "--tls-key", keys.Key("server")}),
              is_let_through);
}

TEST_F(Daemon, NoCrsMakesItDownloadAGrid) {
  std::atomic<int> downloads = 0;
  httplib::Server grids;
  grids.set_logger([&](const auto& /*request*/, const auto& /*response*/) { ++downloads; });
  const std::string endpoint =
      "http://127.0.0.1:" + std::to_string(grids.bind_to_any_port("127.0.0.1"));
  const std::jthread serving([&] { grids.listen_after_bind(); });
  const std::string england = WriteRaster(
      scratch_.Path("england.tif"),
      {100, 100, {550'000, 100, 0, 5'800'000, 0, -100}, "EPSG:32630", [](double, double) {
         return 50;
       }});
  // The best way to the British grid needs a file that Debian does not ship.
  EXPECT_THAT(ServerProcess({"--terrain", england, "--culler", "cpu"},
                            {"PROJ_NETWORK=ON", "PROJ_NETWORK_ENDPOINT=" + endpoint,
                             "PROJ_USER_WRITABLE_DIRECTORY=" + scratch_.Path("")})
                  .Ask({"elevation", "--crs", "EPSG:27700"}, "x,y\n387000,267000\n")
                  .out,
              HasSubstr("ok,50"));
  grids.stop();
  EXPECT_EQ(downloads, 0);
}

TEST_F(Daemon, ItsJsonLogHoldsNoSecretEvenWhenGrpcTracesHeaders) {
  const Keys keys;
  const std::string tokens = keys.WriteTokens(kToken);
  const std::string address = FreeAddress();
  const std::string awkward = scratch_.Path("a \"b\"\n\xFF.tif");
  std::filesystem::copy(plain_, awkward);
  Process server({{"ridgeline-server", "--terrain", awkward, "--culler", "cpu", "--listen", address,
                   "--metrics", "127.0.0.1:0", "--log-format", "json", "--token-file", tokens,
                   "--tls-cert", keys.Certificate("server"), "--tls-key", keys.Key("server")},
                  "",
                  {"GRPC_VERBOSITY=debug", "GRPC_TRACE=all"}});
  server.AwaitLog(R"("message":"serving")");
  const auto ask = [&](const char* token) {
    return Execute({{"ridgeline", "info", "--server", address, "--tls-ca", keys.Certificate("ca"),
                     "--token-file", scratch_.Write("token", token)}});
  };
  EXPECT_EQ(ask(kToken).exit_status, 0);
  EXPECT_THAT(ask(kOtherToken), FailsInOneLineWith("the token is not one of this server's"));
  keys.WriteTokens(kOtherToken);
  std::filesystem::remove(awkward);
  server.Signal(SIGHUP);
  server.AwaitLog("reload failed");
  EXPECT_EQ(ask(kOtherToken).exit_status, 0);
  EXPECT_EQ(ask(kToken).exit_status, 1);

  const std::string log = server.Terminate().err;
  EXPECT_THAT(log, AllOf(Not(HasSubstr("GRPC_ALLOW_TRUE_BINARY")), Not(HasSubstr("0123456789")),
                         Not(HasSubstr("9876543210")), Not(HasSubstr("PRIVATE"))));
  std::map<std::string, json> events;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    const json event = json::parse(line);
    EXPECT_THAT(event.at("time").get<std::string>(),
                testing::MatchesRegex("20..-..-..T..:..:..\\....Z"));
    events[event.at("message")] = event;
  }
  EXPECT_EQ(events["serving"]["address"], address);
  EXPECT_TRUE(events["serving"]["threads"].is_number_integer());
  EXPECT_EQ(events["reload failed; the old terrain stays"]["level"], "error");
  EXPECT_THAT(events["reload failed; the old terrain stays"]["error"].get<std::string>(),
              HasSubstr("a \"b\"\n"));
}

TEST_F(Daemon, TakesSettingsFromAFileAndAFlagWins) {
  scratch_.Write(
      "town.geojson",
      R"({"type": "Polygon", "coordinates": [[[3.001, 0.001], [3.002, 0.001], [3.002, 0.002], [3.001, 0.001]]]})");
  const std::string settings = scratch_.Write("server.toml", R"(
    terrain = ["plain.tif"]  # beside this file
    fill-voids = true
    demo = false
    culler = "none"
    threads = 3
    max_items = 1_000
    max-held-bytes = "64 MiB"
    max-queue-wait = 0.5
    [[features]]
    files = ["town.geojson"]
    feature-class = "forest")");
  const json info =
      json::parse(ServerProcess({"--config", settings, "--threads=5"}).Ask({"info", "--json"}).out);
  EXPECT_EQ(info["threads"], 5);
  EXPECT_EQ(info["culler"]["kind"], "none");
  EXPECT_EQ(info["limits"]["max_items"], "1000");
  EXPECT_EQ(info["limits"]["max_held_bytes"], "67108864");
  EXPECT_EQ(info["limits"]["max_queue_wait_s"], 0.5);
  EXPECT_EQ(info["terrain"]["features"][0]["feature_class"], "FEATURE_CLASS_FOREST");
  EXPECT_THAT(ServerProcess({"--config", settings, "--database", Database("other.rdb", 7)})
                  .Ask({"info"})
                  .out,
              HasSubstr("features   none"));
  EXPECT_THAT(StartServer({"--config", RIDGELINE_ROOT "/deploy/systemd/server.toml"}),
              FailsInOneLineWith("/var/lib/ridgeline/world.rdb"));
}

TEST_F(Daemon, AMistakeInTheSettingsIsNamedWithItsLine) {
  const std::map<std::string, const char*> mistakes{
      {"treads = 2", "bad.toml:2: \"treads\" is no setting"},
      {"threads = 0", "bad.toml:2: --threads"},
      {"culler = cpu", "bad.toml:2: is not TOML"},
      {"max-queue-wait = nan", "bad.toml:2: --max-queue-wait: \"nan\" is not a number"},
      {"max-held-bytes = '1 cubit'", "is not a size from 1KiB to 1024GiB"},
      {"max-items = 2.5", "is not a whole number"},
      {"allow-plaintext = 'false'", "bad.toml:2: allow-plaintext must be true or false"},
      {"token-file = ''", "bad.toml:2: token-file must be"},
      {"token-file = []", "bad.toml:2: token-file must be"},
      {"[tls]\ncert = 'a'", "bad.toml:2: there are no sections"},
      {"max-items = 1\nmax_items = 2", "is set twice"},
      {"layer = 'roads'", "belongs in a [[features]] table"},
      {"[[features]]\nfiles = 'a'\ntoken-file = 'b'", "bad.toml:4: token-file must come before"}};
  for (const auto& [text, error] : mistakes) {
    const Outcome outcome =
        StartServer({"--config", scratch_.Write("bad.toml", "terrain = 'absent.tif'\n" + text)});
    EXPECT_THAT(outcome, FailsInOneLineWith(error));
    EXPECT_EQ(outcome.exit_status, 2);
  }
  EXPECT_THAT(StartServer({"--config", "absent.toml"}),
              FailsInOneLineWith("absent.toml: cannot be read"));
}

TEST_F(Daemon, EveryLimitCanBeSetAndIsReportedAndDocumented) {
  const std::string manual = ReadFile(RIDGELINE_ROOT "/docs/limits.md");
  std::vector<std::string> flags{"--terrain", plain_, "--culler", "cpu"};
  std::map<std::string, double> values;
  ForEachLimit([&](const auto& limit) {
    std::string flag = "--" + absl::StrReplaceAll(limit.name, {{"_", "-"}});
    if (flag.ends_with("-s")) flag.resize(flag.size() - 2);
    EXPECT_THAT(manual, HasSubstr("`" + flag + "`"));
    const size_t value = static_cast<size_t>(Limits().*limit.value) + 1;
    values[limit.name] = static_cast<double>(value);
    flags.insert(flags.end(), {flag, std::to_string(value)});
  });
  const ServerProcess server(flags);
  const json reported = json::parse(server.Ask({"info", "--json"}).out)["limits"];
  EXPECT_EQ(reported.size(), values.size());
  for (const auto& [name, value] : values) {
    const json& given = reported.at(name);
    EXPECT_EQ(given.is_string() ? std::stod(given.get<std::string>()) : given.get<double>(), value)
        << name;
    EXPECT_EQ(server.Metric("ridgeline_limit{limit=\"" + name + "\"}"), value);
  }
}

TEST_F(Daemon, TellsSystemdWhenItIsReady) {
  sockaddr_un address{.sun_family = AF_UNIX};
  scratch_.Path("notify").copy(address.sun_path, sizeof(address.sun_path) - 1);
  const int listener = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  ASSERT_EQ(bind(listener, reinterpret_cast<sockaddr*>(&address), sizeof(address)), 0);
  ServerProcess({"--terrain", plain_, "--culler", "cpu"},
                {"NOTIFY_SOCKET=" + scratch_.Path("notify")})
      .Terminate();
  for (const char* expected : {"READY=1", "STOPPING=1"}) {
    std::array<char, 64> heard{};
    recv(listener, heard.data(), heard.size() - 1, MSG_DONTWAIT);
    EXPECT_STREQ(heard.data(), expected);
  }
  close(listener);
}

}  // namespace
}  // namespace ridgeline
