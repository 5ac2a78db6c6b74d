#include "terrain/ground/sheet.h"

#include <set>
#include <utility>

#include "base/spill.h"

namespace ridgeline {
namespace {

// On the outermost posts the raster's own slope is wanted, not that of the level ring outside.
double NudgeOffRing(double coordinate, int last_post) {
  if (std::abs(coordinate - 1) <= kRimCells) return 1 + kRimCells;
  if (std::abs(coordinate - last_post) <= kRimCells) return last_post - kRimCells / 2;
  return coordinate;
}

}  // namespace

Sheet::Sheet(SheetMap map, Provenance provenance)
    : map_(std::move(map)),
      spanned_(map_.edges().Grown(map_.rim_cells())),
      provenance_(std::make_shared<const Provenance>(std::move(provenance))) {
  if (!provenance_->ends_at_outlines) return;
  std::vector<Outline> outlines;
  outlines.reserve(provenance_->files.size());
  for (const Provenance::File& file : provenance_->files) outlines.push_back(file.outline);
  extent_ = std::make_shared<const DataExtent>(columns(), rows(), std::move(outlines));
}

Sheet::Sheet(SheetMap map, Grid<float> posts, Provenance provenance)
    : Sheet(std::move(map), std::move(provenance)) {
  heights_ = PagedGrid(std::move(posts));
  TidyPosts();
}

void Sheet::RepeatEdges(Grid<float>& posts) {
  const int last_column = posts.columns() - 1;
  const int last_row = posts.rows() - 1;
  for (int row = 1; row < last_row; ++row) {
    Spill::KeepUp();
    posts(0, row) = posts(1, row);
    posts(last_column, row) = posts(last_column - 1, row);
  }
  std::copy_n(&posts(0, 1), posts.columns(), &posts(0, 0));
  std::copy_n(&posts(0, last_row - 1), posts.columns(), &posts(0, last_row));
}

void Sheet::TidyPosts() {
  float lowest_m = HUGE_VALF;
  float highest_m = -HUGE_VALF;
  Grid<float>& posts = heights_.unshared();
  for (int row = 0; row < posts.rows(); ++row) {
    Spill::KeepUp();
    for (float& height_m : std::span(&posts(0, row), posts.columns())) {
      // One bit pattern for voids keeps the content hash a function of the heights.
      if (std::isnan(height_m)) height_m = kVoid;
      lowest_m = std::min(lowest_m, height_m);
      highest_m = std::max(highest_m, height_m);
    }
  }
  lowest_m_ = lowest_m <= highest_m ? lowest_m : kVoid;
  highest_m_ = lowest_m <= highest_m ? highest_m : kVoid;
}

void Sheet::Seal(std::span<const CellBlock> doubted) {
  bounds_ = BoundMaps({heights_.unshared(), lowest_m_, highest_m_, provenance_->step_m}, doubted);
  if (!bounds_.is_exact()) return;
  heights_ = {};
  if (std::isnan(lowest_m_)) return;
  highest_m_ = bounds_.HeightOf(static_cast<uint16_t>(std::lround(bounds_.ToLevels(highest_m_))));
}

void Sheet::Patch(const StaleBlocks& blocks,
                  absl::FunctionRef<Grid<float>(const GridBlock&)> heights_m) {
  TileOverlay<float> next =
      patches_ != nullptr ? *patches_ : TileOverlay<float>(columns() + 2, rows() + 2);
  blocks.ForEach([&](const GridBlock& block) {
    const Grid<float> own_m = heights_m(block);
    for (const float height_m : own_m.values()) {
      lowest_m_ = std::fmin(lowest_m_, height_m);
      highest_m_ = std::fmax(highest_m_, height_m);
    }
    next.Rewrite(
        block, [&](int column, int row) { return own_m(column - block.west, row - block.north); },
        [this](int column, int row) { return ImportedPostAt(column, row); });
  });
  patches_ = std::make_shared<const TileOverlay<float>>(std::move(next));
  bounds_.Patch(blocks, [this](int column, int row) { return PostAt(column, row); });
}

GridBox Sheet::inside() const {
  const auto beyond = [this](size_t side) { return provenance_->goes_on[side] ? 0.5 : 0; };
  return {1 - beyond(0), 1 - beyond(1), columns() + beyond(2), rows() + beyond(3)};
}

size_t Sheet::bytes() const {
  return heights_.bytes() + bounds_.bytes() + (extent_ == nullptr ? 0 : extent_->bytes());
}

Facet Sheet::KnownFacetBeside(double u, double v) const {
  for (int row = static_cast<int>(v - kRimCells); row <= v + kRimCells; ++row) {
    for (int column = static_cast<int>(u - kRimCells); column <= u + kRimCells; ++column) {
      const double past_diagonal = (u - column) - (v - row);
      for (const bool north_east_half : {true, false}) {
        if ((north_east_half ? past_diagonal : -past_diagonal) < -kRimCells) continue;
        const Facet facet = FacetOf(column, row, north_east_half);
        if (!facet.is_void()) return facet;
      }
    }
  }
  return {static_cast<int>(u), static_cast<int>(v), NAN, NAN, NAN};
}

std::vector<std::string_view> Sheet::FileNames() const {
  std::vector<std::string_view> names;
  std::set<std::string_view> seen{""};
  for (const Provenance::File& file : provenance_->files) {
    if (seen.insert(file.name).second) names.emplace_back(file.name);
  }
  return names;
}

std::string_view Sheet::FileAt(const GridPoint& point) const {
  const GridPoint within = covers_all() ? map_.edges().Grown(-0.01).Clamp(point) : point;
  for (const auto& [name, outline] : provenance_->files) {
    if (Encloses(outline, within.u, within.v)) return name;
  }
  return {};
}

Vector3 Sheet::NormalAt(double u, double v) const {
  Facet facet = FacetAt(NudgeOffRing(u, columns()), NudgeOffRing(v, rows()));
  if (facet.is_void()) facet = FacetAt(u, v);
  return facet.Normal(map_.StepsAt(map_.ToWorking({u, v})));
}

void Sheet::ReadPosts(const CellBlock& block, double* heights_m) const {
  if (patches_ != nullptr || heights_.is_paged() || bounds_.posts().is_paged())
    return block.ForEachPost([&](int column, int row) { *heights_m++ = PostAt(column, row); });
  const int across = block.last[0] - block.first[0] + 2;
  const auto read = [&](const auto& grid, auto height_of) {
    const ptrdiff_t stride = grid.columns();
    const auto* posts = grid.data() + block.first[1] * stride + block.first[0];
    for (int row = block.first[1]; row <= block.last[1] + 1; ++row, posts += stride)
      heights_m = std::transform(posts, posts + across, heights_m, height_of);
  };
  if (heights_.columns() > 0) return read(heights_, [](float height_m) { return height_m + 0.0F; });
  read(bounds_.posts(), [this](uint16_t level) {
    return bounds_.HeightOf(level) + (level == kUnknownLevel ? kVoid : 0);
  });
}

}  // namespace ridgeline
