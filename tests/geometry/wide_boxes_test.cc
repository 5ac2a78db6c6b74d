#include "geometry/wide_boxes.h"

#include <gtest/gtest.h>

#include <random>

namespace ridgeline {
namespace {

// Clips the segment to the box, grown by `more`, in long double.
bool Meets(const PackedAabb& box, const Vector3& from, const Vector3& to, double more) {
  const std::array<long double, 3> start{from.x, from.y, from.z};
  const std::array<long double, 3> end{to.x, to.y, to.z};
  long double first = 0;
  long double last = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    const long double low = box.low[axis] - more - start[axis];
    const long double high = box.high[axis] + more - start[axis];
    const long double step = end[axis] - start[axis];
    if (step == 0 && (low > 0 || high < 0)) return false;
    if (step == 0) continue;
    first = std::max(first, std::min(low / step, high / step));
    last = std::min(last, std::max(low / step, high / step));
  }
  return first <= last;
}

TEST(WideBoxes, ItMissesNoBoxAndMeetsNoneThatIsFarOff) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<float> unit;
  int met = 0;
  int missed = 0;
  for (const int count : {0, 1, 8, 9, 64, 65, 700}) {
    for (const float origin : {0.0F, 900'000.0F}) {
      std::vector<PackedAabb> boxes(count);
      for (PackedAabb& box : boxes) {
        box.low = {origin + 500 * unit(random), 500 * unit(random), 9 * unit(random)};
        box.high = {box.low[0] + 8, box.low[1] + 3, box.low[2] + 2};
      }
      const WideBoxes wide(boxes);
      const auto anywhere = [&] {
        return Vector3{origin + 500.0 * unit(random), 500 * unit(random), 14 * unit(random)};
      };
      for (int i = 0; i < 1'000; ++i) {
        Vector3 from = anywhere();
        Vector3 to = anywhere();
        if (i % 3 == 0) to.z = from.z;
        if (i % 5 == 0) to.x = from.x;
        if (i % 7 == 0 && count > 0) from = {boxes[0].low[0], boxes[0].high[1], boxes[0].high[2]};
        const double reach = i % 2 * 0.5;
        const auto any_within = [&](double more) {
          return std::ranges::any_of(
              boxes, [&](const PackedAabb& box) { return Meets(box, from, to, more); });
        };
        const bool may_meet = wide.MayMeet(from, to, {reach, reach, reach});
        ASSERT_EQ(may_meet, any_within(may_meet ? reach + 0.01 + 4e-6 * origin : reach)) << i;
        ++(may_meet ? met : missed);
      }
    }
  }
  EXPECT_GT(std::min(met, missed), 2'000);
}

}  // namespace
}  // namespace ridgeline
