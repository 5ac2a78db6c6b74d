// Flights of least cost, and flyers that climb and turn slowly.
#include "tests/support/samples/drafts.h"
#include "tests/support/samples/routes.h"

namespace ridgeline {
namespace {

class Flights : public testing::Test {
 protected:
  // A dyke 40 m high runs east along y = 1,000, and a spur 100 m high north along x = 1,500 to
  // y = 500.
  Flights()
      : router_(
            Terrain::FromFunction(151, 101, 20,
                                  [](double x, double y) {
                                    return std::max({0.0, 40 - std::abs(y - 1'000) / 2,
                                                     y < 500 ? 100 - std::abs(x - 1'500) / 2 : 0});
                                  })
                .MakeWorld(),
            CullerMode::kCpu) {
    router_.options.mover = Mover::Flying();
  }
  Flight& flight() { return *router_.options.mover.flight; }

  Router router_;
};

TEST_F(Flights, AmongThreatsAFlyerKeepsLowBehindCover) {
  const Points eye = PointsOf({{1'500, 1'900, 10}});
  router_.options.threats = {.observers = eye.view()};
  const std::vector<Vector3> ends{{100, 300, 20}, {2'900, 300, 20}};
  const PlannedRoute fewest = router_.Plan(ends, {PlanMode::kMinLink});
  const PlannedRoute masked = router_.Plan(ends);
  ASSERT_EQ(masked.cost.status, RouteStatus::kOk);
  EXPECT_EQ(masked.cost.effort.exposed_m, 0);
  EXPECT_LE(masked.cost.effort.cost_s(), 1.05 * fewest.cost.effort.cost_s());

  // Straight along the threat's side of the dyke, all of it would be seen.
  const std::vector<Vector3> in_view{{100, 1'100, 20}, {2'900, 1'100, 20}};
  EXPECT_NEAR(router_.Cost(in_view).effort.exposed_m, 2'800, 1);
  EXPECT_LT(router_.Plan(in_view).cost.effort.exposed_m, 400);
}

TEST_F(Flights, LimitsOnClimbAndTurnStopALegOrABend) {
  flight() = {.max_climb_grade = 0.1, .turn_radius_m = 100};
  EXPECT_EQ(router_.Cost({{100, 1'500, 10}, {600, 1'500, 61}}).cause, Cause::kTooSteep);
  EXPECT_EQ(router_.Cost({{600, 1'500, 61}, {100, 1'500, 10}}).status, RouteStatus::kOk);
  EXPECT_EQ(router_.Cost({{100, 1'500, 10}, {300, 1'500, 10}, {300, 1'700, 10}}).status,
            RouteStatus::kOk);
  EXPECT_EQ(router_.Cost({{100, 1'500, 10}, {300, 1'500, 10}, {300, 1'690, 10}}).cause,
            Cause::kTooSharp);
  EXPECT_EQ(router_.Cost({{100, 1'500, 10}, {900, 1'500, 10}, {100, 1'500, 10}}).cause,
            Cause::kTooSharp);
}

TEST_F(Flights, APlanKeepsToThoseLimitsThroughItsWaypoints) {
  flight() = {
      .ceiling_m = 200, .max_climb_grade = 0.08, .max_descent_grade = 0.15, .turn_radius_m = 80};
  const PlannedRoute route =
      router_.Plan({{1'000, 200, 10}, {2'200, 200, 30}, {1'900, 1'500, 150}});
  ASSERT_EQ(route.cost.status, RouteStatus::kOk);
  const PointColumns points = route.points.view();
  for (size_t i = 1; i < points.size(); ++i) {
    const Vector3 step = points[i] - points[i - 1];
    EXPECT_THAT(step.z / PlanLength(step),
                testing::AllOf(testing::Le(0.0801), testing::Ge(-0.1501)));
    if (i == 1) continue;
    const Vector3 last = points[i - 1] - points[i - 2];
    const double turn = std::abs(std::atan2(PlanCross(last, step), PlanDot(last, step)));
    EXPECT_LE(80 * std::tan(turn / 2), std::min(PlanLength(last), PlanLength(step)) / 2 + 0.01);
  }
}

}  // namespace
}  // namespace ridgeline
