#include "geometry/sector_index.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace ridgeline::scene {

// Each box stands in the disc round it, and covers the sectors between that disc's tangents.
void SectorIndex::Add(std::span<const Aabb> boxes, double reach_m) {
  uint32_t bit = 1U << 31;
  for (const Aabb& box : boxes) {
    bit = std::rotl(bit, 1);
    const Vector3 away = Between(box.low, box.high, 0.5) - viewpoint_;
    const double radius_m = PlanLength(box.high - box.low) / 2 + reach_m;
    const double distance_m = PlanLength(away);
    if (distance_m <= 1.01 * radius_m) {
      nearest_m2_.fill(0);
      for (uint32_t& own : boxes_) own |= boxes.size() > 32 ? UINT32_MAX : bit;
      if (boxes.size() > 32) return;
      continue;
    }
    const Vector3 ahead = std::sqrt(distance_m * distance_m - radius_m * radius_m) * away;
    const Vector3 aside = radius_m * LeftOf(away);
    const double near_m2 = (distance_m - radius_m) * (distance_m - radius_m);
    ForEachSector(ahead - aside, ahead + aside, [&](int sector) {
      nearest_m2_[sector] = std::min(nearest_m2_[sector], near_m2);
      boxes_[sector] |= bit;
    });
  }
}

void SectorIndex::FindCovered(std::span<const Vector3> points, std::vector<uint32_t>& found) const {
  size_t count = found.size();
  found.resize(count + points.size());
  for (uint32_t i = 0; i < points.size(); ++i) {
    found[count] = i;
    count += static_cast<size_t>(MayCover(points[i]));
  }
  found.resize(count);
}

}  // namespace ridgeline::scene
