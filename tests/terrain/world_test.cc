#include <cmath>
#include <random>

#include "terrain/demo/demo_world.h"
#include "tests/support/samples/trials.h"

namespace ridgeline {
namespace {

TEST(Ground, HasTheOraclesHeightEverywhere) {
  for (const NamedTerrain& named : AwkwardTerrains()) {
    const Terrain terrain = named.make(TestSeed());
    const Ground ground(terrain.layout, terrain.heights);
    std::mt19937_64 random(TestSeed());
    for (int i = 0; i < 2000; ++i) {
      // Quarters of a cell fall on posts, edges, diagonals and the raster's rim.
      const auto draw = [&](int posts) {
        return std::uniform_int_distribution(2, 4 * posts + 2)(random) / 4.0;
      };
      const GridPoint point{draw(ground.columns()), draw(ground.rows())};
      const Vector3 working = ground.sheets()[0].map().ToWorking(point);
      ASSERT_THAT(ground.HeightAt(working), testing::NanSensitiveDoubleNear(
                                                OracleHeight(terrain, working.x, working.y), 1e-5))
          << named.name << " at " << point.u << ", " << point.v;
    }
  }
}

TEST(Ground, NormalsPointUpAndDownhillEvenOnTheOutermostPosts) {
  const auto world =
      Terrain::FromFunction(4, 4, 10, [](double x, double y) { return 2 * x - 2 * y; }).MakeWorld();
  for (const GridPoint& point :
       {GridPoint{2.3, 2.6}, GridPoint{2.6, 2.3}, GridPoint{1, 1}, GridPoint{4, 4}}) {
    const Vector3 normal = world->ground().sheets()[0].NormalAt(point.u, point.v);
    EXPECT_NEAR(normal.x, -2.0 / 3, 1e-12);
    EXPECT_NEAR(normal.y, 2.0 / 3, 1e-12);
    EXPECT_NEAR(normal.z, 1.0 / 3, 1e-12);
  }
}

TEST(BoundMaps, WindowsBoundEveryPostThatASpanCanReach) {
  const auto world = AwkwardTerrains().at(1).make(TestSeed()).MakeWorld();
  const BoundMaps& bounds = world->ground().sheets()[0].bounds();
  const PagedGrid<uint16_t>& posts = bounds.posts();
  for (const WindowMap* windows : {&bounds.fine(), &bounds.coarse()}) {
    for (int row = 0; row < posts.rows(); ++row) {
      for (int column = 0; column < posts.columns(); ++column) {
        const LevelRange range = windows->At(column, row);
        for (int v = row; v < std::min(row + windows->span_cells + 2, posts.rows()); ++v) {
          for (int u = column; u < std::min(column + windows->span_cells + 2, posts.columns());
               ++u) {
            ASSERT_TRUE(range.floor <= posts(u, v) && posts(u, v) <= range.ceiling)
                << column << ", " << row;
          }
        }
      }
    }
  }
}

TEST(DataExtent, IsTheUnionOfItsOutlines) {
  const DataExtent extent(
      100, 100, {{{50, 5}, {95, 50}, {50, 95}, {5, 50}}, {{1, 1}, {60, 1}, {60, 20}, {1, 20}}});
  std::mt19937_64 random(TestSeed());
  std::uniform_real_distribution<double> anywhere(0.5, 100.5);
  for (int i = 0; i < 20'000; ++i) {
    const double u = anywhere(random);
    const double v = anywhere(random);
    const bool inside =
        std::abs(u - 50) + std::abs(v - 50) < 45 || (u > 1 && u < 60 && v > 1 && v < 20);
    ASSERT_EQ(extent.Contains(u, v), inside) << u << ", " << v;
  }
}

TEST(World, HashFollowsTheContent) {
  const Terrain terrain = Terrain::Flat(5, 5, 10, 100);
  const std::string hash = terrain.MakeWorld()->content_hash();
  EXPECT_EQ(terrain.MakeWorld()->content_hash(), hash);
  Terrain raised = terrain;
  raised.heights(3, 3) += 0.001F;
  EXPECT_NE(raised.MakeWorld()->content_hash(), hash);
  Terrain moved = terrain;
  moved.layout.west_m += 1;
  EXPECT_NE(moved.MakeWorld()->content_hash(), hash);
  EXPECT_NE(
      World(Ground(terrain.layout, terrain.heights), {"EPSG:32631", "EPSG:32631"}).content_hash(),
      hash);
}

TEST(DemoWorld, HasMountainsAndValleysInUnderSevenBytesAPost) {
  const auto world = MakeDemoWorld();
  EXPECT_GT(world->ground().highest_m() - world->ground().lowest_m(), 1000);
  EXPECT_EQ(world->void_posts(), 0);
  EXPECT_LT(World(world->ground()).bytes(), 7 * world->covered_posts());
  EXPECT_LT(world->bytes(), 8 * world->covered_posts());  // with its town
}

}  // namespace
}  // namespace ridgeline
