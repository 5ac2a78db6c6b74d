// Budgets, deadlines and fairness.
#include <atomic>
#include <future>

#include "tests/support/gate.h"
#include "tests/support/samples/routes.h"
#include "tests/support/waiting.h"

namespace ridgeline {
namespace {

using absl::StatusCode;
using enum RouteStatus;

// The way round the wall is long, so a search for it visits most of the world.
class PlannerTest : public testing::Test {
 protected:
  // Holds each planner's thread in its first batch, until `released_` opens.
  std::unique_ptr<Engine> HoldingEngine(const Limits& limits = {}) {
    EngineOptions options{.pipeline = {.threads = 1, .limits = limits}};
    options.pipeline.on_batch = [this](const BatchReport& batch) {
      if (batch.footprints.total() == 0) return;
      if (batches_++ == 0) searching_.Open();
      released_.Await();
    };
    return Must(Engine::Create(world_, options));
  }
  static std::future<absl::StatusOr<PlanAnswer>> Start(Engine& engine, const Points& ends,
                                                       const CallControl& control = {}) {
    const auto promise = std::make_shared<std::promise<absl::StatusOr<PlanAnswer>>>();
    engine.Start(PlanQuery{{ends.view()}}, control,
                 [promise](auto answer) { promise->set_value(std::move(answer)); });
    return promise->get_future();
  }

  const std::shared_ptr<const World> world_ =
      Terrain::Flat(301, 301, 10, 0).MakeWorld({Wall("wall", {{1500, -20}, {1500, 2950}}, 2, 1)});
  const Points long_ = PointsOf({{1400, 100}, {1600, 100}});
  const Points short_ = PointsOf({{100, 100}, {150, 100}});
  std::atomic<int> batches_ = 0;
  Gate searching_;
  Gate released_;
};

TEST_F(PlannerTest, MemoryIsABudgetOfEachRouteWhateverCameBefore) {
  Points ends = long_;
  for (int i = 0; i < 40; ++i) {
    ends.Add({100.0 + 250 * (i % 5), 100.0 + 70 * i});
    ends.Add(ends.view()[ends.size() - 1] + Vector3{70, 30});
  }
  Router router(world_, CullerMode::kCpu, {.search_bytes = 400'000});
  const std::vector<PlannedRoute> routes = Must(router.Ask({{ends.view()}})).routes;
  EXPECT_EQ(routes[0].cost.status, kBudgetExhausted);
  EXPECT_EQ(
      std::ranges::count(routes, kOk, [](const PlannedRoute& route) { return route.cost.status; }),
      40);
  EXPECT_EQ(Router(world_, CullerMode::kCpu).Plan({long_.view()[0], long_.view()[1]}).cost.status,
            kOk);
}

TEST_F(PlannerTest, OnlyWhereTheSearchGoesIsCosted) {
  Router router(world_, CullerMode::kCpu);
  router.Plan({{1000, 2800}, {2000, 2800}});
  PairingTally tally;
  for (const BatchReport& report : router.engine().reports()) tally += report.footprints;
  EXPECT_LT(tally.total(), 301 * 301 * 4 / 10);
  EXPECT_GT(tally.total(), 50 * router.engine().reports().size())
      << "legs should be costed in batches";
}

TEST_F(PlannerTest, TheRoutesOfARequestShareWhatEachThreadHasCosted) {
  const auto legs_costed = [&](int routes) {
    Points ends;
    for (int i = 0; i < routes; ++i)
      ends.Write(ends.size(), PointsOf({{1000, 2800}, {2000, 2800}}));
    Router router(world_, CullerMode::kCpu);
    // Cells on bare posts would be costed without a batch.
    Must(router.Ask({.waypoints = {ends.view()}, .search = {.cell_size_m = 15}}));
    PairingTally tally;
    for (const BatchReport& report : router.engine().reports()) tally += report.footprints;
    return tally.total();
  };
  EXPECT_LT(legs_costed(40), 6 * legs_costed(1));
}

TEST_F(PlannerTest, ASearchStopsAtItsNextBatchOnceCancelled) {
  const auto engine = HoldingEngine();
  std::stop_source cancel;
  auto answer = Start(*engine, long_, {.cancelled = cancel.get_token()});
  searching_.Await();
  cancel.request_stop();
  released_.Open();
  EXPECT_EQ(answer.get().status().code(), StatusCode::kCancelled);
  EXPECT_EQ(batches_, 1);
  EXPECT_EQ(
      Start(*engine, long_, {.deadline = std::chrono::system_clock::now()}).get().status().code(),
      StatusCode::kDeadlineExceeded);
  EXPECT_EQ(batches_, 1);
}

TEST_F(PlannerTest, SightIsAnsweredWhileEveryPlannerIsBusyAndTheRestAreRefused) {
  const auto engine = HoldingEngine({.route_requests = 2});
  auto first = Start(*engine, long_);
  auto second = Start(*engine, short_);
  searching_.Await();
  const LineSample lines = SampleLines(*world_, kAirLines, 5000, 1);
  EXPECT_EQ(Must(engine->Ask(AbsoluteQuery(lines))).statuses.size(), 5000);
  EXPECT_THAT(Start(*engine, short_).get().status(),
              IsError(StatusCode::kResourceExhausted, "busy"));
  released_.Open();
  EXPECT_TRUE(first.get().ok() && second.get().ok());
  EXPECT_TRUE(Start(*engine, short_).get().ok());
}

TEST_F(PlannerTest, ACancelledRequestLeavesWhileEveryPlannerIsBusy) {
  const auto engine = HoldingEngine();
  auto first = Start(*engine, long_);
  searching_.Await();
  std::stop_source cancel;
  auto waiting = Start(*engine, short_, {.cancelled = cancel.get_token()});
  cancel.request_stop();
  EXPECT_EQ(waiting.get().status().code(), StatusCode::kCancelled);
  EXPECT_EQ(engine->route_requests(), 1);
  released_.Open();
  EXPECT_TRUE(first.get().ok());
}

TEST_F(PlannerTest, AClientWithOneRequestDoesNotWaitForAnothersMany) {
  const auto engine = HoldingEngine();
  for (int i = 0; i < 10; ++i) Start(*engine, long_, {.client = 1});
  searching_.Await();
  std::promise<size_t> unfinished;
  engine->Start(PlanQuery{{short_.view()}}, {.client = 2},
                [&](const auto& /*answer*/) { unfinished.set_value(engine->route_requests()); });
  released_.Open();
  EXPECT_GE(unfinished.get_future().get(), 8);
}

TEST_F(PlannerTest, AShortWalkEndsWhileLongSearchesAreUnderWay) {
  // Its own client's, or others'. Each long one takes hundreds of times as long.
  for (const ClientId walker : {1, 3}) {
    std::atomic<int> batches = 0;
    const auto engine = Must(Engine::Create(
        Terrain::Flat(1'001, 1'001, 10, 0)
            .MakeWorld({Wall("wall", {{1500, -20}, {1500, 9950}}, 2, 1)}),
        {.pipeline = {.threads = 1,
                      .on_batch = [&](const BatchReport& /*batch*/) { ++batches; }}}));
    std::stop_source cancel;
    for (const ClientId client : {1, 1, 2, 2})
      Start(*engine, long_, {.cancelled = cancel.get_token(), .client = client});
    AwaitThat([&] { return batches > 20; });
    EXPECT_EQ(Must(Start(*engine, short_, {.client = walker}).get()).routes[0].cost.status, kOk);
    EXPECT_EQ(engine->route_requests(), 4);
    cancel.request_stop();
  }
}

TEST_F(PlannerTest, ASearchThatTheServerCannotSpareTheMemoryForGetsNoAnswer) {
  Router router(world_, CullerMode::kCpu, {.memory_bytes = 2 << 20});
  EXPECT_THAT(router.Ask({{long_.view()}}).status(),
              IsError(StatusCode::kResourceExhausted, "max_memory_bytes"));
  EXPECT_EQ(Must(router.Ask({{short_.view()}})).routes[0].cost.status, kOk);
}

TEST_F(PlannerTest, AReplyThatWouldBeTooLargeIsRefused) {
  Points many;
  for (int i = 0; i < 50; ++i) many.Write(many.size(), short_);
  EXPECT_THAT(Router(world_, CullerMode::kCpu, {.route_points = 99}).Ask({{many.view()}}).status(),
              IsError(StatusCode::kResourceExhausted, "over 99 points"));
}

// Ends that are far enough apart for an overview.
class LongSearch : public testing::Test {
 protected:
  void Plan(const std::function<double(double, double)>& height,
            const std::vector<FeatureDraft>& drafts = {}, const Mover& mover = Mover::Foot()) {
    Router router(Terrain::FromFunction(600, 120, 10, height).MakeWorld(drafts), CullerMode::kCpu);
    router.options.mover = mover;
    router.options.threats = {.observers = threats_.view()};
    const std::vector<Vector3> ends{{100, 600}, {5900, 600}};
    usual_ = router.Plan(ends);
    thorough_ = router.Plan(ends, {.thorough = true});
    direct_ = router.Cost(ends);
    ASSERT_EQ(usual_.cost.status, kOk);
  }
  double CostOverThorough() const {
    return usual_.cost.effort.cost_s() / thorough_.cost.effort.cost_s();
  }

  static double Hills(double x, double y) {
    return 40 * std::sin(x / 110) * std::cos(y / 170 + x / 900);
  }
  static double Plain(double /*x*/, double /*y*/) { return 0; }

  Points threats_;
  PlannedRoute usual_;
  PlannedRoute thorough_;
  RouteCost direct_;
};

TEST_F(LongSearch, InHillsItSavesNodesAndCostsLittleMore) {
  Plan(Hills);
  EXPECT_LT(usual_.nodes, 0.6 * thorough_.nodes);
  EXPECT_LT(CostOverThorough(), 1.03);
}

TEST_F(LongSearch, AmongThreatsItSavesNodesAndCostsLittleMore) {
  for (int i = 0; i < 30; ++i) {
    const Vector3 post{150.0 + 190 * i, 50.0 + i * 467 % 1100};
    threats_.Add({post.x, post.y, Hills(post.x, post.y) + 2});
  }
  Plan(Hills);
  ASSERT_GT(thorough_.cost.effort.penalty_s, thorough_.cost.effort.time_s);
  EXPECT_LT(usual_.nodes, 0.6 * thorough_.nodes);
  EXPECT_LT(CostOverThorough(), 1.05);
}

TEST_F(LongSearch, OnAPlainItIsThorough) {
  Plan(Plain, {Building("wall", {Rectangle(3000, 40, 3010, 1300)}, 9)});
  EXPECT_EQ(usual_.nodes, thorough_.nodes);
  EXPECT_EQ(CostOverThorough(), 1);
}

TEST_F(LongSearch, ItFindsTheGapThatItsOverviewCannotSee) {
  Plan(Hills, {Building("wall", {Rectangle(3000, 40, 3010, 1300)}, 90)});
  EXPECT_LT(usual_.nodes, thorough_.nodes);
  EXPECT_LT(CostOverThorough(), 1.05);
}

TEST_F(LongSearch, ItBeatsADirectLegThatIsOnlyALittleDearer) {
  Plan([](double x, double y) {
    return 20 * std::sin(x / 110) +
           45 * std::exp(-std::pow(std::hypot(x - 3000, y - 600) / 150, 2));
  });
  ASSERT_THAT(direct_.effort.time_s / thorough_.cost.effort.time_s,
              testing::AllOf(testing::Gt(1.03), testing::Lt(1.09)));
  EXPECT_LT(usual_.nodes, thorough_.nodes);
  EXPECT_LT(CostOverThorough(), 1.02);
}

// The direct leg keeps to a contour, and every move between cells is too steep uphill.
TEST_F(LongSearch, ItStopsAtADirectLegThatNothingCanBeat) {
  Router router(
      Terrain::FromFunction(700, 700, 10, [](double x, double y) { return 0.2 * x - 0.5 * y; })
          .MakeWorld(),
      CullerMode::kCpu);
  router.options.mover.off_road.uphill = 0.05;
  const PlannedRoute route = router.Plan({{1000, 2500}, {6000, 4500}}, {.max_nodes = 100'000});
  EXPECT_EQ(route.cost.status, kOk);
  EXPECT_EQ(route.points.size(), 2);
}

TEST_F(LongSearch, ItGoesOutOfItsWayForAFastRoad) {
  Plan(Plain, {Road("bypass", {{100, 1150}, {5900, 1150}})}, Mover::Wheeled());
  EXPECT_LT(usual_.cost.effort.time_s, 0.7 * direct_.effort.time_s);
  EXPECT_LT(usual_.nodes, thorough_.nodes);
  EXPECT_LT(CostOverThorough(), 1.03);
}

}  // namespace
}  // namespace ridgeline
