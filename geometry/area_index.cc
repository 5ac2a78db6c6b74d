#include "geometry/area_index.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "geometry/interval.h"

namespace ridgeline {
namespace {

constexpr double kBeyondRoundingM = 1e-3;

}  // namespace

AreaIndex::AreaIndex(Area area)
    : area_(std::move(area)),
      is_ring_(area_.is_ring()),
      box_(AabbOf(area_.corners).GrownInPlan(std::min(area_.reach_m, 1e100) + kBeyondRoundingM)),
      cells_per_m_{kSide / (box_.high.x - box_.low.x), kSide / (box_.high.y - box_.low.y)} {
  if (area_.corners.size() == 1) area_.corners.push_back(area_.corners[0]);
  for (size_t edge = 1; edge < area_.corners.size(); ++edge) AddEdge(edge);
  for (int row = 0; row < kSide; ++row) {
    for (int column = 0; column < kSide; ++column) {
      if (is_near_edge_[row][column]) continue;
      const Vector3 middle =
          box_.low + Vector3{(column + 0.5) / cells_per_m_.x, (row + 0.5) / cells_per_m_.y};
      is_inside_[row][column] = column > 0 && !is_near_edge_[row][column - 1]
                                    ? is_inside_[row][column - 1]
                                    : HoldsByEdges(middle, row);
    }
  }
}

int AreaIndex::ColumnOf(double x) const {
  return static_cast<int>(std::clamp((x - box_.low.x) * cells_per_m_.x, 0.0, kSide - 1.0));
}

int AreaIndex::RowOf(double y) const {
  return static_cast<int>(std::clamp((y - box_.low.y) * cells_per_m_.y, 0.0, kSide - 1.0));
}

void AreaIndex::AddEdge(size_t edge) {
  const Vector3& from = area_.corners[edge - 1];
  const Vector3 step = area_.corners[edge] - from;
  const double reach_m = area_.reach_m + kBeyondRoundingM;
  const int last_row = RowOf(from.y + std::max(step.y, 0.0) + reach_m);
  for (int row = RowOf(from.y + std::min(step.y, 0.0) - reach_m); row <= last_row; ++row) {
    edges_[row].push_back(static_cast<uint16_t>(edge));
    const double south = box_.low.y + row / cells_per_m_.y;
    const Interval level =
        WhereBetween(from.y, step.y, south - reach_m, south + 1 / cells_per_m_.y + reach_m);
    const double a = from.x + std::clamp(level.begin, 0.0, 1.0) * step.x;
    const double b = from.x + std::clamp(level.end, 0.0, 1.0) * step.x;
    const int last_column = ColumnOf(std::max(a, b) + reach_m);
    for (int column = ColumnOf(std::min(a, b) - reach_m); column <= last_column; ++column)
      is_near_edge_[row][column] = true;
  }
}

bool AreaIndex::HoldsByEdges(const Vector3& point, int row) const {
  const double reach_m = area_.reach_m + kBeyondRoundingM;
  bool is_enclosed = false;
  for (const uint16_t edge : edges_[row]) {
    const Vector3& a = area_.corners[edge - 1];
    const Vector3& b = area_.corners[edge];
    if (point.x - reach_m > std::max(a.x, b.x)) continue;
    if (point.x + reach_m >= std::min(a.x, b.x) && DistanceToSegment(point, a, b) <= area_.reach_m)
      return true;
    is_enclosed ^= CrossesEastOf(point, a, b);
  }
  return is_ring_ && is_enclosed;
}

bool AreaIndex::Holds(const Vector3& point, uint64_t& edges) const {
  if (!box_.HoldsInPlan(point)) return false;
  const int row = RowOf(point.y);
  const int column = ColumnOf(point.x);
  if (!is_near_edge_[row][column]) return is_inside_[row][column];
  edges += edges_[row].size();
  return HoldsByEdges(point, row);
}

}  // namespace ridgeline
