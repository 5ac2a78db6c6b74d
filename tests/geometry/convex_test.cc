// One convex body against another.
#include <gmock/gmock.h>

#include <random>

#include "cpu_exact/collision/body_pair.h"
#include "geometry/convex/epa.h"
#include "geometry/convex/prism_overlap.h"
#include "loadtest/fcl_peer.h"
#include "tests/support/samples/collisions.h"
#include "tests/support/samples/trials.h"

namespace ridgeline {
namespace {

Separation GapAt(const Entity& a, const Entity& b, double t = 0) {
  return SeparationBetween(HullOf(a).StoppedAt(t).start, HullOf(b).StoppedAt(t).start,
                           a.from - b.from);
}

std::optional<Encounter> Meet(const Entity& a, const Entity& b, double within_m = 0) {
  return MeetBodies(BallOf(a), CoreOf(a), BallOf(b), CoreOf(b), within_m);
}

Vector3 Anywhere(std::mt19937_64& random, double reach_m) {
  std::uniform_real_distribution<double> either(-reach_m, reach_m);
  return {either(random), either(random), either(random)};
}

// How far a body reaches from its centre along a unit vector, by formula.
double ReachAlong(const Entity& entity, const Vector3& direction) {
  const Core core = CoreOf(entity);
  double reach_m = core.rounding_m + core.disc_m * PlanLength(direction);
  for (const Vector3& axis : core.half_axes) reach_m += std::abs(Dot(axis, direction));
  return reach_m;
}

double SeparationAlong(const Entity& a, const Entity& b, const Vector3& direction) {
  return Dot(a.from - b.from, direction) - ReachAlong(a, direction) - ReachAlong(b, direction);
}

// The gap is the greatest separation along any direction. Where there are only flat faces, the best
// direction out of an overlap is square to two edges.
void ExpectTheBestDirection(const Entity& a, const Entity& b, std::mt19937_64& random) {
  const Separation separation = GapAt(a, b);
  ASSERT_NEAR(Length(separation.normal), 1, 1e-12);
  EXPECT_NEAR(SeparationAlong(a, b, separation.normal), separation.distance_m, 1e-6);
  // Deep in a cylinder, many ways out are nearly as short.
  const bool has_disc = a.shape == BodyShape::kCylinder || b.shape == BodyShape::kCylinder;
  const double slack_m = 1e-6 + (has_disc ? 5e-4 * std::max(-separation.distance_m, 0.0) : 0);
  std::vector<Vector3> edges{{0, 0, 1}};
  for (const Core& core : {CoreOf(a), CoreOf(b)}) {
    edges.insert(edges.end(), core.half_axes.begin(), core.half_axes.begin() + core.axes);
  }
  std::vector<Vector3> directions;
  for (const Vector3& one : edges) {
    for (const Vector3& other : edges) directions.push_back(Cross(one, other));
  }
  for (int i = 0; i < 12; ++i)
    directions.push_back(separation.normal + Anywhere(random, std::pow(4, 1 - i)));
  for (const Vector3& direction : directions) {
    if (Length(direction) < 1e-9) continue;
    ASSERT_LE(SeparationAlong(a, b, Normalised(direction)), separation.distance_m + slack_m);
  }
  EXPECT_LE(GapAt(Sphere(separation.on_b, 0), b).distance_m, 1e-6);
  EXPECT_LE(GapAt(Sphere(separation.on_a(), 0), a).distance_m, 2 * slack_m + (has_disc ? 1e-3 : 0));
}

TEST(Convex, DepthsAndDistancesAgreeWithFcl) {
  std::mt19937_64 random(TestSeed());
  int compared = 0;
  int overlapping = 0;
  for (int i = 0; i < 4000; ++i) {
    const Entity a = RandomEntity(random, {}, 4, 1);
    const Entity b = RandomEntity(random, Anywhere(random, 1.5), 4, 1);
    const double t = (i % 3) / 2.0;
    const std::optional<double> expected_m = FclSignedDistance(a, b, t);
    if (!expected_m.has_value()) continue;
    ++compared;
    overlapping += *expected_m < 0 ? 1 : 0;
    EXPECT_NEAR(GapAt(a, b, t).distance_m, *expected_m, 1e-3)
        << "pair " << i << " of shapes " << static_cast<int>(a.shape) << static_cast<int>(b.shape);
  }
  EXPECT_GT(compared, 3900);
  EXPECT_GT(overlapping, 800);
}

TEST(Convex, NoDirectionPartsThemBetterThanTheNormal) {
  std::mt19937_64 random(TestSeed());
  for (int i = 0; i < 6000 && !HasFailure(); ++i) {
    SCOPED_TRACE(i);
    const Entity a = RandomEntity(random, {}, i % 5 == 0 ? 300 : 4);
    ExpectTheBestDirection(a, RandomEntity(random, Anywhere(random, 2), 4), random);
  }
}

// Faces lie in one plane, edges in one line and centres in one place, and some sizes are zero.
TEST(Convex, BodiesOnALatticeAreNoTrouble) {
  std::mt19937_64 random(TestSeed());
  const auto whole = [&](int count) { return static_cast<double>(random() % count); };
  const auto draw = [&] {
    const Vector3 at{whole(3) / 2, whole(3) / 2, whole(3) / 2};
    const Attitude attitude{45 * whole(8), 90 * whole(2), 45 * whole(2)};
    const double radius_m = whole(3) / 2;
    return std::array{Sphere(at, radius_m), Cylinder(at, radius_m, whole(3)),
                      Rod(at, radius_m, 2 * radius_m + 1 + whole(2), attitude),
                      Crate(at, {whole(3), whole(3), whole(3)}, attitude)}[random() % 4];
  };
  for (int i = 0; i < 8000 && !HasFailure(); ++i) {
    SCOPED_TRACE(i);
    const Entity a = draw();
    ExpectTheBestDirection(a, draw(), random);
  }
}

TEST(Convex, ACornerInAPrismIsAsDeepAsTheSearchFinds) {
  std::mt19937_64 random(TestSeed());
  std::uniform_real_distribution<double> turn(0.2, 2.5);
  int corners = 0;
  int other_overlaps = 0;
  for (int i = 0; i < 6000 && !HasFailure(); ++i) {
    SCOPED_TRACE(i);
    const Vector3 grade = Anywhere(random, i % 2 * 0.7);
    const Vector3 centre = Anywhere(random, 4);
    Hull prism;
    for (double angle = 0; angle < 6;) {
      const Vector3 arm{4 * std::cos(angle), 4 * std::sin(angle)};
      for (const double rise_m : {3.0, -3.0}) {
        prism.corners.push_back(centre + arm + Vector3{0, 0, PlanDot(arm, grade) + rise_m});
      }
      angle += turn(random);
    }
    const Hull body = HullOf(RandomEntity(random, {}, 4)).start;
    const Separation expected = SeparationBetween(body, prism, -1 * centre);
    const std::optional<Separation> separation =
        CornerInPrism(body, prism, Normalised({-grade.x, -grade.y, 1}));
    corners += separation.has_value() ? 1 : 0;
    other_overlaps += !separation.has_value() && expected.distance_m < 0 ? 1 : 0;
    if (!separation.has_value()) continue;
    const double slack_m = body.disc_m == 0 ? 1e-6 : 5e-3;
    EXPECT_NEAR(separation->distance_m, expected.distance_m, slack_m);
    EXPECT_NEAR(body.LeastAlong(separation->normal) - body.rounding_m +
                    prism.LeastAlong(-1 * separation->normal),
                separation->distance_m, 1e-9);
    EXPECT_NEAR(
        SeparationBetween({.corners = {separation->on_b}}, prism, separation->normal).distance_m, 0,
        1e-6);
  }
  EXPECT_GT(corners, 500);
  EXPECT_GT(other_overlaps, 500);
}

TEST(Convex, NoInstantOfAStepIsEarlierOrNearerThanTheAnswer) {
  constexpr int kInstants = 100;
  constexpr double kWithinM = 1;
  std::mt19937_64 random(TestSeed());
  std::array<int, 3> outcomes{};
  for (int i = 0; i < 1500 && !HasFailure(); ++i) {
    SCOPED_TRACE(i);
    const Entity a = RandomEntity(random, {}, 5, 4);
    const Entity b = RandomEntity(random, Anywhere(random, 2.5), 5, 4);
    const std::optional<Encounter> met = Meet(a, b, kWithinM);
    const bool touches = met.has_value() && met->touches;
    if (touches && met->time == 0) continue;
    ++outcomes[touches ? 0 : met.has_value() ? 1 : 2];
    const double floor_m = touches           ? -1e-8
                           : met.has_value() ? met->separation.distance_m - 4e-3
                                             : kWithinM - 4e-3;
    for (int j = 0; j <= kInstants; ++j) {
      ASSERT_GE(GapAt(a, b, (touches ? met->time : 1) * j / kInstants).distance_m, floor_m) << j;
    }
    if (!met.has_value()) continue;
    EXPECT_NEAR(GapAt(a, b, met->time).distance_m, met->separation.distance_m, 1e-7);
    EXPECT_EQ(met->separation.distance_m <= 1.01 * kContactGapM, touches);
  }
  EXPECT_THAT(outcomes, testing::Each(testing::Gt(150)));
}

TEST(Convex, ATurningBeamStrikesWhatNeitherEndOfItsStepTouches) {
  const Entity beam = TurningTo(Crate({}, {20, 0, 1}, {0}), {90});
  const std::optional<Encounter> met = Meet(beam, Cylinder({5, 5, 0}, 0.5, 2));
  ASSERT_TRUE(met.has_value());
  EXPECT_NEAR(met->time, 0.5 - std::asin(0.5 / std::hypot(5, 5)) / (M_PI / 2), 1e-6);
  // The shorter way from 350° to 10° is through north.
  EXPECT_FALSE(Meet(TurningTo(Crate({}, {20, 0, 1}, {350}), {10}), Sphere({5, 0, 0}, 1)));
}

TEST(Convex, ABodyThatSpinsJustAboveAnotherDoesNotTouchIt) {
  const Entity table = Crate({}, {4, 4, 1});
  EXPECT_FALSE(Meet(TurningTo(Crate({0, 0, 1.00001}, {9, 1, 1}, {0}), {170}), table));
  EXPECT_FALSE(Meet(TurningTo(Rod({0, 0, 1.00001}, 0.5, 9), {90, 0, 170}), table));
}

TEST(Convex, AnglesFollowTheAircraftsConvention) {
  const auto nose = [](const Attitude& attitude) {
    return CoreOf(Crate({}, {2, 2, 2}, attitude)).half_axes;
  };
  EXPECT_THAT(nose({90})[0], IsNear(Vector3{1, 0, 0}, 0));
  EXPECT_THAT(nose({0, 30})[0], IsNear(Vector3{0, std::sqrt(0.75), 0.5}, 1e-15));
  // The left side goes up.
  EXPECT_THAT(nose({0, 0, 90})[1], IsNear(Vector3{0, 0, 1}, 0));
}

}  // namespace
}  // namespace ridgeline
