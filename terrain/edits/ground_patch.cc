#include "terrain/edits/ground_patch.h"

#include <algorithm>
#include <cmath>

#include "terrain/ground/ground.h"

namespace ridgeline {

Aabb GroundPatch::BoxOf(size_t segment) const {
  return AabbOf(Path(path).subspan(segment, std::min<size_t>(path.size(), 2)))
      .GrownInPlan(radius_m);
}

Aabb GroundPatch::BoxOn(const Ground& ground, size_t segment) const {
  const Aabb box = BoxOf(segment);
  double reach_m = 0;
  for (const int number : ground.SheetsNear(box)) {
    const SheetMap& map = ground.sheets()[number].map();
    reach_m = std::max(reach_m, (map.is_aligned() ? 1.001 : 2) * map.widest_cell_m());
  }
  return box.GrownInPlan(reach_m);
}

// The ring's posts repeat their neighbours.
double GroundPatch::ShareAt(const Sheet& sheet, size_t segment, int column, int row) const {
  const GridBox inside = sheet.inside();
  const GridBox real{std::floor(inside.west), std::floor(inside.north), std::ceil(inside.east),
                     std::ceil(inside.south)};
  const Vector3 post = sheet.map().ToWorking(real.Clamp({1.0 * column, 1.0 * row}));
  const double away_m =
      DistanceToSegment(post, path[segment], path[std::min(segment + 1, path.size() - 1)]);
  if (away_m <= top_radius_m) return 1;
  if (away_m >= radius_m) return 0;
  return (radius_m - away_m) / (radius_m - top_radius_m);
}

GridBlock GroundPatch::PostsUnder(const Sheet& sheet, size_t segment) const {
  const SheetMap& map = sheet.map();
  const CellBlock cells = map.CellsUnder(BoxOf(segment).GrownInPlan(1e-3 * map.least_cell_m()));
  if (cells.empty()) return {0, 0, -1, -1};
  return {cells.first[0], cells.first[1], cells.last[0] + 1, cells.last[1] + 1};
}

bool GroundPatch::MovesAPost(const Ground& ground) const {
  bool moves = false;
  for (size_t segment = 0; segment < segments() && !moves; ++segment) {
    for (const int number : ground.SheetsNear(BoxOf(segment))) {
      const Sheet& sheet = ground.sheets()[number];
      PostsUnder(sheet, segment).ForEach([&](int column, int row) {
        moves = moves || (ShareAt(sheet, segment, column, row) > 0 &&
                          !std::isnan(sheet.PostAt(column, row)));
      });
    }
  }
  return moves;
}

int64_t PostsIn(const Ground& ground, const Aabb& box) {
  int64_t posts = 0;
  for (const int number : ground.SheetsNear(box)) {
    const CellBlock cells = ground.sheets()[number].map().CellsUnder(box);
    if (!cells.empty())
      posts += int64_t{cells.last[0] - cells.first[0]} * (cells.last[1] - cells.first[1]);
  }
  return posts;
}

}  // namespace ridgeline
