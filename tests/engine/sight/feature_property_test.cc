// Culling changes speed, never answers, with features present.
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>

#include "cpu_exact/sight/volume_crossing.h"
#include "cpu_exact/sight/wall_entry.h"
#include "cull/simd_culler.h"
#include "gpu_kernels/gpu_culler.h"
#include "loadtest/town_lines.h"
#include "terrain/demo/demo_world.h"
#include "tests/support/samples/towns.h"

namespace ridgeline {
namespace {

using testing::IsEmpty;
using testing::Not;

class AwkwardTowns : public testing::TestWithParam<NamedTerrain> {
 protected:
  TownTrial Trial(size_t count, bool above_ground = false, double refraction = kOpticalRefraction,
                  ClassMask classes = kAllClasses) {
    return {terrain_, *world_, above_ground, refraction, classes, count, ++seed_};
  }

  uint64_t seed_ = 100 * TestSeed();
  const Terrain terrain_ = GetParam().make(TestSeed());
  const std::shared_ptr<const World> world_ = terrain_.MakeWorld(AwkwardTown(terrain_, TestSeed()));
  TestEngine none_{world_, CullerMode::kNone};
  TestEngine cpu_{world_, CullerMode::kCpu};
};

TEST_P(AwkwardTowns, EveryCullerGivesTheOraclesAnswer) {
  TestEngine gpu(world_, CullerMode::kGpu);
  for (const TownTrial& trial : {Trial(1400, false, 1), Trial(1400, true, -10),
                                 Trial(700, true, 0, ~MaskOf(FeatureClass::kBuilding))}) {
    ASSERT_LT(std::ranges::count_if(trial.expected, [](const auto& answer) { return !answer; }),
              70);
    ASSERT_GT(std::ranges::count_if(trial.expected,
                                    [](const auto& answer) {
                                      return answer &&
                                             answer->feature.value_or(kNothing) < kNothing;
                                    }),
              30);
    SightQuery detailed = trial.Query(/*want_hits=*/true);
    detailed.options.want_transmittances = true;
    const SightAnswer exact = Must(none_->Ask(detailed));
    EXPECT_THAT(trial.Mistakes(exact), IsEmpty());

    SightQuery reversed = trial.Query();
    std::swap(reversed.from, reversed.to);
    reversed.options = detailed.options;
    for (TestEngine* engine : {&none_, &cpu_, &gpu}) {
      EXPECT_EQ(Must((*engine)->Ask(trial.Query())).statuses, exact.statuses);
      const SightAnswer backward = Must((*engine)->Ask(reversed));
      EXPECT_EQ(backward.statuses, exact.statuses);
      EXPECT_TRUE(SameBits(backward.transmittances, exact.transmittances));
      const SightAnswer answer = Must((*engine)->Ask(detailed));
      EXPECT_EQ(answer.hit_features, exact.hit_features);
      EXPECT_TRUE(SameBits(answer.hit_distances_m, exact.hit_distances_m));
    }
  }
  // Agreement would prove nothing if the cullers had left everything to the exact tester.
  for (const TestEngine* engine : {&cpu_, &gpu}) {
    EXPECT_GT(engine->tally().culled_clear, 1000);
    EXPECT_GT(engine->tally().culled_blocked, 500);
  }
}

TEST_P(AwkwardTowns, APlainEntryThroughAWallIsWhereTheLineGoesDeepIntoTheVolume) {
  const TownTrial trial = Trial(1400);
  const SightQuery query = trial.Query();
  int entries = 0;
  for (size_t i = 0; i < query.from.size(); ++i) {
    if (!query.from[i].is_finite() || !query.to[i].is_finite()) continue;
    const SightRay ray(LineBetween(query.from[i], query.to[i], query.curvature));
    ray.Search(world_->index().solids, [&](BvhItem item) {
      const Volume volume = VolumeOf(world_->features(), item, Substance::kSolid);
      const std::optional<WallEntry> entry = FindWallEntry(world_->features(), ray, volume);
      if (!entry.has_value()) return HUGE_VAL;
      const Intervals inside = IntervalsIn(*world_, ray, volume);
      EXPECT_EQ(entry->wall == nullptr, inside.empty());
      if (entry->wall == nullptr || inside.empty()) return HUGE_VAL;
      const Interval first = ray.backward ? inside.back() : inside.front();
      EXPECT_EQ(entry->t, ray.NearEnd(first));
      EXPECT_THAT(Intersect({first}, IntervalsIn(*world_, ray, volume, kTouchDepthM)),
                  Not(IsEmpty()));
      EXPECT_EQ(entry->Normal(), NormalAt(*world_, volume, ray.At(entry->t)));
      ++entries;
      return HUGE_VAL;
    });
  }
  EXPECT_GT(entries, 10);
}

TEST_P(AwkwardTowns, EveryInstructionSetGivesTheOraclesAnswer) {
  const TownTrial trial = Trial(1001);
  SightQuery sampled = trial.Query();
  sampled.options.sample_spacing_m = 7;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().Update(target);
    EXPECT_THAT(trial.Mistakes(Must(cpu_->Ask(trial.Query()))), IsEmpty())
        << hwy::TargetName(target);
    EXPECT_EQ(Must(cpu_->Ask(sampled)).statuses, Must(none_->Ask(sampled)).statuses);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_P(AwkwardTowns, TransmittanceIsTheIntegralOverFoliage) {
  const TownTrial trial = Trial(350);
  SightQuery query = trial.Query();
  query.options.want_transmittances = true;
  const SightAnswer answer = Must(cpu_->Ask(query));
  int dimmed = 0;
  for (size_t i = 0; i < answer.statuses.size(); ++i) {
    if (answer.statuses[i] != SightStatus::kVisible) continue;
    constexpr int kSteps = 2000;
    const OracleLine line = trial.Line(i);
    // Each edge of a crown is found to within a step.
    EXPECT_NEAR(-std::log(answer.transmittances[i]),
                OracleOpticalDepth(terrain_, world_->features(), line, kSteps),
                0.6 * Length(line.to - line.from) / kSteps)
        << i;
    dimmed += answer.transmittances[i] < 0.95 ? 1 : 0;
  }
  EXPECT_GT(dimmed, 5);
}

TEST_P(AwkwardTowns, AStatusIsTheSameWhetherOrNotItsTransmittanceIsWanted) {
  const TownTrial trial = Trial(1000);
  SightQuery query = trial.Query();
  for (const double least : {0.0, 0.05, 0.5, 0.99, 1.0}) {
    query.options = {.min_transmittance = least, .want_transmittances = true};
    const std::vector<SightStatus> summed = Must(cpu_->Ask(query)).statuses;
    query.options.want_transmittances = false;
    EXPECT_EQ(Must(cpu_->Ask(query)).statuses, summed);
    EXPECT_TRUE(least < 0.99 || std::ranges::count(summed, SightStatus::kObscured) > 0);
  }
}

TEST_P(AwkwardTowns, NoPointOnALineHasLessThanItsLeastClearance) {
  std::vector<FeatureDraft> drafts = AwkwardTown(terrain_, TestSeed());
  std::erase_if(drafts, [](const FeatureDraft& draft) { return draft.shape == Shape::kMesh; });
  const auto world = terrain_.MakeWorld(drafts);
  const TownTrial trial(terrain_, *world, false, kOpticalRefraction, kAllClasses, 100, TestSeed());
  const ProfileAnswer profiles = Must(
      TestEngine(world, CullerMode::kNone)
          ->Ask(ProfileQuery{trial.lines.from.view(), trial.lines.to.view(), Frame::Working()}));
  int near_oracle = 0;
  for (size_t i = 0; i < profiles.statuses.size(); ++i) {
    const double least_m = profiles.clearances.values[i];
    if (std::isnan(least_m)) continue;
    const double sampled_m = OracleClearance(terrain_, world->features(), trial.Line(i), 1000);
    EXPECT_LE(least_m, sampled_m + 1e-6) << i;
    near_oracle += least_m > sampled_m - 0.1 ? 1 : 0;
    EXPECT_TRUE(profiles.statuses[i] != SightStatus::kBlocked || least_m < -0.001) << i;
  }
  // The samples miss what is paper-thin, or only clipped.
  EXPECT_GT(near_oracle, 50);
}

TEST_P(AwkwardTowns, AMatrixWithDetailsAgreesWithItsLines) {
  const TownTrial trial = Trial(60, /*above_ground=*/true);
  const SightOptions options{.classes = static_cast<ClassMask>(~MaskOf(FeatureClass::kWall)),
                             .visibility_m = 900,
                             .min_transmittance = 0.4,
                             .want_transmittances = true};
  MatrixQuery query{
      .observers = trial.lines.from.view(), .targets = trial.lines.to.view(), .options = options};
  const MatrixAnswer plain = Must(cpu_->Ask(query));
  query.want_details = true;
  const MatrixAnswer matrix = Must(cpu_->Ask(query));
  LineSample pairs;
  for (size_t pair = 0; pair < 3600; ++pair) {
    pairs.from.Add(query.observers[pair / 60]);
    pairs.to.Add(query.targets[pair % 60]);
    EXPECT_EQ(plain.Has(plain.visible, pair / 60, pair % 60),
              matrix.statuses[pair] == SightStatus::kVisible);
  }
  const SightAnswer lines =
      Must(none_->Ask(SightQuery{pairs.from.view(), pairs.to.view(), {}, {}, true, options}));
  EXPECT_EQ(matrix.statuses, lines.statuses);
  EXPECT_THAT(matrix.hit_features, testing::ElementsAreArray(lines.hit_features));
  EXPECT_TRUE(SameBits(matrix.transmittances, lines.transmittances));
  EXPECT_THAT(matrix.statuses, testing::IsSupersetOf({SightStatus::kVisible, SightStatus::kObscured,
                                                      SightStatus::kBlocked}));
}

INSTANTIATE_TEST_SUITE_P(Features, AwkwardTowns, testing::ValuesIn(TownGrounds()));

class AmongFeatures : public testing::TestWithParam<CullerMode> {};

// The trials above must be able to catch a culler that lies.
TEST_P(AmongFeatures, ACullerWithNoMarginRoundEdgesIsCaught) {
  const Terrain terrain = TownGrounds()[0].make(TestSeed());
  const auto world = terrain.MakeWorld(AwkwardTown(terrain, TestSeed()));
  CullMargin margin = CullMargin::For(*world);
  margin.edge_fixed = 0;
  TestEngine engine(world, [&]() -> absl::StatusOr<std::unique_ptr<Culler>> {
    if (GetParam() == CullerMode::kGpu) return MakeGpuCuller(*world, margin);
    return std::make_unique<SimdCuller>(*world, margin);
  });
  const TownTrial trial(terrain, *world, false, 1, kAllClasses, 3000, TestSeed());
  EXPECT_THAT(trial.Mistakes(Must(engine->Ask(trial.Query()))), Not(IsEmpty()));
}

TEST_P(AmongFeatures, NearlyEveryLineInATownIsSettled) {
  const auto world = MakeDemoWorld();
  TestEngine engine(world, GetParam());
  Must(engine->Ask(AbsoluteQuery(SampleTownLines(*world, 10'000, TestSeed()))));
  EXPECT_LT(engine.tally().exact, 200);
  EXPECT_GT(std::min(engine.tally().culled_clear, engine.tally().culled_blocked), 1000);
}

TEST_P(AmongFeatures, CoarseGroundDoesNotCoarsenTheFeatures) {
  const auto demo = MakeDemoWorld();
  Grid<float> heights(31, 31, 100);
  std::vector<FeatureDraft> drafts;
  for (const Feature& feature : demo->features().features.imported.span()) {
    if (feature.feature_class != FeatureClass::kBuilding || feature.shape == Shape::kMesh) continue;
    const Path ring = demo->features().VerticesOf(demo->features().PathsOf(feature)[0]);
    drafts.push_back({FeatureClass::kBuilding,
                      Shape::kPolygon,
                      Substance::kSolid,
                      "",
                      "",
                      "",
                      {{{ring.begin(), ring.end()}}},
                      {},
                      0,
                      9});
  }
  const auto world = Terrain{{0, 30'000, 1000, 1000}, heights}.MakeWorld(drafts);
  TestEngine engine(world, GetParam());
  Must(engine->Ask(AbsoluteQuery(SampleTownLines(*world, 10'000, TestSeed()))));
  EXPECT_LT(engine.tally().exact, 200);
}

TEST_P(AmongFeatures, SampledSightIsTheGroundAtItsSamples) {
  for (const NamedTerrain& named : AwkwardTerrains()) {
    const Terrain terrain = named.make(TestSeed());
    const auto world = terrain.MakeWorld();
    TestEngine engine(world, GetParam());
    TestEngine none(world, CullerMode::kNone);
    const Trial trial(terrain, false, kOpticalRefraction, 600, TestSeed());
    for (const double cells : {0.3, 4.0}) {
      SightQuery query = trial.Query();
      query.options.sample_spacing_m = cells * terrain.layout.spacing_x_m;
      const std::vector<SightStatus> expected = Must(none->Ask(query)).statuses;
      EXPECT_EQ(Must(engine->Ask(query)).statuses, expected) << named.name;
      std::swap(query.from, query.to);
      EXPECT_EQ(Must(engine->Ask(query)).statuses, expected) << named.name;
      for (size_t i = 0; i < expected.size(); ++i) {
        // Sampling can miss a blocker, and cannot make one up.
        if (expected[i] != SightStatus::kBlocked || !trial.expected[i].has_value()) continue;
        EXPECT_EQ(trial.expected[i]->status, SightStatus::kBlocked) << named.name << ", line " << i;
      }
    }
    EXPECT_GT(engine.tally().culled_clear, 50) << named.name;
  }
}

INSTANTIATE_TEST_SUITE_P(Features, AmongFeatures,
                         testing::Values(CullerMode::kGpu, CullerMode::kCpu));

}  // namespace
}  // namespace ridgeline
