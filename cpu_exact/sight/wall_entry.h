// Most lines that come to a building miss it, or go plainly in through one wall. One pass round its
// corners tells which, to the same last bit as volume_crossing.h does in three.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>

#include "cpu_exact/sight/sight_ray.h"
#include "terrain/features/volume.h"

namespace ridgeline {

struct WallEntry {
  Vector3 Normal() const { return Normalised(LeftOf(PlanDirection(wall[0] - wall[1]))); }

  double t = 0;                   // as the ray counts
  const Vector3* wall = nullptr;  // its two corners; null if the line misses
};

// Empty if it is not plain: the line is near a corner or the top, glances, or starts inside.
inline std::optional<WallEntry> FindWallEntry(const FeatureSet& set, const SightRay& ray,
                                              const Volume& volume) {
  // So far in, at no less than this sine to any wall, a line is over kNearM from them all.
  constexpr double kNearM = 4 * kTouchDepthM;
  constexpr double kInwardM = 0.1;
  constexpr double kLeastSine = 0.05;
  const Feature& solid = *volume.feature;
  if (!volume.is_polygon || solid.footing != Footing::kLevel || solid.paths != 1 ||
      solid.is_land_cover())
    return std::nullopt;
  const Path ring = set.VerticesOf(set.paths[solid.first_path]);
  if (ring.size() > 64) return std::nullopt;

  uint64_t on_left = 0;
  double nearest_m = HUGE_VAL;
  for (size_t i = 0; i < ring.size(); ++i) {
    const double aside_m = ray.Aside(ring[i]);
    on_left |= static_cast<uint64_t>(aside_m > 0) << i;
    nearest_m = std::min(nearest_m, std::abs(aside_m));
  }
  if (!(nearest_m > kNearM)) return std::nullopt;

  WallEntry entry;
  // From the observer.
  double first_m = HUGE_VAL;
  double second_m = HUGE_VAL;
  bool starts_inside = false;
  bool is_doubtful = false;
  for (uint64_t crossed = (on_left ^ on_left >> 1) & ((uint64_t{1} << (ring.size() - 1)) - 1);
       crossed != 0; crossed &= crossed - 1) {
    const Vector3* wall = &ring[std::countr_zero(crossed)];
    const double across_m = ray.Aside(wall[0]) - ray.Aside(wall[1]);
    const double along_m =
        std::lerp(ray.Along(wall[0]), ray.Along(wall[1]), ray.Aside(wall[0]) / across_m);
    const double away_m = ray.backward ? ray.plan_length_m - along_m : along_m;
    is_doubtful |= std::abs(away_m) < kNearM ||
                   across_m * across_m <
                       kLeastSine * kLeastSine * PlanDot(wall[1] - wall[0], wall[1] - wall[0]);
    starts_inside ^= away_m < 0;
    const double ahead_m = away_m < 0 ? HUGE_VAL : away_m;
    second_m = std::min(second_m, std::max(first_m, ahead_m));
    if (ahead_m < first_m) entry = {along_m, wall};
    first_m = std::min(first_m, ahead_m);
  }
  if (is_doubtful || starts_inside) return std::nullopt;
  if (first_m > ray.plan_length_m + kNearM) return WallEntry{};
  if (std::min(second_m, ray.plan_length_m) < first_m + 2 * kInwardM) return std::nullopt;

  entry.t /= ray.plan_length_m;
  const double inward = (ray.backward ? -kInwardM : kInwardM) / ray.plan_length_m;
  const auto [low_m, high_m] = std::minmax({ray.At(entry.t).z, ray.At(entry.t + inward).z});
  const double dip_m = ray.line.sag_m * inward * inward;
  if (low_m - dip_m > volume.bottom_m + kNearM && high_m < volume.top_m - kNearM) return entry;
  return std::nullopt;
}

}  // namespace ridgeline
