#include <httplib.h>

#include <optional>
#include <string>

#include "tests/support/serving/process.h"

namespace ridgeline {
namespace {

using testing::HasSubstr;

const std::vector<std::string> kDemo{"--demo", "--culler", "cpu"};

Command Skirmish(const std::string& address, const std::string& side,
                 const std::string& speed = "0") {
  return {{"ridgeline-skirmish", "--server", address, "--side", side, "--speed", speed}};
}

std::string From(const std::string& text, const std::string& words) {
  return text.substr(text.find(words));
}

TEST(ScenePrograms, TwoProcessesHearWhatOneThatPlaysBothSidesDoes) {
  const ServerProcess server(kDemo);
  const Outcome alone = Execute(Skirmish(server.address(), "both"));
  EXPECT_EQ(alone.exit_status, 0) << alone.err;
  for (const char* event :
       {" sees ", " loses ", "1 hits 101", "1 comes clear of 101", " enters ", " leaves "}) {
    EXPECT_THAT(alone.out, HasSubstr(event));
  }
  Process blue(Skirmish(server.address(), "blue"));
  Process red(Skirmish(server.address(), "red"));
  EXPECT_EQ(blue.Wait().out, alone.out);
  EXPECT_EQ(red.Wait().out, alone.out);
}

TEST(ScenePrograms, KillingTheServerChangesNothingInTheEnd) {
  std::optional<ServerProcess> server(std::in_place, kDemo);
  const std::string address = server->address();
  const Outcome unbroken = Execute(Skirmish(address, "both"));
  Process blue(Skirmish(address, "blue", "2"));
  Process red(Skirmish(address, "red"));
  // By then the smoke has been laid, and the collision is still to come.
  blue.AwaitOutput(" enters ");
  server.reset();
  Process again({{"ridgeline-server", "--demo", "--culler", "cpu", "--listen", address, "--metrics",
                  "127.0.0.1:0"}});
  for (Process* side : {&blue, &red}) {
    const Outcome outcome = side->Wait();
    EXPECT_EQ(outcome.exit_status, 0) << outcome.err;
    EXPECT_EQ(From(outcome.out, "at the end"), From(unbroken.out, "at the end"));
    EXPECT_THAT(outcome.out, HasSubstr(From(unbroken.out, "1 comes clear of 101").substr(0, 50)));
  }
  // The run must really have been finished by the second server.
  const std::string url = again.AwaitLog("metrics=http://");
  const httplib::Result metrics =
      httplib::Client("http://" + url.substr(0, url.find('/'))).Get("/metrics");
  ASSERT_TRUE(metrics);
  EXPECT_THAT(metrics->body, testing::ContainsRegex("scene_tick_duration_seconds_count [1-9]"));
}

TEST(ScenePrograms, TheCommandSeesASceneAndTheServerStopsUnderIt) {
  ServerProcess server({"--demo", "--culler", "cpu", "--max-scenes", "1"});
  const std::vector<std::string> list{"features", "--class", "smoke", "--scene", "skirmish"};
  EXPECT_THAT(server.Ask(list), FailsInOneLineWith("no scene \"skirmish\""));
  Process sides(
      {{"ridgeline-skirmish", "--server", server.address(), "--speed", "20", "--ticks", "100000"}});
  sides.AwaitOutput(" enters ");
  EXPECT_THAT(server.Ask(list).out, HasSubstr("red smoke,smoke,"));
  EXPECT_THAT(Execute({{"ridgeline-skirmish", "--server", server.address(), "--scene", "second"}}),
              FailsInOneLineWith("max_scenes"));
  EXPECT_EQ(server.Terminate().exit_status, 0);
}

}  // namespace
}  // namespace ridgeline
