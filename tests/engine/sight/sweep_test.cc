// The sweep must give each cell the status of its line, as the exact tester finds it.
#include <cmath>

#include "cull/sight/sweep.h"
#include "terrain/import/import_terrain.h"
#include "tests/support/dice.h"
#include "tests/support/files.h"
#include "tests/support/oracles/sheet_oracle.h"
#include "tests/support/samples/trials.h"

namespace ridgeline {
namespace {

class SweepTrial {
 public:
  explicit SweepTrial(const std::shared_ptr<const World>& world)
      : ground_(world->ground()),
        swept_(world, CullerMode::kCpu, {.threads = 2, .spot_check_share = 0}),
        exact_(world, CullerMode::kNone) {}

  // Eyes are often on a post, and cells often on the posts, so that lines run along edges.
  void Run(int viewsheds, double most_cells) {
    for (int i = 0; i < viewsheds;) {
      const Sheet& sheet = ground_.sheets()[dice_.Below(ground_.sheets().size())];
      GridPoint at{dice_.Between(0.5, sheet.columns() + 0.5),
                   dice_.Between(0.5, sheet.rows() + 0.5)};
      if (dice_.OneIn(2)) at = {std::round(at.u), std::round(at.v)};
      ViewshedQuery query{.observer = sheet.map().ToWorking(at),
                          .frame = WorkingFrameWith(true),
                          .curvature = Curvature(std::array{1.0, 1.0 / 7, -10.0}[dice_.Below(3)]),
                          .target_height_m = dice_.OneIn(3) ? 0 : dice_.Magnitude(1e-4, 50)};
      if (std::isnan(ground_.HeightAt(query.observer))) continue;
      query.observer.z = dice_.OneIn(8) ? 0 : dice_.Magnitude(1e-3, 500);
      const double posts_m = ground_.layout().spacing_x_m;
      if (dice_.OneIn(2)) query.cell_size_m = posts_m * dice_.Magnitude(0.1, 2.5);
      query.radius_m =
          query.cell_size_m.value_or(posts_m) * dice_.Magnitude(most_cells / 20, most_cells);
      Compare(query);
      ++i;
    }
  }

  void Compare(const ViewshedQuery& query) {
    const ViewshedPlan plan = Must(swept_->Ask(query));
    const ViewshedPlan lines = Must(exact_->Ask(query));
    ASSERT_EQ(lines.sweep, nullptr);
    for (size_t i = 0; i < plan.tiles(); ++i) {
      const ViewshedTile tile = Must(swept_->Ask(ViewshedTileQuery{plan, i}));
      const std::vector<SightStatus> expected =
          Must(exact_->Ask(ViewshedTileQuery{lines, i})).statuses;
      const auto cell = std::ranges::mismatch(tile.statuses, expected).in2 - expected.begin();
      ASSERT_EQ(cell, std::ssize(expected)) << "tile " << i << " from " << query.observer.x << ", "
                                            << query.observer.y << ", " << query.observer.z;
    }
    if (plan.sweep == nullptr) return;
    for (const Verdict verdict : plan.sweep->verdicts().values())
      ++verdicts_[static_cast<size_t>(verdict)];
  }

  double ShareOf(Verdict verdict) const {
    return verdicts_[static_cast<size_t>(verdict)] / (verdicts_[0] + verdicts_[1] + verdicts_[2]);
  }

 private:
  const Ground& ground_;
  TestEngine swept_;
  TestEngine exact_;
  Dice dice_{TestSeed()};
  std::array<double, 3> verdicts_{};
};

class SweptTerrains : public testing::TestWithParam<NamedTerrain> {};
TEST_P(SweptTerrains, EachCellHasItsLinesStatus) {
  SweepTrial(GetParam().make(TestSeed()).MakeWorld()).Run(60, 100);
}
INSTANTIATE_TEST_SUITE_P(Sweep, SweptTerrains, testing::ValuesIn(AwkwardTerrains()));

class SweptSheets : public testing::TestWithParam<NamedSheets> {};
TEST_P(SweptSheets, EachCellHasItsLinesStatus) {
  SweepTrial(GetParam().make(TestSeed()).MakeWorld()).Run(30, 100);
}
INSTANTIATE_TEST_SUITE_P(Sweep, SweptSheets, testing::ValuesIn(AwkwardSheets()));

TEST(Sweep, ItSettlesNearlyAllOfOpenGroundInSeveralWedges) {
  SweepTrial trial(Hills());
  trial.Compare(
      {.observer = {3'011, 2'950, 20}, .frame = WorkingFrameWith(true), .target_height_m = 2});
  EXPECT_GT(trial.ShareOf(Verdict::kClear), 0.01);
  EXPECT_LT(trial.ShareOf(Verdict::kUndecided), 0.2);
  const auto fine = Terrain::FromFunction(
      40, 40, 30, [](double x, double y) { return 30 * std::sin(x / 70) * std::cos(y / 90); });
  SweepTrial(fine.MakeWorld())
      .Compare({.observer = {600, 600, 20}, .frame = WorkingFrameWith(true), .cell_size_m = 0.8});
}

TEST(Sweep, OnRealTilesWithVoidsAndASeam) {
  const std::string north = DataFile("sites/andorra/N42E001.hgt.zip");
  SKIP_WITHOUT(north);
  SweepTrial trial(
      Must(ImportTerrain({.files = {north, DataFile("sites/andorra/N41E001.hgt.zip")}})).world);
  trial.Run(40, 250);
  EXPECT_LT(trial.ShareOf(Verdict::kUndecided), 0.3);
}

}  // namespace

}  // namespace ridgeline
