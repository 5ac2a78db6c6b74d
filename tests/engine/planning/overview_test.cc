// The coarse costs that guide a long search, against times worked out by hand.
#include "engine/planning/search/overview.h"

#include <gtest/gtest.h>

#include "tests/support/samples/routes.h"

namespace ridgeline {
namespace {

constexpr Vector3 kStart{100, 100};
constexpr Vector3 kGoal{2340, 100};
constexpr double kWalkSPerM = 0.72;
constexpr double kLevelWalkS = (kGoal.x - kStart.x) * kWalkSPerM;
// An end or an edge may be a step of the lattice out of place.
constexpr double kSlackS = 15;

double Plain(double /*x*/, double /*y*/) { return 0; }
double Ridge(double x, double /*y*/) { return std::max(0.0, 160 - 0.8 * std::abs(x - 1200)); }

double SecondsAcross(double (*height)(double, double), const std::vector<FeatureDraft>& drafts) {
  const std::shared_ptr<const World> world =
      Terrain::FromFunction(250, 21, 10, height).MakeWorld(drafts);
  const Mover mover = Mover::Foot();
  Overview overview(*world, mover, kStart, kGoal);
  EXPECT_NEAR(overview.SecondsFromStart(kGoal), overview.SecondsToGoal(kStart), kSlackS);
  return overview.SecondsFromStart(kGoal);
}

TEST(Overview, AForestSlowsAWalkerButNotInItsClearingOrOnARoad) {
  const DraftPath outline = Rectangle(700, -50, 1700, 250);
  const FeatureDraft forest = Forest("wood", {outline}, 20, 0.1);
  const FeatureDraft with_clearing =
      Forest("wood", {outline, Rectangle(900, 50, 1500, 150, true)}, 20, 0.1);
  const double delay_s_per_m = 1 / Mover::Foot().speed(Surface::kForest) - kWalkSPerM;
  EXPECT_NEAR(SecondsAcross(Plain, {}), kLevelWalkS, kSlackS);
  EXPECT_NEAR(SecondsAcross(Plain, {forest}), kLevelWalkS + 1000 * delay_s_per_m, kSlackS);
  EXPECT_NEAR(SecondsAcross(Plain, {with_clearing}), kLevelWalkS + 400 * delay_s_per_m, kSlackS);
  EXPECT_NEAR(SecondsAcross(Plain, {Road("ride", {kStart, kGoal}), forest}), kLevelWalkS, kSlackS);
}

TEST(Overview, ATunnelSavesTheClimbOverIt) {
  EXPECT_GT(SecondsAcross(Ridge, {}), kLevelWalkS + 900);
  EXPECT_NEAR(SecondsAcross(Ridge, {Tunnel("bore", {{980, 100}, {1420, 100}})}), kLevelWalkS,
              kSlackS);
}

// Each covers the whole lattice, so that the road is reached only after too much work.
TEST(Overview, AmongTooManyFeaturesItLeavesSomeOutAndStillAnswers) {
  std::vector<FeatureDraft> drafts{Road("ride", {kStart, kGoal})};
  for (int i = 0; i < 900; ++i) {
    drafts.push_back(Forest(std::to_string(i), {Rectangle(-50, -50, 2600, 250)}, 20, 0.1));
  }
  EXPECT_NEAR(SecondsAcross(Plain, drafts),
              (kGoal.x - kStart.x) / Mover::Foot().speed(Surface::kForest), kSlackS);
}

}  // namespace
}  // namespace ridgeline
