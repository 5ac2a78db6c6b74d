// The client library, with connections that break at the worst moments.
#include <future>

#include "absl/strings/str_cat.h"
#include "tests/support/serving/relay.h"
#include "tests/support/serving/served_scenes.h"

namespace ridgeline {
namespace {

using namespace std::chrono_literals;
using enum absl::StatusCode;

class SceneRecovery : public testing::Test {
 protected:
  int port() const { return served_->rpc->address().port; }
  static Client Through(const Relay& relay, std::chrono::milliseconds timeout = 60s) {
    return Client({.address = relay.address(), .timeout = timeout});
  }
  void Restart(const std::shared_ptr<const World>& world = Farm(), const Limits& limits = {}) {
    for (Relay* relay : {&first_, &second_}) relay->Cut(0);
    served_.emplace(world);
    served_->Restart({.limits = limits});
    for (Relay* relay : {&first_, &second_}) relay->Cut(port());
  }
  static std::future<SceneNews> Begin(LiveScene& member, const std::string& request) {
    return std::async(std::launch::async, [&member, request] { return Say(member, request); });
  }
  int FeaturesInScene() const {
    return Must(served_->Connect().InScene("test").ListFeatures({})).features_size();
  }

  std::optional<Served> served_{std::in_place, Farm()};
  Relay first_{port()};
  Relay second_{port()};
};

TEST_F(SceneRecovery, AMemberThatWasCutOffKeepsItsEntitiesAndHearsWhatItMissed) {
  const auto driver = Join(Through(first_), "drives_clock: true");
  const auto other = Join(Through(second_), "");
  Say(*other, BallAt(1, 10, 100, 10) + kAskAll);
  second_.Cut(0);
  Say(*driver, BallAt(2, 100, 100) + kPutWreck + "advance_to_s: 9");
  EXPECT_EQ(driver->state().collisions.size(), 1);
  second_.Cut(port());
  const SceneNews news = Must(other->Poll(30s));
  EXPECT_TRUE(news.caught_up);
  SceneState replayed;
  for (const v1::SceneReport& report : news.ticks) replayed.Apply(report);
  EXPECT_EQ(AsText(replayed), AsText(driver->state()));
}

// The driver's request is carried out and the other member hears of it, but the driver does not.
TEST_F(SceneRecovery, ARequestWhoseReceiptIsLostTakesEffectOnce) {
  for (const bool restarts : {false, true}) {
    const auto driver = Join(Through(first_), "member: 'driver' drives_clock: true");
    const auto other = Join(Through(second_), "member: 'other'");
    Say(*other, BallAt(1, 100, 100) + kAskAll);
    Say(*driver, std::string(kPutWreck) + "advance_to_s: 1");
    Say(*other, "advance_to_s: 1");
    first_.LoseReplies();
    auto sent =
        Begin(*driver, BallAt(2, 101, 100) + "edit {remove_features: 'wreck'} advance_to_s: 2");
    Say(*other, "advance_to_s: 2");
    const std::string before = AsText(other->state());
    restarts ? Restart() : first_.Cut(port());

    EXPECT_FALSE(Say(*other, "").caught_up);
    EXPECT_TRUE(sent.get().caught_up);
    EXPECT_EQ(AsText(driver->state()), before);
    const v1::SceneReport next = Say(*driver, "advance_to_s: 3").ticks.at(0);
    EXPECT_EQ(next.ShortDebugString(), "tick: 3 time_s: 3 edit_number: 2");
    EXPECT_EQ(FeaturesInScene(), 1);
  }
}

TEST_F(SceneRecovery, ARestartKeepsCollisionIdsAndTheEditsOfMembersWhoHaveLeft) {
  const auto driver = Join(Through(first_), "drives_clock: true");
  Say(*Join(Through(second_), ""), kPutWreck);
  Say(*driver, "edit {move_features {id: 'barn' y_m: 50} move_features {id: 'wreck' x_m: 10}}");
  const uint64_t id = Say(*driver, BallAt(1, 500, 100, 1) + kAskAll + "advance_to_s: 7")
                          .ticks.at(0)
                          .collisions(0)
                          .events(0)
                          .id();
  Restart();
  const SceneNews news = Say(*driver, "advance_to_s: 20");
  EXPECT_FALSE(news.caught_up);
  const v1::CollisionEvent end = news.ticks.at(0).collisions(0).events(0);
  EXPECT_EQ(std::tuple(end.id(), end.ends(), end.feature_id()), std::tuple(id, true, "wreck"));
  EXPECT_NEAR(end.time_s(), 15, 1e-3);
  EXPECT_EQ(FeaturesInScene(), 2);
}

TEST_F(SceneRecovery, ALostSceneWaitsForItsMembersButNotForEver) {
  const auto driver = Join(Through(first_), "drives_clock: true");
  const auto other = Join(Through(second_), "");
  Say(*other, BallAt(1, 100, 100));
  Say(*driver, kAskAll + std::string("advance_to_s: 1"));
  Restart();
  auto sent = Begin(*driver, "advance_to_s: 2");
  AwaitThat(
      [&] { return absl::IsUnavailable(served_->Connect().InScene("test").GetInfo().status()); });
  EXPECT_EQ(sent.wait_for(0s), std::future_status::timeout);
  Say(*other, "");
  EXPECT_EQ(sent.get().ticks.at(0).areas_size(), 0);

  Restart(Farm(), {.member_expiry_s = 0.05});
  EXPECT_EQ(Say(*driver, "advance_to_s: 3").ticks.at(0).areas(0).left(0), 1);
  Say(*other, "");
  EXPECT_EQ(Say(*driver, "advance_to_s: 4").ticks.at(0).areas(0).entered(0), 1);
}

TEST_F(SceneRecovery, ARequestOutlivesItsTimeout) {
  const auto driver = Join(Through(first_, 1s), "drives_clock: true");
  first_.Cut(0);
  EXPECT_THAT(
      driver->Send(Parse<v1::SceneRequest>(BallAt(1, 100, 100) + kAskAll + "advance_to_s: 1"))
          .status(),
      IsError(kDeadlineExceeded, "has not been resumed"));
  EXPECT_THAT(driver->Send({}).status(), IsError(kAborted, "was not sent"));
  first_.Cut(port());
  EXPECT_EQ(Must(driver->Poll(30s)).ticks.at(0).areas(0).entered(0), 1);
}

TEST_F(SceneRecovery, AnotherTerrainIsNotTakenForTheSame) {
  const auto driver = Join(Through(first_), "drives_clock: true");
  Restart(Hills());
  EXPECT_THAT(driver->Send({}).status(), IsError(kFailedPrecondition, "another terrain"));
}

TEST_F(SceneRecovery, AfterAReloadAndARestartTheSceneGoesOnInTheNewMap) {
  const auto remapped = Terrain::Flat(81, 101, 10, 0)
                            .MakeWorld({Building("shed", {Rectangle(290, 290, 310, 310)}, 8)});
  const auto driver =
      Join(Client({.address = first_.address(), .on_new_terrain = [](const auto&, const auto&) {}}),
           "drives_clock: true");
  Say(*driver, std::string(kPutWreck));
  Say(*driver, "edit {put_patches {id: 'cropped' path {x: 950 y: 500} radius_m: 20 rise_m: -1}}");
  Say(*driver, "edit {remove_features: 'barn'}" + BallAt(1, 250, 300) + BallAt(2, 350, 300) +
                   kAskAll + "advance_to_s: 1");
  served_->rpc->Serve(served_->MakeEngine(remapped, {.pipeline = {.threads = 1}}));
  EXPECT_EQ(Say(*driver, "advance_to_s: 2").ticks.at(0).sight_size(), 0);

  Restart(remapped);
  const SceneNews news = Say(*driver, "advance_to_s: 3");
  EXPECT_TRUE(news.caught_up);
  EXPECT_EQ(news.ticks.at(0).sight(0).lost().observers_size(), 2);
  EXPECT_EQ(FeaturesInScene(), 2);
  Restart(remapped);
  EXPECT_FALSE(Say(*driver, "advance_to_s: 4").caught_up);
}

TEST_F(SceneRecovery, JourneysGoOnThroughRestartsAsIfThereWereNone) {
  const auto play = [&](const std::set<int>& restarts) {
    Restart();
    const auto driver = Join(Through(first_), "drives_clock: true");
    const std::string walk = "options {mover {speeds {surface: SURFACE_GROUND speed_m_per_s: 50}}}";
    const std::map<int, std::string> orders{
        {1, BallAt(1, 100, 100) + BallAt(2, 100, 100) + BallAt(3, 400, 500, 5) + kAskAll +
                "entities {id: 4} journeys {entity: 4 id: 9 route {points {x: [10, 10] y: [10, "
                "900]} times_s: [0, 9]}}"
                "journeys {entity: 1 id: 1 goal {x: 900 y: 100} replans: true " +
                walk +
                "}"
                "journeys {entity: 2 id: 1 goal {x: 900 y: 100} " +
                walk + "}"},
        {3, kPutWreck},
        {5, "journeys {entity: 3 id: 1 goal {x: 500 y: 500} " + walk + "}"},
        {7, "journeys {entity: 3 id: 2 goal {x: 600 y: 500} " + walk + "}"},
        {9, "journeys {entity: 3 id: 3 goal {x: 600 y: 700} " + walk + "}"},
        {14, "motions {id: 3 position {x: 5 y: 5 z: 9} clamped: true}"}};
    std::vector<v1::SceneReport> reports;
    std::string poses;
    for (int time_s = 1; time_s <= 20; ++time_s) {
      if (orders.contains(time_s)) Say(*driver, orders.at(time_s));
      if (restarts.contains(time_s)) Restart();
      const SceneNews news = Say(*driver, absl::StrCat("want_poses: true advance_to_s: ", time_s));
      for (const v1::SceneReport& report : news.ticks) {
        for (const v1::RouteEvent& event : report.routes())
          *reports.emplace_back().add_routes() = event;
      }
      poses += news.poses.value().ShortDebugString();
    }
    return AsText(reports) + poses + AsText(driver->state());
  };
  const std::string unbroken = play({});
  for (const char* kind : {"STARTED", "ARRIVED", "BROKEN", "NO_ROUTE", "ENDED"})
    EXPECT_THAT(unbroken, testing::HasSubstr(kind));
  EXPECT_EQ(play({1, 2, 3, 4, 6, 7, 9, 10, 13, 18}), unbroken);
}

TEST_F(SceneRecovery, TheClockGoesOnWithoutAMemberThatHasFrozen) {
  Restart(Farm(), {.member_expiry_s = 600, .lockstep_wait_s = 0.05});
  const auto frozen = Join(Through(second_), "member: 'frozen'");
  const auto driver = Join(Through(first_, 30s), "drives_clock: true wait_for: 'frozen'");
  Say(*frozen, BallAt(1, 100, 100) + kAskAll);
  second_.LoseReplies();
  EXPECT_EQ(Say(*driver, "advance_to_s: 1").ticks.at(0).areas(0).entered(0), 1);

  second_.Cut(port());
  EXPECT_TRUE(Say(*frozen, "advance_to_s: 1").caught_up);
  auto next = Begin(*driver, "advance_to_s: 2");
  EXPECT_EQ(next.wait_for(200ms), std::future_status::timeout) << "it should be in lockstep again";
  Say(*frozen, "advance_to_s: 2");
  next.get();
}

TEST_F(SceneRecovery, ATickEndsWithItsDriverAndLetsTheNextOneIn) {
  constexpr int kEntities = 5'000;
  served_.emplace(Hills(), CullerMode::kNone);
  for (Relay* relay : {&first_, &second_}) relay->Cut(port());
  const auto crashed = Join(Through(first_, 3s), "member: 'sim' drives_clock: true");
  std::string opening = "questions {name: 'sight' sight {}} advance_to_s: 1 ";
  for (int id = 0; id < kEntities; ++id)
    opening += BallAt(id, 100 + id % 71 * 80, 100 + id / 71 * 80);
  auto lost = std::async(std::launch::async,
                         [&] { return crashed->Send(Parse<v1::SceneRequest>(opening)); });
  AwaitThat([&] { return served_->engine->waiting_queries() > kEntities * kEntities / 2; });
  first_.Cut(0);
  EXPECT_EQ(Say(*Join(Through(second_), "member: 'sim' drives_clock: true"), "advance_to_s: 0")
                .ticks.at(0)
                .tick(),
            1);
  EXPECT_LT(served_->Metric("ridgeline_batch_queries_sum"), kEntities * kEntities / 2);
  EXPECT_FALSE(lost.get().ok());
}

TEST_F(SceneRecovery, AQuestionWhoseReceiptIsLostIsNotAskedAfresh) {
  const auto driver = Join(Through(first_), "drives_clock: true");
  const auto other = Join(Through(second_), "");
  first_.LoseReplies();
  auto sent =
      Begin(*driver, BallAt(1, 100, 100) + BallAt(2, 101, 100) + kAskAll + "advance_to_s: 1");
  Say(*other, "advance_to_s: 1");
  first_.Cut(port());
  sent.get();
  EXPECT_EQ(Say(*driver, "advance_to_s: 2").ticks.at(0).ShortDebugString(), "tick: 2 time_s: 2");
}

TEST_F(SceneRecovery, SimulatorsThatStartAgainFindANewSceneThatTheOldCannotJoin) {
  const auto crashed = Join(Through(first_), "member: 'sim' drives_clock: true");
  const auto partner = Join(Through(first_), "member: 'partner'");
  Say(*crashed, std::string(kPutWreck) + "advance_to_s: 100");
  first_.Cut(0);
  std::unique_ptr<LiveScene> again;
  AwaitThat([&] {
    again = nullptr;
    again = Through(second_)
                .JoinScene("test", Parse<v1::SceneJoin>("member: 'sim' drives_clock: true"))
                .value_or(nullptr);
    return again != nullptr && again->members().size() == 1;
  });
  EXPECT_EQ(Say(*again, "advance_to_s: 1").ticks.at(0).ShortDebugString(), "tick: 1 time_s: 1");
  first_.Cut(port());
  EXPECT_THAT(crashed->Send({}).status(), IsError(kAlreadyExists, "has a member \"sim\""));
  EXPECT_THAT(partner->Send({}).status(), IsError(kAborted, "another has begun"));
}

}  // namespace
}  // namespace ridgeline
