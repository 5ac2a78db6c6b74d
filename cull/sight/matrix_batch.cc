#include "cull/sight/matrix_batch.h"

#include <algorithm>

#include "cull/sight/sight_batch.h"
#include "terrain/world.h"

namespace ridgeline {

// It rounds as cull_input.cc does, since the margins allow for no more.
MatrixEnd MatrixEnd::For(const World& world, const Vector3& point) {
  const Sheet& sheet = world.ground().sheets()[0];
  const GridPoint at = sheet.map().Locate(point);
  const GridBox edges = sheet.map().edges();
  if (!(at.u >= edges.west && at.u <= edges.east && at.v >= edges.north && at.v <= edges.south &&
        std::abs(point.z) <= SightBatch::kFarthestHeightM) ||
      !world.ground().Covers(point))
    return {};
  const auto truncate = [](double x, double y, double units) {
    const auto whole = [](double value) {
      return static_cast<int32_t>(std::clamp<double>(value, INT32_MIN, INT32_MAX));
    };
    return std::array{whole(x * units), whole(y * units)};
  };
  MatrixEnd end{.x = point.x,
                .y = point.y,
                .u = at.u,
                .v = at.v,
                .grid_units = truncate(at.u, at.v, 1 << FractionBits(sheet.bounds())),
                .z = point.z,
                .level = static_cast<float>(sheet.bounds().ToLevels(point.z))};
  if (const EdgeMap::Layout& map = world.edges().layout; !world.edges().empty())
    end.edge_units = truncate(point.x - map.west_m, map.north_m - point.y, map.units_per_m());
  return end;
}

// Elsewhere each line must be given its sheet, or looked over for the edits.
bool SightMatrix::Suits(const World& world) {
  return !world.ground().is_composite() && !world.is_edited();
}

}  // namespace ridgeline
