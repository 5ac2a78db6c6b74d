#include "engine/scheduler/pipeline.h"

#include <atomic>
#include <future>
#include <optional>
#include <thread>

#include "cull/sight/cull_input.h"
#include "engine/gpu/calibration.h"
#include "terrain/demo/demo_world.h"
#include "tests/support/gate.h"
#include "tests/support/watched_gpu.h"

namespace ridgeline {
namespace {

using absl::StatusCode;
using testing::Each;
using testing::Field;
using testing::HasSubstr;

// Real lines for the culler, and a hook in place of the exact tests.
class HookedJob final : public Job {
 public:
  HookedJob(const World& world, const LineSample& lines, std::function<void(const Slice&)> test,
            Gate& finished)
      : world_(world), lines_(lines), test_(std::move(test)), finished_(finished) {}

  size_t queries() const override { return lines_.from.size(); }
  size_t bytes() const override { return 0; }
  void Prepare(const Slice& slice, Workspace& workspace) override {
    AppendLines(world_,
                {lines_.from.view().Slice(slice.begin, slice.end),
                 lines_.to.view().Slice(slice.begin, slice.end), false},
                workspace.lines);
  }
  void Complete(const Slice& slice, Workspace& /*workspace*/) override { test_(slice); }
  void Finish(absl::Status /*status*/) override { finished_.Open(); }

 private:
  const World& world_;
  const LineSample& lines_;
  std::function<void(const Slice&)> test_;
  Gate& finished_;
};

class PipelineTest : public testing::Test {
 protected:
  using Pending = std::future<absl::StatusOr<SightAnswer>>;

  SightQuery Lines(size_t begin, size_t end) const {
    return {lines_.from.view().Slice(begin, end), lines_.to.view().Slice(begin, end),
            Frame::Working()};
  }
  static Pending Begin(Engine& engine, const SightQuery& query, const CallControl& control = {}) {
    const auto promise = std::make_shared<std::promise<absl::StatusOr<SightAnswer>>>();
    engine.Start(query, control, [promise](absl::StatusOr<SightAnswer> answer) {
      promise->set_value(std::move(answer));
    });
    return promise->get_future();
  }
  std::vector<SightStatus> Exact(const SightQuery& query) const {
    return Must(TestEngine(world_, CullerMode::kNone)->Ask(query)).statuses;
  }

  std::shared_ptr<const World> world_ = Hills();
  LineSample lines_ = SampleLines(*world_, kAirLines, 100'000, 1);
};

// The GPU may not finish batch 1 until the pool is testing batch 0, and the pool may not finish
// that until the GPU has finished batch 1. Without overlap, neither could end.
TEST_F(PipelineTest, TheGpuCullsOneBatchWhileThePoolTestsTheLast) {
  Gate testing_first;
  Gate culled_second;
  Gate finished;
  const WatchedGpu::Hooks hooks{.before_collect =
                                    [&](int batch) {
                                      if (batch == 1) testing_first.Await();
                                      return absl::OkStatus();
                                    },
                                .after_collect =
                                    [&](int batch) {
                                      if (batch == 1) culled_second.Open();
                                    }};
  Pipeline pipeline(*world_, {.threads = 2, .gpu_batch_queries = 25'000, .gpu_batch_s = HUGE_VAL},
                    nullptr);
  pipeline.AdoptGpu(Must(GpuThread::Start(WatchedGpu::Factory(world_, hooks))),
                    GpuRouting::Always());
  std::atomic<int> tested = 0;
  pipeline.Submit(std::make_unique<HookedJob>(
                      *world_, lines_,
                      [&](const Slice& /*slice*/) {
                        if (tested++ > 0) return;
                        EXPECT_FALSE(culled_second.is_open());
                        testing_first.Open();
                        culled_second.Await();
                      },
                      finished),
                  {});
  finished.Await();
  EXPECT_EQ(tested, 4);
}

TEST_F(PipelineTest, TheGpuThreadSubmitsAllThatWaitBeforeWaitingForOne) {
  Gate all_queued;
  std::string steps;
  const WatchedGpu::Hooks hooks{
      .before_submit =
          [&](int batch) {
            all_queued.Await();
            steps += " submit" + std::to_string(batch);
            return absl::OkStatus();
          },
      .after_collect = [&](int batch) { steps += " collect" + std::to_string(batch); }};
  {
    const auto gpu = Must(GpuThread::Start(WatchedGpu::Factory(world_, hooks)));
    for (int i = 0; i < 3; ++i) {
      const auto batch = std::make_shared<CullBatch>();
      AppendLines(*world_, {Lines(0, 100).from, Lines(0, 100).to, false}, batch->lines);
      gpu->Cull(batch,
                [](const absl::Status& status, auto /*taken*/) { EXPECT_TRUE(status.ok()); });
    }
    all_queued.Open();
  }
  EXPECT_EQ(steps, " submit0 submit1 submit2 collect0 collect1 collect2");
}

TEST_F(PipelineTest, BatchesShareAWaitForTheGpuByTheirSizes) {
  constexpr std::chrono::milliseconds kWait(200);
  Gate all_queued;
  const WatchedGpu::Hooks hooks{.before_submit =
                                    [&](int /*batch*/) {
                                      all_queued.Await();
                                      return absl::OkStatus();
                                    },
                                .after_collect =
                                    [&](int batch) {
                                      if (batch == 1) std::this_thread::sleep_for(kWait);
                                    }};
  std::vector<std::chrono::duration<double>> shares;
  {
    const auto gpu = Must(GpuThread::Start(WatchedGpu::Factory(world_, hooks)));
    for (const size_t lines : {1, 1, 5'000}) {
      const auto batch = std::make_shared<CullBatch>();
      AppendLines(*world_, {Lines(0, lines).from, Lines(0, lines).to, false}, batch->lines);
      gpu->Cull(batch,
                [&](const absl::Status& /*status*/, auto taken) { shares.push_back(taken); });
    }
    all_queued.Open();
  }
  EXPECT_GT(shares.at(2), 0.99 * kWait);
}

TEST_F(PipelineTest, SmallRequestsMergeWhateverTheirOptions) {
  for (const CullerMode mode : {CullerMode::kGpu, CullerMode::kCpu}) {
    TestEngine engine(world_, mode, {.threads = 1});
    std::vector<SightQuery> queries;
    std::vector<Pending> pending;
    {
      const BusyWorker busy(*engine);
      for (size_t i = 0; i < 20; ++i) {
        queries.push_back(Lines(50 * i, 50 * i + 37));
        queries.back().curvature = Curvature(i % 2 == 0 ? 1 : -10);
        queries.back().frame = WorkingFrameWith(i % 3 == 0);
        pending.push_back(Begin(*engine, queries.back()));
      }
    }
    for (size_t i = 0; i < pending.size(); ++i)
      EXPECT_EQ(Must(pending[i].get()).statuses, Exact(queries[i]));
    EXPECT_EQ(engine.reports().back().jobs, 20);
    EXPECT_EQ(engine.reports().back().queries, 20 * 37);
  }
}

TEST_F(PipelineTest, ALargeRequestSplitsAndDoesNotHoldUpASmallOne) {
  TestEngine engine(world_, CullerMode::kCpu, {.threads = 1, .cpu_batch_queries = 1000});
  Pending large;
  std::promise<size_t> batches_before_small;
  {
    const BusyWorker busy(*engine);
    large = Begin(*engine, Lines(0, 100'000));
    engine->Start(Lines(0, 10), {}, [&](const auto& /*answer*/) {
      batches_before_small.set_value(engine.reports().size());
    });
  }
  EXPECT_LT(batches_before_small.get_future().get(), 40);
  EXPECT_EQ(Must(large.get()).statuses, Exact(Lines(0, 100'000)));
  EXPECT_THAT(engine.reports(), Each(Field(&BatchReport::queries, testing::Le(1000))));
}

TEST_F(PipelineTest, AFullQueueRefusesAtOnceAndRecovers) {
  const std::vector<std::pair<Limits, const char*>> cases{
      {{.queued_requests = 2}, "limit of 2 requests"},
      {{.queued_queries = 280}, "limit of 280 queries"},
      {{.queued_bytes = 16'000}, "limit of 16000 bytes"}};
  for (const auto& [limits, message] : cases) {
    TestEngine engine(world_, CullerMode::kCpu, {.threads = 1, .limits = limits});
    std::array<Pending, 2> admitted;
    {
      const BusyWorker busy(*engine);
      for (Pending& pending : admitted) pending = Begin(*engine, Lines(0, 100));
      EXPECT_THAT(engine->Ask(Lines(0, 100)).status(),
                  IsError(StatusCode::kResourceExhausted, message));
      EXPECT_EQ(engine->waiting_queries(), 200);
    }
    for (Pending& pending : admitted) EXPECT_TRUE(pending.get().ok());
    EXPECT_TRUE(engine->Ask(Lines(0, 100)).ok());
  }
}

TEST_F(PipelineTest, CancelledAndExpiredWorkIsNotDone) {
  TestEngine engine(world_, CullerMode::kCpu, {.threads = 1});
  std::stop_source cancel;
  Pending cancelled;
  Pending expired;
  {
    const BusyWorker busy(*engine);
    cancelled = Begin(*engine, Lines(0, 50'000), {.cancelled = cancel.get_token()});
    expired =
        Begin(*engine, Lines(0, 50'000), {.deadline = std::chrono::system_clock::time_point()});
    cancel.request_stop();
  }
  EXPECT_EQ(cancelled.get().status().code(), StatusCode::kCancelled);
  EXPECT_EQ(expired.get().status().code(), StatusCode::kDeadlineExceeded);
  EXPECT_EQ(engine.tally().total(), 0);
  EXPECT_EQ(engine->waiting_queries(), 0);
}

TEST_F(PipelineTest, ATinyRequestNeedsNoWorker) {
  const auto engine =
      Must(Engine::Create(world_, {CullerMode::kGpu, RealGpu(world_), {.threads = 1}}));
  const BusyWorker busy(*engine);
  EXPECT_EQ(Must(engine->Ask(Lines(0, 16))).statuses, Exact(Lines(0, 16)));
  EXPECT_THAT(Must(engine->Ask(Lines(0, 0))).statuses, testing::IsEmpty());
}

TEST_F(PipelineTest, BatchesThatTheGpuFailsFinishOnTheCpu) {
  const WatchedGpu::Hook fail_third = [](int batch) {
    return batch == 2 ? absl::InternalError("lost") : absl::OkStatus();
  };
  for (const WatchedGpu::Hooks& hooks : {WatchedGpu::Hooks{.before_submit = fail_third},
                                         WatchedGpu::Hooks{.before_collect = fail_third}}) {
    TestEngine engine(world_, WatchedGpu::Factory(world_, hooks),
                      {.threads = 2, .gpu_batch_queries = 5000});
    EXPECT_EQ(engine->culler().kind, CullerKind::kGpu);
    EXPECT_EQ(Must(engine->Ask(Lines(0, 100'000))).statuses, Exact(Lines(0, 100'000)));
    EXPECT_THAT(engine.reports(),
                testing::Contains(Field(&BatchReport::gpu_status, absl::InternalError("lost"))));
    EXPECT_EQ(engine->culler().kind, CullerKind::kCpu);
    EXPECT_THAT(engine->culler().reason, HasSubstr("the GPU failed"));
  }
}

TEST_F(PipelineTest, StoppingFinishesWhatWasAdmitted) {
  Pending pending;
  {
    TestEngine engine(world_, CullerMode::kGpu, {.threads = 3, .gpu_batch_queries = 1000});
    pending = Begin(*engine, Lines(0, 30'000));
  }
  EXPECT_EQ(Must(pending.get()).statuses, Exact(Lines(0, 30'000)));
}

TEST_F(PipelineTest, OnlyLargeBatchesGoToTheGpuWhenRoutedBySize) {
  std::vector<CullerKind> cullers;
  Pipeline pipeline(
      *world_,
      {.threads = 1,
       .cpu_batch_s = HUGE_VAL,
       .gpu_batch_s = HUGE_VAL,
       .on_batch = [&](const BatchReport& report) { cullers.push_back(report.culler); }},
      nullptr);
  GpuRouting routing;
  routing.min_queries[Kernel::kSight] = 2000;
  pipeline.AdoptGpu(Must(GpuThread::Start(RealGpu(world_))), routing);
  for (const size_t count : {1999, 2000}) {
    Must(QueryContext{pipeline, *world_}.RunAndWait(Lines(0, count)));
  }
  EXPECT_THAT(cullers, testing::ElementsAre(CullerKind::kNone, CullerKind::kGpu));

  // Each kernel has its own size.
  const Points centres = SamplePoints(*world_, 1000, 50, 3000, TestSeed());
  const std::vector<double> radii_m(centres.size(), 1);
  const auto gpu_batches = [&] {
    cullers.clear();
    Must(QueryContext{pipeline, *world_}.RunAndWait(
        CollisionQuery{{.radii_m = radii_m, .start = {centres.view()}}, Frame::Working()}));
    return std::ranges::count(cullers, CullerKind::kGpu);
  };
  EXPECT_EQ(gpu_batches(), 0);
  routing.min_queries[Kernel::kBroadPhase] = centres.size();
  pipeline.Route(routing);
  EXPECT_GT(gpu_batches(), 1);  // It keeps the job, though less than that is then waiting.
}

TEST_F(PipelineTest, AGpuBatchTakesAlongNoKernelThatLostItsRace) {
  SightTally lines_on_gpu;
  PairingTally boxes_on_gpu;
  const auto add_up = [&](const BatchReport& report) {
    if (report.culler != CullerKind::kGpu) return;
    lines_on_gpu += report.sight;
    boxes_on_gpu += report.boxes;
  };
  Pipeline pipeline(*world_, {.threads = 1, .gpu_batch_s = HUGE_VAL, .on_batch = add_up}, nullptr);
  GpuRouting routing;
  routing.min_queries[Kernel::kSight] = 100;
  pipeline.AdoptGpu(Must(GpuThread::Start(RealGpu(world_))), routing);
  const QueryContext context{pipeline, *world_};
  const Points centres = SamplePoints(*world_, 1000, 50, 100, TestSeed());
  const std::vector<double> radii_m(centres.size(), 1);
  const auto expect_ok = [](const auto& answer) { EXPECT_TRUE(answer.ok()); };
  // The lines come to wait behind the step's second job.
  Gate queued;
  pipeline.Defer(0, {}, [&](const absl::Status& /*status*/) { queued.Await(); });
  ridgeline::Run(context,
                 CollisionQuery{{.radii_m = radii_m, .start = {centres.view()}}, Frame::Working()},
                 expect_ok);
  pipeline.Defer(0, {}, [&](const absl::Status& /*status*/) {
    ridgeline::Run(context, Lines(0, 500), expect_ok);
  });
  queued.Open();
  pipeline.AwaitIdle();
  EXPECT_EQ(lines_on_gpu.total(), 500);
  EXPECT_EQ(boxes_on_gpu.total(), 0);
}

TEST(Calibration, EachKernelIsRacedWithWorkOfItsOwn) {
  const std::shared_ptr<const World> world = MakeDemoWorld();
  BatchReport on_gpu;
  const auto add_up = [&](const BatchReport& report) {
    if (report.culler != CullerKind::kGpu) return;
    on_gpu.sight += report.sight;
    on_gpu.footprints += report.footprints;
    on_gpu.boxes += report.boxes;
  };
  Pipeline pipeline(*world, {.threads = 1, .on_batch = add_up}, nullptr);
  pipeline.AdoptGpu(Must(GpuThread::Start(RealGpu(world))), GpuRouting::Never());
  for (const Kernel kernel :
       {Kernel::kSight, Kernel::kMatrix, Kernel::kPairs, Kernel::kBroadPhase}) {
    on_gpu = {};
    const CullerRace race = RaceCullers(pipeline, *world, kernel, 256);
    EXPECT_GT(std::min(race.cpu_per_s, race.gpu_per_s), 0);
    EXPECT_EQ(on_gpu.sight.total() > 0, kernel == Kernel::kSight || kernel == Kernel::kMatrix);
    EXPECT_TRUE(on_gpu.footprints.total() > 0 || kernel != Kernel::kPairs);
    EXPECT_EQ(on_gpu.boxes.total() > 0, kernel == Kernel::kBroadPhase);
  }
}

TEST(Calibration, TheGpuTakesOverWhereItWinsForGood) {
  using Races = std::vector<CullerRace>;
  EXPECT_EQ(BreakEven(Races{{10, 5, 1}, {100, 5, 6}, {1000, 5, 50}}), 100);
  EXPECT_EQ(BreakEven(Races{{10, 5, 6}, {100, 5, 4}, {1000, 5, 50}}), 1000);
  EXPECT_EQ(BreakEven(Races{{10, 5, 6}, {100, 5, 6}, {1000, 5, 4}}), SIZE_MAX);
}

TEST_F(PipelineTest, AutoMeasuresBothCullersAndNamesTheRenderer) {
  TestEngine engine(world_, CullerMode::kAuto);
  EXPECT_THAT(engine->culler().renderer, testing::Not(testing::IsEmpty()));
  EXPECT_THAT(engine->culler().reason, HasSubstr("measured"));
  EXPECT_THAT(engine.reports(), testing::IsEmpty());
  EXPECT_EQ(Must(engine->Ask(Lines(0, 5000))).statuses, Exact(Lines(0, 5000)));
}

TEST_F(PipelineTest, ProfilesGoInBatchesShortEnoughToCancel) {
  TestEngine engine(world_, CullerMode::kCpu);
  const SightQuery lines = Lines(0, 100);
  EXPECT_EQ(
      Must(engine->Ask(ProfileQuery{lines.from, lines.to, lines.frame, lines.curvature})).statuses,
      Exact(lines));
  for (const BatchReport& report : engine.reports()) EXPECT_LE(report.queries, 8);
}

TEST_F(PipelineTest, AutoCanServeWhileTheGpuIsStillOpening) {
  Gate may_open;
  Gate chosen;
  const auto open_slowly = [&] {
    may_open.Await();
    return RealGpu(world_)();
  };
  const auto engine =
      Must(Engine::Create(world_, {.culler = CullerMode::kAuto,
                                   .make_gpu_culler = open_slowly,
                                   .choose_while_serving = true,
                                   .on_choice = [&](const CullerInfo&) { chosen.Open(); }}));
  EXPECT_EQ(Must(engine->Ask(Lines(0, 5000))).statuses, Exact(Lines(0, 5000)));
  EXPECT_THAT(engine->culler().reason, HasSubstr("until the GPU has been measured"));
  may_open.Open();
  chosen.Await();
  EXPECT_THAT(engine->culler().reason, HasSubstr("M lines/s on the CPU"));
}

}  // namespace
}  // namespace ridgeline
