// Both cullers' pairs, against the exact index.
#include "absl/strings/str_cat.h"
#include "cull/sight/cull_input.h"
#include "cull/simd_culler.h"
#include "loadtest/gpu_check/pair_audit.h"
#include "terrain/demo/demo_world.h"
#include "tests/support/samples/routes.h"
#include "tests/support/samples/towns.h"

namespace ridgeline {
namespace {

class PairCull : public testing::TestWithParam<CullerMode> {
 protected:
  static std::unique_ptr<Culler> CullerFor(const std::shared_ptr<const World>& world) {
    if (GetParam() == CullerMode::kGpu) return Must(RealGpu(world)());
    return std::make_unique<SimdCuller>(*world, CullMargin::For(*world));
  }
};
INSTANTIATE_TEST_SUITE_P(Cullers, PairCull, testing::Values(CullerMode::kGpu, CullerMode::kCpu),
                         testing::PrintToStringParamName());

TEST_P(PairCull, NoPairIsLostAndFewAreSpare) {
  std::vector<std::shared_ptr<const World>> worlds{MakeDemoWorld()};
  for (const auto& [name, make] : TownGrounds()) {
    const Terrain terrain = make(TestSeed());
    worlds.push_back(terrain.MakeWorld(AwkwardTown(terrain, TestSeed())));
  }
  for (const auto& world : worlds) {
    const PairAudit audit =
        Must(AuditPairs(*CullerFor(world), *world, AwkwardSweeps(*world, 3000, TestSeed())));
    EXPECT_EQ(audit.lost, 0);
    EXPECT_EQ(audit.unpaired, 0);
    EXPECT_GT(audit.touching, 2000);
    EXPECT_LT(audit.offered, 3 * audit.touching);
  }
}

// A thread that ran on would have a card's driver reset it.
TEST(PairKernel, AFootprintThatIsTooMuchForOneGpuThreadIsLeftToTheIndex) {
  const auto world = Terrain::Flat(101, 101, 1e3, 0)
                         .MakeWorld({Building("a", {Rectangle(10, 10, 20, 20)}, 5),
                                     Building("m", {Rectangle(5e4, 5e4, 5.001e4, 5.001e4)}, 5),
                                     Building("b", {Rectangle(9e4, 9e4, 9.001e4, 9.001e4)}, 5)});
  const std::vector<Sweep> sweeps{{{5e4, 5e4}, {5e4, 5.001e4}, 1}, {{3e4, 3e4}, {6e4, 6e4}, 5e3}};
  SimdCuller cpu(*world, CullMargin::For(*world));
  EXPECT_EQ(Must(AuditPairs(cpu, *world, sweeps)).unpaired, 0);
  const PairAudit audit = Must(AuditPairs(*Must(RealGpu(world)()), *world, sweeps));
  EXPECT_EQ(audit.unpaired, 1);
  EXPECT_EQ(audit.touching, 1);
  EXPECT_EQ(audit.lost, 0);
}

// Pixels are 16 m there, and a float's last place is a sixteenth of a metre.
TEST_P(PairCull, NoPairIsLostFarFromTheOriginOrOnCoarseLevels) {
  std::vector<FeatureDraft> drafts{
      Building("origin", {Rectangle(0, 0, 1, 1)}, 5),
      Forest("taiga", {Rectangle(1e5, 1e5, 9e5, 9e5), Rectangle(5e5, 5e5, 5.1e5, 5.1e5, true)}, 9,
             0.1),
      Lake("lake", {Rectangle(2e5, 2e5, 2.2e5, 2.1e5)}), Road("beyond", {{-5e6, 0}, {5e6, 7e5}})};
  for (int i = 0; i < 300; ++i) {
    const double at = 990'015 + 16.0 * i + i * 1e-3;  // on and beside the pixels' edges
    drafts.push_back(Building(absl::StrCat(i), {Rectangle(at, at, at + 0.01, at + 0.01)}, 5));
  }
  const auto world = Terrain::Flat(101, 101, 1e4, 0).MakeWorld(drafts);
  EXPECT_EQ(world->coverage().layout.pixel_m, 16);
  for (const CoverageMap::Level& level : world->coverage().layout.levels)
    EXPECT_GT(level.columns, 0);
  EXPECT_LT(world->coverage().entries.size(), 10'000);
  const PairAudit audit =
      Must(AuditPairs(*CullerFor(world), *world, AwkwardSweeps(*world, 5000, TestSeed())));
  EXPECT_EQ(audit.lost, 0);
  EXPECT_GT(audit.touching, 2000);
}

TEST_P(PairCull, TheAuditNoticesFootprintsThatAreTooThin) {
  class Thinning final : public Culler {
   public:
    explicit Thinning(std::unique_ptr<Culler> real) : real_(std::move(real)) {}
    std::string hardware() const override { return ""; }
    absl::Status Submit(CullBatch& batch) override {
      for (PairBatch::SweptFootprint& footprint : batch.pairs.footprints)
        footprint.shape.reach *= 0.9F;
      return real_->Submit(batch);
    }
    absl::Status Collect(CullBatch& batch) override { return real_->Collect(batch); }
    void Unpack(CullBatch& batch) override { real_->Unpack(batch); }

   private:
    std::unique_ptr<Culler> real_;
  };
  const auto world = MakeDemoWorld();
  Thinning culler(CullerFor(world));
  EXPECT_GT(Must(AuditPairs(culler, *world, AwkwardSweeps(*world, 20'000, 1))).lost, 0);
}

TEST_P(PairCull, AFullBufferLeavesFootprintsUnpairedAndLosesNothing) {
  const auto world = MakeDemoWorld();
  const auto culler = CullerFor(world);
  const std::vector<Sweep> sweeps = AwkwardSweeps(*world, 2000, TestSeed());
  for (const size_t room : {0, 1, 100, 3000}) {
    const PairAudit audit = Must(AuditPairs(*culler, *world, sweeps, room));
    EXPECT_EQ(audit.lost, 0);
    EXPECT_GT(audit.unpaired, 100);
    EXPECT_LE(audit.offered, room);
    EXPECT_GE(audit.offered, room / 10);
  }
  EXPECT_EQ(Must(AuditPairs(*culler, *world, sweeps)).unpaired, 0);
}

// More cells than llvmpipe will loop over, with a feature in the last of them.
TEST_P(PairCull, AFootprintThatIsCutShortLosesNothing) {
  const auto world =
      Terrain::Flat(201, 201, 100, 0)
          .MakeWorld({Building("first", {Rectangle(0, 0, 5, 5)}, 5),
                      Building("last", {Rectangle(19'990, 19'990, 20'000, 20'000)}, 5)});
  CullBatch batch = BatchOf(*world, std::vector<Sweep>(9, {{9000, 9000}, {11'000, 11'000}, 9200}));
  ASSERT_TRUE(CullerFor(world)->Cull(batch).ok());
  for (const PairBatch::Range& range : batch.pairs.ranges) {
    if (!range.is_paired()) continue;
    EXPECT_THAT(std::vector(batch.pairs.items.begin() + range.first,
                            batch.pairs.items.begin() + range.first + range.count_plus_one - 1),
                testing::IsSupersetOf({0, 1}));
  }
}

TEST_P(PairCull, OneBatchHoldsLinesAndFootprints) {
  const auto world = MakeDemoWorld();
  const auto culler = CullerFor(world);
  const LineSample sample = SampleLines(*world, kGroundLines, 2000, 1);
  std::vector<Sweep> sweeps = AwkwardSweeps(*world, 100, 1);
  sweeps.push_back({{100, 100}, {900, 300}, 1});
  CullBatch both = BatchOf(*world, sweeps);
  CullBatch lines;
  for (CullBatch* batch : {&lines, &both}) {
    AppendLines(*world, {sample.from.view(), sample.to.view(), false}, batch->lines);
    ASSERT_TRUE(culler->Cull(*batch).ok());
  }
  EXPECT_TRUE(both.lines.verdicts == lines.lines.verdicts);
  EXPECT_GT(both.pairs.items.size(), 100);
  EXPECT_EQ(both.pairs.ranges.back().count_plus_one, 1) << "open country should be dropped";
}

}  // namespace
}  // namespace ridgeline
