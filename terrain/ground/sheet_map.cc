#include "terrain/ground/sheet_map.h"

#include <algorithm>
#include <numbers>

#include "geometry/plan.h"

namespace ridgeline {
namespace {

// A post then lands within kRimCells of its place, and so is never lost to a void beside it.
constexpr double kWantedFitCells = kRimCells / 2;
constexpr double kMaxFitErrorM = 0.01;
// The map's derivatives are smooth, so this covers what lies between the places that are measured.
constexpr int kMeasuredSteps = 8;
constexpr double kDerivativeSafety = 1.25;

GridBox RingOf(int columns, int rows) { return {0, 0, columns + 1.0, rows + 1.0}; }

Aabb BoxRoundRing(const PolynomialMap& to_working, int columns, int rows) {
  constexpr int kSteps = 64;
  Aabb box;
  for (int step = 0; step <= kSteps; ++step) {
    for (const double side : {0.0, 1.0}) {
      for (const auto& [across, down] :
           {std::pair(side, 1.0 * step / kSteps), {1.0 * step / kSteps, side}}) {
        const auto [x, y] = to_working(across * (columns + 1), down * (rows + 1));
        box.Extend({x, y});
      }
    }
  }
  // An edge bulges between those points by far less.
  return box.GrownInPlan(1e-4 * PlanLength(box.high - box.low));
}

template <typename Visit>
void ForEachMeasuredPlace(Visit visit) {
  for (int row = 0; row <= kMeasuredSteps; ++row) {
    for (int column = 0; column <= kMeasuredSteps; ++column)
      visit(1.0 * column / kMeasuredSteps, 1.0 * row / kMeasuredSteps);
  }
}

}  // namespace

SheetMap::SheetMap(const PostLayout& layout, int columns, int rows)
    : layout_(layout),
      columns_per_m_(1 / layout.spacing_x_m),
      rows_per_m_(1 / layout.spacing_y_m),
      columns_(columns),
      rows_(rows),
      least_spacing_m_{layout.spacing_x_m, layout.spacing_y_m},
      widest_cell_m_(std::max(layout.spacing_x_m, layout.spacing_y_m)) {
  box_ = BoxRound(RingOf(columns, rows));
}

SheetMap::SheetMap(const Polynomials& polynomials, int columns, int rows)
    : polynomials_(std::make_shared<const Polynomials>(polynomials)),
      columns_(columns),
      rows_(rows),
      // Two sheets that meet must overlap by more than their chords and their maps differ.
      rim_cells_(std::min(2 * (kChordCells + polynomials.to_grid.error), 0.1)),
      box_(BoxRoundRing(polynomials.to_working, columns, rows)) {
  MeasureCells();
  MeasureBending();
}

std::optional<SheetMap> SheetMap::Fit(const PolynomialMap::Exact& to_working,
                                      const PolynomialMap::Exact& to_grid, int columns, int rows) {
  const Aabb ring{{0, 0}, {columns + 1.0, rows + 1.0}};
  std::array u{columns / 2.0, columns / 2.0 + 1, columns / 2.0};
  std::array v{rows / 2.0, rows / 2.0, rows / 2.0 + 1};
  to_working(u, v);
  const auto [narrow_m, wide_m] =
      std::minmax({std::hypot(u[1] - u[0], v[1] - v[0]), std::hypot(u[2] - u[0], v[2] - v[0])});
  Polynomials fit{.to_working = PolynomialMap::Fit(to_working, ring, kWantedFitCells * narrow_m)};
  if (!(fit.to_working.error <= kMaxFitErrorM)) return std::nullopt;
  fit.to_grid =
      PolynomialMap::Fit(to_grid, BoxRoundRing(fit.to_working, columns, rows), kWantedFitCells);
  if (!(fit.to_grid.error * wide_m <= kMaxFitErrorM)) return std::nullopt;
  return SheetMap(fit, columns, rows);
}

void SheetMap::MeasureCells() {
  const auto sides_at = [this](double across, double down) {
    const double u = 0.5 + across * columns_;
    const double v = 0.5 + down * rows_;
    return std::pair(ToWorking({u + 0.5, v}) - ToWorking({u - 0.5, v}),
                     ToWorking({u, v + 0.5}) - ToWorking({u, v - 0.5}));
  };
  constexpr double kSafety = 1.0005;
  least_spacing_m_ = {HUGE_VAL, HUGE_VAL};
  ForEachMeasuredPlace([&](double across, double down) {
    const auto [east, south] = sides_at(across, down);
    // Where the axes are not at right angles, one step partly undoes the other.
    const double share =
        std::sqrt(1 - std::abs(PlanDot(PlanDirection(east), PlanDirection(south)))) / kSafety;
    least_spacing_m_ = {std::min(least_spacing_m_.x, share * PlanLength(east)),
                        std::min(least_spacing_m_.y, share * PlanLength(south))};
    widest_cell_m_ =
        std::max({widest_cell_m_, kSafety * PlanLength(east), kSafety * PlanLength(south)});
  });
  const auto [east, south] = sides_at(0.5, 0.5);
  layout_ = {NAN, NAN, PlanLength(east), PlanLength(south)};
}

// A curve leaves its chord by at most d² / 8 times its second derivative, and the parabola by
// d³ · √3 / 216 times its third.
void SheetMap::MeasureBending() {
  if (polynomials_->to_grid.degree == 1) return;
  constexpr int kDirections = 12;
  const Vector3 size = box_.high - box_.low;
  const double step_m = std::min(size.x, size.y) / 64;
  ForEachMeasuredPlace([&](double across, double up) {
    for (int direction = 0; direction < kDirections; ++direction) {
      const double angle = std::numbers::pi * direction / kDirections;
      std::array<GridPoint, 4> at;
      for (int i = 0; i < 4; ++i) {
        at[i] = ToGrid(box_.low + Vector3{across * size.x, up * size.y} +
                       (i - 1.5) * step_m * Vector3{std::cos(angle), std::sin(angle)});
      }
      for (const auto axis : {&GridPoint::u, &GridPoint::v}) {
        const double second = at[0].*axis - 2 * at[1].*axis + at[2].*axis;
        const double next = at[1].*axis - 2 * at[2].*axis + at[3].*axis;
        bow_per_m2_ = std::max(bow_per_m2_, std::abs(second));
        twist_per_m3_ = std::max(twist_per_m3_, std::abs(next - second));
      }
    }
  });
  bow_per_m2_ *= kDerivativeSafety / 8 / (step_m * step_m);
  twist_per_m3_ *= kDerivativeSafety * std::numbers::sqrt3 / 216 / (step_m * step_m * step_m);
}

Aabb SheetMap::BoxRound(const GridBox& part) const {
  Aabb box{ToWorking({part.west, part.south}), ToWorking({part.east, part.north})};
  if (is_aligned()) return box;
  box = AabbOf({{box.low, box.high, ToWorking({part.west, part.north}),
                 ToWorking({part.east, part.south})}});
  return box
      .GrownInPlan(2 * widest_cell_m_ * (BowOver(PlanLength(box.high - box.low)) + rim_cells_))
      .Within(box_);
}

CellBlock SheetMap::CellsUnder(const Aabb& area) const {
  if (!area.MeetsInPlan(box_)) return {{0, 0}, {-1, -1}};
  const auto [low, high] = area.Within(box_);
  const GridPoint first = ToGrid({low.x, high.y});
  const GridPoint last = ToGrid({high.x, low.y});
  GridBox under{first.u, first.v, last.u, last.v};
  if (!is_aligned()) {
    const GridPoint a = ToGrid(low);
    const GridPoint b = ToGrid(high);
    const auto [west, east] = std::minmax({first.u, last.u, a.u, b.u});
    const auto [north, south] = std::minmax({first.v, last.v, a.v, b.v});
    under = GridBox{west, north, east, south}.Grown(BowOver(PlanLength(high - low)) + rim_cells_);
  }
  const auto cell = [](double at, int least, int most) {
    return static_cast<int>(std::floor(std::clamp<double>(at, least, most)));
  };
  return {{cell(under.west, 0, columns_ + 1), cell(under.north, 0, rows_ + 1)},
          {cell(under.east, -1, columns_), cell(under.south, -1, rows_)}};
}

std::array<GridPoint, 2> SheetMap::StepsAt(const Vector3& working) const {
  if (is_aligned()) return {{{columns_per_m_, 0}, {0, -rows_per_m_}}};
  const double half_m = least_cell_m() / 4;
  const auto step = [&](const Vector3& half) {
    const GridPoint from = ToGrid(working - half);
    const GridPoint to = ToGrid(working + half);
    return GridPoint{(to.u - from.u) / (2 * half_m), (to.v - from.v) / (2 * half_m)};
  };
  return {step({half_m, 0}), step({0, half_m})};
}

}  // namespace ridgeline
