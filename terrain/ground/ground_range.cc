#include "terrain/ground/ground_range.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "geometry/convex_plan.h"
#include "terrain/ground/walk.h"

namespace ridgeline {
namespace {

void AddPath(std::span<const Layer> layers, Path path, GroundRange& range) {
  for (size_t i = 1; i < path.size(); ++i) {
    WalkLayers(layers, path[i - 1], path[i], {}, [&range](const GroundPiece& piece) {
      range.Add(piece.begin_m);
      range.Add(piece.end_m);
    });
  }
}

// The whole numbers from `low` to `high` that are also from 0 to `last`.
std::array<int, 2> WholeBetween(double low, double high, int last) {
  return {static_cast<int>(std::clamp<double>(std::ceil(low), 0, last + 1)),
          static_cast<int>(std::clamp<double>(std::floor(high), -1, last))};
}

// The part of a ring that is in the sheet's box, as its chords draw it on the grid.
Outline OnGrid(const SheetMap& map, Path ring) {
  std::vector<Vector3> kept(ring.begin(), ring.end());
  const std::vector<Vector3> sides =
      map.box().GrownInPlan(map.is_aligned() ? map.widest_cell_m() : 0).Ring();
  for (size_t i = 1; i < sides.size(); ++i)
    AppendLeftPart(std::exchange(kept, {}), sides[i - 1], sides[i] - sides[i - 1], kept);
  Outline outline;
  for (size_t i = 0; i < kept.size(); ++i) {
    const Vector3& next = kept[(i + 1) % kept.size()];
    const int chords =
        1 + static_cast<int>(std::sqrt(map.BowOver(PlanLength(next - kept[i])) / kChordCells));
    for (int chord = 0; chord < chords; ++chord)
      outline.push_back(map.ToGrid(Between(kept[i], next, 1.0 * chord / chords)));
  }
  return outline;
}

void AddPostsInside(const Sheet& sheet, std::span<const Path> rings, GroundRange& range) {
  std::vector<std::array<double, 2>> crossings;  // row, then u
  for (const Path ring : rings) {
    const Outline outline = OnGrid(sheet.map(), ring);
    for (size_t i = 0; i < outline.size(); ++i) {
      const GridPoint& a = outline[i];
      const GridPoint& b = outline[(i + 1) % outline.size()];
      const auto [first, last] =
          WholeBetween(std::min(a.v, b.v), std::max(a.v, b.v), sheet.rows() + 1);
      for (int row = first; row <= last; ++row) {
        if ((a.v > row) == (b.v > row)) continue;
        crossings.push_back({1.0 * row, a.u + (row - a.v) / (b.v - a.v) * (b.u - a.u)});
      }
    }
  }
  std::ranges::sort(crossings);
  for (size_t i = 1; i < crossings.size(); i += 2) {
    const auto [first, last] =
        WholeBetween(crossings[i - 1][1], crossings[i][1], sheet.columns() + 1);
    for (int column = first; column <= last; ++column)
      range.Add(sheet.PostAt(column, static_cast<int>(crossings[i][0])));
  }
}

}  // namespace

GroundRange GroundAlong(const Ground& ground, Path path) {
  GroundRange range;
  AddPath(ground.LayersNear(AabbOf(path)), path, range);
  return range;
}

// A surface of flat triangles has its extremes on the outline or at a post inside it.
GroundRange GroundUnder(const Ground& ground, std::span<const Path> rings) {
  Aabb box;
  for (const Path ring : rings) {
    for (const Vector3& vertex : ring) box.Extend(vertex);
  }
  GroundRange range{.has_void = true};
  for (const Layer& layer : ground.LayersNear(box)) {
    range.has_void = false;
    for (const Path ring : rings) AddPath({&layer, 1}, ring, range);
    if (!layer.is_rim) AddPostsInside(*layer.sheet, rings, range);
    if (!range.has_void) break;
  }
  return range;
}

GroundRange GroundUnder(const Ground& ground, const Aabb& box) {
  const std::vector<Vector3> ring = box.Ring();
  return GroundUnder(ground, std::array{Path(ring)});
}

GroundRange PostsRound(const Ground& ground, const Aabb& box, int64_t max_posts) {
  GroundRange range;
  for (const int number : ground.SheetsNear(box)) {
    const Sheet& sheet = ground.sheets()[number];
    const CellBlock cells = sheet.map().CellsUnder(box);
    if (!cells.empty() && cells.posts() > max_posts) return {};
    cells.ForEachPost([&](int column, int row) { range.Add(sheet.PostAt(column, row)); });
  }
  return range;
}

}  // namespace ridgeline
