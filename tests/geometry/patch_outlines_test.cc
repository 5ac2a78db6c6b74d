#include "geometry/patch_outlines.h"

#include <set>

#include "tests/support/dice.h"
#include "tests/support/samples/trials.h"

namespace ridgeline {
namespace {

// Each upright side adds one turn round the cells to its west, or takes one away. Gives the area.
int Wind(const PatchOutline::Ring& ring, Grid<int>& windings) {
  int area = 0;
  for (size_t i = 1; i < ring.size(); ++i) {
    const int turn = ring[i][1] < ring[i - 1][1] ? 1 : -1;
    for (int row = std::min(ring[i][1], ring[i - 1][1]); row < std::max(ring[i][1], ring[i - 1][1]);
         ++row) {
      for (int column = 0; column < ring[i][0]; ++column, area += turn)
        windings(column, row) += turn;
    }
  }
  return area;
}

TEST(PatchOutlines, RingsAreSimpleAndEncloseJustTheirCells) {
  Dice dice(TestSeed());
  for (int trial = 0; trial < 200; ++trial) {
    Grid<uint8_t> values(dice.Whole(1, 14), dice.Whole(1, 14));
    for (uint8_t& value : values.values()) value = dice.OneIn(2) ? 1 : dice.Whole(0, 2);
    Grid<uint8_t> painted(values.columns(), values.rows());
    for (const auto& [value, rings] : OutlinePatches(values)) {
      Grid<int> windings(values.columns(), values.rows());
      for (const PatchOutline::Ring& ring : rings) {
        ASSERT_EQ(std::set(ring.begin(), ring.end()).size(), ring.size() - 1);
        const int area = Wind(ring, windings);
        ASSERT_EQ(area > 0, &ring == rings.data());
      }
      for (size_t cell = 0; cell < painted.values().size(); ++cell)
        painted.values()[cell] += value * windings.values()[cell];
    }
    ASSERT_TRUE(std::ranges::equal(painted.values(), values.values()));
  }
}

}  // namespace

}  // namespace ridgeline
