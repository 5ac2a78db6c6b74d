// Points: many points as columns of x, y and z, which is how queries take them and answers give
// them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/column.h"
#include "geometry/vector3.h"

namespace ridgeline {

// The ids of the ways that points are on, or that legs follow. It may be empty, and so may any one.
using WayIds = std::span<const std::string* const>;

// A view of equally long columns. `z` may be empty where heights play no part.
struct PointColumns {
  std::span<const double> x;
  std::span<const double> y;
  std::span<const double> z;
  WayIds way_ids;

  size_t size() const { return x.size(); }
  Vector3 operator[](size_t i) const { return {x[i], y[i], z.empty() ? 0 : z[i]}; }
  std::string_view WayOf(size_t i) const {
    return way_ids.empty() || way_ids[i] == nullptr ? std::string_view() : *way_ids[i];
  }
  PointColumns Slice(size_t begin, size_t end) const {
    return {x.subspan(begin, end - begin), y.subspan(begin, end - begin),
            z.empty() ? z : z.subspan(begin, end - begin),
            way_ids.empty() ? way_ids : way_ids.subspan(begin, end - begin)};
  }
};

// Columns that own their values.
template <typename Values>
struct BasicPoints {
  BasicPoints() = default;
  // Missing heights become zero.
  explicit BasicPoints(const PointColumns& columns)
      : x(columns.x.begin(), columns.x.end()),
        y(columns.y.begin(), columns.y.end()),
        z(columns.z.begin(), columns.z.end()) {
    z.resize(x.size(), 0);
  }

  explicit BasicPoints(std::span<const Vector3> points) {
    for (const Vector3& point : points) Add(point);
  }

  size_t size() const { return x.size(); }
  PointColumns view() const { return {x, y, z}; }

  void Add(const Vector3& point) {
    x.push_back(point.x);
    y.push_back(point.y);
    z.push_back(point.z);
  }
  void Set(size_t i, const Vector3& point) {
    x[i] = point.x;
    y[i] = point.y;
    z[i] = point.z;
  }
  void Fill(size_t begin, size_t end, const Vector3& point) {
    std::fill(x.data() + begin, x.data() + end, point.x);
    std::fill(y.data() + begin, y.data() + end, point.y);
    std::fill(z.data() + begin, z.data() + end, point.z);
  }
  void Assign(size_t count, double value) {
    for (auto* column : {&x, &y, &z}) column->assign(count, value);
  }
  // Never shrinks.
  void Grow(size_t count) {
    if (count <= size()) return;
    for (auto* column : {&x, &y, &z}) column->resize(count);
  }
  // Overwrites points from `first` on, growing if it must.
  void Write(size_t first, const BasicPoints<std::vector<double>>& points) {
    Grow(first + points.size());
    std::ranges::copy(points.x, x.data() + first);
    std::ranges::copy(points.y, y.data() + first);
    std::ranges::copy(points.z, z.data() + first);
  }

  Values x;
  Values y;
  Values z;
};

using Points = BasicPoints<std::vector<double>>;
// For answers: growing leaves the new points unset.
using AnswerPoints = BasicPoints<Column<double>>;

}  // namespace ridgeline
