// A RayAimer makes a sight line of each ray: to where its range, or the terrain, ends.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "cpu_exact/placement.h"
#include "engine/sight/rays.h"
#include "geometry/angles.h"
#include "geometry/interval.h"

namespace ridgeline {

// Where a ray starts, in the working frame.
struct RayOrigin {
  PlacedPoint placed;
  double north_deg = 0;  // the query's north there
};

class RayAimer {
 public:
  // Further than any terrain is wide or high, and near enough to keep hits precise.
  static constexpr double kLongestRangeM = 1e7;

  RayAimer(const Ground& ground, const RayQuery& query)
      : ground_(ground), query_(query), azimuths_(Caches()[0]), elevations_(Caches()[1]) {}

  // Gives the ray's status if nothing is hit. If that is neither kMiss nor kLeftTerrain, the line
  // ends at NaN.
  [[gnu::always_inline]] RayStatus Aim(size_t ray, const RayOrigin& origin, SightLine& line) {
    const Vector3& start = origin.placed.point;
    const double range_m = query_.ranges_m[ray];
    const bool is_valid = std::isfinite(query_.azimuths_deg[ray] + range_m) && range_m >= 0 &&
                          std::abs(query_.elevations_deg[ray]) <= 90;
    if (!is_valid || origin.placed.status != PointStatus::kOk) {
      line = {start, {NAN, NAN, NAN}};
      return is_valid ? StatusOf(origin.placed.status) : RayStatus::kInvalid;
    }
    const auto [east, north] =
        azimuths_.SineAndCosineOf(query_.azimuths_deg[ray] + origin.north_deg);
    const auto [up, level] = elevations_.SineAndCosineOf(query_.elevations_deg[ray]);
    Vector3 step = std::min(range_m, kLongestRangeM) * Vector3{level * east, level * north, up};
    const bool is_boxed = ground_.box().HoldsInPlan(start + step);
    const double kept = is_boxed ? 1 : ShareOnTerrain(start, step);
    step = kept * step;
    // A line sinks by its sag times t at first, so this makes it leave at the angle asked for.
    step.z += query_.curvature.Sag(PlanDot(step, step));
    const Vector3 end = start + step;
    line = LineBetween(start, is_boxed ? end : ground_.box().Clamp(end), query_.curvature);
    return (is_boxed && fills_box_) || (kept == 1 && ground_.Covers(end)) ? RayStatus::kMiss
                                                                          : RayStatus::kLeftTerrain;
  }

 private:
  // A scanning sensor's rays have the same few angles again and again.
  class AngleCache {
   public:
    std::pair<double, double> SineAndCosineOf(double degrees) {
      // Evenly spaced angles fall in different places, up to one for each.
      Entry& entry = entries_[static_cast<int64_t>(
                                  std::min(1e9, std::abs(degrees)) * (kEntries / 360.0) + 0.25) %
                              kEntries];
      if (std::bit_cast<uint64_t>(entry.degrees) != std::bit_cast<uint64_t>(degrees)) [[unlikely]]
        entry = {degrees, SineAndCosine(degrees)};
      return entry.wave;
    }

   private:
    static constexpr size_t kEntries = 2'048;

    struct Entry {
      double degrees = NAN;
      std::pair<double, double> wave;
    };
    std::array<Entry, kEntries> entries_;
  };

  static std::array<AngleCache, 2>& Caches() {
    thread_local std::array<AngleCache, 2> caches;
    return caches;
  }

  static RayStatus StatusOf(PointStatus origin) {
    static constexpr std::array kStatuses{RayStatus::kInvalid, RayStatus::kOutside,
                                          RayStatus::kOffWay, RayStatus::kBelowGround,
                                          RayStatus::kNoData};
    return kStatuses[static_cast<size_t>(origin)];
  }

  double ShareOnTerrain(const Vector3& start, const Vector3& step) const {
    // A ray may run along the edge.
    const Aabb rim = ground_.box().GrownInPlan(2 * kRimCells * ground_.layout().spacing_x_m);
    return std::max(0.0, Interval{}
                             .Within(WhereBetween(start.x, step.x, rim.low.x, rim.high.x))
                             .Within(WhereBetween(start.y, step.y, rim.low.y, rim.high.y))
                             .end);
  }

  const Ground& ground_;
  const RayQuery& query_;
  const bool fills_box_ = !ground_.is_composite() && ground_.sheets()[0].map().is_aligned() &&
                          ground_.sheets()[0].covers_all();
  AngleCache& azimuths_;
  AngleCache& elevations_;
};

}  // namespace ridgeline
