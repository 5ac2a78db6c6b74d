#include "engine/sight/line_order.h"

#include <cmath>

#include "terrain/demo/sample_lines.h"
#include "tests/support/worlds.h"

namespace ridgeline {
namespace {

constexpr size_t kLines = LineOrder::kBlockLines + 5000;

class LineOrderTest : public testing::Test {
 protected:
  static std::shared_ptr<const World> Hills(int side) {
    const auto height = [](double x, double y) { return 30 * std::sin(x / 90) * std::cos(y / 70); };
    return Terrain::FromFunction(side, side, 10, height).MakeWorld();
  }
  SightQuery Query(size_t begin = 0, size_t end = kLines) const {
    return {.from = lines_.from.view().Slice(begin, end),
            .to = lines_.to.view().Slice(begin, end),
            .frame = Frame::Working()};
  }

  const std::shared_ptr<const World> world_ = Hills(1400);
  LineSample lines_ = SampleLines(*world_, {"short", 2, 2, 200}, kLines, 1);
};

TEST_F(LineOrderTest, OnlyManyLowLinesOnAWideTerrainAreSorted) {
  EXPECT_TRUE(LineOrder::Pays(*world_, Query()));
  EXPECT_FALSE(LineOrder::Pays(*world_, Query(0, 4096)));
  EXPECT_FALSE(LineOrder::Pays(*Hills(700), Query()));
  for (Points* ends : {&lines_.from, &lines_.to}) std::ranges::fill(ends->z, 500);
  EXPECT_FALSE(LineOrder::Pays(*world_, Query()));
}

TEST_F(LineOrderTest, EachLineComesOnceAndMostFollowANeighbour) {
  LineOrder order(lines_.from.view(), lines_.to.view());
  for (size_t block = 0; block < order.blocks(); ++block) order.Sort(block);
  Points from;
  Points to;
  order.Copy(0, kLines, from, to, 0);
  std::vector<bool> seen(kLines);
  size_t jumps = 0;
  for (size_t i = 0; i < kLines; ++i) {
    seen.at(order.NumberAt(i)) = from.view()[i] == lines_.from.view()[order.NumberAt(i)] &&
                                 to.view()[i] == lines_.to.view()[order.NumberAt(i)];
    jumps += i > 0 && PlanLength(from.view()[i] - from.view()[i - 1]) > 3000 ? 1 : 0;
  }
  EXPECT_EQ(std::ranges::count(seen, true), kLines);
  EXPECT_LT(jumps, kLines / 100);
}

TEST_F(LineOrderTest, ARequestWithNoRoomForACopyIsAnsweredUnsorted) {
  TestEngine engine(world_, CullerMode::kCpu, {.limits = {.queued_bytes = 80 * kLines}});
  EXPECT_EQ(Must(engine->Ask(Query())).statuses.size(), kLines);
}

TEST_F(LineOrderTest, SortingChangesNoHit) {
  TestEngine engine(world_, CullerMode::kCpu);
  const auto hits_from = [&](size_t begin) {
    SightQuery query = Query(begin);
    query.want_hits = true;
    const Column<double> all = Must(engine->Ask(query)).hits.x;
    return std::vector(all.end() - 9'000, all.end());
  };
  EXPECT_TRUE(SameBits(hits_from(0), hits_from(kLines - 9'000)));
}

TEST_F(LineOrderTest, SortingChangesNoAnswerEvenOfBadLines) {
  for (size_t i = 0; i < kLines; i += 997) {
    (i % 2 == 0 ? lines_.from.x : lines_.to.y)[i] =
        std::array{double{NAN}, HUGE_VAL, -1e300}[i % 3];
    lines_.to.z[i + 1] -= 10;
  }
  ASSERT_TRUE(LineOrder::Pays(*world_, Query()));
  TestEngine engine(world_, CullerMode::kCpu);
  std::vector<SightStatus> expected;
  for (size_t begin = 0; begin < kLines; begin += 50'000) {
    const SightAnswer part = Must(engine->Ask(Query(begin, std::min(begin + 50'000, kLines))));
    expected.insert(expected.end(), part.statuses.begin(), part.statuses.end());
  }
  EXPECT_TRUE(Must(engine->Ask(Query())).statuses == expected);
  EXPECT_GT(std::ranges::count(expected, SightStatus::kVisible), kLines / 10);
  EXPECT_GT(std::ranges::count(expected, SightStatus::kBlocked), kLines / 10);
}

}  // namespace
}  // namespace ridgeline
