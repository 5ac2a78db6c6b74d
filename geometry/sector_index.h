// A SectorIndex bins some boxes by their bearing from one point, and says in constant time which
// lines from there may pass near any. With a Bvh in its place, a tick with an edit takes four times
// as long.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "geometry/plan.h"
#include "geometry/sectors.h"

namespace ridgeline::scene {

class SectorIndex {
 public:
  explicit SectorIndex(const Vector3& viewpoint) : viewpoint_(viewpoint) {
    nearest_m2_.fill(HUGE_VAL);
  }

  void Add(std::span<const Aabb> boxes, double reach_m);

  // Of the line from the viewpoint to `point`.
  bool MayCover(const Vector3& point) const {
    const Vector3 away = point - viewpoint_;
    return PlanDot(away, away) >= nearest_m2_[SectorOf(away)];
  }

  // Which boxes may be why: bit i for box i, and for every 32nd after it.
  uint32_t BoxesToward(const Vector3& point) const { return boxes_[SectorOf(point - viewpoint_)]; }

  // Appends the numbers of the points that it may cover.
  void FindCovered(std::span<const Vector3> points, std::vector<uint32_t>& found) const;

 private:
  Vector3 viewpoint_;
  std::array<double, kBearingSectors> nearest_m2_{};
  std::array<uint32_t, kBearingSectors> boxes_{};
};

}  // namespace ridgeline::scene
