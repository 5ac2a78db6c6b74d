#include "engine/collision/crowd.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace ridgeline {
namespace {

struct CellPairs {
  size_t all = 0;
  size_t colliding = 0;
};

bool MayJostle(const Bodies& bodies, size_t row) {
  return bodies.is_tested(row) && bodies.ball(row).layers != 0 && bodies.ball(row).mask != 0;
}

// Among every `stride`th body that holds a sphere of this radius.
CellPairs CountCellPairs(const Bodies& bodies, size_t stride, double radius_m) {
  using Cell = std::tuple<int64_t, int64_t, int64_t>;
  // A cell's diagonal is under two radii, or under the gap at which points touch.
  const double cells_per_m = 1 / std::max(1.15 * radius_m, kContactGapM / 2);
  absl::flat_hash_map<Cell, size_t> all;
  absl::flat_hash_map<std::tuple<Cell, uint32_t, uint32_t>, size_t> colliding;
  CellPairs pairs;
  for (size_t row = 0; row < bodies.size(); row += stride) {
    if (!MayJostle(bodies, row) || bodies.core(row).InnerRadiusM() < radius_m) continue;
    const BoundingSphere& ball = bodies.ball(row);
    const auto along = [&](double metres) {
      return static_cast<int64_t>(std::floor(metres * cells_per_m));
    };
    const Cell cell{along(ball.from.x), along(ball.from.y), along(ball.from.z)};
    pairs.all += all[cell]++;
    if (stride == 1 && MayCollide(ball, ball) && !bodies.is_settled(row))
      pairs.colliding += colliding[{cell, ball.layers, ball.mask}]++;
  }
  return pairs;
}

}  // namespace

Crowd Crowd::Of(const Bodies& bodies, size_t max_pairs) {
  constexpr size_t kFewBodies = 256;
  const auto count = static_cast<double>(bodies.size());
  if (bodies.size() <= kFewBodies) return {};
  const auto stride = static_cast<size_t>(std::sqrt(count) / 4);
  std::vector<double> radii_m;
  for (size_t row = 0; row < bodies.size(); row += stride) {
    if (MayJostle(bodies, row)) radii_m.push_back(bodies.core(row).InnerRadiusM());
  }
  if (radii_m.empty()) return {};
  const auto small = radii_m.begin() + std::ssize(radii_m) / 8;
  std::ranges::nth_element(radii_m, small);
  const auto likely =
      static_cast<double>(CountCellPairs(bodies, stride, *small).all * stride * stride);
  // So many cells hold the centres of the boxes that meet one box.
  constexpr double kCellsNear = 42;
  Crowd crowd{.usual_neighbours = std::min(kCellsNear * likely / count, count / 2)};
  if (2 * likely < static_cast<double>(max_pairs)) return crowd;
  const auto [all, colliding] = CountCellPairs(bodies, 1, *small);
  crowd.least_contacts = colliding;
  crowd.least_neighbours = all;
  return crowd;
}

}  // namespace ridgeline
