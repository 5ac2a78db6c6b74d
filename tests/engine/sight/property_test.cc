// Culling changes speed, never answers: every culler against the oracle, and against each other.
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "cull/simd_culler.h"
#include "gpu_kernels/gpu_culler.h"
#include "tests/support/samples/trials.h"

namespace ridgeline {
namespace {

using testing::IsEmpty;
using testing::Not;

class AwkwardLines : public testing::TestWithParam<NamedTerrain> {};

TEST_P(AwkwardLines, EveryCullerGivesTheOraclesAnswer) {
  const Terrain terrain = GetParam().make(TestSeed());
  const auto world = terrain.MakeWorld();
  TestEngine none(world, CullerMode::kNone);
  TestEngine cpu(world, CullerMode::kCpu);
  TestEngine gpu(world, CullerMode::kGpu);
  uint64_t seed = 100 * TestSeed();
  for (const bool above_ground : {false, true}) {
    for (const double refraction : {1.0, kOpticalRefraction, -10.0}) {
      SCOPED_TRACE(testing::Message()
                   << "above ground " << above_ground << ", refraction " << refraction);
      const Trial trial(terrain, above_ground, refraction, 1500, ++seed);
      ASSERT_LT(std::ranges::count_if(trial.expected, [](const auto& answer) { return !answer; }),
                300);
      const SightAnswer exact = Must(none->Ask(trial.Query(/*want_hits=*/true)));
      EXPECT_THAT(trial.Mistakes(exact), IsEmpty());

      SightQuery reversed = trial.Query();
      std::swap(reversed.from, reversed.to);
      for (TestEngine* engine : {&none, &cpu, &gpu}) {
        EXPECT_EQ(Must((*engine)->Ask(trial.Query())).statuses, exact.statuses);
        EXPECT_EQ(Must((*engine)->Ask(reversed)).statuses, exact.statuses);
        const SightAnswer detailed = Must((*engine)->Ask(trial.Query(/*want_hits=*/true)));
        EXPECT_TRUE(SameBits(detailed.hits.x, exact.hits.x) &&
                    SameBits(detailed.hits.z, exact.hits.z) &&
                    SameBits(detailed.hit_distances_m, exact.hit_distances_m));
      }
    }
  }
  // Agreement would prove nothing if the cullers had left everything to the exact tester.
  EXPECT_GT(cpu.tally().culled_clear, 1000);
  EXPECT_GT(gpu.tally().culled_clear, 1000);
  EXPECT_GT(cpu.tally().culled_blocked, 300);
  EXPECT_GT(gpu.tally().culled_blocked, 300);
  EXPECT_EQ(none.tally().culled_clear + none.tally().culled_blocked, 0);
  for (const BatchReport& report : gpu.reports()) EXPECT_EQ(report.culler, CullerKind::kGpu);
}

TEST_P(AwkwardLines, EveryInstructionSetGivesTheOraclesAnswer) {
  const Terrain terrain = GetParam().make(TestSeed());
  const Trial trial(terrain, false, kOpticalRefraction, 2001, TestSeed());
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().Update(target);
    TestEngine engine(terrain.MakeWorld(), CullerMode::kCpu);
    EXPECT_EQ(engine->culler().hardware, hwy::TargetName(target));
    EXPECT_THAT(trial.Mistakes(Must(engine->Ask(trial.Query()))), IsEmpty())
        << hwy::TargetName(target);
    EXPECT_GT(engine.tally().culled_clear, 50);
  }
  hwy::SetSupportedTargetsForTest(0);
}

INSTANTIATE_TEST_SUITE_P(Sight, AwkwardLines, testing::ValuesIn(AwkwardTerrains()));

// The trials above must be able to catch a culler that lies.
class BrokenMargin : public testing::TestWithParam<CullerMode> {
 protected:
  static std::vector<std::string> MistakesWithout(float CullMargin::OverGround::* term,
                                                  const Terrain& terrain) {
    const auto world = terrain.MakeWorld();
    CullMargin margin = CullMargin::For(*world);
    margin.sheets[0].*term = 0;
    TestEngine engine(world, [&]() -> absl::StatusOr<std::unique_ptr<Culler>> {
      if (GetParam() == CullerMode::kGpu) return MakeGpuCuller(*world, margin);
      return std::make_unique<SimdCuller>(*world, margin);
    });
    const Trial trial(terrain, false, kOpticalRefraction, 3000, TestSeed());
    return trial.Mistakes(Must(engine->Ask(trial.Query())));
  }
};

TEST_P(BrokenMargin, IsCaughtWithoutItsFixedTerm) {
  EXPECT_THAT(MistakesWithout(&CullMargin::OverGround::fixed, Terrain::Flat(40, 30, 25, 0)),
              Not(IsEmpty()));
}

TEST_P(BrokenMargin, IsCaughtWithoutItsHeightTerm) {
  EXPECT_THAT(MistakesWithout(&CullMargin::OverGround::per_level, Terrain::Flat(40, 30, 25, 0)),
              Not(IsEmpty()));
}

TEST_P(BrokenMargin, IsCaughtWithoutItsCurvatureTerm) {
  EXPECT_THAT(MistakesWithout(&CullMargin::OverGround::per_sag, CoarseSea(TestSeed())),
              Not(IsEmpty()));
}

INSTANTIATE_TEST_SUITE_P(Sight, BrokenMargin, testing::Values(CullerMode::kGpu, CullerMode::kCpu));

class EachCuller : public testing::TestWithParam<CullerMode> {};

TEST_P(EachCuller, SwappingTheEndsOfRandomLinesChangesNothing) {
  const auto world = Hills();
  TestEngine engine(world, GetParam());
  LineSample lines = SampleLines(*world, {"low", 20, 0, 3000}, 100'000, TestSeed());
  const std::vector<SightStatus> forward = Must(engine->Ask(AbsoluteQuery(lines))).statuses;
  std::swap(lines.from, lines.to);
  EXPECT_EQ(Must(engine->Ask(AbsoluteQuery(lines))).statuses, forward);
  EXPECT_GT(std::ranges::count(forward, SightStatus::kVisible), 10'000);
  EXPECT_GT(std::ranges::count(forward, SightStatus::kBlocked), 10'000);
}

TEST_P(EachCuller, ThreadsAndBatchSizesChangeNothing) {
  const Terrain terrain = RoughFarFromOrigin(TestSeed());
  const Trial trial(terrain, true, kOpticalRefraction, 3000, TestSeed());
  const SightAnswer expected =
      Must(TestEngine(terrain.MakeWorld(), CullerMode::kNone)->Ask(trial.Query()));
  for (const auto& [threads, batch] : {std::pair<int, size_t>{1, 7}, {3, 129}, {8, 1000}}) {
    TestEngine engine(terrain.MakeWorld(), GetParam(),
                      {.threads = threads, .cpu_batch_queries = batch, .gpu_batch_queries = batch});
    EXPECT_EQ(Must(engine->Ask(trial.Query())).statuses, expected.statuses)
        << threads << " threads";
  }
}

TEST_P(EachCuller, AMatrixAgreesWithItsLines) {
  const Terrain terrain = AwkwardTerrains().at(1).make(TestSeed());
  TestEngine engine(terrain.MakeWorld(), GetParam(),
                    {.threads = 3, .cpu_batch_queries = 333, .gpu_batch_queries = 999});
  for (const bool above_ground : {false, true}) {
    const Trial trial(terrain, above_ground, kOpticalRefraction, 150, TestSeed());
    const MatrixQuery query{.observers = trial.lines.from.view().Slice(0, 131),
                            .targets = trial.lines.to.view(),
                            .frame = WorkingFrameWith(above_ground),
                            .want_no_data = true};
    const MatrixAnswer matrix = Must(engine->Ask(query));
    ASSERT_EQ(matrix.row_bytes, 19);
    for (size_t observer = 0; observer < query.observers.size(); ++observer) {
      Points eyes;
      while (eyes.size() < query.targets.size()) eyes.Add(query.observers[observer]);
      const SightAnswer row =
          Must(engine->Ask(SightQuery{eyes.view(), query.targets, query.frame}));
      for (size_t target = 0; target < query.targets.size(); ++target) {
        ASSERT_EQ(matrix.Has(matrix.visible, observer, target),
                  row.statuses[target] == SightStatus::kVisible);
        ASSERT_EQ(matrix.Has(matrix.no_data, observer, target),
                  row.statuses[target] == SightStatus::kNoData);
      }
    }
    EXPECT_THAT(matrix.no_data, testing::Contains(testing::Ne(0)));
    EXPECT_THAT(matrix.visible, testing::Contains(testing::Ne(0)));
  }
}

INSTANTIATE_TEST_SUITE_P(Sight, EachCuller, EveryCuller());

class CullRate : public testing::TestWithParam<CullerMode> {};

TEST_P(CullRate, NearlyEveryRealisticLineIsSettled) {
  const auto world = Hills();
  for (const LineShape& shape : kLineShapes) {
    TestEngine engine(world, GetParam());
    Must(engine->Ask(AbsoluteQuery(SampleLines(*world, shape, 20'000, TestSeed()))));
    EXPECT_EQ(engine.tally().total(), 20'000);
    EXPECT_LT(engine.tally().exact, 100) << shape.name;
  }
}

INSTANTIATE_TEST_SUITE_P(Sight, CullRate, testing::Values(CullerMode::kGpu, CullerMode::kCpu));

}  // namespace
}  // namespace ridgeline
