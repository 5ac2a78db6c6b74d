// ridgeline-server under the kernel's limits on its file descriptors and its memory.
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>
#include <deque>
#include <future>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "tests/support/dice.h"
#include "tests/support/samples/trials.h"
#include "tests/support/serving/process.h"
#include "tests/support/serving/raw_call.h"
#include "tests/support/serving/served_scenes.h"

namespace ridgeline {
namespace {

// What ServerProcess takes for its environment goes to env(1), which can as well run a command.
std::vector<std::string> UnderLimit(const std::string& limit) { return {"prlimit", limit}; }

TEST(Exhaustion, OutOfDescriptorsItSaysSoAndThenAcceptsAgain) {
  const std::string health = FreeAddress();
  const ServerProcess server({"--demo", "--culler", "cpu", "--health", health},
                             UnderLimit("--nofile=256"));
  const Client earlier({.address = server.address()});
  Must(earlier.GetInfo());
  const sockaddr_in address{
      AF_INET, htons(Must(Address::Parse(server.address())).port), {htonl(INADDR_LOOPBACK)}};
  std::vector<int> sockets(300);
  for (int& own : sockets) {
    own = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ASSERT_EQ(connect(own, reinterpret_cast<const sockaddr*>(&address), sizeof(address)), 0);
  }
  AwaitThat([&] { return Fetch(server.metrics_address(), "/livez").status == 503; });
  AwaitThat([&] { return !IsServing(health, "liveness"); });
  EXPECT_EQ(Fetch(server.metrics_address(), "/readyz").status, 503);
  EXPECT_EQ(server.Metric("ridgeline_accepting"), 0);
  EXPECT_TRUE(earlier.GetInfo().ok());

  std::ranges::for_each(sockets, close);
  AwaitThat([&] { return IsServing(health, "liveness"); });
  EXPECT_EQ(Fetch(server.metrics_address(), "/livez").status, 200);
  EXPECT_EQ(server.Ask({"info"}).exit_status, 0);
}

// Asks the demo's server for the most that its limits allow, in a random order.
class Glutton {
 public:
  Glutton(const std::string& address, uint64_t seed)
      : client_({.address = address, .max_attempts = 1}), dice_(seed) {}

  void Feed() {
    const absl::Status status = dice_.OneIn(3) ? AskAtOnce() : PlayScene();
    refusals += absl::StrContains(status.message(), "max_memory_bytes") ? 1 : 0;
    EXPECT_TRUE(status.ok() || absl::IsResourceExhausted(status) ||
                absl::StrContains(status.message(), "busy"))
        << status;
  }

  int refusals = 0;

 private:
  void AddPlace(v1::Points& points, double side_m, double height_m) {
    AddPoint(points, 10'000 + dice_.Between(0, side_m), 10'000 + dice_.Between(0, side_m),
             height_m);
  }

  absl::Status AskAtOnce() {
    if (dice_.OneIn(2)) {
      v1::CheckSightRequest lines;
      lines.set_want_hits(true);
      for (int i = 0; i < 400'000; ++i) {
        for (v1::Points* ends : {lines.mutable_observers(), lines.mutable_targets()})
          AddPlace(*ends, 200, 2);
      }
      return client_.CheckSight(lines).status();
    }
    v1::DetectCollisionsRequest pile;
    for (int i = 0; i < 1'500; ++i) {
      AddPlace(*pile.mutable_entities()->mutable_start()->mutable_positions(), 0, 50);
      pile.mutable_entities()->add_radii_m(1);
    }
    return client_.DetectCollisions(pile).status();
  }

  absl::Status PlayScene() {
    if (scenes_.size() == 3) scenes_.pop_front();
    auto joined = client_.JoinScene(absl::StrCat(dice_.engine()()),
                                    Parse<v1::SceneJoin>("drives_clock: true"));
    if (!joined.ok()) return joined.status();
    v1::SceneRequest request;
    request.set_advance_to_s(0);
    const auto ask = [&](int questions, const char* kind) {
      for (int i = 0; i < questions; ++i)
        *request.add_questions() = Parse<v1::SceneQuestion>(absl::StrCat("name: '", i, "' ", kind));
    };
    switch (dice_.Below(5)) {
      case 0:
        Put(dice_.Whole(300, 2'000), 0, 0, request);
        ask(8, "collisions {}");
        break;
      case 1:
        Put(dice_.Whole(700, 4'000), 500, 0, request);
        ask(2, "sight {}");
        break;
      case 2:
        Put(100'000, 9'000, 20, request);
        ask(2, "sight {}");
        break;
      case 3:
        Put(dice_.Whole(5'000, 100'000), 500, 0, request);
        ask(256, "area {corners {x: 10000 y: 10000} within_m: 2000}");
        break;
      default:
        Litter(dice_.Whole(10'000, 100'000), *request.mutable_edit());
    }
    const absl::StatusOr<SceneNews> news =
        scenes_.emplace_back(*std::move(joined))->Send(std::move(request));
    if (!news.ok()) return news.status();
    for (const v1::QuestionError& error : news->ticks.at(0).errors())
      return {static_cast<absl::StatusCode>(error.code()), error.error()};
    return absl::OkStatus();
  }

  void Put(int entities, double side_m, double range_m, v1::SceneRequest& request) {
    for (int id = 0; id < entities; ++id) {
      v1::SceneEntity& entity = *request.add_entities();
      entity.set_id(id);
      entity.set_radius_m(1);
      if (range_m > 0) entity.set_sensor_range_m(range_m);
      v1::EntityMotion& motion = *request.add_motions();
      motion.set_id(id);
      motion.mutable_position()->set_x(10'000 + dice_.Between(0, side_m));
      motion.mutable_position()->set_y(10'000 + dice_.Between(0, side_m));
      motion.mutable_position()->set_z(3'000);
      motion.mutable_velocity_m_per_s()->set_x(1);
    }
  }

  void Litter(int wrecks, v1::WorldEdit& edit) {
    for (int i = 0; i < wrecks; ++i) {
      v1::NewFeature& wreck = *edit.add_put_features();
      wreck.set_id(std::to_string(i));
      wreck.set_feature_class(v1::FEATURE_CLASS_OBSTACLE);
      wreck.set_shape(v1::FEATURE_SHAPE_CIRCLE);
      wreck.set_width_m(6);
      wreck.set_height_m(2);
      AddPlace(*wreck.add_paths()->mutable_points(), 9'000, 0);
    }
  }

  const Client client_;
  Dice dice_;
  std::deque<std::unique_ptr<LiveScene>> scenes_;
};

TEST(Exhaustion, TheCostliestRequestsInAnyOrderStayUnderAMemoryCap) {
#ifdef RIDGELINE_SANITIZED
  GTEST_SKIP() << "a sanitizer's shadow memory is over any cap";
#endif
  constexpr size_t kCap = size_t{1} << 30;
  const ServerProcess server({"--demo", "--culler", "cpu", "--threads", "2"},
                             UnderLimit(absl::StrCat("--data=", kCap)));
  const double budget = server.Metric(R"(ridgeline_limit{limit="max_memory_bytes"})");
  EXPECT_THAT(budget, testing::AllOf(testing::Gt(0.4 * kCap), testing::Le(0.5 * kCap)));
  const auto gorge = [&](uint64_t seed) {
    Glutton glutton(server.address(), seed);
    for (int i = 0; i < 10; ++i) glutton.Feed();
    return glutton.refusals;
  };
  auto other = std::async(std::launch::async, gorge, ~TestSeed());
  EXPECT_GT(gorge(TestSeed()) + other.get(), 0);
  EXPECT_THAT(server.Metric("ridgeline_memory_peak_bytes"),
              testing::AllOf(testing::Gt(budget / 2), testing::Le(budget)));
  AwaitThat([&] {
    return std::ranges::all_of(kMemoryUses, [&](const char* use) {
      return server.Metric(absl::StrCat("ridgeline_memory_bytes{use=\"", use, "\"}")) == 0;
    });
  });
}

}  // namespace

}  // namespace ridgeline
