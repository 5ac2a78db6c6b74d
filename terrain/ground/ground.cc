#include "terrain/ground/ground.h"

#include <algorithm>
#include <utility>

#include "geometry/plan.h"

namespace ridgeline {
namespace {

// Towards a pole a degree of longitude shrinks to nothing, and the grid must not follow it there.
constexpr double kMaxUnequalCellSides = 8;

std::vector<Sheet> OneSheet(const PostLayout& layout, const Grid<float>& heights) {
  Grid<float> posts(heights.columns() + 2, heights.rows() + 2);
  for (int row = 0; row < heights.rows(); ++row)
    std::copy_n(&heights(0, row), heights.columns(), &posts(1, row + 1));
  Sheet::RepeatEdges(posts);
  std::vector<Sheet> sheets;
  sheets.emplace_back(SheetMap(layout, heights.columns(), heights.rows()), std::move(posts));
  return sheets;
}

PostLayout NorthUpLayoutOf(const SheetMap& map) {
  if (map.is_aligned()) return map.layout();
  const double side_m = RoundDownToThreeDigits(
      std::max(map.least_cell_m(), map.widest_cell_m() / kMaxUnequalCellSides));
  return {0, 0, side_m, side_m};
}

Aabb BoxRoundEdges(const SheetMap& map) {
  if (map.is_aligned()) return map.BoxRound(map.edges());
  constexpr int kStrips = 64;
  const auto [west, north, east, south] = map.edges();
  Aabb box;
  for (int strip = 0; strip < kStrips; ++strip) {
    const auto at = [strip](double from, double to, int end) {
      return std::lerp(from, to, 1.0 * (strip + end) / kStrips);
    };
    for (const GridBox& side : {GridBox{at(west, east, 0), north, at(west, east, 1), north},
                                {at(west, east, 0), south, at(west, east, 1), south},
                                {west, at(north, south, 0), west, at(north, south, 1)},
                                {east, at(north, south, 0), east, at(north, south, 1)}}) {
      const auto [low, high] = map.BoxRound(side);
      box.Extend(low);
      box.Extend(high);
    }
  }
  return box;
}

// Adds the parts of `block` that may be within a few cells of `finer`.
void AddBlocksBeside(const SheetMap& finer, const SheetMap& map, const CellBlock& block,
                     std::vector<CellBlock>& beside) {
  const Aabb near = map.BoxRound(block.box()).GrownInPlan(map.widest_cell_m());
  const CellBlock under = finer.CellsUnder(near);
  if (under.empty()) return;
  const bool is_within = finer.box().HoldsInPlan(near.low) && finer.box().HoldsInPlan(near.high) &&
                         std::ranges::min(under.first) > 0 && under.last[0] < finer.columns() &&
                         under.last[1] < finer.rows();
  if (is_within || block.span() <= 2) return beside.push_back(block);
  for (const CellBlock& half : block.Halves()) AddBlocksBeside(finer, map, half, beside);
}

}  // namespace

Ground::Ground(const PostLayout& layout, const Grid<float>& heights)
    : Ground(OneSheet(layout, heights)) {}

Ground::Ground(std::vector<Sheet> sheets) : sheets_(std::move(sheets)) {
  for (const Sheet& sheet : sheets_) {
    const auto [low, high] = BoxRoundEdges(sheet.map());
    box_.Extend(low);
    box_.Extend(high);
  }
  FindRange();
  LayGrid();
  if (sheets_.size() == 1) return;
  Bvh::Builder builder(origin());
  for (uint32_t i = 0; i < sheets_.size(); ++i) builder.Add(sheets_[i].map().box(), {i, 0});
  finder_ = std::make_shared<const Bvh>(std::move(builder).Finish());
}

void Ground::FindRange() {
  box_.low.z = box_.high.z = NAN;
  for (const Sheet& sheet : sheets_) {
    box_.low.z = std::fmin(box_.low.z, sheet.lowest_m());
    box_.high.z = std::fmax(box_.high.z, sheet.highest_m());
  }
}

void Ground::LayGrid() {
  const auto area = [](const Sheet& sheet) {
    return sheet.map().layout().spacing_x_m * sheet.columns() * sheet.map().layout().spacing_y_m *
           sheet.rows();
  };
  layout_ = NorthUpLayoutOf(std::ranges::max_element(sheets_, {}, area)->map());
  // A point reaches half a cell.
  constexpr double kReach = 0.5 + 2 * kRimCells;
  const double west = std::floor((box_.low.x - layout_.west_m) / layout_.spacing_x_m + kReach);
  const double east = std::ceil((box_.high.x - layout_.west_m) / layout_.spacing_x_m - kReach);
  const double north = std::floor((layout_.north_m - box_.high.y) / layout_.spacing_y_m + kReach);
  const double south = std::ceil((layout_.north_m - box_.low.y) / layout_.spacing_y_m - kReach);
  layout_.west_m += west * layout_.spacing_x_m;
  layout_.north_m -= north * layout_.spacing_y_m;
  columns_ = static_cast<int>(std::clamp(east - west + 1, 1.0, 1e9));
  rows_ = static_cast<int>(std::clamp(south - north + 1, 1.0, 1e9));
}

void Ground::Seal() {
  for (size_t i = 0; i < sheets_.size(); ++i) {
    if (!sheets_[i].is_sealed()) sheets_[i].Seal(DoubtedOn(i));
  }
  FindRange();
}

// A culler looks at one sheet alone. It must prove nothing where an earlier one lies over it, nor
// in a ring that may be hidden, or that a line may bend out through.
std::vector<CellBlock> Ground::DoubtedOn(size_t number) const {
  const SheetMap& map = sheets_[number].map();
  if (map.is_aligned() && !is_composite()) return {};
  const std::array ring = map.OutermostCells();
  std::vector<CellBlock> doubted(ring.begin(), ring.end());
  for (const int other : SheetsNear(map.box())) {
    if (std::cmp_less(other, number))
      AddBlocksBeside(sheets_[other].map(), map, {{0, 0}, {map.columns(), map.rows()}}, doubted);
  }
  return doubted;
}

PostLayout Ground::LayoutOver(const Aabb& area) const {
  for (const int number : SheetsNear(area)) {
    const Sheet& sheet = sheets_[number];
    const PostLayout own = NorthUpLayoutOf(sheet.map());
    const auto is_on = [&sheet](const Vector3& corner) {
      return sheet.Spans(sheet.map().Locate(corner));
    };
    if (own.spacing_x_m < 0.9 * layout_.spacing_x_m && std::ranges::all_of(area.Ring(), is_on))
      return own;
  }
  return layout_;
}

absl::InlinedVector<int, 4> Ground::SheetsNear(const Aabb& area) const {
  absl::InlinedVector<int, 4> near;
  if (!is_composite()) return {0};
  finder_->SearchInPlan(area,
                        [&near](BvhItem item) { near.push_back(static_cast<int>(item.index)); });
  std::ranges::sort(near);
  return near;
}

Layers Ground::LayersNear(const Aabb& area) const {
  Layers layers;
  if (!is_composite()) {
    layers.push_back({sheets_.data(), sheets_[0].map().edges(), false});
    return layers;
  }
  const absl::InlinedVector<int, 4> near = SheetsNear(area);
  for (const int i : near) layers.push_back({&sheets_[i], sheets_[i].inside(), false});
  for (const int i : near) layers.push_back({&sheets_[i], sheets_[i].map().edges(), true});
  return layers;
}

GroundPoint Ground::FindAmongSheets(const Vector3& point) const {
  GroundPoint first_void;
  for (const auto& [sheet, window, is_rim] : LayersNear({point, point})) {
    const GridPoint at = sheet->map().Locate(point);
    if (!window.Grown(sheet->map().rim_cells()).Holds(at)) continue;
    const GroundPoint found{{at.u, at.v, sheet->HeightAt(at.u, at.v)},
                            static_cast<int>(sheet - sheets_.data())};
    if (!std::isnan(found.at.z)) return found;
    if (!Covers(first_void)) first_void = found;
  }
  return first_void;
}

double Ground::HeightAtNearestEdge(const Vector3& point) const {
  double least_m = HUGE_VAL;
  double height_m = NAN;
  for (const Sheet& sheet : sheets_) {
    const SheetMap& map = sheet.map();
    const Vector3 near = map.box().Clamp(point);
    if (!(PlanLength(near - point) < least_m)) continue;
    const GridPoint at = map.edges().Grown(-0.5).Clamp(map.ToGrid(near));
    const double away_m = PlanLength(map.ToWorking(at) - point);
    if (!(away_m < least_m)) continue;
    least_m = away_m;
    height_m = sheet.HeightAt(at.u, at.v);
  }
  return height_m;
}

Vector3 Ground::NormalAt(const Vector3& point) const {
  const auto [at, sheet] = Find(point);
  return sheet == GroundPoint::kOffTerrain ? Vector3{NAN, NAN, NAN}
                                           : sheets_[sheet].NormalAt(at.u, at.v);
}

}  // namespace ridgeline
