#include "terrain/demo/sample_lines.h"

#include <algorithm>
#include <random>

namespace ridgeline {
namespace {

// The largest, which is the only one of most terrains.
const Sheet& MainSheetOf(const Ground& ground) {
  return *std::ranges::max_element(ground.sheets(), {}, [](const Sheet& sheet) {
    return int64_t{sheet.columns()} * sheet.rows();
  });
}

// Uniform over the part of a square that lies among the sheet's posts.
GridPoint DrawInSquare(const SheetMap& map, const GridPoint& centre, double half_side_m,
                       std::mt19937_64& random) {
  const auto draw = [&random](double middle, double reach, int posts) {
    return std::uniform_real_distribution<double>(std::max(middle - reach, 1.0),
                                                  std::min<double>(middle + reach, posts))(random);
  };
  return {draw(centre.u, half_side_m / map.layout().spacing_x_m, map.columns()),
          draw(centre.v, half_side_m / map.layout().spacing_y_m, map.rows())};
}

GridPoint Centre(const SheetMap& map) {
  return {(map.columns() + 1) / 2.0, (map.rows() + 1) / 2.0};
}

Vector3 Raise(const Ground& ground, const Vector3& point, double height_m) {
  return {point.x, point.y, ground.HeightNearest(point) + height_m};
}

}  // namespace

LineSample SampleLines(const World& world, const LineShape& shape, size_t count, uint64_t seed,
                       double side_cells) {
  const SheetMap& map = MainSheetOf(world.ground()).map();
  std::mt19937_64 random(seed);
  LineSample sample;
  while (sample.from.size() < count) {
    const GridPoint start =
        DrawInSquare(map, Centre(map), side_cells * map.widest_cell_m() / 2, random);
    const Vector3 from = map.ToWorking(start);
    Vector3 to;
    do {
      to = map.ToWorking(DrawInSquare(map, start, shape.range_m, random));
    } while (PlanLength(to - from) > shape.range_m);
    sample.from.Add(Raise(world.ground(), from, shape.from_height_m));
    sample.to.Add(Raise(world.ground(), to, shape.to_height_m));
  }
  return sample;
}

Points SamplePoints(const World& world, double side_m, double height_m, size_t count,
                    uint64_t seed) {
  const SheetMap& map = MainSheetOf(world.ground()).map();
  std::mt19937_64 random(seed);
  Points points;
  while (points.size() < count) {
    points.Add(Raise(world.ground(),
                     map.ToWorking(DrawInSquare(map, Centre(map), side_m / 2, random)), height_m));
  }
  return points;
}

}  // namespace ridgeline
