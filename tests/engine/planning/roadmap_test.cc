// The roadmap is laid out in tiles, whose edges must not show.
#include "engine/planning/search/roadmap.h"

#include <gmock/gmock.h>

#include "tests/support/dice.h"
#include "tests/support/samples/routes.h"

namespace ridgeline {
namespace {

constexpr double kCellM = 10;

// Near two points, one over a cell to the hut's east and one as far to its south.
size_t CountNodesNearAHutAt(double x, double y) {
  const std::shared_ptr<const World> world =
      Terrain::Flat(41, 41, kCellM, 0)
          .MakeWorld({Building("hut", {Rectangle(x - 3, y, x, y + 3)}, 4)});
  TestEngine engine(world, CullerMode::kCpu);
  const std::unique_ptr<CostModel> cost_model = CostModel::Create(*world, {}, {}).value();
  Evaluator evaluator(engine->ContextFor(*world), *cost_model);
  Roadmap roadmap(evaluator, {.cell_x_m = kCellM, .cell_y_m = kCellM});
  return roadmap.NodesNear({x + 13, y - 4}).value().size() +
         roadmap.NodesNear({x + 4, y - 13}).value().size();
}

TEST(Roadmap, APointReachesTheSameCornersWhereverTheTilesEdgesFall) {
  constexpr size_t kCellsNearBothPoints = 32;
  const size_t first = CountNodesNearAHutAt(108, 102);
  EXPECT_GT(first, kCellsNearBothPoints);
  for (int cells = 1; cells < 8; ++cells) {
    EXPECT_EQ(CountNodesNearAHutAt(108 + cells * kCellM, 102), first) << cells << " east";
    EXPECT_EQ(CountNodesNearAHutAt(108, 102 + cells * kCellM), first) << cells << " north";
  }
}

TEST(Roadmap, MovesOverBareGroundCostWhatTheirLegsDo) {
  Dice dice(TestSeed());
  const std::shared_ptr<const World> world =
      Terrain::FromFunction(41, 41, kCellM, [&](double, double) {
        return dice.Between(0, 12);
      }).MakeWorld();
  TestEngine engine(world, CullerMode::kCpu);
  const std::unique_ptr<CostModel> cost_model = CostModel::Create(*world, {}, {}).value();
  Evaluator evaluator(engine->ContextFor(*world), *cost_model);
  Roadmap roadmap(evaluator, {.cell_x_m = kCellM, .cell_y_m = kCellM});
  const std::vector<Node> nodes = roadmap.NodesNear({200, 200}, 8).value();
  int closed = 0;
  for (const Node node : nodes) {
    ASSERT_TRUE(roadmap.IsOpen(node) || roadmap.Open(node, 0).ok());
    roadmap.ForEachLink(node, [&](const Roadmap::Link& link) {
      const Leg leg{roadmap.PlaceOf(node), roadmap.PlaceOf(link.to)};
      const std::vector<LegCost> costs = evaluator.Cost({{leg, Leg{leg.to, leg.from}}}).value();
      for (const size_t side : {0, 1})
        EXPECT_FLOAT_EQ(link.costs_s[side], static_cast<float>(costs[side].cost_s()));
      closed += link.costs_s[0] == HUGE_VALF ? 1 : 0;
    });
  }
  EXPECT_GT(closed, 20);
}

}  // namespace
}  // namespace ridgeline
