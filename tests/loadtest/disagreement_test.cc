#include "loadtest/bench/disagreement.h"

#include "tests/support/worlds.h"

namespace ridgeline::bench {
namespace {

TEST(Disagreement, IsExcusedOnlyOnAGrazingLineThatWeGotRight) {
  const auto ridge = Terrain::FromFunction(5, 3, 10, [](double x, double) {
                       return x == 20 ? 10 : 0;
                     }).MakeWorld();
  const auto disagree = [&](double z, bool we_see, bool peer_sees) {
    return Disagree(*ridge, {0, 5, z}, {40, 15, z}, we_see, peer_sees);
  };
  EXPECT_FALSE(disagree(11, true, true));
  for (const double z : {9.9, 10.1}) {
    EXPECT_TRUE(disagree(z, true, false)) << z;
    EXPECT_TRUE(disagree(z, false, true)) << z;
  }
  EXPECT_FALSE(disagree(10.005, /*we_see=*/true, /*peer_sees=*/false));
  EXPECT_TRUE(disagree(10.005, /*we_see=*/false, /*peer_sees=*/true));
}

}  // namespace
}  // namespace ridgeline::bench
