// Cullers that fail, hang and lie.
#include <atomic>

#include "cull/sight/cull_input.h"
#include "cull/simd_culler.h"
#include "engine/scheduler/spot_check.h"
#include "gpu_kernels/gl/egl_context.h"
#include "loadtest/gpu_check/broad_phase_audit.h"
#include "loadtest/gpu_check/cull_audit.h"
#include "loadtest/gpu_check/pair_audit.h"
#include "terrain/demo/demo_world.h"
#include "tests/support/gate.h"
#include "tests/support/waiting.h"
#include "tests/support/watched_gpu.h"

namespace ridgeline {
namespace {

using testing::HasSubstr;

// A real culler that calls clear whatever it has proved blocked.
class Liar final : public Culler {
 public:
  explicit Liar(std::unique_ptr<Culler> honest) : honest_(std::move(honest)) {}

  std::string hardware() const override { return honest_->hardware(); }
  absl::Status Submit(CullBatch& batch) override { return honest_->Submit(batch); }
  absl::Status Collect(CullBatch& batch) override { return honest_->Collect(batch); }
  void Unpack(CullBatch& batch) override {
    honest_->Unpack(batch);
    std::ranges::replace(batch.lines.verdicts, Verdict::kBlocked, Verdict::kClear);
    for (auto& [hidden, clear] : batch.matrices.verdicts) clear |= std::exchange(hidden, 0);
  }

 private:
  std::unique_ptr<Culler> honest_;
};

class CullerFaults : public testing::Test {
 protected:
  std::unique_ptr<Engine> Start(CullerFactory gpu, EngineOptions options = {}) {
    options.culler = CullerMode::kGpu;
    options.make_gpu_culler = [this, gpu = std::move(gpu)] {
      ++openings_;
      return gpu();
    };
    options.pipeline.gpu_batch_queries = 5'000;
    options.pipeline.on_batch = [this](const BatchReport& batch) {
      gpu_batches_ += batch.culler == CullerKind::kGpu ? 1 : 0;
    };
    return Must(Engine::Create(world_, std::move(options)));
  }
  bool AnswersRightly(Engine& engine) const { return Must(engine.Ask(query_)).statuses == exact_; }

  const std::shared_ptr<const World> world_ = Hills();
  const LineSample lines_ = SampleLines(*world_, kGroundLines, 20'000, 1);
  const SightQuery query_ = AbsoluteQuery(lines_);
  const std::vector<SightStatus> exact_ =
      Must(TestEngine(world_, CullerMode::kNone)->Ask(query_)).statuses;
  std::atomic<int> openings_ = 0;
  std::atomic<int> gpu_batches_ = 0;
};

TEST_F(CullerFaults, AGpuThatLosesItsContextIsOpenedAgain) {
  const auto lose_context = [this](int batch) {
    // Software rendering cannot be made to reset, so another context takes this one's place.
    thread_local std::unique_ptr<EglContext> usurper;
    if (openings_ == 1 && batch == 1) usurper = Must(EglContext::Open({}, /*debug=*/false));
    return absl::OkStatus();
  };
  const CullerFactory watched = WatchedGpu::Factory(world_, {.before_submit = lose_context});
  Gate may_recover;
  const auto engine = Start(
      [&]() -> absl::StatusOr<std::unique_ptr<Culler>> {
        if (openings_ == 2) return absl::UnavailableError("still resetting");
        if (openings_ == 3) may_recover.Await();
        return watched();
      },
      {.gpu_retry_s = 0.01});
  EXPECT_TRUE(AnswersRightly(*engine));
  AwaitThat([&] { return openings_ == 3; });
  EXPECT_EQ(engine->culler().gpu, GpuState::kFailed);
  EXPECT_THAT(engine->culler().reason, HasSubstr("still resetting"));
  EXPECT_TRUE(AnswersRightly(*engine));

  may_recover.Open();
  gpu_batches_ = 0;
  AwaitThat([&] { return AnswersRightly(*engine) && gpu_batches_ > 0; });
  EXPECT_EQ(engine->culler().gpu, GpuState::kActive);
}

TEST_F(CullerFaults, BatchesDoNotWaitForAGpuThatHangsAndItMayWakeAtAnyTime) {
  Gate wake;
  const auto hang = [&wake](int /*batch*/) {
    wake.Await();
    return absl::OkStatus();
  };
  const Points spheres = PointsOf({{100, 100, 900}, {101, 100, 900}, {900, 100, 900}});
  const std::vector<double> radii(3, 1);
  {
    const auto engine =
        Start(WatchedGpu::Factory(world_, {.before_submit = hang}),
              {.pipeline = {.inline_queries = 0}, .gpu_timeout_s = 0.05, .gpu_retry_s = 1'000});
    const CollisionQuery step{{.radii_m = radii, .start = {spheres.view()}}};
    EXPECT_EQ(Must(engine->Ask(step)).contacts.size(), 1);
    EXPECT_TRUE(AnswersRightly(*engine));
    EXPECT_THAT(engine->culler().reason, HasSubstr("the GPU hung"));
  }
  EXPECT_EQ(GpuThread::threads_left_behind(), 1);
  wake.Open();  // It now reads a broad phase whose job and engine have gone.
  AwaitThat([] { return GpuThread::threads_left_behind() == 0; });
}

TEST_F(CullerFaults, AGpuThatWasInUseBeforeAReloadIsWaitedFor) {
  const auto engine = Start(
      [this]() -> absl::StatusOr<std::unique_ptr<Culler>> {
        if (openings_ == 1) return absl::ResourceExhaustedError("the old terrain fills it");
        return RealGpu(world_)();
      },
      {.gpu_retry_s = 0.01, .expects_gpu = true});
  AwaitThat([&] { return AnswersRightly(*engine) && gpu_batches_ > 0; });
}

TEST_F(CullerFaults, AGpuThatIsCaughtOutIsSwitchedOffForGood) {
  const auto engine = Start([this] { return std::make_unique<Liar>(Must(RealGpu(world_)())); },
                            {.pipeline = {.spot_check_share = 0.01}, .gpu_retry_s = 0.001});
  EXPECT_TRUE(AnswersRightly(*engine));
  EXPECT_EQ(engine->culler().gpu, GpuState::kSwitchedOff);
  EXPECT_EQ(engine->culler().kind, CullerKind::kCpu);
  gpu_batches_ = 0;
  for (int i = 0; i < 5; ++i) EXPECT_TRUE(AnswersRightly(*engine));
  EXPECT_EQ(gpu_batches_, 0);

  // As after a reload.
  const auto next =
      Start(RealGpu(world_), {.pipeline = {.switched_off = engine->culler().switched_off}});
  EXPECT_EQ(next->culler().gpu, GpuState::kSwitchedOff);
  EXPECT_EQ(openings_, 1);
}

TEST_F(CullerFaults, SoIsOneThatLiesAboutAMatrix) {
  const MatrixQuery matrix{.observers = query_.from.Slice(0, 100),
                           .targets = query_.to.Slice(0, 100),
                           .frame = Frame::Working()};
  const auto engine = Start([this] { return std::make_unique<Liar>(Must(RealGpu(world_)())); },
                            {.pipeline = {.spot_check_share = 0.02}});
  EXPECT_EQ(Must(engine->Ask(matrix)).visible,
            Must(TestEngine(world_, CullerMode::kNone)->Ask(matrix)).visible);
  EXPECT_EQ(engine->culler().gpu, GpuState::kSwitchedOff);
}

TEST_F(CullerFaults, SoIsTheCpusCullerAndOnlyTheSpotCheckSavesTheAnswers) {
  for (const double share : {0.0, 0.02}) {
    std::vector<std::string> mismatches;
    const auto note = [&](const BatchReport& batch) {
      if (!batch.mismatch.empty()) mismatches.push_back(batch.mismatch);
    };
    Pipeline pipeline(
        *world_, {.threads = 1, .spot_check_share = share, .on_batch = note},
        std::make_shared<Liar>(std::make_unique<SimdCuller>(*world_, CullMargin::For(*world_))));
    const SightAnswer answer = Must(QueryContext{pipeline, *world_}.RunAndWait(query_));
    EXPECT_EQ(answer.statuses == exact_, share > 0);
    EXPECT_EQ(pipeline.switched_off().cpu, share > 0);
    if (share > 0) {
      EXPECT_THAT(mismatches, testing::ElementsAre(HasSubstr("it called clear the line from (")));
    }
  }
}

class SpotChecks : public testing::Test {
 protected:
  const std::shared_ptr<const World> world_ = MakeDemoWorld();
  SimdCuller cpu_{*world_, CullMargin::For(*world_)};
};

TEST_F(SpotChecks, CatchAHeadStartThatIsPastItsHit) {
  const LineSample lines = SampleLines(*world_, kGroundLines, 200, 1);
  CullBatch batch;
  AppendLines(
      *world_,
      {.from = lines.from.view(), .to = lines.to.view(), .above_ground = false, .wants_hits = true},
      batch.lines);
  ASSERT_TRUE(cpu_.Cull(batch).ok());
  EXPECT_GT(std::ranges::count_if(batch.lines.head_starts, [](float start) { return start > 0; }),
            100);
  EXPECT_EQ(CheckSpots(*world_, batch, 1).mismatch, "");
  for (float& head_start : batch.lines.head_starts) head_start = (head_start + 1) / 2;
  EXPECT_NE(CheckSpots(*world_, batch, 1).mismatch, "");
}

TEST_F(SpotChecks, AccuseNoHonestCullerEvenOfWhatGrazes) {
  const LineSample grazing =
      GrazingLines(*world_, SampleLines(*world_, kGroundLines, 2'000, 1), {}, 1);
  const std::unique_ptr<BroadPhase> broad_phase = MakeBroadPhase(Distribution::kMixed, 2'000, 1);
  const std::unique_ptr<Culler> gpu = Must(RealGpu(world_)());
  for (Culler* culler : {static_cast<Culler*>(&cpu_), gpu.get()}) {
    CullBatch batch = BatchOf(*world_, AwkwardSweeps(*world_, 5'000, 1));
    for (const std::optional<double> spacing_m : {std::optional<double>(), {45}})
      AppendLines(
          *world_,
          {grazing.from.view(), grazing.to.view(), false, {}, {.sample_spacing_m = spacing_m}},
          batch.lines);
    batch.broad_phases.parts = {{broad_phase.get(), 0, 700}, {broad_phase.get(), 700, 1'300}};
    ASSERT_TRUE(culler->Cull(batch).ok());
    const SpotCheck check = CheckSpots(*world_, batch, 1);
    EXPECT_EQ(check.mismatch, "");
    EXPECT_GT(check.checked, 6'000);
  }
}

TEST_F(SpotChecks, FindLostFeaturesAndLostNeighbours) {
  CullBatch footprints = BatchOf(*world_, AwkwardSweeps(*world_, 200, 1));
  const std::unique_ptr<BroadPhase> broad_phase = MakeBroadPhase(Distribution::kCrush, 2'000, 1);
  CullBatch boxes{.broad_phases = {{{broad_phase.get(), 0, 2'000}}}};
  for (CullBatch* batch : {&footprints, &boxes}) {
    ASSERT_TRUE(cpu_.Cull(*batch).ok());
    for (auto* ranges : {&batch->pairs.ranges, &batch->broad_phases.ranges}) {
      for (PairBatch::Range& range : *ranges)
        range.count_plus_one -= range.count_plus_one > 1 ? 1 : 0;
    }
  }
  EXPECT_THAT(CheckSpots(*world_, footprints, 1).mismatch, HasSubstr("missed a feature"));
  EXPECT_THAT(CheckSpots(*world_, boxes, 1).mismatch, HasSubstr("neighbours"));
}

TEST_F(SpotChecks, TakeTheirShareOfEvenTheSmallestBatches) {
  const LineSample high = SampleLines(*world_, {"", 3'000, 3'000, 5'000}, 1, 1);
  CullBatch batch;
  AppendLines(*world_, {high.from.view(), high.to.view(), false}, batch.lines);
  ASSERT_TRUE(cpu_.Cull(batch).ok());
  size_t checked = 0;
  for (int i = 0; i < 100'000; ++i) checked += CheckSpots(*world_, batch, 0.01).checked;
  EXPECT_NEAR(checked, 1'000, 200);
}

}  // namespace
}  // namespace ridgeline
