// Coast: which side of a map's coastlines a point is on. Extracts cut coastlines short, so no ring
// of them need close, and the nearest segment decides.
#pragma once

#include <set>
#include <vector>

#include "geometry/bvh.h"
#include "terrain/features/feature_builder.h"

namespace ridgeline {

class Coast {
 public:
  struct Side {
    bool is_sea = false;
    // Otherwise it is far off or past an end, and other coasts may lie between.
    bool is_sure = false;
    bool is_past_end = false;
    double away_m = HUGE_VAL;
    // Within this distance of the point, it is the same.
    double holds_for_m = HUGE_VAL;
  };

  // The lines have the sea on their right. Sides are sure up to `reach_m` from them.
  Coast(const std::vector<DraftPath>& lines, const Vector3& origin, double reach_m);

  bool empty() const { return segments_.empty(); }
  Side SideOf(const Vector3& point) const;
  // The segments that may meet the box, and a line out to sea from each loose end.
  std::vector<DraftPath> LinesIn(const Aabb& box) const;

 private:
  bool IsLoose(const Vector3& end) const { return loose_ends_.contains({end.x, end.y}); }

  double reach_m_;
  std::vector<std::array<Vector3, 2>> segments_;
  std::set<std::pair<double, double>> loose_ends_;
  Bvh tree_;
};

}  // namespace ridgeline
