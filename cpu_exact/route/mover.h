// Mover: who travels, and what each feature means to them. docs/routes.md gives the rules and
// figures.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>

#include "terrain/features/features.h"
#include "terrain/sight_line.h"

namespace ridgeline {

// Each includes those before it.
enum class Fording : uint8_t { kNone, kStreams, kRivers, kAll };

// A flyer is a sphere as wide as the mover. Both limits are on its centre.
struct Flight {
  bool operator==(const Flight&) const = default;
  bool is_agile() const {
    return max_climb_grade == HUGE_VAL && max_descent_grade == HUGE_VAL && turn_radius_m == 0;
  }

  double speed_m_per_s = 15;
  double ceiling_m = 120;  // above the ground
  double max_altitude_m = HUGE_VAL;
  double max_climb_grade = HUGE_VAL;
  double max_descent_grade = HUGE_VAL;
  double turn_radius_m = 0;
};

// What a metre of height adds to a leg, in metres of level going.
struct SlopeToll {
  static constexpr double kSteepDescent = 0.2125;

  bool operator==(const SlopeToll&) const = default;

  // With no branch, so that a row of slopes is done a vector at a time.
  double LevelMetres(double run_m, double rise_m) const {
    const double descent =
        -rise_m > (kSteepDescent + 1e-9) * run_m ? steep_descent : gentle_descent;
    return run_m + (rise_m >= 0 ? climb : -descent) * rise_m;
  }
  // No path with this run and rise between its ends comes to less.
  double LeastLevelMetres(double run_m, double rise_m) const {
    return std::max({run_m + climb * rise_m, run_m - gentle_descent * rise_m,
                     run_m * (1 + gentle_descent * kSteepDescent)});
  }

  double climb = 0;
  double gentle_descent = 0;  // not above 0
  double steep_descent = 0;
};

// Rise over run.
struct GradeLimits {
  double uphill = 0;
  double downhill = 0;

  bool operator==(const GradeLimits&) const = default;
  bool Forbid(double run_m, double rise_m) const {
    return std::abs(rise_m) > (rise_m > 0 ? uphill : downhill) * run_m + kTouchDepthM;
  }
};

struct Mover {
  static Mover Foot();
  static Mover Wheeled();
  static Mover Tracked();
  static Mover Flying();
  static Mover Boat();

  bool operator==(const Mover&) const = default;

  double& speed(Surface surface) { return speeds_m_per_s[static_cast<size_t>(surface)]; }
  double speed(Surface surface) const { return speeds_m_per_s[static_cast<size_t>(surface)]; }
  bool walks() const { return speed(Surface::kPath) > 0 && !flight.has_value(); }
  // To each side of its centre. As with sight, a millimetre is only touching.
  double side_m() const { return std::max(width_m / 2 - 1e-3, 1e-6) + spare_m; }
  // How near its centre may come to an obstacle, off the ways.
  double reach_m() const { return side_m() + swing_m(); }
  // What a body needs beyond its sides to turn, to lean, and to be swept straight round a bend.
  double swing_m() const {
    if (length_m == 0) return 0;
    return std::sqrt(length_m * length_m + width_m * width_m) / 2 - width_m / 2 +
           (walks() ? 0.1 : height_m / 2);
  }

  double width_m = 0;
  // Planners keep a little further off, so that rounding leaves a route passable.
  double spare_m = 0;
  double height_m = 0;
  GradeLimits off_road;
  // They may be the greater, since terrain is seldom fine enough to show a cutting.
  GradeLimits on_road;
  // For a leg that names its way, where the map says that traffic passes.
  GradeLimits on_way{HUGE_VAL, HUGE_VAL};
  // On the level. At 0 a way is of no use, and any other surface is impassable.
  std::array<double, kSurfaces> speeds_m_per_s{};
  SlopeToll toll;
  Fording fording = Fording::kStreams;
  bool obeys_oneway = true;
  Access access = Access::kHgv;
  // Water is then a kWaterway wherever it is deep enough, and roads are obstacles.
  bool floats = false;
  ClassMask classes = kAllClasses;  // It takes no notice of the rest.
  std::optional<Flight> flight;
  double length_m = 0;  // With none, it is as if round.
};

inline bool IsRoadway(Surface surface) {
  return surface >= Surface::kPath && surface <= Surface::kMainRoad;
}

// Across a line or a circle; of a tree, its trunk.
inline double SolidWidthM(const Feature& feature) {
  return feature.trunk_width_m > 0 ? feature.trunk_width_m : feature.width_m;
}

// Whether a way, or a gate, is open to the mover and large enough for it.
bool Admits(const FeatureSet& set, uint32_t index, const Mover& mover);
// The least fording that gets across some water other than the sea.
Fording FordingFor(const FeatureSet& set, const Feature& water);
// Whether a mover on the ground must go round it, unless it is raised high enough.
bool IsObstacle(const FeatureSet& set, uint32_t index, const Mover& mover);
Surface SurfaceOf(Cover kind, const Mover& mover);
// Whether it is a road or a waterway that the mover could go along, but is not admitted to.
bool IsClosedWay(const FeatureSet& set, uint32_t index, const Mover& mover);
// Empty unless it is a road or a waterway that the mover can go along, and is admitted to.
std::optional<Surface> SurfaceOfWay(const FeatureSet& set, uint32_t index, const Mover& mover);

}  // namespace ridgeline
