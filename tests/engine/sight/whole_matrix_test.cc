// Matrices that a culler is given as points.
#include "cull/simd_culler.h"
#include "gpu_kernels/gpu_culler.h"
#include "loadtest/gpu_check/cull_audit.h"
#include "loadtest/posts.h"
#include "loadtest/town_lines.h"
#include "terrain/demo/demo_world.h"
#include "tests/support/watched_gpu.h"

namespace ridgeline {
namespace {

// Some are under the ground, off the terrain or not numbers.
Points AwkwardPoints(const World& world, size_t count, uint64_t seed) {
  Points points = SamplePoints(world, 4'000, 12, count, seed);
  points.z[1] -= 100;
  points.x[2] += 1e6;
  points.y[3] = NAN;
  points.z[4] = 1e12;
  return points;
}

void ExpectSameMatrix(const MatrixAnswer& got, const MatrixAnswer& exact) {
  EXPECT_EQ(got.visible, exact.visible);
  EXPECT_EQ(got.no_data, exact.no_data);
  EXPECT_EQ(got.observer_statuses, exact.observer_statuses);
  EXPECT_EQ(got.target_statuses, exact.target_statuses);
  EXPECT_THAT(exact.visible, testing::Contains(testing::Ne(0)));
}

class WholeMatrix : public testing::Test {
 protected:
  MatrixQuery Query() const {
    return {.observers = observers_.view(),
            .targets = targets_.view(),
            .frame = Frame::Working(),
            .want_no_data = true};
  }

  const std::shared_ptr<const World> world_ = MakeDemoWorld();
  const Points observers_ = AwkwardPoints(*world_, 70, TestSeed());
  const Points targets_ = AwkwardPoints(*world_, 109, ~TestSeed());
  TestEngine exact_{world_, CullerMode::kNone};
};

TEST_F(WholeMatrix, AgreesWithTheExactTesterHoweverItIsCut) {
  std::vector queries(5, Query());
  queries[1].max_range_m = 1'500;
  queries[2].views = {FieldOfView{30, 200}};
  queries[3].options = {.classes = 0};
  queries[4].curvature = Curvature(kMinRefraction);
  for (const size_t batch : {6, 14, 65'536}) {
    TestEngine engine(world_, CullerMode::kGpu, {.threads = 3, .gpu_batch_queries = batch});
    for (const MatrixQuery& query : queries)
      ExpectSameMatrix(Must(engine->Ask(query)), Must(exact_->Ask(query)));
    EXPECT_EQ(engine.tally().total(), queries.size() * 70 * 109);
    EXPECT_LT(engine.tally().exact, engine.tally().total() / 20);
    // A query is then a word, of which a row has four.
    for (const BatchReport& report : engine.reports()) EXPECT_LE(report.queries, 70 * 4);
  }
}

TEST_F(WholeMatrix, TheCpuTakesOverFromAGpuThatFails) {
  TestEngine engine(
      world_,
      WatchedGpu::Factory(world_,
                          {.before_collect = [](int) { return absl::InternalError("lost"); }}),
      {.gpu_batch_queries = 100});
  ExpectSameMatrix(Must(engine->Ask(Query())), Must(exact_->Ask(Query())));
  EXPECT_EQ(engine->culler().kind, CullerKind::kCpu);
  EXPECT_LT(engine.tally().exact, 70 * 109 / 20);
}

TEST_F(WholeMatrix, TheCpuCullsOverGroundThatTheGpuHasNoRoomFor) {
  TestEngine engine(world_, [&] {
    return MakeGpuCuller(*world_, CullMargin::For(*world_),
                         {.ground_bytes = 20'000, .max_texture_side = 64});
  });
  ExpectSameMatrix(Must(engine->Ask(Query())), Must(exact_->Ask(Query())));
  EXPECT_LT(engine.tally().exact, 70 * 109 / 20);
}

// The pairs on the diagonal graze the ground or a wall.
TEST_F(WholeMatrix, VerdictsHoldOnGrazingPairsAndWouldNotWithoutTheMargin) {
  const World bent(Bent(world_->ground().sheets()[0]));
  for (const World* world : {world_.get(), &bent}) {
    const LineSample grazing = GrazingLines(
        *world,
        world == &bent ? SampleLines(bent, kGroundLines, 300, 1) : SampleTownLines(*world, 300, 1),
        Curvature(), 1);
    const LineColumns ends{grazing.from.view(), grazing.to.view(), false};
    const auto audit = [&](const CullMargin& margin, bool on_gpu) {
      const std::unique_ptr<Culler> culler = on_gpu ? Must(MakeGpuCuller(*world, margin))
                                                    : std::make_unique<SimdCuller>(*world, margin);
      return Must(AuditMatrix(*culler, *world, ends));
    };
    for (const bool on_gpu : {false, true}) {
      const CullAudit honest = audit(CullMargin::For(*world), on_gpu);
      EXPECT_EQ(honest.wrong, 0);
      EXPECT_GT(honest.settled, 0.8 * 300 * 300);
    }
    EXPECT_GT(audit({.sheets = {{.fixed = -20}}}, /*on_gpu=*/true).wrong, 0);
  }
}

}  // namespace
}  // namespace ridgeline
