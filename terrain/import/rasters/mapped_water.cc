#include "terrain/import/rasters/mapped_water.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

namespace ridgeline {
namespace {

// A map and a satellite disagree about a bank by this many pixels.
constexpr int kBankPixels = 2;

// Water that a map accounts for is marked with the one kind that no pixel has.
class WaterMarks {
 public:
  explicit WaterMarks(CoverRaster& raster) : map_(raster.map), pixels_(raster.pixels.unshared()) {}

  void MarkBeside(const Vector3& a, const Vector3& b, double half_width_m) {
    const double reach_m = half_width_m + kBankPixels * map_.widest_cell_m();
    const Aabb box = AabbOf({{a, b}}).GrownInPlan(reach_m);
    if (!box.MeetsInPlan(map_.box())) return;
    if (PlanLength(b - a) > 4 * reach_m) {
      MarkBeside(a, Between(a, b, 0.5), half_width_m);
      return MarkBeside(Between(a, b, 0.5), b, half_width_m);
    }
    map_.CellsUnder(box).ForEachPost([&](int column, int row) {
      if (Is(Cover::kWater, {column, row}) &&
          DistanceToSegment(MiddleOf({column, row}), a, b) <= reach_m)
        At({column, row}) = Cover::kNone;
    });
  }

  // After its banks, so that each run of unmarked water is all on one side of them.
  template <typename Encloses>
  void MarkWithin(const Aabb& box, Encloses encloses) {
    Pixel last{-1, -1};
    bool is_within = false;
    map_.CellsUnder(box).ForEachPost([&](int column, int row) {
      if (!Is(Cover::kWater, {column, row})) return;
      if (last != Pixel{column - 1, row}) is_within = encloses(MiddleOf({column, row}));
      last = {column, row};
      if (is_within) At(last) = Cover::kNone;
    });
  }

  // The water that is left spreads back over the marks, so that a stream opens no ford across a
  // lake.
  void Settle() {
    std::vector<Pixel> front;
    ForEachMark([&](const Pixel& pixel) {
      if (std::ranges::any_of(Round(pixel),
                              [&](const Pixel& next) { return Is(Cover::kWater, next); }))
        front.push_back(pixel);
    });
    for (int step = 0; step < 2 * kBankPixels; ++step) {
      std::vector<Pixel> next;
      for (const Pixel& pixel : front) {
        if (!Is(Cover::kNone, pixel)) continue;
        At(pixel) = Cover::kWater;
        std::ranges::copy(Round(pixel), std::back_inserter(next));
      }
      front = std::move(next);
    }
    ForEachMark([&](const Pixel& pixel) { At(pixel) = Cover::kOpen; });
  }

 private:
  using Pixel = std::pair<int, int>;  // in grid coordinates

  static std::array<Pixel, 4> Round(const Pixel& pixel) {
    const auto [u, v] = pixel;
    return {{{u - 1, v}, {u + 1, v}, {u, v - 1}, {u, v + 1}}};
  }
  Cover& At(const Pixel& pixel) { return pixels_(pixel.first - 1, pixel.second - 1); }
  bool Is(Cover kind, const Pixel& pixel) {
    return map_.edges().Holds({1.0 * pixel.first, 1.0 * pixel.second}) && At(pixel) == kind;
  }
  Vector3 MiddleOf(const Pixel& pixel) const {
    return map_.ToWorking({1.0 * pixel.first, 1.0 * pixel.second});
  }
  template <typename Visit>
  void ForEachMark(Visit visit) {
    CellBlock{{1, 1}, {map_.columns() - 1, map_.rows() - 1}}.ForEachPost([&](int column, int row) {
      if (At({column, row}) == Cover::kNone) visit(Pixel{column, row});
    });
  }

  const SheetMap& map_;
  Grid<Cover>& pixels_;
};

void Mark(const FeatureSet& set, const Feature& water, WaterMarks& marks) {
  for (const PathRange& range : set.PathsOf(water)) {
    const Path path = set.VerticesOf(range);
    for (size_t i = 1; i < path.size(); ++i)
      marks.MarkBeside(path[i - 1], path[i], water.width_m / 2);
  }
  if (water.shape != Shape::kPolygon) return;
  marks.MarkWithin(set.PlanAabbOf(water), [&](const Vector3& point) {
    return std::ranges::count_if(
               set.PathsOf(water),
               [&](const PathRange& ring) { return Encloses(set.VerticesOf(ring), point); }) %
               2 ==
           1;
  });
}

}  // namespace

void YieldToMappedWater(FeatureSet& features) {
  for (CoverRaster& raster : features.land_cover.rasters) {
    WaterMarks marks(raster);
    for (const Feature& feature : features.features.imported.span()) {
      if (feature.feature_class == FeatureClass::kWater && !feature.is_land_cover() &&
          !feature.has(Feature::kSea | Feature::kUnderground))
        Mark(features, feature, marks);
    }
    marks.Settle();
  }
}

}  // namespace ridgeline
