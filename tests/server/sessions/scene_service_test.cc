#include <grpcpp/create_channel.h>

#include <future>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "proto/scene_rules.h"
#include "ridgeline/v1/service.grpc.pb.h"
#include "terrain/demo/demo_world.h"
#include "tests/support/serving/served_scenes.h"

namespace ridgeline {
namespace {

using namespace std::chrono_literals;
using absl::StrCat;
using testing::ElementsAre;
using testing::HasSubstr;
using enum absl::StatusCode;

// A member that uses gRPC's own stub, with its default limits.
struct RawMember {
  RawMember(const std::string& address, const std::string& first, const char* scene = "test") {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
    stub = v1::TerrainService::NewStub(
        grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments));
    if (scene != nullptr) context.AddMetadata(kSceneKey, scene);
    stream = stub->JoinScene(&context);
    stream->Write(Parse<v1::SceneRequest>(first));
  }
  ~RawMember() { context.TryCancel(); }

  v1::SceneResponse Read() const {
    v1::SceneResponse response;
    if (!stream->Read(&response)) throw std::runtime_error(stream->Finish().error_message());
    return response;
  }
  void AwaitReceipt() const {
    while (!Read().has_receipt()) {
    }
  }
  absl::Status Ending() const {
    for (v1::SceneResponse response; stream->Read(&response);) {
    }
    const grpc::Status status = stream->Finish();
    return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
  }

  std::unique_ptr<v1::TerrainService::Stub> stub;
  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientReaderWriter<v1::SceneRequest, v1::SceneResponse>> stream;
};

class SceneService : public testing::Test {
 protected:
  void Limit(const Limits& limits) {
    served_.Restart({.limits = limits});
    client_ = served_.Connect();
  }
  static std::string BroadPhase(int count) {
    std::string request = "questions {name: 'sight' sight {}}";
    for (int id = 0; id < count; ++id) request += BallAt(id, 10 + id % 100, 10 + id / 100 * 5);
    return request;
  }

  Served served_{Farm()};
  Client client_ = served_.Connect();
};

TEST_F(SceneService, BothOwnersGetTheSameEventsWithTheSameIds) {
  const auto blue = Join(client_, "member: 'blue' drives_clock: true wait_for: 'red'");
  const auto play = [](LiveScene& member, const std::string& first) {
    std::string heard;
    for (int second = 0; second < 12; ++second) {
      heard +=
          AsText(Say(member, StrCat(second == 0 ? first : "", "advance_to_s: ", second)).ticks);
    }
    return heard;
  };
  std::unique_ptr<LiveScene> red;
  auto red_heard = std::async(std::launch::async, [&] {
    red = Join(client_, "member: 'red'");
    return play(*red, BallAt(2, 200, 100, -10) + kAskAll);
  });
  const std::string heard = play(*blue, BallAt(1, 10, 100, 10) + kAskAll);
  EXPECT_EQ(heard, red_heard.get());
  EXPECT_THAT(heard, testing::ContainsRegex("id: [0-9]+ time_s: 9\\.(4|39999).* a: 1 .* b: 2"));
  EXPECT_THAT(blue->members(), ElementsAre("blue", "red"));
  EXPECT_THAT(served_.Scrape(), HasSubstr("ridgeline_scene_tick_duration_seconds_count 12\n"));
  AwaitThat(
      [&] { return served_.Scrape().find("ridgeline_scene_entities 2\n") != std::string::npos; });

  red.reset();
  EXPECT_EQ(Say(*blue, "advance_to_s: 12").ticks.at(0).sight(0).lost().observers_size(), 2);
  EXPECT_THAT(blue->members(), ElementsAre("blue"));
}

TEST_F(SceneService, LockstepNeedsNeitherTheSameRateNorTheSameRounding) {
  const auto driver = Join(client_, "drives_clock: true wait_for: ['fast', 'gone']");
  Join(client_, "member: 'gone'");
  const auto fast = Join(client_, "member: 'fast'");
  const auto play = [](LiveScene& member, int steps, double step_s) {
    for (int step = 1; step <= steps; ++step) {
      EXPECT_LE(Say(member, absl::StrFormat("advance_to_s: %.17g", step * step_s)).ticks.size(), 1);
    }
  };
  auto driven = std::async(std::launch::async, play, std::ref(*driver), 30, 1.0 / 15);
  play(*fast, 60, 1.0 / 30 + 1e-12);
  driven.get();
  EXPECT_EQ(fast->state().tick, 30);
}

TEST_F(SceneService, OnePollTakesAllThatHasCome) {
  const auto driver = Join(client_, "drives_clock: true");
  const auto listener = Join(client_, "");
  for (int tick = 0; tick < 40; ++tick) Say(*driver, StrCat("advance_to_s: ", tick));
  int polls = 0;
  for (; listener->state().tick < 40; ++polls) Must(listener->Poll(30s));
  EXPECT_LT(polls, 20);
}

TEST_F(SceneService, EachOptionOfSightReachesTheScene) {
  const auto member = Join(client_, "drives_clock: true");
  const std::string ask = "sight {observer_groups: 'eye' target_groups: 'mark' ";
  const v1::SceneReport report =
      Say(*member,
          StrCat("entities {id: 1 group: 'eye' sensor_range_m: 300} motions {id: 1 position {x: "
                 "100 y: 100 z: 2}} ",
                 "entities {id: 2 group: 'mark'} motions {id: 2 position {x: 300 y: 100 z: 2}} ",
                 "entities {id: 3 group: 'mark'} motions {id: 3 position {x: 100 y: 500 z: 2}} ",
                 BallAt(4, 200, 100), "questions {name: 'open' ", ask, "}} ",
                 "questions {name: 'screened' ", ask, "entities_block: true}} ",
                 "questions {name: 'by others' ", ask,
                 "entities_block: true blocking_groups: 'tank'}} ", "questions {name: 'sampled' ",
                 ask, "options {sample_spacing_m: 50}}} ", "questions {name: 'slow' ", ask,
                 "far_range_m: 50 far_period_s: 2}} advance_to_s: 0"))
          .ticks.at(0);
  std::vector<std::string> told;
  for (const v1::SightAnswer& answer : report.sight()) {
    EXPECT_THAT(answer.gained().targets(), ElementsAre(2));
    told.push_back(answer.question() + (answer.approximate() ? ", approximate" : ""));
  }
  EXPECT_THAT(told, ElementsAre("by others", "open", "sampled, approximate", "slow, approximate"));
}

TEST_F(SceneService, EachFieldOfAMotionReachesTheScene) {
  const auto member =
      Join(client_, "drives_clock: true frame {heights: HEIGHT_REFERENCE_ABSOLUTE}");
  const auto first_event = [&](const std::string& request) {
    const v1::SceneReport report = Say(*member, request).ticks.at(0);
    return report.collisions().empty() ? v1::CollisionEvent() : report.collisions(0).events(0);
  };
  // A pane of one triangle, 20 m and more above the ground that the patch raises.
  Say(*member,
      "questions {name: 'hits' collisions {}} edit {put_patches {id: 'mound' path {x: 300 y: 100} "
      "radius_m: 150 top_radius_m: 140 rise_m: 20} put_features {id: 'pane' feature_class: "
      "FEATURE_CLASS_OBSTACLE shape: FEATURE_SHAPE_MESH mesh {vertices {x: [300, 300, 300] "
      "y: [90, 110, 100] z: [20, 20, 40]} opaque_triangles: [0, 1, 2]}}}");
  const v1::CollisionEvent hit = first_event(
      "entities {id: 1} motions {id: 1 position {x: 200 y: 100 z: 5} above_ground: true "
      "acceleration_m_per_s2 {x: 400}} advance_to_s: 1");
  EXPECT_EQ(hit.feature_id(), "pane");
  EXPECT_NEAR(hit.point().z(), 25, 1e-6);
  EXPECT_EQ(
      first_event("motions {id: 1 position {x: 200 y: 100 z: 25} jumps: true} advance_to_s: 2")
          .id(),
      0);
  // A pole that points north swings round to a point that is east of it.
  const v1::CollisionEvent swipe = first_event(
      "entities {id: 2 shape: ENTITY_SHAPE_CAPSULE radius_m: 0.001 length_m: 20} motions {id: 2 "
      "position {x: 192 y: 100 z: 25} turn_rate_deg_per_s: 120} advance_to_s: 3");
  EXPECT_NEAR(swipe.time_s(), 2.75, 1e-3);
}

TEST_F(SceneService, ALateMemberCatchesUpAndASnapshotRepeatsTheState) {
  const auto first = Join(client_, "drives_clock: true");
  Say(*first, BallAt(1, 100, 100) + BallAt(2, 101, 100) + kAskAll + kPutWreck + "advance_to_s: 1");
  const auto late = Join(client_, "");
  const SceneNews news = Must(late->Poll(0ms));
  EXPECT_TRUE(news.caught_up);
  EXPECT_EQ(news.ticks.at(0).edits().edit().put_features(0).id(), "wreck");
  EXPECT_EQ(AsText(late->state()), AsText(first->state()));
  EXPECT_TRUE(late->state().Sees("sight", 2, 1));

  const SceneNews asked = Say(*late, "want_snapshot: true");
  EXPECT_FALSE(asked.caught_up);
  SceneState whole;
  whole.Apply(asked.snapshot.value());
  EXPECT_EQ(AsText(whole), AsText(first->state()));
  Say(*first, "edit {remove_features: 'barn'}");
  EXPECT_EQ(Must(late->Poll(30s)).edits.at(0).number(), 2);
}

TEST_F(SceneService, CallsThatNameASceneSeeItsEditsAndNoOthers) {
  auto editor = Join(client_, "");
  const auto bystander = Join(client_, "", "other");
  Say(*editor, kPutWreck);
  Say(*editor,
      "edit {remove_features: 'barn' put_patches {id: 'hole' path {x: 800 y: 800} radius_m: 20 "
      "rise_m: -4}}");
  const auto lines = Parse<v1::CheckSightRequest>(
      "observers {x: [9, 9] y: [100, 500] z: [2, 2]} targets {x: [900, 900] y: [100, 500] z: [2, "
      "2]} want_hits: true");
  const auto describe = [&](const Client& client) {
    const auto sight = Must(client.CheckSight(lines));
    const std::unique_ptr<SightStream> stream = client.OpenSightStream();
    EXPECT_TRUE(stream->Send(lines).ok());
    EXPECT_EQ(Must(stream->Receive()).DebugString(), sight.DebugString());
    const auto plan = Must(client.PlanRoutes(
        Parse<v1::PlanRoutesRequest>("waypoints {points {x: [450, 550] y: [500, 500]}}")));
    const auto step = Must(client.DetectCollisions(Parse<v1::DetectCollisionsRequest>(
        "entities {radii_m: 1 start {positions {x: 500 y: 100 z: 3}}}")));
    uint64_t viewshed_edit = 99;
    EXPECT_TRUE(client
                    .StreamViewshed(
                        Parse<v1::StreamViewshedRequest>("observer {x: 9 y: 9 z: 2} radius_m: 50"),
                        [&](const auto& tile) { viewshed_edit = tile.edit_number(); })
                    .ok());
    return absl::StrFormat(
        "edit %d %d, hits [%s] [%s], straight %d, contacts %d, ground %g, first %s",
        sight.edit_number(), viewshed_edit, sight.hit_feature_ids(0), sight.hit_feature_ids(1),
        plan.costs().lengths_m(0) < 100.01, step.contacts().times_size(),
        Must(client.GetElevation(Parse<v1::GetElevationRequest>("points {x: 800 y: 800}")))
            .elevations_m(0),
        Must(client.ListFeatures({})).features(0).id());
  };
  EXPECT_EQ(describe(client_.InScene("test")),
            "edit 2 2, hits [wreck] [], straight 1, contacts 1, ground -4, first wreck");
  const char* untouched = "edit 0 0, hits [] [barn], straight 0, contacts 0, ground 0, first barn";
  EXPECT_EQ(describe(client_), untouched);
  EXPECT_EQ(describe(client_.InScene("other")), untouched);

  editor.reset();
  EXPECT_THAT(client_.InScene("test").CheckSight(lines).status(),
              IsError(kNotFound, "no scene \"test\""));
  EXPECT_THAT(client_.InScene("a\nb").CheckSight(lines).status(),
              IsError(kInvalidArgument, "letters"));
}

TEST_F(SceneService, ABadRequestIsRefusedByItsCauseAndTheSceneGoesOn) {
  const auto member = Join(client_, "drives_clock: true");
  Say(*member, BallAt(1, 100, 100) + "advance_to_s: 5");
  const std::string circle =
      "shape: FEATURE_SHAPE_CIRCLE paths {points {x: 9 y: 9}} width_m: 2 height_m: 2";
  const std::string put = "edit {put_features {id: 'f' feature_class: ";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"advance_to_s: 4", "clock is already at 5"},
      {"advance_to_s: nan", "advance_to_s is nan"},
      {"motions {id: 1}", "the motion of entity 1: it has no position"},
      {"motions {id: 1 position {} velocity_m_per_s {y: inf}}", "velocity_m_per_s is inf"},
      {"entities {id: 1 radius_m: -1}", "entity 1: radius_m is -1"},
      {"entities {id: 1 length_m: 4}", "needs a shape"},
      {"entities {id: 1 shape: ENTITY_SHAPE_CAPSULE radius_m: 1}", "a capsule needs"},
      {"entities {id: 1 shape: ENTITY_SHAPE_BOX length_m: 4}", "a box needs"},
      {"questions {name: 'q' area {corners {x: 1e6 y: 1} within_m: 9}}", "100 km from the terrain"},
      {"entities {id: 1 sensor_range_m: nan}", "sensor_range_m"},
      {"questions {sight {}}", "name must be 1 to 256 bytes"},
      {"questions {name: 'q'}", "question \"q\": it needs one of"},
      {"questions {name: 'q' sight {blocking_groups: 'a'}}", "needs entities_block"},
      {"questions {name: 'q' sight {far_range_m: 9}}", "needs far_period_s"},
      {"questions {name: 'q' collisions {options {proximity_m: 1}}}", "proximity_m"},
      {"questions {name: 'q' area {corners {x: 1 y: 1}}}", "within_m is 0"},
      {put + "FEATURE_CLASS_GROUND " + circle + "}}", "feature \"f\": feature_class"},
      {put + "FEATURE_CLASS_BUILDING " + circle + "}}", "does not suit its class"},
      {put + "FEATURE_CLASS_SMOKE " + circle + "}}", "extinction_per_m is 0"},
      {put + "FEATURE_CLASS_WATER shape: FEATURE_SHAPE_POLYGON paths {points {x: [1, 2, 3] y: [1, "
             "2, 3]}}}}",
       "no area"},
      {put + "FEATURE_CLASS_WALL shape: FEATURE_SHAPE_MESH mesh {vertices {x: 1 y: 1 z: 1} "
             "opaque_triangles: [0, 0, 1]}}}",
       "three numbers of its vertices"},
      {"edit {put_patches {id: 'p' path {x: 1e9 y: 0} radius_m: 20 rise_m: 1}}", "nowhere near"},
      {"edit {put_patches {id: 'p' path {x: 1 y: 0} radius_m: 20}}", "patch \"p\": rise_m is 0"},
      {"edit {move_features {id: 'barn' x_m: nan}}", "not finite"}};
  for (const auto& [request, cause] : cases) {
    EXPECT_THAT(member->Send(Parse<v1::SceneRequest>(BallAt(2, 9, 9) + request)).status(),
                IsError(kInvalidArgument, cause));
  }
  const v1::SceneReport report = Say(*member, kAskAll + std::string("advance_to_s: 6")).ticks.at(0);
  EXPECT_EQ(std::tuple(report.tick(), report.edit_number(), report.sight_size()),
            std::tuple(2, 0, 0));
}

TEST_F(SceneService, JoiningIsRefusedByItsCause) {
  Limit({.scenes = 2, .members = 2});
  const auto first = Join(client_, "member: 'a' drives_clock: true");
  const auto refusal = [&](const char* join, const char* scene = "test") {
    return client_.JoinScene(scene, Parse<v1::SceneJoin>(join)).status();
  };
  EXPECT_THAT(refusal("member: 'a'"), IsError(kAlreadyExists, "has a member \"a\""));
  EXPECT_THAT(refusal("drives_clock: true"), IsError(kAlreadyExists, "drives the clock"));
  EXPECT_THAT(refusal("frame {working: true}"),
              IsError(kFailedPrecondition, "must be the scene's"));
  EXPECT_THAT(refusal("wait_for: 'a'"), IsError(kInvalidArgument, "wait_for"));
  EXPECT_THAT(refusal("", "two words"), IsError(kInvalidArgument, "letters"));
  EXPECT_THAT(RawMember(served_.address(), "serial: 1").Ending(),
              IsError(kInvalidArgument, "must have join"));
  EXPECT_THAT(RawMember(served_.address(), "join {member: 'b'}", nullptr).Ending(),
              IsError(kInvalidArgument, "ridgeline-scene"));
  const auto second = Join(client_, "");
  EXPECT_THAT(refusal(""), IsError(kResourceExhausted, "max_members"));
  const auto elsewhere = Join(client_, "", "second");
  EXPECT_THAT(refusal("", "third"), IsError(kResourceExhausted, "max_scenes"));
  EXPECT_EQ(Must(client_.GetInfo()).limits().max_scenes(), 2);
}

TEST_F(SceneService, AMemberThatIsCutOffExpiresAndThenSoDoesItsScene) {
  Limit({.scenes = 1, .member_expiry_s = 0.05});
  auto stayer = Join(client_, "drives_clock: true wait_for: 'lost'");
  {
    const RawMember lost(served_.address(),
                         "join {member: 'lost'} advance_to_s: 1 " + BallAt(1, 100, 100));
    EXPECT_EQ(
        Say(*stayer, kAskAll + std::string("advance_to_s: 1")).ticks.at(0).areas(0).entered(0), 1);
  }
  EXPECT_EQ(Say(*stayer, "advance_to_s: 2").ticks.at(0).areas(0).left(0), 1);
  RawMember(served_.address(), "join {member: 'last'}").AwaitReceipt();
  stayer.reset();
  AwaitThat([&] { return client_.JoinScene("another", {}).ok(); });
}

TEST_F(SceneService, AReaderThatStopsHoldsNobodyUpAndGetsASnapshot) {
  Limit({.unread_bytes = 100'000});
  const auto driver = Join(client_, "drives_clock: true");
  const RawMember slow(served_.address(), "join {member: 'slow'}");
  slow.AwaitReceipt();
  slow.stream->WritesDone();
  constexpr int kTicks = 120;
  for (int tick = 0; tick < kTicks; ++tick) {
    Say(*driver, StrCat(tick % 2 == 1 ? BroadPhase(200)
                        : tick > 0    ? "remove_questions: 'sight'"
                                      : "",
                        " advance_to_s: ", tick));
  }
  EXPECT_THAT(served_.Scrape(), testing::ContainsRegex("ridgeline_scene_slow_reads_total [1-9]"));
  SceneState heard;
  int reports = 0;
  while (heard.tick < kTicks) {
    const v1::SceneResponse response = slow.Read();
    if (response.has_snapshot()) heard = {};
    if (response.has_snapshot() || response.has_tick()) {
      heard.Apply(response.has_tick() ? response.tick() : response.snapshot());
      ++reports;
    }
  }
  EXPECT_LT(reports, kTicks);
  EXPECT_TRUE(heard.sight == driver->state().sight);
}

TEST_F(SceneService, ALargeReportComesInMessagesThatAnyClientTakes) {
  const auto listener = Join(client_, "");
  const RawMember driver(
      served_.address(),
      "join {member: 'd' drives_clock: true} advance_to_s: 0 " + BroadPhase(1'200));
  int messages = 0;
  size_t pairs = 0;
  for (v1::SceneResponse response; !(response = driver.Read()).has_receipt(); ++messages) {
    for (const v1::SightAnswer& answer : response.snapshot().sight())
      pairs += answer.gained().targets_size();
  }
  EXPECT_GT(messages, 1);
  EXPECT_EQ(pairs, 1'200 * 1'199);
  EXPECT_EQ(Must(listener->Poll(30s)).ticks.size(), 1);
  EXPECT_EQ(listener->state().sight.at("sight").size(), pairs);
}

// A ball flies 100 m east and 100 m north, in frames whose axes are not the working frame's.
TEST(SceneFrames, VelocitiesFollowTheFramesAxes) {
  const Served served(MakeDemoWorld());
  const Client client = served.Connect();
  for (const char* frame : {"epsg: 32626 heights: HEIGHT_REFERENCE_ABSOLUTE", "epsg: 4978"}) {
    const v1::Points at =
        Must(client.ConvertPoints(Parse<v1::ConvertPointsRequest>(
                 StrCat("frame {working: true heights: HEIGHT_REFERENCE_ABSOLUTE} target_frame {",
                        frame, "} points {x: [9000, 9100] y: [9000, 9100] z: [5000, 5000]}"))))
            .points();
    const auto member = Join(client, StrCat("drives_clock: true frame {", frame, "}"));
    v1::SceneRequest request =
        Parse<v1::SceneRequest>(BallAt(0, 0, 0) + BallAt(1, 0, 0) +
                                "questions {name: 'hits' collisions {}} advance_to_s: 20");
    for (int i = 0; i < 2; ++i) {
      v1::Vector3& position = *request.mutable_motions(i)->mutable_position();
      position.set_x(at.x(i));
      position.set_y(at.y(i));
      position.set_z(at.z(i));
    }
    v1::Vector3& velocity = *request.mutable_motions(0)->mutable_velocity_m_per_s();
    velocity.set_x((at.x(1) - at.x(0)) / 10);
    velocity.set_y((at.y(1) - at.y(0)) / 10);
    velocity.set_z((at.z(1) - at.z(0)) / 10);
    const v1::CollisionEvent hit =
        Must(member->Send(request)).ticks.at(0).collisions().at(0).events(0);
    EXPECT_NEAR(hit.time_s(), 10 - 2 / std::hypot(10, 10), 0.02) << frame;
    EXPECT_NEAR(hit.point().x(), at.x(1), 1.1) << frame;
  }
}

}  // namespace
}  // namespace ridgeline
