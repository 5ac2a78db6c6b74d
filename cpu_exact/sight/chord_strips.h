// ChordStrips cut a chord into one strip for each cell along its longer grid axis, and show cheaply
// where a line is over the ground, so that exact tests need not look at its triangles.
#pragma once

#include <algorithm>
#include <cmath>

#include "terrain/ground/chords.h"

namespace ridgeline {

// Whether a height is over all the ground of the window from `least`.
inline bool IsOverWindow(const Sheet& sheet, const WindowMap& windows, const GridPoint& least,
                         double height_m) {
  const uint16_t ceiling =
      windows.At(static_cast<int>(least.u + kRimCells), static_cast<int>(least.v + kRimCells))
          .ceiling;
  // Half a level covers the posts' rounding, and the other half all rounding here.
  return ceiling != kUnknownLevel && sheet.bounds().ToLevels(height_m) > ceiling + 1.0;
}

// The same, for a run of chords that keep within a cell of this one.
inline bool IsOverRun(const Sheet& sheet, const Chord& run, double height_m) {
  const GridPoint a = run.At(run.part.begin);
  const GridPoint b = run.At(run.part.end);
  const WindowMap& windows = sheet.bounds().coarse();
  return sheet.inside().Holds(a) && sheet.inside().Holds(b) &&
         std::max(std::abs(b.u - a.u), std::abs(b.v - a.v)) <= windows.span_cells - 2 &&
         IsOverWindow(sheet, windows, {std::min(a.u, b.u) - 0.5, std::min(a.v, b.v) - 0.5},
                      height_m);
}

// The major axis is mirrored if need be, so that strips count upward.
class ChordStrips {
 public:
  ChordStrips(const Sheet& sheet, const Chord& chord) : sheet_(sheet), chord_(chord) {
    const double du = chord.to.u - chord.from.u;
    const double dv = chord.to.v - chord.from.v;
    const bool along_u = std::abs(du) >= std::abs(dv);
    major_length_ = std::abs(along_u ? du : dv);
    major_start_ = std::copysign(1, along_u ? du : dv) * (along_u ? chord.from.u : chord.from.v);
    first_ = static_cast<int>(std::floor(major_start_ + chord.part.begin * major_length_));
    end_ = std::max(static_cast<int>(std::ceil(major_start_ + chord.part.end * major_length_)),
                    first_ + 1);
  }

  // Tries `stops(part)` on each strip in turn, until it returns true. It passes over the spans of
  // strips for which `is_over(windows, least, part)`.
  template <typename IsOver, typename Stops>
  bool AnyStops(bool backward, IsOver is_over, Stops stops) const {
    const auto any_in_order = [backward](int count, auto test) {
      for (int i = 0; i < count; ++i) {
        if (test(backward ? count - 1 - i : i)) return true;
      }
      return false;
    };
    const auto any_span = [&](int first, int end, const WindowMap& windows, auto test) {
      const int span = windows.span_cells;
      return any_in_order((end - first + span - 1) / span, [&](int i) {
        const int begin = first + i * span;
        const int stop = std::min(begin + span, end);
        const Interval part{StartOf(begin), StartOf(stop)};
        const GridPoint a = chord_.At(part.begin);
        const GridPoint b = chord_.At(part.end);
        return !is_over(windows, GridPoint{std::min(a.u, b.u), std::min(a.v, b.v)}, part) &&
               test(begin, stop);
      });
    };
    const auto by_fine_windows = [&](int first, int end) {
      return any_span(first, end, sheet_.bounds().fine(), [&](int fine, int fine_end) {
        return any_in_order(fine_end - fine, [&](int i) {
          return stops(Interval{StartOf(fine + i), StartOf(fine + i + 1)});
        });
      });
    };
    return end_ - first_ <= BoundMaps::kFineSpanCells
               ? by_fine_windows(first_, end_)
               : any_span(first_, end_, sheet_.bounds().coarse(), by_fine_windows);
  }

  // Whether a height is over the corners of the cells that one strip touches.
  bool IsOverPosts(const Interval& strip, double height_m, bool skips_voids) const {
    const GridPoint a = chord_.At(strip.begin);
    const GridPoint b = chord_.At(strip.end);
    const int west = static_cast<int>(std::min(a.u, b.u) + kRimCells);
    const int north = static_cast<int>(std::min(a.v, b.v) + kRimCells);
    const int east = static_cast<int>(std::max(a.u, b.u) - kRimCells);
    const int south = static_cast<int>(std::max(a.v, b.v) - kRimCells);
    // A line along a grid line has no cell of its own, and only the pieces can tell if it is known.
    if (east < west || south < north) return false;
    // With no early exit, the cache misses overlap.
    const auto for_each_post = [&](auto visit) {
      for (const int row : {north, south, south + 1}) {
        for (const int column : {west, east, east + 1}) visit(column, row);
      }
    };
    // A culler has just read their levels, so those are in the cache.
    const BoundMaps& bounds = sheet_.bounds();
    if (const auto& posts = bounds.posts(); !bounds.is_patched() && !posts.is_paged()) {
      uint16_t highest = 0;
      for_each_post([&](int column, int row) {
        highest = std::max(highest, posts.data()[ptrdiff_t{row} * posts.columns() + column]);
      });
      if (highest < bounds.doubt_bits()) return bounds.ToLevels(height_m) > highest + 1.0;
    }
    bool over = true;
    for_each_post([&](int column, int row) {
      const float post_m = sheet_.PostAt(column, row);
      over &= skips_voids ? !(height_m <= post_m) : height_m > post_m;
    });
    return over;
  }

 private:
  double StartOf(int strip) const {
    const auto [begin, end] = chord_.part;
    if (strip == first_) return begin;
    return strip == end_ ? end : std::clamp((strip - major_start_) / major_length_, begin, end);
  }

  const Sheet& sheet_;
  const Chord& chord_;
  double major_start_;
  double major_length_;
  int first_;
  int end_;
};

}  // namespace ridgeline
