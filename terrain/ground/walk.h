// WalkSegment goes along a line of the working frame, triangle by triangle. With WalkFaces, in
// faces.h, it is how every exact test reads the ground.
#pragma once

#include <cmath>
#include <span>

#include "absl/functional/function_ref.h"
#include "geometry/lattice_walk.h"
#include "terrain/ground/chords.h"

namespace ridgeline {

// Part of a segment, as fractions of it, over which the ground is linear. NaN over a void, and off
// the terrain. Where the sheet changes, one piece need not begin at the height where the last
// ended.
struct GroundPiece {
  bool is_void() const { return std::isnan(begin_m + end_m); }

  double begin;
  double end;
  double begin_m;
  double end_m;
};

// Calls `visit(part)` for each part of `interval` that lies over one triangle, in order. Columns,
// rows and diagonals are each met where some coordinate is a whole number.
template <typename Visit>
void ForEachTrianglePart(const Chord& chord, const Interval& interval, Visit visit) {
  const GridPoint& from = chord.from;
  const double du = chord.to.u - from.u;
  const double dv = chord.to.v - from.v;
  WalkLattice({from.u, from.v, from.u - from.v}, {du, dv, du - dv}, interval,
              [&](const Interval& part, const auto& /*cell*/) { visit(part); });
}

// Takes one such part.
inline GroundPiece PieceOver(const Sheet& sheet, const Chord& chord, const Interval& part) {
  const GridPoint middle = chord.At((part.begin + part.end) / 2);
  const GridPoint begin = chord.At(part.begin);
  const GridPoint end = chord.At(part.end);
  const Facet facet = sheet.FacetAt(middle.u, middle.v);
  return {part.begin, part.end, facet.HeightAt(begin.u, begin.v), facet.HeightAt(end.u, end.v)};
}

template <typename Visit>
void WalkChord(const Sheet& sheet, const Chord& chord, Visit visit) {
  ForEachTrianglePart(chord, chord.part,
                      [&](const Interval& part) { visit(PieceOver(sheet, chord, part)); });
}

void WalkLayers(std::span<const Layer> layers, const Vector3& from, const Vector3& to,
                const Interval& interval, absl::FunctionRef<void(const GroundPiece&)> visit);

// Calls `visit` with each GroundPiece of `interval`, in order.
template <typename Visit>
void WalkSegment(const Ground& ground, const Vector3& from, const Vector3& to,
                 const Interval& interval, Visit visit) {
  if (interval.empty()) return;
  // Planners cost millions of short legs, and for those on one aligned sheet this is all inlined.
  if (const Sheet& only = ground.sheets()[0]; !ground.is_composite() && only.map().is_aligned()) {
    const Chord chord{only.map().ToGrid(from), only.map().ToGrid(to), interval};
    if (only.Spans(chord.from) && only.Spans(chord.to) && interval.begin >= 0 && interval.end <= 1)
      return WalkChord(only, chord, visit);
  }
  WalkLayers(ground.LayersNear(AabbOf({{from, to}})), from, to, interval, visit);
}

}  // namespace ridgeline
