// ridgeline-load against a real server.
#include <gtest/gtest.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "ridgeline/v1/service.pb.h"
#include "tests/support/serving/process.h"

namespace ridgeline {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

Command Load(const ServerProcess& server, std::vector<std::string> words) {
  words.insert(words.begin(), {"ridgeline-load", "--server", server.address(), "--json"});
  return {words};
}

json Results(const ServerProcess& server, const std::vector<std::string>& words) {
  const Outcome outcome = Execute(Load(server, words));
  EXPECT_EQ(outcome.exit_status, 0) << outcome.err;
  return json::parse(outcome.out);
}

TEST(Load, ItAndTheCommandReachLoopbackPastAProxy) {
  const ServerProcess server({"--demo", "--culler", "cpu"});
  const std::string proxy = "=http://" + FreeAddress();
  for (Command command : {Load(server, {"--workload", "info", "--rate", "20", "--duration", "0.2"}),
                          Command{{"ridgeline", "info", "--server", server.address()}}}) {
    command.environment = {"http_proxy" + proxy, "https_proxy" + proxy, "grpc_proxy" + proxy,
                           "no_proxy=", "no_grpc_proxy="};
    const Outcome outcome = Execute(command);
    EXPECT_EQ(outcome.exit_status, 0) << outcome.err;
  }
}

TEST(Load, AnExerciseOutlivesItsDriversRestart) {
  const ServerProcess server({"--demo", "--culler", "cpu"});
  const json results = Results(server, {"--workload", "exercise", "--batch", "16", "--rate", "400",
                                        "--duration", "2.5", "--timeout", "120"});
  EXPECT_EQ(results["calls"], 1'000);
  EXPECT_EQ(results["errors"], 0) << results["first_errors"];
  const std::string log = server.log();
  EXPECT_EQ(log.find("scene opened"), log.rfind("scene opened"));
}

TEST(Load, TheMixDrivesEveryMethodAndCountsAsTheServerDoes) {
  const ServerProcess server(
      {"--demo", "--culler", "cpu", "--max-queue-wait", "600", "--max-search-bytes", "4MiB"});
  const std::vector<std::string> flags{"--rate", "500",       "--duration", "2",          "--batch",
                                       "16",     "--timeout", "120",        "--workload", "mixed"};
  const json unary = Results(server, flags);
  EXPECT_EQ(unary["calls"], 1'000);
  EXPECT_EQ(unary["errors"], 0) << unary["first_errors"];
  EXPECT_EQ(unary["workloads"].size(), 23);
  EXPECT_EQ(unary["workloads"]["los-ground"]["calls"], 250);
  EXPECT_EQ(server.Metric(R"(ridgeline_queries_total{method="CheckSightMatrix"})"), 100 * 16);
  EXPECT_EQ(server.Metric(R"(ridgeline_queries_total{method="CheckSight"})"), 500 * 16 + 150);

  EXPECT_EQ(Results(server, {"--workload", "route-cost:3,collide-town", "--stream", "--concurrency",
                             "4", "--duration", "0.3"})["errors"],
            0);
  const auto& service = *v1::GetInfoRequest::descriptor()->file()->service(0);
  for (int i = 0; i < service.method_count(); ++i) {
    const std::string& method = service.method(i)->name();
    EXPECT_GT(server.Metric(R"(ridgeline_calls_total{code="OK",method=")" + method + "\"}"), 0)
        << method;
  }
}

TEST(Load, AFreezeIsNotHidden) {
  const ServerProcess server({"--demo", "--culler", "cpu"});
  // So few in flight that the tester itself is held up, as one that hides freezes would be.
  Process load(Load(server, {"--workload", "latency", "--rate", "1000", "--duration", "10",
                             "--max-in-flight", "8"}));
  load.AwaitLog("    3 s");
  const auto start = std::chrono::steady_clock::now();
  server.Signal(SIGSTOP);
  std::this_thread::sleep_for(std::chrono::seconds(1));
  server.Signal(SIGCONT);
  const std::chrono::duration<double, std::milli> stall = std::chrono::steady_clock::now() - start;
  const json result = json::parse(load.Wait().out);
  EXPECT_EQ(result["calls"], 10'000);
  EXPECT_EQ(result["errors"], 0);
  // The hundred calls that were due first waited longest.
  EXPECT_GT(result["p99_ms"], stall.count() - 130);
  EXPECT_LT(result["p99_ms"], stall.count() + 100);
}

TEST(Load, OverloadIsRefusedInBoundedMemoryAndThenPasses) {
  const ServerProcess server(
      {"--demo", "--culler", "none", "--threads", "1", "--max-queue-wait", "0.05"});
  const auto run = [&](std::vector<std::string> words) {
    words.insert(words.end(), {"--workload", "los-high", "--batch", "4096", "--connections", "1",
                               "--timeout", "60"});
    return Results(server, words);
  };
  const double peak = run({"--duration", "1"})["calls_per_s"];
  const json flood = run({"--rate", std::to_string(3 * peak), "--duration", "4", "--metrics",
                          server.metrics_address()});
  EXPECT_GT(flood["errors"], flood["calls"].get<int>() / 10);
  EXPECT_EQ(flood["errors_by_code"], json({{"RESOURCE_EXHAUSTED", flood["errors"]}}));
  EXPECT_GT(flood["timeline"].back()["server_bytes"], 1e7);
  AwaitThat([&] { return server.Metric("ridgeline_held_bytes") == 0; });
  EXPECT_EQ(run({"--rate", std::to_string(peak / 4), "--duration", "1"})["errors"], 0);
}

TEST(Load, AMissedThresholdGivesStatusThreeAndTheReportIsWhole) {
  const ServerProcess server({"--demo", "--culler", "cpu", "--max-items", "100"});
  const Scratch scratch;
  const Outcome missed = Execute(
      Load(server, {"--workload", "latency,los-air", "--rate", "50,100", "--duration", "0.4",
                    "--max-error-share", "0.4", "--report", scratch.Path("report.html")}));
  EXPECT_EQ(missed.exit_status, 3);
  EXPECT_THAT(missed.err, HasSubstr("missed: at 100 calls/s, 20 of 40 calls failed"));
  EXPECT_EQ(json::parse(missed.out)["steps"].size(), 2);
  EXPECT_THAT(ReadFile(scratch.Path("report.html")),
              AllOf(HasSubstr("Latency against load"), HasSubstr("<polyline"),
                    HasSubstr("(max_items)"), Not(HasSubstr("src=")), Not(HasSubstr("href="))));
}

TEST(Load, WhatCannotWorkIsRefusedBeforeItStarts) {
  const auto load = [](std::vector<std::string> words) {
    words.insert(words.begin(), {"ridgeline-load", "--server", FreeAddress()});
    return Execute({words});
  };
  EXPECT_THAT(load({"--workload", "los"}),
              FailsInOneLineWith("\"los\" is no workload; they are los-ground"));
  EXPECT_THAT(load({"--workload", "matrix:0"}), FailsInOneLineWith("positive number"));
  EXPECT_THAT(load({"--workload", "matrix", "--stream"}), FailsInOneLineWith("no streamed form"));
  EXPECT_THAT(load({"--workload", "wire", "--rate", "nan"}), FailsInOneLineWith("--rate"));
  EXPECT_THAT(load({"--workload", "wire", "--sweep"}), FailsInOneLineWith("requires --max-p99-ms"));
  EXPECT_THAT(load({"--workload", "wire", "--report", "/absent/report.html"}),
              FailsInOneLineWith("No such file"));
  EXPECT_THAT(load({"--workload", "wire"}), FailsInOneLineWith("cannot be reached"));
}

}  // namespace
}  // namespace ridgeline
