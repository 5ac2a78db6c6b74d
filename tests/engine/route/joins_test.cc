// Where an inset meets the country, and the two disagree about the height.
#include "cpu_exact/sight/sight_tester.h"
#include "tests/support/dice.h"
#include "tests/support/oracles/sheet_oracle.h"
#include "tests/support/samples/collisions.h"
#include "tests/support/samples/routes.h"
#include "tests/support/samples/trials.h"

namespace ridgeline {
namespace {

// A turned survey, 200 m square and 108 m up, in the middle of a bent country at 100 m.
class AtAJoin : public testing::TestWithParam<CullerMode> {
 protected:
  static std::shared_ptr<const World> Plateau() {
    SheetOracle oracle;
    oracle.Add({{}, {1, 1}, 0.3}, 201, 201, [](const Vector3&) { return 108; });
    oracle.Add({{}, {30, 30}, 0, 6.4e6}, 60, 60, [](const Vector3&) { return 100; });
    return oracle.MakeWorld();
  }

  // Along the survey's rows, to its edge.
  const Vector3 edge_{100 * std::cos(0.3), 100 * std::sin(0.3)};
  const Vector3 up_{0, 0, 1};
  Router router_{Plateau(), GetParam()};
};

TEST_P(AtAJoin, NoLineSlipsThrough) {
  Dice dice(TestSeed());
  for (int i = 0; i < 200; ++i) {
    const double angle = dice.Between(0, 7);
    const Vector3 out{400 * std::cos(angle), 400 * std::sin(angle), dice.Between(100.1, 107.9)};
    ASSERT_EQ(router_.engine().Sight(out, {-out.x, -out.y, out.z}), SightStatus::kBlocked);
    ASSERT_EQ(router_.engine().Sight({out.x, out.y, 108.1}, {-out.x, -out.y, 108.1}),
              SightStatus::kVisible);
  }
}

TEST_P(AtAJoin, ARayThatHitsTheStepGetsItsNormal) {
  const auto normal_of = [&](const Vector3& from, const Vector3& to) {
    return TestSight(router_.engine()->world(), {from, to}, {kAllClasses, 0, true}).hit.normal;
  };
  const Vector3 along{-edge_.y, edge_.x};
  for (const double aside : {-0.7, 0.0, 0.4}) {
    EXPECT_THAT(normal_of(2 * edge_ + aside * along + 104 * up_, 104 * up_),
                IsNear(0.01 * edge_, 1e-6));
    EXPECT_THAT(normal_of(aside * edge_ - 2 * along + 104 * up_, 104 * up_),
                IsNear(-0.01 * along, 1e-6));
  }
  EXPECT_THAT(
      normal_of(2 * edge_ + 120 * up_, 0.9999 * edge_ + 107.999 * up_ - 0.01 * (edge_ + 12 * up_)),
      IsNear(up_, 1e-6));
}

TEST_P(AtAJoin, AGroundRouteCrossesTheStepAtNoCost) {
  for (const Mover& mover : {Mover::Foot(), Mover::Wheeled()}) {
    router_.options.mover = mover;
    const RouteCost level = router_.Cost({4 * edge_, 8 * edge_});
    const RouteCost across = router_.Cost({4 * edge_, {}});
    EXPECT_EQ(across.status, RouteStatus::kOk);
    EXPECT_NEAR(across.effort.time_s, level.effort.time_s, 1e-3);
    EXPECT_NEAR(router_.Plan({{}, 4 * edge_}).cost.effort.time_s, level.effort.time_s,
                0.01 * level.effort.time_s);
  }
}

TEST_P(AtAJoin, AFlightMeetsTheStepAsAWall) {
  router_.options.mover = Mover::Flying();
  EXPECT_EQ(router_.Cost({-4 * edge_ + 150 * up_, 4 * edge_ + 150 * up_}).status, RouteStatus::kOk);
  router_.options.mover.width_m = router_.options.mover.height_m = 2;
  const RouteCost low = router_.Cost({-4 * edge_ + 104 * up_, 4 * edge_ + 104 * up_});
  EXPECT_EQ(low.status, RouteStatus::kImpassable);
  EXPECT_NEAR(low.distance_m, 300, 10);
}

TEST_P(AtAJoin, ABodyMeetsTheSheetThatShowsAndTheStepBetween) {
  const auto first_touch = [&](const Vector3& from, const Vector3& to) {
    const Collisions met = Collide(*router_.engine(), {MovingTo(Sphere(from, 1), to)});
    return met.contacts.empty() ? NAN : met.contacts[0].time;
  };
  EXPECT_NEAR(first_touch(120 * up_, 100 * up_), 11.0 / 20, 1e-6);
  EXPECT_NEAR(first_touch(1.1 * edge_ + 120 * up_, 1.1 * edge_ + 100 * up_), 19.0 / 20, 1e-6);
  EXPECT_NEAR(first_touch(2 * edge_ + 104 * up_, 104 * up_), 99.0 / 200, 1e-4);
  EXPECT_THAT(first_touch(2 * edge_ + 109.1 * up_, 109.1 * up_), testing::IsNan());
}

INSTANTIATE_TEST_SUITE_P(Cullers, AtAJoin, EveryCuller());

class BodiesOverSheets : public testing::TestWithParam<NamedSheets> {};

TEST_P(BodiesOverSheets, ASpeckLandsWhereTheOracleHasTheGround) {
  const SheetOracle oracle = GetParam().make(TestSeed());
  Dice dice(TestSeed());
  std::vector<Entity> specks;
  std::vector<double> grounds_m;
  while (specks.size() < 2'000) {
    const FannedPosts& sheet = oracle.sheets[dice.Below(oracle.sheets.size())];
    const Vector3 at = sheet.ToWorking(
        {dice.Between(1, sheet.heights.columns()), dice.Between(1, sheet.heights.rows())});
    if (std::isnan(oracle.HeightAt(at))) continue;
    grounds_m.push_back(oracle.HeightAt(at));
    specks.push_back(MovingTo(Sphere({at.x, at.y, 1'000}, 1e-3), {at.x, at.y, 0}));
  }
  const auto world = oracle.MakeWorld();
  const Collisions exact = Collide(*TestEngine(world, CullerMode::kNone), specks);
  ASSERT_EQ(exact.contacts.size(), specks.size());
  for (const Contact& contact : exact.contacts)
    ASSERT_NEAR(contact.on_b.z, grounds_m[contact.pair.a], 0.02) << contact.pair.a;
  for (const CullerMode mode : {CullerMode::kCpu, CullerMode::kGpu})
    EXPECT_TRUE(Collide(*TestEngine(world, mode), specks) == exact);
}

INSTANTIATE_TEST_SUITE_P(Collision, BodiesOverSheets, testing::ValuesIn(AwkwardSheets()));

}  // namespace
}  // namespace ridgeline
