#include "terrain/import/sea/coast.h"

#include <algorithm>
#include <cmath>

namespace ridgeline {

Coast::Coast(const std::vector<DraftPath>& lines, const Vector3& origin, double reach_m)
    : reach_m_(reach_m) {
  Bvh::Builder builder(origin);
  for (const DraftPath& line : lines) {
    for (size_t i = 1; i < line.vertices.size(); ++i) {
      if (line.vertices[i - 1] == line.vertices[i]) continue;
      builder.Add(AabbOf(Path(line.vertices).subspan(i - 1, 2)),
                  {static_cast<uint32_t>(segments_.size())});
      segments_.push_back({line.vertices[i - 1], line.vertices[i]});
    }
  }
  tree_ = std::move(builder).Finish();
  std::array<std::set<std::pair<double, double>>, 2> firsts_and_lasts;
  for (const DraftPath& line : lines) {
    if (line.vertices.size() < 2) continue;
    firsts_and_lasts[0].emplace(line.vertices.front().x, line.vertices.front().y);
    firsts_and_lasts[1].emplace(line.vertices.back().x, line.vertices.back().y);
  }
  std::ranges::set_symmetric_difference(firsts_and_lasts[0], firsts_and_lasts[1],
                                        std::inserter(loose_ends_, loose_ends_.end()));
}

Coast::Side Coast::SideOf(const Vector3& point) const {
  constexpr double kTieM = 1e-6;
  const Vector3 at = point - tree_.origin();
  double nearest_m = HUGE_VAL;
  double left_m = 0;
  double past_end_m = 0;
  tree_.Search(
      [&at](const PackedAabb& box) {
        return PlanLength({std::max({box.low[0] - at.x, 0.0, at.x - box.high[0]}),
                           std::max({box.low[1] - at.y, 0.0, at.y - box.high[1]})});
      },
      [&](BvhItem item) {
        const auto& [a, b] = segments_[item.index];
        const double away_m = DistanceToSegment(point, a, b);
        const Vector3 along = PlanDirection(b - a);
        const double own_left_m = PlanCross(along, point - a);
        // Of the two segments at a corner, the one that faces the point more squarely is right.
        if (away_m < nearest_m - kTieM ||
            (away_m < nearest_m + kTieM && std::abs(own_left_m) > std::abs(left_m))) {
          nearest_m = away_m;
          left_m = own_left_m;
          past_end_m = std::max(IsLoose(a) ? PlanDot(a - point, along) : 0,
                                IsLoose(b) ? PlanDot(point - b, along) : 0);
        }
        return nearest_m + kTieM;
      });
  return {
      .is_sea = left_m < 0,
      .is_sure = nearest_m <= reach_m_ && past_end_m <= 0,
      .is_past_end = past_end_m > 0,
      .away_m = nearest_m,
      .holds_for_m = std::min(nearest_m - reach_m_, past_end_m > 0 ? std::abs(left_m) : HUGE_VAL)};
}

std::vector<DraftPath> Coast::LinesIn(const Aabb& box) const {
  std::vector<DraftPath> lines;
  tree_.SearchInPlan(box.GrownInPlan(reach_m_), [&](BvhItem item) {
    const auto& [a, b] = segments_[item.index];
    if (AabbOf(segments_[item.index]).MeetsInPlan(box)) lines.push_back({{a, b}});
    for (const Vector3& end : {a, b}) {
      if (IsLoose(end)) lines.push_back({{end, end - reach_m_ * LeftOf(PlanDirection(b - a))}});
    }
  });
  return lines;
}

}  // namespace ridgeline
