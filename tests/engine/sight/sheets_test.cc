// Sight over sheets that are bent, turned and laid over each other.
#include <algorithm>
#include <cmath>

#include "cull/simd_culler.h"
#include "gpu_kernels/gpu_culler.h"
#include "loadtest/gpu_check/cull_audit.h"
#include "terrain/edits/edited_world.h"
#include "tests/support/dice.h"
#include "tests/support/oracles/sheet_oracle.h"
#include "tests/support/samples/drafts.h"
#include "tests/support/samples/trials.h"

namespace ridgeline {
namespace {

class OverSheets : public testing::TestWithParam<NamedSheets> {
 protected:
  // On known ground, and as often on a small sheet as on a large.
  Vector3 Place() {
    for (;;) {
      const FannedPosts& sheet = oracle_.sheets[dice_.Below(oracle_.sheets.size())];
      Vector3 at = sheet.ToWorking({dice_.Between(0.51, sheet.heights.columns() + 0.49),
                                    dice_.Between(0.51, sheet.heights.rows() + 0.49)});
      at.z = oracle_.HeightAt(at);
      if (!std::isnan(at.z)) return at;
    }
  }
  LineSample Lines(size_t count, double most_m) {
    LineSample lines;
    while (lines.from.size() < count) {
      const Vector3 from = Place();
      const double reach_m = dice_.Magnitude(20, most_m);
      Vector3 to =
          from + Vector3{dice_.Between(-reach_m, reach_m), dice_.Between(-reach_m, reach_m)};
      to.z = oracle_.HeightAt(to);
      if (std::isnan(to.z)) continue;
      lines.from.Add(from + Vector3{0, 0, dice_.Magnitude(0.5, 60)});
      lines.to.Add(to + Vector3{0, 0, dice_.Magnitude(0.5, 60)});
    }
    return lines;
  }
  static void ExpectCullersAgree(const std::shared_ptr<const World>& original,
                                 const std::shared_ptr<const World>& world, LineSample lines) {
    const auto ask = [&](CullerMode mode) {
      return Must(TestEngine(original, mode)->Ask(world, AbsoluteQuery(lines))).statuses;
    };
    const std::vector<SightStatus> exact = ask(CullerMode::kNone);
    EXPECT_THAT(exact, testing::IsSupersetOf({SightStatus::kVisible, SightStatus::kBlocked}));
    EXPECT_EQ(ask(CullerMode::kCpu), exact);
    std::swap(lines.from, lines.to);
    EXPECT_EQ(ask(CullerMode::kGpu), exact);
    EXPECT_EQ(ask(CullerMode::kNone), exact);
  }

  Dice dice_{TestSeed()};
  const SheetOracle oracle_ = GetParam().make(TestSeed());
  const std::shared_ptr<const World> world_ = oracle_.MakeWorld();
};

TEST_P(OverSheets, TheGroundIsTheFirstSheetsThatKnowsIt) {
  for (int i = 0; i < 20'000; ++i) {
    const Vector3 at = Place() + Vector3{dice_.Between(-40, 40), dice_.Between(-40, 40)};
    // A sheet's rim is a few millimetres wide.
    const auto step_m = [&](const Vector3& by) {
      return std::abs(std::fmax(oracle_.HeightAt(at + by), 0) -
                      std::fmax(oracle_.HeightAt(at - by), 0));
    };
    if (step_m({0.01, 0}) + step_m({0, 0.01}) > 0.05) continue;
    ASSERT_THAT(world_->ground().HeightAt(at),
                testing::NanSensitiveDoubleNear(oracle_.HeightAt(at), 1e-3))
        << at.x << ", " << at.y;
  }
}

TEST_P(OverSheets, StatusesAndHitsAreTheOracles) {
  const LineSample lines = Lines(2'000, 3'000);
  SightQuery query = AbsoluteQuery(lines, Curvature::FlatEarth());
  query.want_hits = true;
  const SightAnswer answer = Must(TestEngine(world_, CullerMode::kCpu)->Ask(query));
  int unsure = 0;
  for (size_t i = 0; i < answer.statuses.size(); ++i) {
    const SightLine line{lines.from.view()[i], lines.to.view()[i]};
    const std::optional<SightStatus> expected = oracle_.Sight(line);
    if (!expected.has_value() ||
        (expected == SightStatus::kVisible && answer.statuses[i] == SightStatus::kNoData)) {
      ++unsure;
      continue;
    }
    ASSERT_EQ(answer.statuses[i], expected) << "line " << i;
    if (expected != SightStatus::kBlocked) continue;
    const double t = answer.hit_distances_m[i] / Length(line.to - line.from);
    const double hair = 0.02 / PlanLength(line.to - line.from);
    EXPECT_NE(oracle_.Sight({line.from, line.At(t - hair)}), SightStatus::kBlocked) << i;
    EXPECT_LT(line.At(t + hair).z, oracle_.HeightAt(line.At(t + hair)) + 0.01) << i;
  }
  EXPECT_LT(unsure, 100);
}

TEST_P(OverSheets, NoCullerIsWrongOnLinesThatGraze) {
  const LineSample sampled = Lines(6'000, 9'000);
  const LineSample grazing = GrazingLines(*world_, sampled, Curvature(), TestSeed());
  SimdCuller cpu(*world_, CullMargin::For(*world_));
  const auto gpu = Must(MakeGpuCuller(*world_, CullMargin::For(*world_), {.debug = true}));
  for (Culler* culler : {static_cast<Culler*>(&cpu), gpu.get()}) {
    for (const LineSample* lines : {&sampled, &grazing}) {
      const CullAudit audit =
          Must(AuditCuller(*culler, *world_, {lines->from.view(), lines->to.view(), false}));
      EXPECT_EQ(audit.wrong, 0);
      EXPECT_GT(audit.settled, lines == &sampled ? 2'500 : 100);
    }
  }
  ExpectCullersAgree(world_, world_, grazing);
}

// The lines above must be able to catch a culler that lies.
TEST_P(OverSheets, ACullerThatTakesBentLinesForStraightIsCaught) {
  const LineSample lines = GrazingLines(*world_, Lines(6'000, 9'000), Curvature(), TestSeed());
  const std::vector<SightStatus> exact =
      Must(TestEngine(world_, CullerMode::kNone)->Ask(AbsoluteQuery(lines))).statuses;
  CullBatch batch;
  AppendLines(*world_, {lines.from.view(), lines.to.view(), false}, batch.lines);
  std::ranges::fill(batch.lines.curl, 0);
  ASSERT_TRUE(SimdCuller(*world_, CullMargin::For(*world_)).Cull(batch).ok());
  int wrong = 0;
  for (size_t i = 0; i < exact.size(); ++i)
    wrong +=
        batch.lines.verdicts[i] == Verdict::kClear && exact[i] != SightStatus::kVisible ? 1 : 0;
  EXPECT_GT(wrong, 0);
}

TEST_P(OverSheets, CullersAgreeAmongBuildingsAndForests) {
  std::vector<FeatureDraft> drafts;
  for (int i = 0; i < 600; ++i) {
    const Vector3 at = Place();
    const DraftPath ring =
        Rectangle(at.x, at.y, at.x + dice_.Magnitude(3, 150), at.y + dice_.Magnitude(3, 150));
    drafts.push_back(dice_.OneIn(5) ? Forest("", {ring}, 20, 0.05)
                                    : Building("", {ring}, dice_.Between(3, 30)));
  }
  const auto town = oracle_.MakeWorld(drafts);
  ExpectCullersAgree(town, town, Lines(20'000, 4'000));
}

TEST_P(OverSheets, AMatrixLargeEnoughForHorizonsAgreesWithItsLines) {
  const LineSample ends = Lines(3'000, 4'000);
  const MatrixQuery query{.observers = ends.from.view().Slice(0, 40),
                          .targets = ends.to.view(),
                          .frame = Frame::Working(),
                          .want_no_data = true};
  const MatrixAnswer exact = Must(TestEngine(world_, CullerMode::kNone)->Ask(query));
  for (const CullerMode mode : {CullerMode::kCpu, CullerMode::kGpu}) {
    const MatrixAnswer culled = Must(TestEngine(world_, mode)->Ask(query));
    EXPECT_TRUE(culled.visible == exact.visible);
    EXPECT_TRUE(culled.no_data == exact.no_data);
  }
}

TEST_P(OverSheets, PatchesMoveThePostsOfEverySheetUnderThem) {
  WorldEdit edit;
  std::vector<Vector3> middles;
  while (middles.size() < 8) {
    const Vector3 at = Place();
    if (std::ranges::any_of(middles,
                            [&](const Vector3& old) { return PlanLength(old - at) < 400; }))
      continue;
    middles.push_back(at);
    edit.put_patches.push_back(
        {std::to_string(middles.size()), {{at}, 170, 100, middles.size() % 2 == 0 ? 25.0 : -25.0}});
  }
  EditedWorld edited(std::make_shared<OriginalWorld>(world_));
  Must(edited.Apply(edit));
  for (size_t i = 0; i < middles.size(); ++i) {
    EXPECT_NEAR(edited.world()->ground().HeightAt(middles[i]) - middles[i].z,
                edit.put_patches[i].second.rise_m, 1e-3);
  }
  ExpectCullersAgree(world_, edited.world(), Lines(20'000, 4'000));
}

INSTANTIATE_TEST_SUITE_P(Sight, OverSheets, testing::ValuesIn(AwkwardSheets()));

}  // namespace
}  // namespace ridgeline
