#include <cmath>

#include "tests/support/samples/drafts.h"
#include "tests/support/samples/towns.h"

namespace ridgeline {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

std::vector<double> DeckHeights(const World& world) {
  std::vector<double> heights_m;
  for (const Vector3& vertex : world.features().vertices.imported.span())
    heights_m.push_back(vertex.z);
  return heights_m;
}

TEST(Features, TheLowestGroundMayBeAtACornerOnAnEdgeOrInside) {
  const Terrain terrain = Terrain::FromFunction(11, 11, 10, [](double x, double y) {
    return x == 50 && y == 50 ? -7 : x == 20 ? -3 : x / 100;
  });
  const Ground ground(terrain.layout, terrain.heights);
  EXPECT_NEAR(*LowestGround(ground, {Rectangle(72, 5, 90, 9)}), 0.72, 1e-6);
  EXPECT_EQ(LowestGround(ground, {Rectangle(12, 2, 28, 8)}), -3);
  EXPECT_EQ(LowestGround(ground, {Rectangle(35, 35, 65, 65)}), -7);
  EXPECT_NEAR(*LowestGround(ground, {Rectangle(35, 35, 65, 65), Rectangle(39, 39, 61, 61, true)}),
              0.35, 1e-6);
  EXPECT_EQ(LowestGround(ground, {Rectangle(-1e6, -1e6, 1e6, 1e6)}), -7);
  EXPECT_EQ(LowestGround(ground, {Rectangle(200, 0, 210, 10)}), std::nullopt);
}

TEST(Features, JoinedBridgesRunAtOneGradeBetweenTheirFreeEnds) {
  const Terrain gorge = Terrain::FromFunction(21, 21, 10, [](double x, double) {
    return x <= 50 ? 50 : x >= 150 ? 70 : 0;
  });
  EXPECT_THAT(DeckHeights(*gorge.MakeWorld({Bridge("", {{50, 10}, {60, 10}, {80, 10}}, 5),
                                            Bridge("", {{150, 10}, {80, 10}}, 5)})),
              testing::Pointwise(DoubleNear(1e-6), {50.0, 52.0, 56.0, 70.0, 56.0}));
  // Three arms of one length meet at the mean of their ends.
  EXPECT_NEAR(DeckHeights(*gorge.MakeWorld({Bridge("", {{100, 100}, {40, 20}}, 5),
                                            Bridge("", {{100, 100}, {40, 180}}, 5),
                                            Bridge("", {{100, 100}, {200, 100}}, 5)}))[0],
              170.0 / 3, 1e-6);
  // A ring has no free end, and lies on the ground.
  EXPECT_THAT(
      DeckHeights(*gorge.MakeWorld({Bridge("", {{10, 10}, {20, 10}, {20, 20}, {10, 10}}, 5)})),
      testing::Each(DoubleNear(50, 1e-3)));
}

TEST(Features, CarriagewaysForksAndRampsMeetTheBanksAndEachOther) {
  const Terrain gorge = Terrain::FromFunction(21, 21, 10, [](double x, double) {
    return x <= 50 ? 50 : x >= 150 ? 30 : 0;
  });
  const auto expect = [&](const std::vector<FeatureDraft>& ways,
                          const std::vector<double>& heights_m) {
    EXPECT_THAT(DeckHeights(*gorge.MakeWorld(ways)),
                testing::Pointwise(DoubleNear(1e-5), heights_m));
  };
  expect({Bridge("", {{50, 50}, {100, 55}, {150, 50}}, 5),
          Bridge("", {{150, 50}, {100, 45}, {50, 50}}, 5)},
         {50, 40, 30, 30, 40, 50});
  expect({Bridge("", {{50, 50}, {150, 40}}, 5), Bridge("", {{50, 50}, {150, 70}}, 5)},
         {50, 30, 50, 30});
  // The ramp is twice as long as each half of the bridge.
  expect({Bridge("", {{50, 50}, {100, 50}, {150, 50}}, 5), Bridge("", {{40, 130}, {100, 50}}, 5)},
         {50, 42, 30, 50, 42});
}

TEST(Features, ABridgeEndOverAVoidTakesTheOtherEndsHeight) {
  const Terrain terrain =
      Terrain::FromFunction(21, 21, 10, [](double x, double) { return x < 100 ? 50 : NAN; });
  EXPECT_THAT(DeckHeights(*terrain.MakeWorld({Bridge("", {{50, 10}, {150, 10}}, 5)})),
              ElementsAre(50, 50));
  EXPECT_EQ(terrain.MakeWorld({Bridge("", {{120, 10}, {150, 10}}, 5)})->features()[0].substance,
            Substance::kNone);
}

TEST(Features, TheHashAndMemoryCountThem) {
  const Terrain flat = Terrain::Flat(5, 5, 10, 0);
  const auto with_height = [&](double height_m) {
    return flat.MakeWorld({Building("a", {Rectangle(1, 1, 9, 9)}, height_m)});
  };
  EXPECT_EQ(with_height(5)->content_hash(), with_height(5)->content_hash());
  EXPECT_NE(with_height(5)->content_hash(), with_height(6)->content_hash());
  EXPECT_NE(with_height(5)->content_hash(), flat.MakeWorld()->content_hash());
  EXPECT_GT(with_height(5)->bytes(), flat.MakeWorld()->bytes() + sizeof(Feature));
}

TEST(Features, MemoryGrowsInProportionToBuildings) {
  const auto bytes_each = [](int side) {
    std::vector<FeatureDraft> drafts;
    for (int row = 0; row < side; ++row) {
      for (int column = 0; column < side; ++column)
        drafts.push_back(Building(
            "", {Rectangle(29.0 * column, 29.0 * row, 29.0 * column + 15, 29.0 * row + 12)}, 9));
    }
    return static_cast<double>(Terrain::Flat(side, side, 30, 0).MakeWorld(drafts)->bytes()) /
           (side * side);
  };
  EXPECT_NEAR(bytes_each(160) / bytes_each(50), 1, 0.1);
}

}  // namespace
}  // namespace ridgeline
