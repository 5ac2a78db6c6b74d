#include "geometry/body.h"

#include <Eigen/Geometry>
#include <algorithm>

#include "geometry/angles.h"

namespace ridgeline {
namespace {

constexpr double kRadians = std::numbers::pi / 180;

Eigen::Matrix3d AsMatrix(const Axes& axes) {
  Eigen::Matrix3d matrix;
  for (int i = 0; i < 3; ++i) matrix.col(i) << axes[i].x, axes[i].y, axes[i].z;
  return matrix;
}

// The shorter way round.
Vector3 TurnBetween(const Axes& start, const Axes& end) {
  const Eigen::AngleAxisd turn(AsMatrix(end) * AsMatrix(start).transpose());
  return turn.angle() * Vector3{turn.axis().x(), turn.axis().y(), turn.axis().z()};
}

bool IsGiven(double metres) { return metres != 0 && !std::isnan(metres); }

Vector3 Magnitudes(const Vector3& a) { return {std::abs(a.x), std::abs(a.y), std::abs(a.z)}; }

}  // namespace

Axes AxesOf(const Attitude& attitude) {
  const auto [east, north] = SineAndCosine(attitude.heading_deg);
  const Vector3 ahead{east, north};
  const Vector3 sky{0, 0, 1};
  if (attitude.pitch_deg == 0 && attitude.roll_deg == 0) return {ahead, LeftOf(ahead), sky};
  const auto [rise, run] = SineAndCosine(attitude.pitch_deg);
  const auto [lean, upright] = SineAndCosine(attitude.roll_deg);
  const Vector3 up = run * sky - rise * ahead;
  return {run * ahead + rise * sky, upright * LeftOf(ahead) + lean * up,
          upright * up - lean * LeftOf(ahead)};
}

Attitude AttitudeFrom(const Vector3& forward, const Vector3& left) {
  Attitude end{std::atan2(forward.x, forward.y) / kRadians,
               std::atan2(forward.z, PlanLength(forward)) / kRadians};
  // Against the axes with no roll, which holds even for a body that points straight up.
  const Axes level = AxesOf(end);
  end.roll_deg = std::atan2(Dot(left, level[2]), Dot(left, level[1])) / kRadians;
  return end;
}

Attitude Turned(const Attitude& start, const Attitude& turn) {
  if (turn == Attitude{}) return start;
  if (start.pitch_deg == 0 && start.roll_deg == 0 && turn.pitch_deg == 0 && turn.roll_deg == 0) {
    return {start.heading_deg + turn.heading_deg};
  }
  const Axes axes = AxesOf(start);
  const Rotation rotate(
      kRadians * (turn.roll_deg * axes[0] - turn.pitch_deg * axes[1] - turn.heading_deg * axes[2]));
  return AttitudeFrom(rotate(axes[0]), rotate(axes[1]));
}

std::optional<Core> Core::Of(BodyShape shape, const BodySize& size, const Attitude& start,
                             const Attitude& end) {
  if (shape != BodyShape::kBox && !IsSize(size.radius_m)) return std::nullopt;
  if (shape == BodyShape::kSphere) return Core{.rounding_m = size.radius_m};
  if (shape == BodyShape::kCylinder) {
    if (!IsSize(size.height_m)) return std::nullopt;
    return Core{.axes = 1, .half_axes = {{{0, 0, size.height_m / 2}}}, .disc_m = size.radius_m};
  }
  const Axes axes = AxesOf(start);
  Core core{.turn = start == end ? Vector3{} : TurnBetween(axes, AxesOf(end))};
  if (shape == BodyShape::kBox) {
    if (!IsSize(size.length_m) || !IsSize(size.width_m) || !IsSize(size.height_m)) {
      return std::nullopt;
    }
    core.axes = 3;
    core.half_axes = {size.length_m / 2 * axes[0], size.width_m / 2 * axes[1],
                      size.height_m / 2 * axes[2]};
    return core;
  }
  const bool lies = IsGiven(size.length_m);
  const double tip_to_tip_m = lies ? size.length_m : size.height_m;
  if ((lies && IsGiven(size.height_m)) || !IsSize(tip_to_tip_m) ||
      tip_to_tip_m < 2 * size.radius_m) {
    return std::nullopt;
  }
  core.axes = 1;
  core.half_axes[0] = (tip_to_tip_m / 2 - size.radius_m) * axes[lies ? 0 : 2];
  core.rounding_m = size.radius_m;
  return core;
}

Vector3 Core::HalfExtents() const {
  Vector3 corner;
  for (const Vector3& axis : half_axes) corner = corner + Magnitudes(axis);
  if (turn != Vector3{}) {
    const Rotation rotate(turn);
    Vector3 last;
    for (const Vector3& axis : half_axes) last = last + Magnitudes(rotate(axis));
    const double arm_m = ArmM();
    // How far a corner strays from moving steadily along its chord.
    const double stray_m = arm_m * Dot(turn, turn) / 8;
    const auto most = [&](double a, double b) { return std::min(std::max(a, b) + stray_m, arm_m); };
    corner = {most(corner.x, last.x), most(corner.y, last.y), most(corner.z, last.z)};
  }
  return corner + Vector3{disc_m + rounding_m, disc_m + rounding_m, rounding_m};
}

Rotation::Rotation(const Vector3& turn) {
  const double angle = Length(turn);
  if (angle == 0) return;
  axis_ = (1 / angle) * turn;
  const double half_sine = std::sin(angle / 2);
  sine_ = 2 * half_sine * std::cos(angle / 2);
  versine_ = 2 * half_sine * half_sine;
}

}  // namespace ridgeline
