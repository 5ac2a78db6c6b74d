// What is in deploy/prometheus and deploy/grafana, with Debian's Prometheus.
#include <gtest/gtest.h>
#include <httplib.h>

#include <nlohmann/json.hpp>
#include <regex>
#include <set>

#include "absl/strings/str_replace.h"
#include "tests/support/serving/keys.h"
#include "tests/support/serving/process.h"

namespace ridgeline {
namespace {

using nlohmann::json;
using testing::HasSubstr;

constexpr const char* kPromtool = RIDGELINE_ROOT "/build/tools/usr/bin/promtool";

std::string Deployed(const std::string& name) { return RIDGELINE_ROOT "/deploy/" + name; }

std::set<std::string> Matches(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1),
          std::sregex_token_iterator()};
}

class Prometheus : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(kPromtool)) GTEST_SKIP() << "./run test unpacks Prometheus";
  }

  bool HasData(const std::string& query) const {
    const httplib::Result reply = httplib::Client("http://" + address_)
                                      .Post("/api/v1/query", httplib::Params{{"query", query}});
    if (!reply || reply->status == 503) return false;
    const json answer = json::parse(reply->body);
    EXPECT_EQ(answer["status"], "success") << query << answer;
    return std::ranges::any_of(answer.at("data").at("result"),
                               [](const json& series) { return series["value"][1] != "NaN"; });
  }

  const std::string address_ = FreeAddress();
  const std::string alerts_ = ReadFile(Deployed("prometheus/alerts.yml"));
};

TEST_F(Prometheus, EveryAlertPassesItsTestAndIsInTheRunbook) {
  const Outcome tested =
      Execute({{kPromtool, "test", "rules", Deployed("prometheus/alerts_test.yml")}});
  EXPECT_EQ(tested.exit_status, 0) << tested.out << tested.err;
  const std::set<std::string> names = Matches(alerts_, "- alert: (\\w+)");
  EXPECT_EQ(names,
            Matches(ReadFile(Deployed("prometheus/alerts_test.yml")), "- alertname: (\\w+)"));
  EXPECT_EQ(names, Matches(ReadFile(RIDGELINE_ROOT "/docs/runbook.md"), "## (Ridgeline\\w+)"));
}

TEST_F(Prometheus, EveryQueryOfTheDashboardHasDataFromAServerUnderLoad) {
  const Keys keys;
  const ServerProcess server({"--demo", "--culler", "cpu", "--max-search-bytes", "4MiB",
                              "--tls-cert", keys.Certificate("server"), "--tls-key",
                              keys.Key("server")});
  const Scratch scratch;
  scratch.Write("alerts.yml", alerts_);
  const std::string settings =
      absl::StrReplaceAll(ReadFile(Deployed("prometheus/prometheus.yml")),
                          {{"ridgeline:9464", server.metrics_address()},
                           {"scrape_interval: 5s", "scrape_interval: 1s"}});
  const Process prometheus(
      {{RIDGELINE_ROOT "/build/tools/usr/bin/prometheus",
        "--config.file=" + scratch.Write("prometheus.yml", settings),
        "--storage.tsdb.path=" + scratch.Path("data"), "--web.listen-address=" + address_}});
  const Process load(
      {{"ridgeline-load", "--server", server.address(), "--tls-ca", keys.Certificate("ca"),
        "--workload", "mixed", "--batch", "256", "--concurrency", "2", "--duration", "120"}});
  AwaitThat([&] {
    return HasData("count_over_time((ridgeline_scene_tick_duration_seconds_count > 4)[1m:1s]) > 3");
  });

  int queries = 0;
  const json dashboard = json::parse(ReadFile(Deployed("grafana/dashboards/ridgeline.json")));
  for (const json& panel : dashboard["panels"]) {
    for (const json& target : panel.value("targets", json::array())) {
      const std::string query = absl::StrReplaceAll(target["expr"].get<std::string>(),
                                                    {{"$job", "ridgeline"},
                                                     {"$instance", server.metrics_address()},
                                                     {"$__rate_interval", "20s"}});
      EXPECT_TRUE(HasData(query)) << panel["title"] << ": " << query;
      ++queries;
    }
  }
  EXPECT_GT(queries, 30);
  EXPECT_FALSE(HasData("ridgeline_misspelt"));
  for (const std::string& series : Matches(alerts_, R"((ridgeline_\w+(\{[^}]*\})?))"))
    EXPECT_TRUE(
        HasData(absl::StrReplaceAll(series, {{"%q", "'" + server.metrics_address() + "'"}})))
        << series;
  EXPECT_THAT(Fetch(address_, "/api/v1/rules").body, HasSubstr("RidgelineWrongAnswer"));

  const std::string page = server.Scrape();
  const Outcome linted = Execute({{kPromtool, "check", "metrics"}, page});
  EXPECT_EQ(linted.exit_status, 0) << linted.err;
  const std::string manual = ReadFile(RIDGELINE_ROOT "/docs/monitoring.md");
  for (const std::string& name : Matches(page, "# TYPE (\\w+)"))
    EXPECT_THAT(manual, HasSubstr("`" + name + "`"));
}

}  // namespace
}  // namespace ridgeline
