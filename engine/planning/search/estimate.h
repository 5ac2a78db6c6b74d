// An Estimate is A*'s heuristic: the least that any route between two places can cost.
#pragma once

#include <algorithm>
#include <cmath>
#include <ranges>

#include "engine/planning/evaluator.h"
#include "engine/planning/search/roadmap.h"

namespace ridgeline {

class Estimate {
 public:
  Estimate(const Evaluator& evaluator, const RoadmapPlan& plan) {
    const Mover& mover = evaluator.mover();
    if (plan.parts == RoadmapPlan::Parts::kWaterways || mover.floats) {
      s_per_m_ = 1 / mover.speed(Surface::kWaterway);
      return;
    }
    const auto has = [&](FeatureClass of) {
      const World& world = evaluator.world();
      const FeatureSet& set = world.features();
      return world.census().features[static_cast<size_t>(of)] > 0 ||
             std::ranges::any_of(
                 std::views::iota(set.features.imported.size(), set.size()),
                 [&](size_t i) { return set[i].feature_class == of && !set.IsRemoved(i); });
    };
    const bool has_ways =
        has(FeatureClass::kRoad) || has(FeatureClass::kBridge) || has(FeatureClass::kTunnel);
    double fastest = 1e-9;
    for (size_t i = 0; i < kSurfaces; ++i) {
      const auto surface = static_cast<Surface>(i);
      if (IsRoadway(surface) ? has_ways : surface != Surface::kWaterway) {
        fastest = std::max(fastest, mover.speed(surface));
      }
    }
    s_per_m_ = 1 / fastest;
    toll_ = mover.toll;
  }

  double Between(const Vector3& from, const Vector3& to) const {
    const Vector3 step = to - from;
    return s_per_m_ * toll_.LeastLevelMetres(PlanLength(step), std::isnan(step.z) ? 0 : step.z);
  }

 private:
  double s_per_m_ = 0;
  SlopeToll toll_;
};

}  // namespace ridgeline
