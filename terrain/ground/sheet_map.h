// A SheetMap takes points between the working frame and one raster's columns and rows.
//
// A raster that is north-up in the working frame is *aligned*, and needs only a scale and a shift.
// Any other, such as one in degrees, has a polynomial each way, and on it a straight line bends.
#pragma once

#include <array>
#include <cmath>
#include <memory>
#include <optional>

#include "geometry/aabb.h"
#include "geometry/polynomial_map.h"
#include "terrain/ground/grid_point.h"
#include "terrain/ground/post_layout.h"

namespace ridgeline {

// A line is followed in chords that keep this near to it, in cells: 3 mm on SRTM's 90 m grid.
inline constexpr double kChordCells = 4e-5;

class SheetMap {
 public:
  struct Polynomials {
    PolynomialMap to_grid;
    PolynomialMap to_working;
  };

  // The sizes are the raster's, without the ring of posts round it.
  SheetMap(const PostLayout& layout, int columns, int rows);
  SheetMap(const Polynomials& polynomials, int columns, int rows);
  // Empty if polynomials cannot follow the transforms to a centimetre, as round a pole.
  static std::optional<SheetMap> Fit(const PolynomialMap::Exact& to_working,
                                     const PolynomialMap::Exact& to_grid, int columns, int rows);

  bool is_aligned() const { return polynomials_ == nullptr; }
  // Null if it is aligned.
  const Polynomials* polynomials() const { return polynomials_.get(); }
  // Unless it is aligned, only the spacing means anything, and is that at its centre.
  const PostLayout& layout() const { return layout_; }
  int columns() const { return columns_; }
  int rows() const { return rows_; }

  // The ground reaches half a cell beyond the outermost posts.
  GridBox edges() const { return {0.5, 0.5, columns_ + 0.5, rows_ + 0.5}; }
  // Those between the ring and the outermost posts, a side at a time.
  std::array<CellBlock, 4> OutermostCells() const {
    return {{{{0, 0}, {columns_, 0}},
             {{0, 0}, {0, rows_}},
             {{columns_, 0}, {columns_, rows_}},
             {{0, rows_}, {columns_, rows_}}}};
  }
  // How far beyond its edges a point may be and still count as on the sheet.
  double rim_cells() const { return rim_cells_; }
  // In plan, round the ring of posts.
  const Aabb& box() const { return box_; }

  // Unless it is aligned, this needs a point in `box`.
  GridPoint ToGrid(const Vector3& working) const {
    if (is_aligned()) {
      return {(working.x - layout_.west_m) * columns_per_m_ + 1,
              (layout_.north_m - working.y) * rows_per_m_ + 1, working.z};
    }
    const auto [u, v] = polynomials_->to_grid(working.x, working.y);
    return {u, v, working.z};
  }
  // For any point. One that is far off the sheet may come back as NaN.
  GridPoint Locate(const Vector3& working) const {
    return is_aligned() || box_.HoldsInPlan(working) ? ToGrid(working)
                                                     : GridPoint{NAN, NAN, working.z};
  }
  Vector3 ToWorking(const GridPoint& point) const {
    if (is_aligned()) {
      return {layout_.west_m + (point.u - 1) * layout_.spacing_x_m,
              layout_.north_m - (point.v - 1) * layout_.spacing_y_m, point.z};
    }
    const auto [x, y] = polynomials_->to_working(point.u, point.v);
    return {x, y, point.z};
  }
  // In plan.
  Aabb BoxRound(const GridBox& part) const;
  // All that meet a box, the ring's too.
  CellBlock CellsUnder(const Aabb& area) const;
  // What a metre east and a metre north add to u and v.
  std::array<GridPoint, 2> StepsAt(const Vector3& working) const;

  // Anywhere on the sheet, a step of (du, dv) is at least hypot(du · x, dv · y) metres long.
  const Vector3& least_spacing_m() const { return least_spacing_m_; }
  double least_cell_m() const { return std::min(least_spacing_m_.x, least_spacing_m_.y); }
  // No side of a cell is longer.
  double widest_cell_m() const { return widest_cell_m_; }

  // How far a straight line of that length may stray, in cells along either axis: from its chord,
  // and from the parabola through its ends and its middle.
  double BowOver(double length_m) const { return bow_per_m2_ * length_m * length_m; }
  double twist_per_m3() const { return twist_per_m3_; }

 private:
  void MeasureCells();
  void MeasureBending();

  std::shared_ptr<const Polynomials> polynomials_;
  PostLayout layout_;
  double columns_per_m_ = 0;
  double rows_per_m_ = 0;
  int columns_;
  int rows_;
  double rim_cells_ = kRimCells;
  Aabb box_;
  Vector3 least_spacing_m_;
  double widest_cell_m_ = 0;
  double bow_per_m2_ = 0;
  double twist_per_m3_ = 0;
};

}  // namespace ridgeline
