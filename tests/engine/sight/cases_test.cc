// Small inputs with known answers, under every culler.
#include <cmath>

#include "tests/support/worlds.h"

namespace ridgeline {
namespace {

using enum SightStatus;
using testing::DoubleNear;
using testing::ElementsAre;

constexpr Curvature kFlat = Curvature::FlatEarth();

class SightCases : public testing::TestWithParam<CullerMode> {
 protected:
  static TestEngine On(const Terrain& terrain) { return {terrain.MakeWorld(), GetParam()}; }

  static SightAnswer Detail(TestEngine& engine, const Vector3& from, const Vector3& to) {
    const Points eyes = PointsOf({from});
    const Points targets = PointsOf({to});
    return Must(
        engine->Ask(SightQuery{eyes.view(), targets.view(), Frame::Working(), kFlat, true}));
  }
};

TEST_P(SightCases, TheHorizonOfTwoEyesAtSea) {
  TestEngine sea = On(Terrain::Flat(130, 3, 100, 0));
  for (const auto& [curvature, reach_m] :
       {std::pair(Curvature(0), 10'096.0), {Curvature(), 10'905.0}, {Curvature(0.25), 11'658.0}}) {
    EXPECT_EQ(sea.Sight({0, 100, 2}, {reach_m - 5, 100, 2}, curvature), kVisible);
    EXPECT_EQ(sea.Sight({0, 100, 2}, {reach_m + 5, 100, 2}, curvature), kBlocked);
  }
  EXPECT_EQ(sea.Sight({0, 100, 2}, {12'900, 100, 2}, kFlat), kVisible);
}

TEST_P(SightCases, APointOnTheGroundCanBeSeen) {
  TestEngine plain = On(Terrain::Flat(7, 7, 10, 100));
  EXPECT_EQ(plain.Sight({5, 5, 110}, {5, 5, 100}), kVisible);
  EXPECT_EQ(plain.Sight({0, 0, 102}, {50, 0, 100}), kVisible);
  EXPECT_EQ(plain.Sight({0, 0, 102}, {50, 0, 99.9}), kBelowGround);
  EXPECT_EQ(plain.Sight({0, 0, 100}, {50, 30, 100}), kVisible);
  EXPECT_EQ(plain.Sight({5, 5, 100}, {5, 5, 100}), kVisible);
}

TEST_P(SightCases, OneMillimetreDeepIsTouching) {
  TestEngine plain = On(Terrain::Flat(7, 7, 10, 100));
  EXPECT_EQ(plain.Sight({0, 0, 102}, {50, 0, 99.999}), kVisible);
  EXPECT_EQ(plain.Sight({0, 0, 102}, {50, 0, 99.9989}), kBelowGround);
  TestEngine ridge =
      On(Terrain::FromFunction(5, 3, 10, [](double x, double) { return x == 20 ? 10 : 0; }));
  EXPECT_EQ(ridge.Sight({0, 5, 9.9991}, {40, 15, 9.9991}), kVisible);
  EXPECT_EQ(ridge.Sight({0, 5, 9.9989}, {40, 15, 9.9989}), kBlocked);
}

TEST_P(SightCases, CellsSplitFromNorthWestToSouthEast) {
  TestEngine engine = On(Terrain::FromFunction(
      3, 2, 10, [](double x, double y) { return x == 10 && y == 0 ? 10 : 0; }));
  EXPECT_EQ(engine.Sight({0, 0, 6}, {20, 10, 6}), kBlocked);
  EXPECT_EQ(engine.Sight({0, 0, 6.66}, {20, 10, 6.66}), kBlocked);
  EXPECT_EQ(engine.Sight({0, 0, 6.67}, {20, 10, 6.67}), kVisible);
}

TEST_P(SightCases, AVoidIsNotAHeight) {
  Terrain terrain = Terrain::Flat(5, 5, 10, 100);
  terrain.heights(2, 2) = kVoid;
  TestEngine engine = On(terrain);
  const Points from =
      PointsOf({{0, 20, 102}, {0, 40, 102}, {0, 20, 9000}, {0, 30, 102}, {20, 20, 50}});
  const Points to =
      PointsOf({{40, 20, 102}, {40, 40, 102}, {40, 20, 9000}, {40, 30, 102}, {40, 20, 102}});
  EXPECT_THAT(
      Must(engine->Ask(SightQuery{from.view(), to.view(), Frame::Working(), kFlat})).statuses,
      ElementsAre(kNoData, kVisible, kNoData, /*along its rim*/ kVisible,
                  /*out from under it*/ kBlocked));
  EXPECT_EQ(engine.Sight({20, 20, 2}, {0, 0, 2}, kFlat, WorkingFrameWith(true)), kNoData);
}

TEST_P(SightCases, ARayFromAMillimetreInsideAVoidHasNoData) {
  Terrain terrain = Terrain::Flat(5, 5, 10, 100);
  terrain.heights(2, 2) = kVoid;
  const Points from = PointsOf({{29.999, 14, 101}, {30.001, 14, 101}});
  const std::vector<double> east(2, 90);
  const std::vector<double> down(2, -45);
  const std::vector<double> ranges_m(2, 12);
  EXPECT_THAT(
      Must(On(terrain)->Ask(RayQuery{from.view(), east, down, ranges_m, Frame::Working(), kFlat}))
          .statuses,
      ElementsAre(RayStatus::kNoData, RayStatus::kHit));
}

TEST_P(SightCases, TheFirstStatusThatAppliesWins) {
  Terrain terrain = Terrain::Flat(9, 9, 10, 0);
  terrain.heights(2, 4) = kVoid;
  terrain.heights(6, 4) = 50;
  TestEngine engine = On(terrain);
  EXPECT_EQ(engine.Sight({NAN, 0, 2}, {900, 0, 2}), kInvalid);
  EXPECT_EQ(engine.Sight({0, 0, HUGE_VAL}, {10, 0, -5}), kInvalid);
  EXPECT_EQ(engine.Sight({0, 0, -5}, {85.01, 0, 2}), kOutside);
  EXPECT_EQ(engine.Sight({0, 0, 2}, {85, -5, 2}), kVisible);
  EXPECT_EQ(engine.Sight({0, 40, -5}, {80, 40, 2}), kBelowGround);
  EXPECT_EQ(engine.Sight({20, 40, 2}, {80, 40, -1}, kFlat, WorkingFrameWith(true)), kBelowGround);
  EXPECT_EQ(engine.Sight({0, 40, 2}, {80, 40, 2}), kBlocked);
  EXPECT_EQ(engine.Sight({0, 40, 60}, {80, 40, 60}), kNoData);
}

TEST_P(SightCases, AnEndMayBeAsHighAsADoubleGoes) {
  TestEngine engine =
      On(Terrain::FromFunction(9, 9, 10, [](double x, double) { return x == 40 ? 500 : 100; }));
  for (const double z : {1e9, 1e12, 1e39, 1e308}) {
    EXPECT_EQ(engine.Sight({3, 7, z}, {77, 71, 100}), kVisible) << z;
    EXPECT_EQ(engine.Sight({3, 7, 100}, {77, 71, z}), kVisible) << z;
    EXPECT_EQ(engine.Sight({3, 7, -z}, {77, 71, z}), kBelowGround) << z;
  }
}

// Each line falls steeply through the surface exactly at a post, an edge or a diagonal, into a
// pyramid's flank, and comes out on the far side.
TEST_P(SightCases, NothingSlipsThroughASeam) {
  const auto pyramid = [](double x, double y) {
    return 3000 - 10 * std::max(std::abs(x - 300), std::abs(y - 300));
  };
  const auto world = Terrain::FromFunction(601, 601, 1, pyramid).MakeWorld();
  TestEngine engine(world, GetParam());
  // The GPU's tiles join at grid coordinate 256, which is x = 255 and y = 345.
  for (const double x : {254.0, 254.5, 255.0, 255.5}) {
    for (const double y : {299.5, 300.0, 301.0}) {
      const double z = pyramid(x, y);
      const SightAnswer answer = Detail(engine, {x - 20, y, z + 20}, {x + 200, y, z - 200});
      EXPECT_THAT(answer.statuses, ElementsAre(kBlocked));
      EXPECT_THAT(answer.hits.x, ElementsAre(DoubleNear(x, 1e-6)));
      EXPECT_EQ(engine.Sight({x, y, 5000}, {x, y, z}), kVisible);
      EXPECT_EQ(engine.Sight({x, y, 5000}, {x, y, z - 0.002}), kBelowGround);
      EXPECT_EQ(engine.Sight({y, 600 - x + 20, z + 20}, {y, 600 - x - 200, z - 200}), kBlocked);
    }
  }
}

TEST_P(SightCases, TheHitBeginsTheFirstBlockingStretch) {
  // A ridge at x = 20 that the line only touches, and two that block it.
  TestEngine engine = On(Terrain::FromFunction(11, 3, 10, [](double x, double) {
    return x == 20 ? 5.0005 : x == 50 ? 10 : x == 80 ? 20 : 0;
  }));
  const SightAnswer eastward = Detail(engine, {0, 10, 5}, {100, 10, 5});
  EXPECT_NEAR(eastward.hits.x[0], 45, 1e-9);
  EXPECT_NEAR(eastward.hits.y[0], 10, 1e-9);
  EXPECT_NEAR(eastward.hits.z[0], 5, 1e-9);
  EXPECT_NEAR(eastward.hit_distances_m[0], 45, 1e-9);
  EXPECT_NEAR(Detail(engine, {100, 10, 5}, {0, 10, 5}).hit_distances_m[0], 12.5, 1e-9);
  // The distance is along the slant: the line z = 100 - 1.1 x meets z = 2 (x - 70) at x = 240
  // / 3.1.
  EXPECT_NEAR(Detail(engine, {0, 10, 100}, {90, 10, 1}).hit_distances_m[0],
              240 / 3.1 * std::hypot(1, 1.1), 1e-9);
  EXPECT_TRUE(std::isnan(Detail(engine, {0, 10, 50}, {100, 10, 50}).hits.x[0]));
}

TEST_P(SightCases, AMatrixHasARangeAndAStatusForEachPoint) {
  Terrain terrain = Terrain::Flat(30, 30, 10, 0);
  terrain.heights(25, 4) = kVoid;
  TestEngine engine = On(terrain);
  const Points observers = PointsOf({{0, 0, 2}, {NAN, 0, 2}, {0, 0, -1}});
  const Points targets =
      PointsOf({{100, 0, 2}, {100.01, 0, 2}, {60, 0, 82}, {60, 0, 83}, {-50, 0, 2}, {250, 250, 2}});
  MatrixQuery query{.observers = observers.view(),
                    .targets = targets.view(),
                    .max_range_m = 100,
                    .want_no_data = true};
  const MatrixAnswer near = Must(engine->Ask(query));
  EXPECT_THAT(near.observer_statuses,
              ElementsAre(PointStatus::kOk, PointStatus::kInvalid, PointStatus::kBelowGround));
  EXPECT_EQ(near.target_statuses[4], PointStatus::kOutside);
  EXPECT_EQ(near.target_statuses[5], PointStatus::kNoData);
  EXPECT_THAT(near.visible, ElementsAre(0b000101, 0, 0));
  EXPECT_THAT(near.no_data, ElementsAre(0, 0, 0));
  query.max_range_m = HUGE_VAL;
  const MatrixAnswer far = Must(engine->Ask(query));
  EXPECT_THAT(far.visible, ElementsAre(0b001111, 0, 0));
  EXPECT_THAT(far.no_data, ElementsAre(0b100000, 0, 0));
}

// llvmpipe ends a shader's loops after 65,535 turns, and allows textures of 16,384 a side.
TEST_P(SightCases, ALineLongerThanADriversLoopsIsNotTakenForClear) {
  constexpr int kColumns = 100'000;
  // Furrows along the line defeat every window, so each cell takes a turn of the loop.
  TestEngine engine = On(Terrain::FromFunction(kColumns, 7, 1, [](double x, double y) {
    return y == 0 || y == 6 || x == kColumns - 50 ? 40 : 0;
  }));
  EXPECT_EQ(engine.Sight({0, 3, 35}, {kColumns - 1, 3, 35}), kBlocked);
  EXPECT_EQ(engine.Sight({0, 3, 35}, {kColumns - 60, 3, 35}), kVisible);
}

INSTANTIATE_TEST_SUITE_P(Sight, SightCases, EveryCuller());

}  // namespace
}  // namespace ridgeline
