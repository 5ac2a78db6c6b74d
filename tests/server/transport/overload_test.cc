// Clients that flood or stop reading, and the limits that keep them from harming the rest.
#include <atomic>
#include <list>
#include <regex>
#include <set>

#include "ridgeline/v1/service.grpc.pb.h"
#include "tests/support/gate.h"
#include "tests/support/serving/raw_call.h"
#include "tests/support/serving/served_scenes.h"

namespace ridgeline {
namespace {

using enum absl::StatusCode;
using testing::HasSubstr;

constexpr const char* kCheckSight = "/ridgeline.v1.TerrainService/CheckSight";

v1::CheckSightRequest GroundLines(size_t count) {
  return AsRequest(SampleLines(*Farm(), kGroundLines, count, 1));
}

// Unary calls on one connection, all sent at once.
class Flood {
 public:
  Flood(const std::string& address, int calls, const v1::CheckSightRequest& request)
      : stub_(v1::TerrainService::NewStub(PlainChannel(address))), calls_(calls) {
    for (Call& call : calls_) {
      stub_->async()->CheckSight(&call.context, &request, &call.reply,
                                 [this](const grpc::Status& status) {
                                   ++(status.ok()                                       ? answered
                                      : status.error_code() == grpc::RESOURCE_EXHAUSTED ? refused
                                                                                        : failed);
                                 });
    }
  }
  ~Flood() { AwaitEnd(); }

  void Cancel() {
    for (Call& call : calls_) call.context.TryCancel();
  }
  void AwaitEnd() const {
    while (answered + refused + failed < calls_.size()) std::this_thread::yield();
  }

  std::atomic<size_t> answered = 0;
  std::atomic<size_t> refused = 0;
  std::atomic<size_t> failed = 0;

 private:
  struct Call {
    grpc::ClientContext context;
    v1::CheckSightResponse reply;
  };
  std::unique_ptr<v1::TerrainService::Stub> stub_;
  std::list<Call> calls_;
};

// A stream that asks for large replies until the server stops reading, and reads none.
class Deaf final : public grpc::ClientBidiReactor<v1::CheckSightRequest, v1::CheckSightResponse> {
 public:
  explicit Deaf(const std::string& address) : request_(GroundLines(5'000)) {
    request_.set_want_hits(true);
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);  // so that its own buffers stay small
    stub_ = v1::TerrainService::NewStub(
        grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments));
    stub_->async()->StreamSight(&context_, this);
    StartWrite(&request_);
    StartCall();
  }
  ~Deaf() override {
    context_.TryCancel();
    ended_.Await();
  }

 private:
  void OnWriteDone(bool ok) override {
    if (ok) StartWrite(&request_);
  }
  void OnDone(const grpc::Status& /*status*/) override { ended_.Open(); }

  v1::CheckSightRequest request_;
  std::unique_ptr<v1::TerrainService::Stub> stub_;
  grpc::ClientContext context_;
  Gate ended_;
};

TEST(Overload, AFloodIsRefusedAtOnceAndAnotherClientsTickGoesAheadOfIt) {
  const Served served(
      Farm(), CullerMode::kCpu,
      {.threads = 1, .limits = {.calls_per_connection = 1'000, .queue_wait_s = 0.02}});
  const v1::CheckSightRequest request = GroundLines(1'000);
  const Client simulator = served.Connect({.max_attempts = 1});
  ASSERT_TRUE(simulator.CheckSight(request).ok());
  const auto scene = Join(simulator, "drives_clock: true");
  Say(*scene, BallAt(1, 100, 100, 5) + BallAt(2, 900, 900) + kAskAll + "advance_to_s: 0");

  std::optional<BusyWorker> busy(*served.engine);
  const Flood flood(served.address(), 300, request);
  AwaitThat([&] { return flood.refused + served.engine->load().jobs == 300; });
  const size_t waiting = served.engine->load().jobs;
  EXPECT_NEAR(waiting, 100, 2) << "20 ms of lines at the usual cost";
  EXPECT_EQ(served.Metric(R"(ridgeline_refusals_total{reason="max_queue_wait_s"})"), 300 - waiting);
  EXPECT_EQ(Say(*scene, "advance_to_s: 1").ticks.size(), 1);

  std::promise<size_t> left_at_the_tick;
  const LineSample lines = SampleLines(*Farm(), kGroundLines, 1'000, 2);
  served.engine->Start(AbsoluteQuery(lines), {.client = 7}, [&](const auto& /*answer*/) {
    left_at_the_tick.set_value(served.engine->load().jobs);
  });
  auto tick =
      std::async(std::launch::async, [&] { return simulator.CheckSight(request).status(); });
  AwaitThat([&] { return served.engine->load().jobs == waiting + 2; });
  busy.reset();
  EXPECT_GT(left_at_the_tick.get_future().get(), waiting - 10);
  EXPECT_TRUE(tick.get().ok());
  flood.AwaitEnd();
  EXPECT_EQ(flood.answered, waiting);
}

TEST(Overload, ThousandsOfCallsOnAConnectionWaitAtTheirClientAndAreAllAnswered) {
  const Served served(Farm(), CullerMode::kCpu, {.threads = 1});
  const v1::CheckSightRequest request = GroundLines(20);
  std::optional<BusyWorker> busy(*served.engine);
  const size_t most = served.engine->limits().calls_per_connection;
  const Flood flood(served.address(), 4'000, request);
  AwaitThat([&] { return served.engine->load().jobs >= most; });
  EXPECT_TRUE(served.Connect({.max_attempts = 1}).GetInfo().ok());
  EXPECT_LE(served.engine->load().jobs, 100);
  busy.reset();
  flood.AwaitEnd();
  EXPECT_EQ(flood.answered, 4'000);
}

TEST(Overload, AClientThatKeepsTheCallersThreadsBusyLosesTheUseOfThem) {
  InlineAllowance allowance;
  allowance.Charge(1, std::chrono::seconds(1));
  EXPECT_TRUE(allowance.Allows(1));
  for (int call = 0; call < 10'000; ++call) allowance.Charge(1, std::chrono::milliseconds(1));
  EXPECT_FALSE(allowance.Allows(1));
  EXPECT_TRUE(allowance.Allows(2));
}

TEST(Overload, CancelledCallsGiveBackAllThatTheyHeldAndAreNotWorkedOn) {
  const Served served(Farm());
  const v1::CheckSightRequest request = GroundLines(1'000);
  ASSERT_TRUE(served.Connect().CheckSight(request).ok());
  {
    const BusyWorker busy(*served.engine);
    Flood flood(served.address(), 50, request);
    AwaitThat([&] { return served.Metric("ridgeline_queued_requests") == 50; });
    EXPECT_GT(served.Metric("ridgeline_held_bytes"), 50 * 48'000);
    flood.Cancel();
    flood.AwaitEnd();
    // For the word to reach the server.
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
  }
  AwaitThat([&] {
    return served.Metric("ridgeline_held_bytes") + served.Metric("ridgeline_queued_bytes") == 0;
  });
  EXPECT_LT(served.Metric("ridgeline_batch_queries_sum"), 25'000);
}

TEST(Overload, AStreamThatIsNotReadHoldsLittleAndGoesOnlyWhenMemoryIsShort) {
  constexpr size_t kLimit = 20 << 20;
  const Served served(Farm(), CullerMode::kCpu,
                      {.threads = 1, .limits = {.held_bytes = kLimit, .stall_s = 0.05}});
  const Deaf deaf(served.address());
  // Sixteen requests, each held three times over.
  const double max_bytes = 16 * 3 * 240'100;
  AwaitThat([&] {
    return served.Metric("ridgeline_held_bytes") > 0.99 * max_bytes &&
           served.engine->load().jobs == 0;
  });
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  const Client other = served.Connect({.max_items_per_message = 100'000});
  EXPECT_TRUE(other.CheckSight(GroundLines(1'000)).ok());
  EXPECT_LT(served.Metric("ridgeline_held_bytes"), 1.1 * max_bytes);
  EXPECT_EQ(served.Metric("ridgeline_stalled_calls_total"), 0);

  // There is no room for this, until the library's retry finds that the stream has been cancelled.
  EXPECT_EQ(other.CheckSight(GroundLines(80'000)).status(), absl::OkStatus());
  EXPECT_EQ(served.Metric("ridgeline_stalled_calls_total"), 1);
  EXPECT_GE(served.Metric(R"(ridgeline_refusals_total{reason="max_held_bytes"})"), 1);
  AwaitThat([&] { return served.Metric("ridgeline_held_bytes") == 0; });
}

TEST(Overload, MembersThatDoNotReadAreCountedAndGoWhenMemoryIsShort) {
  constexpr size_t kPairs = 700 * 699;
  constexpr size_t kBudget = 64 << 20;
  const Served served(Hills(), CullerMode::kCpu,
                      {.threads = 1, .limits = {.memory_bytes = kBudget, .stall_s = 0.05}});
  const auto driver = Join(served.Connect(), "drives_clock: true");
  std::string opening = "questions {name: 'sight' sight {}} advance_to_s: 0 ";
  for (int id = 0; id < 700; ++id) opening += BallAt(id, 500, 500);
  Say(*driver, opening);

  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  const auto stub = v1::TerrainService::NewStub(
      grpc::CreateCustomChannel(served.address(), grpc::InsecureChannelCredentials(), arguments));
  std::list<grpc::ClientContext> contexts;
  std::list<std::unique_ptr<grpc::ClientReaderWriter<v1::SceneRequest, v1::SceneResponse>>> deaf;
  const auto join = [&] {
    contexts.emplace_back().AddMetadata("ridgeline-scene", "test");
    deaf.push_back(stub->JoinScene(&contexts.back()));
    deaf.back()->Write(
        Parse<v1::SceneRequest>("join {member: 'deaf" + std::to_string(deaf.size()) + "'}"));
    AwaitThat([&] {
      return served.Metric("ridgeline_scene_members") == 1 + deaf.size() ||
             served.Metric("ridgeline_stalled_calls_total") > 0;
    });
  };
  join();
  EXPECT_THAT(served.Metric(R"(ridgeline_memory_bytes{use="news"})"),
              testing::AllOf(testing::Gt(2 * kPairs), testing::Lt(5 * kPairs)));
  EXPECT_EQ(served.Metric("ridgeline_stalled_calls_total"), 0);
  while (deaf.size() < 16) join();
  AwaitThat([&] {
    Say(*driver, "");
    return served.Metric("ridgeline_stalled_calls_total") > 0;
  });
  EXPECT_LE(served.Metric("ridgeline_memory_peak_bytes"), kBudget);
  EXPECT_EQ(Say(*driver, "advance_to_s: 1").ticks.at(0).errors_size(), 0);
  for (grpc::ClientContext& context : contexts) context.TryCancel();
}

TEST(Overload, TheTrailerSaysWhetherARetryCouldSucceed) {
  const Served served(Farm(), CullerMode::kCpu,
                      {.threads = 1, .limits = {.items = 1'000, .queued_requests = 1}});
  const auto channel = PlainChannel(served.address());
  const v1::CheckSightRequest request = GroundLines(100);
  EXPECT_EQ(RawCall(channel, kCheckSight, GroundLines(1'001).SerializeAsString()).pushback, "-1");
  EXPECT_THAT(served.Connect().CheckSight(GroundLines(1'001)).status(),
              IsError(kResourceExhausted, "max_items"));
  EXPECT_EQ(
      served.Metric(R"(ridgeline_calls_total{code="RESOURCE_EXHAUSTED",method="CheckSight"})"), 2);

  ASSERT_TRUE(served.Connect().CheckSight(request).ok());
  std::optional<BusyWorker> busy(*served.engine);
  const Flood first(served.address(), 1, request);
  AwaitThat([&] { return served.engine->load().jobs == 1; });
  EXPECT_EQ(RawCall(channel, kCheckSight, request.SerializeAsString()).pushback, "100");
  auto retried =
      std::async(std::launch::async, [&] { return served.Connect().CheckSight(request).status(); });
  AwaitThat([&] {
    return served.Metric(R"(ridgeline_refusals_total{reason="max_queued_requests"})") >= 2;
  });
  busy.reset();
  EXPECT_TRUE(retried.get().ok());
}

TEST(Overload, EachLimitOnARequestIsTheOneThatWasSet) {
  const Served served(Farm(), CullerMode::kCpu,
                      {.threads = 1,
                       .limits = {.message_bytes = 20'000,
                                  .items = 50,
                                  .matrix_pairs = 99,
                                  .viewshed_cells = 9,
                                  .crossings = 1,
                                  .route_points = 1,
                                  .entities = 5,
                                  .contacts = 2,
                                  .neighbour_pairs = 7}});
  const Client client = served.Connect({.max_attempts = 1});
  const auto names = [](const auto& reply, const char* limit) {
    EXPECT_THAT(reply.status(), IsError(kResourceExhausted, limit));
  };
  names(client.CheckSight(GroundLines(500)), "20000");
  names(client.CheckSight(GroundLines(51)), "max_items");
  v1::CheckSightMatrixRequest matrix;
  *matrix.mutable_observers() = *matrix.mutable_targets() = GroundLines(10).observers();
  names(client.CheckSightMatrix(matrix), "max_matrix_pairs");
  EXPECT_THAT(
      client.StreamViewshed(Parse<v1::StreamViewshedRequest>("observer {x: 9 y: 9 z: 2}"), nullptr),
      IsError(kResourceExhausted, "max_viewshed_cells"));
  const std::string through_the_barn = "{points {x: [400, 600, 400, 600] y: [500, 500, 501, 501]}}";
  names(client.CostRoutes(
            Parse<v1::CostRoutesRequest>("want_crossings: true routes " + through_the_barn)),
        "max_crossings");
  names(client.PlanRoutes(Parse<v1::PlanRoutesRequest>("waypoints " + through_the_barn)),
        "max_route_points");
  const auto pile = [&](int spheres, bool may_collide) {
    v1::DetectCollisionsRequest step;
    for (int i = 0; i < spheres; ++i) {
      AddPoint(*step.mutable_entities()->mutable_start()->mutable_positions(), 50, 50, 50);
      step.mutable_entities()->add_radii_m(1);
      step.mutable_entities()->add_layers(1);
      step.mutable_entities()->add_masks(may_collide ? 1 : 2);
    }
    return client.DetectCollisions(step);
  };
  names(pile(6, true), "max_entities");
  names(pile(3, true), "max_contacts");
  names(pile(5, false), "max_neighbour_pairs");
}

TEST(Overload, EachLimitOnASceneIsTheOneThatWasSet) {
  const std::string three = BallAt(1, 10, 10) + BallAt(2, 20, 20) + BallAt(3, 30, 30);
  const std::string crater =
      "edit {put_patches {id: 'c' path {x: 100 y: 100} radius_m: 30 rise_m: -2}}";
  const std::vector<std::tuple<Limits, std::string, const char*>> cases{
      {{.scene_entities = 2}, three, "max_scene_entities"},
      {{.questions = 2}, kAskAll, "max_questions"},
      {{.scene_pairs = 8}, three + kAskAll, "max_scene_pairs"},
      {{.watched_entities = 5}, three + kAskAll, "max_watched_entities"},
      {{.edits = 0}, kPutWreck, "max_edits"},
      {{.edited_vertices = 0}, kPutWreck, "max_edited_vertices"},
      {{.edited_posts = 4}, crater, "max_edited_posts"}};
  for (const auto& [limits, request, name] : cases) {
    const Served served(Farm(), CullerMode::kCpu, {.threads = 1, .limits = limits});
    EXPECT_THAT(Join(served.Connect(), "")->Send(Parse<v1::SceneRequest>(request)).status(),
                IsError(kResourceExhausted, name));
  }
}

TEST(Overload, OnlyTheNamesOfClientsAndScenesBecomeLabels) {
  const Served served(Farm());
  const auto channel = PlainChannel(served.address());
  EXPECT_EQ(RawCall(channel, "/ridgeline.v1.TerrainService/Zebra").status.error_code(),
            grpc::UNIMPLEMENTED);
  RawCall(channel, kCheckSight, "", {{"ridgeline-client", "Zebra"}, {"ridgeline-scene", "Zebra"}});
  const auto scene = Join(served.Connect(), "member: 'Zebra' drives_clock: true", "Zebra");
  Say(*scene, "questions {name: 'Zebra' sight {}} advance_to_s: 1");
  const std::string metrics = served.Scrape();
  EXPECT_THAT(metrics, HasSubstr("NOT_FOUND"));
  // Those two labels take a bounded number of names.
  EXPECT_THAT(std::regex_replace(metrics, std::regex(R"(\{(client|scene)="[^"]*"\})"), ""),
              testing::Not(HasSubstr("Zebra")));
}

}  // namespace
}  // namespace ridgeline
