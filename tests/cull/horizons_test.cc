// Horizons hide only what the ground blocks, and hide most of that.
#include "cull/sight/horizons.h"

#include <hwy/targets.h>

#include <random>

#include "absl/cleanup/cleanup.h"
#include "cpu_exact/placement.h"
#include "tests/support/samples/trials.h"

namespace ridgeline {
namespace {

MatrixQuery Between(const Points& observers, const Points& targets, bool above_ground = true) {
  return {.observers = observers.view(),
          .targets = targets.view(),
          .frame = WorkingFrameWith(above_ground),
          .curvature = Curvature::FlatEarth(),
          .want_no_data = true};
}

void ExpectExact(const std::shared_ptr<const World>& world, const MatrixQuery& query) {
  const MatrixAnswer exact = Must(TestEngine(world, CullerMode::kNone)->Ask(query));
  const absl::Cleanup restore = [] { hwy::SetSupportedTargetsForTest(0); };
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    TestEngine engine(world, CullerMode::kCpu, {.threads = 2, .cpu_batch_queries = 333});
    const MatrixAnswer culled = Must(engine->Ask(query));
    EXPECT_TRUE(culled.visible == exact.visible) << hwy::TargetName(target);
    EXPECT_TRUE(culled.no_data == exact.no_data) << hwy::TargetName(target);
    EXPECT_EQ(engine.tally().total(), query.observers.size() * query.targets.size());
  }
}

class AwkwardHorizons : public testing::TestWithParam<NamedTerrain> {};

TEST_P(AwkwardHorizons, ChangeNoAnswer) {
  const Terrain terrain = GetParam().make(TestSeed());
  for (const bool above_ground : {false, true}) {
    const Trial trial(terrain, above_ground, 1, 203, TestSeed());
    ExpectExact(terrain.MakeWorld(), Between(trial.lines.from, trial.lines.to, above_ground));
  }
}

INSTANTIATE_TEST_SUITE_P(Sight, AwkwardHorizons, testing::ValuesIn(AwkwardTerrains()));

// Lines that lie in a plane, and along trenches that are one post wide.
TEST(Horizons, HideNothingThatGrazes) {
  std::mt19937_64 random(TestSeed());
  std::uniform_real_distribution<double> anywhere(0, 1490);
  Points on_plane;
  Points in_lanes;
  for (int i = 0; i < 250; ++i) {
    on_plane.Add({anywhere(random), anywhere(random), 0});
    in_lanes.Add({anywhere(random), 10.0 * (70 + 3 * (i % 4)), 0});
  }
  const auto plane = [](double x, double y) { return 0.375 * x - 1.25 * y; };
  ExpectExact(Terrain::FromFunction(150, 150, 10, plane).MakeWorld(), Between(on_plane, on_plane));
  const auto lanes = [](double /*x*/, double y) { return std::lround(y / 10) % 3 == 1 ? 0 : 50; };
  ExpectExact(Terrain::FromFunction(150, 150, 10, lanes).MakeWorld(), Between(in_lanes, in_lanes));
}

TEST(Horizons, HideMostOfWhatHillsBlock) {
  const auto world = Hills();
  const std::array sides{SamplePoints(*world, 5000, 2, 300, TestSeed()),
                         SamplePoints(*world, 5000, 2, 300, ~TestSeed())};
  ExpectExact(world, Between(sides[0], sides[1], /*above_ground=*/false));

  std::array horizons{Horizons(world->ground().sheets()[0], 300, true),
                      Horizons(world->ground().sheets()[0], 300, true)};
  for (size_t side = 0; side < 2; ++side) {
    for (size_t i = 0; i < 300; ++i)
      horizons[side].Set(i, Place(*world, sides[side].view()[i], false).point);
  }
  std::vector<int32_t> open(300);
  double hidden = 0;
  for (size_t i = 0; i < 300; ++i)
    hidden += 300.0 - horizons[0].FindUnhidden(i, horizons[1], 0, 300, open.data());
  TestEngine engine(world, CullerMode::kCpu);
  Must(engine->Ask(Between(sides[0], sides[1], /*above_ground=*/false)));
  EXPECT_GT(hidden, 0.9 * engine.tally().culled_blocked);
}

// No curvature that a request can ask for lifts a line, as this does, so horizons are wrong for it.
TEST(Horizons, ASpotCheckCatchesThemOut) {
  const auto world = Hills();
  const Points points = SamplePoints(*world, 5000, 2, 200, TestSeed());
  MatrixQuery query = Between(points, points, /*above_ground=*/false);
  query.curvature = Curvature(1e4);
  std::string mismatches;
  const auto note = [&](const BatchReport& report) { mismatches += report.mismatch; };
  const auto engine = Must(
      Engine::Create(world, {.culler = CullerMode::kCpu,
                             .pipeline = {.threads = 1, .spot_check_share = 1, .on_batch = note}}));
  const MatrixAnswer answer = Must(engine->ContextFor(*world).RunAndWait(query));
  EXPECT_THAT(mismatches, testing::HasSubstr("a horizon hid"));
  TestEngine exact(world, CullerMode::kNone);
  EXPECT_TRUE(answer.visible == Must(exact->ContextFor(*world).RunAndWait(query)).visible);
}

}  // namespace
}  // namespace ridgeline
