#include "terrain/indexes/coverage_map.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "terrain/features/volume.h"
#include "terrain/ground/ground.h"

namespace ridgeline {
namespace {

constexpr double kFinestPixelM = 4;
constexpr double kMaxTiles = 1 << 20;
constexpr double kMaxCellsAcrossAnItem = 32;
constexpr double kScopeBeyondTerrainM = 256;
constexpr int kTilePixels = CoverageMap::kTileSide * kMaskSide;
constexpr int kTileCells = CoverageMap::kTileSide * CoverageMap::kTileSide;

// Items are drawn in doubles, whose rounding is far less than this.
constexpr double kMinMarginPixels = 1.0 / 64;
// A swept footprint's coordinate is rounded to a float, and then goes through seven operations, one
// of them a GLSL division of 2.5 units in the last place. None has a value above twice the scope's
// width, so together they err by less than 32 · 2⁻²⁴ of that width.
constexpr double kMarginPerPixel = 32.0 / (1 << 24);

double LongerSide(const Aabb& box) {
  return std::max(box.high.x - box.low.x, box.high.y - box.low.y);
}

class CoverageMapBuilder {
 public:
  CoverageMapBuilder(const Ground& ground, const FeatureSet& set) : set_(set) {
    layout_.scope = ground.box().GrownInPlan(kScopeBeyondTerrainM);
    for (const Feature& feature : set.features.imported.span()) {
      const Aabb own = set.PlanAabbOf(feature);
      if (!own.MeetsInPlan(layout_.scope)) continue;
      drawn_.Extend(own.low);
      drawn_.Extend(own.high);
    }
    if (!drawn_.MeetsInPlan(layout_.scope)) drawn_ = {layout_.scope.low, layout_.scope.low};
    drawn_ = drawn_.GrownInPlan(1).Within(layout_.scope);
    layout_.origin = drawn_.low;
    layout_.pixel_m = kFinestPixelM;
    while (Tiles(0).x * Tiles(0).y > kMaxTiles) layout_.pixel_m *= 2;
    layout_.margin_pixels =
        kMinMarginPixels + kMarginPerPixel * LongerSide(layout_.scope) / layout_.pixel_m;
  }

  CoverageMap Build() && {
    for (uint32_t i = 0; i < set_.size(); ++i) {
      ForEachItem(set_, i, [this](BvhItem item) { Add(item); });
    }
    Array<CoverageMap::Cell> cells(used_cells_ + 1, {});
    for (const auto& [cell, entry] : marks_) {
      cells[cell].mask |= entry.mask;
      cells[cell].classes |= entry.classes;
      ++cells[cell].first_entry;
    }
    // A counting sort, from the back, so that each cell ends up pointing at its first entry.
    for (size_t i = 1; i < cells.size(); ++i) cells[i].first_entry += cells[i - 1].first_entry;
    Array<CoverageMap::Entry> entries(marks_.size(), {});
    for (auto mark = marks_.rbegin(); mark != marks_.rend(); ++mark) {
      entries[--cells[mark->first].first_entry] = mark->second;
    }
    return {layout_, ToArray(tiles_), std::move(cells), std::move(entries), ToArray(items_)};
  }

 private:
  double PixelM(int level) const {
    return std::ldexp(layout_.pixel_m, level * CoverageMap::kLevelBits);
  }
  Vector3 Tiles(int level) const {
    const Vector3 size = (1 / (PixelM(level) * kTilePixels)) * (drawn_.high - drawn_.low);
    return {std::floor(size.x) + 1, std::floor(size.y) + 1};
  }

  const CoverageMap::Level& OpenLevel(int number) {
    CoverageMap::Level& level = layout_.levels[number];
    if (level.columns == 0) {
      level = {static_cast<int32_t>(tiles_.size()), static_cast<int32_t>(Tiles(number).x),
               static_cast<int32_t>(Tiles(number).y)};
      tiles_.resize(tiles_.size() + static_cast<size_t>(level.columns) * level.rows);
    }
    return level;
  }

  void Add(BvhItem item) {
    const Feature& feature = set_[item.index];
    const Aabb whole = PlanAabbOf(set_, item);
    if (!whole.MeetsInPlan(drawn_)) return;
    const Aabb box = whole.Within(drawn_);
    int number = 0;
    while (number + 1 < CoverageMap::kLevels &&
           LongerSide(box) > kMaxCellsAcrossAnItem * kMaskSide * PixelM(number)) {
      ++number;
    }
    const CoverageMap::Level& level = OpenLevel(number);
    LayCanvas(box, level, PixelM(number));
    if (IsBySegment(feature)) {
      Stroke(set_.vertices[item.vertex], set_.vertices[item.vertex + 1], feature.width_m / 2);
    } else {
      Fill(feature);
    }

    for (size_t i = 0; i < canvas_.size(); ++i) {
      if (canvas_[i] == 0) continue;
      const int column = first_column_ + static_cast<int>(i % columns_);
      const int row = first_row_ + static_cast<int>(i / columns_);
      uint32_t& first_cell = tiles_[CoverageMap::TileOf(level, column, row)];
      if (first_cell == 0) first_cell = std::exchange(used_cells_, used_cells_ + kTileCells);
      marks_.emplace_back(first_cell + row % CoverageMap::kTileSide * CoverageMap::kTileSide +
                              column % CoverageMap::kTileSide,
                          CoverageMap::Entry{canvas_[i], static_cast<uint32_t>(items_.size()),
                                             MaskOf(feature.feature_class)});
    }
    items_.push_back(item);
  }

  void LayCanvas(const Aabb& box, const CoverageMap::Level& level, double pixel_m) {
    const double cell_m = pixel_m * kMaskSide;
    const Aabb grown = box.GrownInPlan(kMinMarginPixels * pixel_m);
    const Vector3 low = (1 / cell_m) * (grown.low - layout_.origin);
    const Vector3 high = (1 / cell_m) * (grown.high - layout_.origin);
    const PixelRun columns = RunOver(low.x, high.x, level.columns * CoverageMap::kTileSide);
    const PixelRun rows = RunOver(low.y, high.y, level.rows * CoverageMap::kTileSide);
    first_column_ = columns.first;
    first_row_ = rows.first;
    columns_ = columns.last - columns.first + 1;
    rows_ = rows.last - rows.first + 1;
    corner_ = layout_.origin + cell_m * Vector3{1.0 * first_column_, 1.0 * first_row_};
    pixels_per_m_ = 1 / pixel_m;
    canvas_.assign(static_cast<size_t>(columns_) * rows_, 0);
  }

  Vector3 OnCanvas(const Vector3& point) const { return pixels_per_m_ * (point - corner_); }

  void Stroke(const Vector3& from, const Vector3& to, double reach_m) {
    const Vector3 a = OnCanvas(from);
    const Vector3 b = OnCanvas(to);
    const CapsulePen<double> pen({a.x, a.y, b.x, b.y, reach_m * pixels_per_m_ + kMinMarginPixels});
    pen.ForEachCell(columns_, rows_, [&](int column, int row) {
      canvas_[row * columns_ + column] |= pen.Draw(column, row);
    });
  }

  // A pixel that no edge touches is inside if its middle line is.
  void Fill(const Feature& polygon) {
    crossings_.clear();
    for (const PathRange& range : set_.PathsOf(polygon)) {
      const Path ring = set_.VerticesOf(range);
      for (size_t i = 1; i < ring.size(); ++i) {
        Stroke(ring[i - 1], ring[i], 0);
        const Vector3 a = OnCanvas(ring[i - 1]);
        const Vector3 b = OnCanvas(ring[i]);
        const PixelRun lines = RunOver(std::min(a.y, b.y), std::max(a.y, b.y), rows_ * kMaskSide);
        for (int line = lines.first; line <= lines.last; ++line) {
          const double y = line + 0.5;
          if ((a.y > y) == (b.y > y)) continue;
          crossings_.emplace_back(line, std::lerp(a.x, b.x, (y - a.y) / (b.y - a.y)));
        }
      }
    }
    std::ranges::sort(crossings_);
    for (size_t i = 1; i < crossings_.size(); i += 2) {
      FillLine(crossings_[i].first, crossings_[i - 1].second, crossings_[i].second);
    }
  }

  void FillLine(int line, double west, double east) {
    const PixelRun cells = RunOver(west / kMaskSide, east / kMaskSide, columns_);
    for (int column = cells.first; column <= cells.last; ++column) {
      const double edge = column * kMaskSide;
      canvas_[line / kMaskSide * columns_ + column] |=
          CapsulePen<double>::Bits(RunOver(west - edge, east - edge, kMaskSide))
          << (line % kMaskSide * kMaskSide);
    }
  }

  const FeatureSet& set_;
  CoverageMap::Layout layout_;
  Aabb drawn_;
  std::vector<uint32_t> tiles_;
  uint32_t used_cells_ = kTileCells;
  std::vector<std::pair<uint32_t, CoverageMap::Entry>> marks_;  // with their cells
  std::vector<BvhItem> items_;

  // The cells round the item that is being drawn.
  std::vector<CoverageMask> canvas_;
  int first_column_ = 0;
  int first_row_ = 0;
  int columns_ = 0;
  int rows_ = 0;
  Vector3 corner_;
  double pixels_per_m_ = 1;
  std::vector<std::pair<int, double>> crossings_;  // of edges with the middles of pixel rows
};

}  // namespace

CoverageMap CoverageMap::Of(const Ground& ground, const FeatureSet& set) {
  return CoverageMapBuilder(ground, set).Build();
}

}  // namespace ridgeline
