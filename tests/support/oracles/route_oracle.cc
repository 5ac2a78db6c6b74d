#include "tests/support/oracles/route_oracle.h"

#include <cmath>
#include <set>

#include "tests/support/oracles/oracle.h"

namespace ridgeline {
namespace {

double Seconds(double run_m, double rise_m) {
  if (rise_m > 0) return 0.72 * run_m + 6 * rise_m;
  return 0.72 * run_m + (rise_m / run_m < -0.2125 ? -1.9998 : 1.9998) * rise_m;
}

}  // namespace

Walked WalkInSteps(const Terrain& terrain, const Vector3& from, const Vector3& to, int steps) {
  Walked walked;
  double height_m = OracleHeight(terrain, from.x, from.y);
  for (int i = 1; i <= steps; ++i) {
    const double t = 1.0 * i / steps;
    const double next_m =
        OracleHeight(terrain, std::lerp(from.x, to.x, t), std::lerp(from.y, to.y, t));
    walked.ascent_m += std::max(next_m - height_m, 0.0);
    walked.time_s += Seconds(std::hypot(to.x - from.x, to.y - from.y) / steps, next_m - height_m);
    height_m = next_m;
  }
  return walked;
}

double CheapestOverPosts(const Terrain& terrain, std::pair<int, int> start,
                         std::pair<int, int> goal) {
  const Grid<float>& heights = terrain.heights;
  std::set<std::pair<double, std::pair<int, int>>> open{{0, start}};
  Grid<uint8_t> closed(heights.columns(), heights.rows());
  while (!open.empty()) {
    const auto [cost_s, post] = open.extract(open.begin()).value();
    const auto [column, row] = post;
    if (post == goal) return cost_s;
    if (std::exchange(closed(column, row), 1) != 0) continue;
    for (int i = 0; i < 9; ++i) {
      const int east = i % 3 - 1;
      const int south = i / 3 - 1;
      const int u = column + east;
      const int v = row + south;
      if (u < 0 || v < 0 || u >= heights.columns() || v >= heights.rows() || closed(u, v) != 0)
        continue;
      // Only a move from south-west to north-east, or back, crosses a cell's diagonal.
      const double first_m = heights(column, row);
      const double last_m = heights(u, v);
      const double middle_m = east * south < 0 ? (double{heights(u, row)} + heights(column, v)) / 2
                                               : (first_m + last_m) / 2;
      const double half_m =
          std::hypot(east * terrain.layout.spacing_x_m, south * terrain.layout.spacing_y_m) / 2;
      if (std::max(std::abs(middle_m - first_m), std::abs(last_m - middle_m)) > half_m) continue;
      open.insert(
          {cost_s + Seconds(half_m, middle_m - first_m) + Seconds(half_m, last_m - middle_m),
           {u, v}});
    }
  }
  return HUGE_VAL;
}

}  // namespace ridgeline
