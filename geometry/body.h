// An entity's shape and its movement during one step, in the working frame. docs/collisions.md
// defines them.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>

#include "geometry/plan.h"

namespace ridgeline {

// For a size, and for how near a pair must come to be reported.
inline constexpr double kMaxSizeM = 1e5;
// From the terrain's north-west post, along each axis.
inline constexpr double kMaxBodyOffsetM = 1e7;
// Things touch when they are this near.
inline constexpr double kContactGapM = 1e-6;

inline bool IsSize(double metres) { return metres >= 0 && metres <= kMaxSizeM; }

// The numbers are one less than the API's.
enum class BodyShape : uint8_t { kSphere, kCylinder, kCapsule, kBox };

// From end to end, but for the radius. A shape reads only those that it needs.
struct BodySize {
  bool operator==(const BodySize&) const = default;

  double radius_m = NAN;
  double length_m = NAN;
  double width_m = NAN;
  double height_m = NAN;
};

// Turned in this order: clockwise from north, nose up, right side down.
struct Attitude {
  bool is_finite() const { return Vector3{heading_deg, pitch_deg, roll_deg}.is_finite(); }
  bool operator==(const Attitude&) const = default;
  // With its heading from a north that is at this bearing, and from 0 to 360.
  Attitude From(double north_deg) const {
    const double turns = (heading_deg - north_deg) / 360;
    return {heading_deg - north_deg - 360 * std::floor(turns), pitch_deg, roll_deg};
  }

  double heading_deg = 0;
  double pitch_deg = 0;
  double roll_deg = 0;
};

using Axes = std::array<Vector3, 3>;  // forward, left and up

Axes AxesOf(const Attitude& attitude);
// Takes two unit vectors at right angles.
Attitude AttitudeFrom(const Vector3& forward, const Vector3& left);

// After a steady turn about the body's own axes, by the angles of `turn` all at once.
Attitude Turned(const Attitude& start, const Attitude& turn);

// The sphere round a body, in one cache line. It is all that there is to a sphere.
struct BoundingSphere {
  Vector3 from;
  Vector3 step;
  double radius_m = 0;
  uint32_t layers = 0;
  uint32_t mask = 0;
};

inline bool MayCollide(const BoundingSphere& a, const BoundingSphere& b) {
  return (a.layers & b.mask) != 0 && (b.layers & a.mask) != 0;
}

// Every shape is a point, a segment or a box, widened by a level disc or rounded by a sphere.
struct Core {
  // Empty if a size that the shape needs is missing, negative or too large.
  static std::optional<Core> Of(BodyShape shape, const BodySize& size, const Attitude& start,
                                const Attitude& end);

  bool is_sphere() const { return axes == 0; }
  // The furthest that a corner is from the centre.
  double ArmM() const { return Length(half_axes[0] + half_axes[1] + half_axes[2]); }
  double BallRadiusM() const {
    const double arm_m = ArmM();
    return std::sqrt(arm_m * arm_m + disc_m * disc_m) + rounding_m;
  }
  // Of a sphere round the centre that is all inside it.
  double InnerRadiusM() const {
    const double shortest_m =
        std::min({Length(half_axes[0]), Length(half_axes[1]), Length(half_axes[2])});
    return (axes == 3 ? shortest_m : std::min(disc_m, Length(half_axes[0]))) + rounding_m;
  }
  // Half the sides of a box that holds it throughout its turn.
  Vector3 HalfExtents() const;

  int axes = 0;
  std::array<Vector3, 3> half_axes{};  // at the start of the step; zero beyond `axes`
  Vector3 turn;                        // about this axis, by its length in radians
  double disc_m = 0;
  double rounding_m = 0;
};

struct ContactRules {
  bool operator==(const ContactRules&) const = default;

  double within_m = 0;
  double support_tolerance_m = 0.25;

  // How far from its centre's path a feature can matter to a body, grazing included.
  double ReachM(const BoundingSphere& ball) const {
    return 1.001 * ball.radius_m + within_m + support_tolerance_m + 1e-3;
  }
};

// A steady turn by some angle.
class Rotation {
 public:
  explicit Rotation(const Vector3& turn);

  Vector3 operator()(const Vector3& arm) const {
    const Vector3 across = Cross(axis_, arm);
    return arm + sine_ * across + versine_ * Cross(axis_, across);
  }

 private:
  Vector3 axis_;
  double sine_ = 0;
  double versine_ = 0;
};

}  // namespace ridgeline
