#include "loadtest/posts.h"

#include <cmath>
#include <utility>

namespace ridgeline {

Grid<float> HeightsOf(const Sheet& sheet) {
  Grid<float> heights(sheet.columns(), sheet.rows());
  for (int row = 0; row < sheet.rows(); ++row) {
    for (int column = 0; column < sheet.columns(); ++column)
      heights(column, row) = sheet.PostAt(column + 1, row + 1);
  }
  return heights;
}

SheetMap FanMap(const PostLayout& layout, int columns, int rows, double apex_m) {
  const GridPoint middle{(columns + 1) / 2.0, (rows + 1) / 2.0};
  const Vector3 apex = SheetMap(layout, columns, rows).ToWorking(middle) + Vector3{0, apex_m};
  const double radians_per_u = layout.spacing_x_m / apex_m;
  const auto to_working = [&](std::span<double> u, std::span<double> v) {
    for (size_t i = 0; i < u.size(); ++i) {
      const double radius_m = apex_m + (v[i] - middle.v) * layout.spacing_y_m;
      const double angle = (u[i] - middle.u) * radians_per_u;
      u[i] = apex.x + radius_m * std::sin(angle);
      v[i] = apex.y - radius_m * std::cos(angle);
    }
  };
  const auto to_grid = [&](std::span<double> x, std::span<double> y) {
    for (size_t i = 0; i < x.size(); ++i) {
      const Vector3 away{x[i] - apex.x, apex.y - y[i]};
      x[i] = middle.u + std::atan2(away.x, away.y) / radians_per_u;
      y[i] = middle.v + (Length(away) - apex_m) / layout.spacing_y_m;
    }
  };
  return SheetMap::Fit(to_working, to_grid, columns, rows).value();  // NOLINT(*-optional-access)
}

Ground Bent(const Sheet& sheet) {
  Grid<float> posts(sheet.columns() + 2, sheet.rows() + 2);
  CellBlock{{0, 0}, {sheet.columns(), sheet.rows()}}.ForEachPost(
      [&](int column, int row) { posts(column, row) = sheet.PostAt(column, row); });
  return Ground(
      {Sheet(FanMap(sheet.map().layout(), sheet.columns(), sheet.rows()), std::move(posts))});
}

}  // namespace ridgeline
