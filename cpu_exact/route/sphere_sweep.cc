#include "cpu_exact/route/sphere_sweep.h"

#include <algorithm>
#include <cmath>

#include "geometry/plan_line.h"
#include "terrain/ground/faces.h"

namespace ridgeline {
namespace {

// From the nearest point of the triangle to `point`.
Vector3 OffsetFrom(const std::array<Vector3, 3>& triangle, const Vector3& point) {
  const Vector3 normal = Cross(triangle[1] - triangle[0], triangle[2] - triangle[0]);
  bool is_over = Dot(normal, normal) > 0;
  Vector3 least = point - triangle[0];
  for (size_t i = 0; i < 3; ++i) {
    const Vector3 edge = triangle[(i + 1) % 3] - triangle[i];
    const Vector3 away = point - triangle[i];
    is_over = is_over && Dot(Cross(edge, away), normal) >= 0;
    if (Dot(edge, edge) == 0) continue;
    const Vector3 offset = away - std::clamp(Dot(away, edge) / Dot(edge, edge), 0.0, 1.0) * edge;
    if (Dot(offset, offset) < Dot(least, least)) least = offset;
  }
  return is_over ? Dot(point - triangle[0], normal) / Dot(normal, normal) * normal : least;
}

// With `has_walls`, they hang from its edges, for where the ground steps from one sheet to another.
double FirstTouchOfFace(const SphereSweep& sweep, Path corners, bool has_walls, double floor_m,
                        Interval during) {
  double first = HUGE_VAL;
  const auto touch = [&](const Vector3& a, const Vector3& b, const Vector3& c) {
    first = std::min(first, FirstTouch(sweep, {a, b, c}, during));
  };
  for (size_t i = 2; i < corners.size(); ++i) touch(corners[0], corners[i - 1], corners[i]);
  const auto under = [floor_m](const Vector3& corner) {
    return Vector3{corner.x, corner.y, std::min(corner.z, floor_m)};
  };
  for (size_t i = 0; has_walls && i < corners.size(); ++i) {
    const Vector3& next = corners[(i + 1) % corners.size()];
    touch(corners[i], next, under(next));
    touch(corners[i], under(next), under(corners[i]));
  }
  return first;
}

}  // namespace

// The distance is convex in time, so Newton's method closes on its first root and never passes it.
double FirstTouch(const SphereSweep& sweep, const std::array<Vector3, 3>& triangle,
                  Interval during) {
  constexpr double kNearEnoughM = 1e-8;
  constexpr int kMaxSteps = 64;
  double t = during.begin;
  for (int i = 0; i < kMaxSteps; ++i) {
    const Vector3 offset = OffsetFrom(triangle, sweep.At(t));
    const double distance_m = Length(offset);
    if (distance_m <= sweep.radius_m + kNearEnoughM) break;
    const double closing_m = -Dot(offset, sweep.step) / distance_m;
    if (!(closing_m > 0)) return HUGE_VAL;
    t += (distance_m - sweep.radius_m) / closing_m;
    if (t > during.end) return HUGE_VAL;
  }
  return t;
}

double FirstTouch(const SphereSweep& sweep, const Ground& ground, Interval during) {
  const Vector3 start = sweep.At(during.begin);
  if (start.z < ground.HeightNearest(start)) return during.begin;
  const PostLayout& layout = ground.layout();
  const double step_m = std::max({layout.spacing_x_m, layout.spacing_y_m, sweep.radius_m});
  const auto steps =
      1 + static_cast<int>(PlanLength(sweep.step) * (during.end - during.begin) / step_m);
  for (int i = 0; i < steps; ++i) {
    const Interval part{std::lerp(during.begin, during.end, 1.0 * i / steps),
                        std::lerp(during.begin, during.end, (i + 1.0) / steps)};
    Aabb box = AabbOf({{sweep.At(part.begin), sweep.At(part.end)}}).GrownInPlan(sweep.radius_m);
    box.low.z -= sweep.radius_m;
    if (box.low.z > ground.highest_m()) continue;
    const PlanLine line(sweep.At(part.begin), sweep.At(part.end));
    const auto rank = [&](const Aabb& block) {
      const Aabb near = block.GrownInPlan(sweep.radius_m);
      const Interval over =
          Interval{}
              .Within(WhereBetween(line.from.x, line.step.x, near.low.x, near.high.x))
              .Within(WhereBetween(line.from.y, line.step.y, near.low.y, near.high.y));
      return std::pair(over.empty() || block.high.z < box.low.z ? HUGE_VAL : 0, 0.0);
    };
    double first = HUGE_VAL;
    WalkFaces(ground, box, {}, rank, [&](const GroundFace& face) {
      first = std::min(
          first, FirstTouchOfFace(sweep, face.corners, ground.is_composite(), box.low.z, part));
    });
    if (first != HUGE_VAL) return first;
  }
  return HUGE_VAL;
}

}  // namespace ridgeline
