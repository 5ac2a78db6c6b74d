#include "cpu_exact/cover_crossing.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "terrain/ground/chords.h"

namespace ridgeline {
namespace {

// The pixels, from 1 to `count`, that are within `reach` of the coordinates from `a` to `b`.
std::array<int, 2> PixelsNear(double a, double b, double reach, int count) {
  return {
      static_cast<int>(std::clamp<double>(std::ceil(std::min(a, b) - reach - 0.5), 1, count + 1)),
      static_cast<int>(std::clamp<double>(std::floor(std::max(a, b) + reach + 0.5), 0, count))};
}

void AddRuns(const CoverRaster& raster, Cover kind, const Chord& chord, double reach_m,
             Intervals& over) {
  const SheetMap& map = raster.map;
  const double reach_u = reach_m / map.least_spacing_m().x;
  const double reach_v = reach_m / map.least_spacing_m().y;
  const auto where = [](double from, double to, int first, int last, double reach) {
    return WhereBetween(from, to - from, first - 0.5 - reach, last + 0.5 + reach);
  };
  const auto [first_row, last_row] =
      PixelsNear(chord.At(chord.part.begin).v, chord.At(chord.part.end).v, reach_v, map.rows());
  for (int row = first_row; row <= last_row; ++row) {
    const Interval beside = chord.part.Within(where(chord.from.v, chord.to.v, row, row, reach_v));
    if (beside.empty()) continue;
    const auto [first, last] =
        PixelsNear(chord.At(beside.begin).u, chord.At(beside.end).u, reach_u, map.columns());
    for (int column = first; column <= last; ++column) {
      if (raster.PixelAt(column, row) != kind) continue;
      const int west = column;
      while (column < last && raster.PixelAt(column + 1, row) == kind) ++column;
      const Interval run = beside.Within(where(chord.from.u, chord.to.u, west, column, reach_u));
      if (run.empty()) continue;
      // Most runs go on from the last, and joining those now leaves little to sort.
      if (over.empty() || run.Within(over.back()).empty()) {
        over.push_back(run);
      } else {
        over.back() = {std::min(over.back().begin, run.begin), std::max(over.back().end, run.end)};
      }
    }
  }
}

}  // namespace

Intervals OverCover(const LandCover& cover, Cover kind, const PlanLine& line,
                    const Interval& interval, double reach_m) {
  const Vector3 to = line.from + line.step;
  Intervals over;
  for (const CoverRaster& raster : cover.rasters) {
    const Chords chords(raster.map, line.from, to);
    const auto [first, end] = chords.Meeting(interval);
    if (first >= end) continue;
    Chords::Knot knot = chords.KnotOf(first);
    for (int number = first + 1; number <= end; ++number) {
      const Chords::Knot before = std::exchange(knot, chords.KnotOf(number));
      Chord chord = chords.Between(before, knot);
      chord.part = chord.part.Within(interval);
      // With a rim, so that nothing slips between two rasters.
      if (!chord.part.empty())
        AddRuns(raster, kind, chord,
                std::max(reach_m, raster.map.rim_cells() * raster.map.widest_cell_m()), over);
    }
  }
  Unite(over);
  return over;
}

}  // namespace ridgeline
