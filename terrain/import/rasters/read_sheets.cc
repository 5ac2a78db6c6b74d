#include "terrain/import/rasters/read_sheets.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "base/status_macros.h"

namespace ridgeline {
namespace {

using Eigen::AlignedBox2i;
using Eigen::Vector2i;

// A sheet's posts with their ring, as yet in the order of the mosaic's pixels.
struct Unflipped {
  float& At(const Vector2i& pixel) {
    return posts(pixel.x() - pixels.min().x() + 1, pixel.y() - pixels.min().y() + 1);
  }

  AlignedBox2i pixels;
  Grid<float> posts;
  std::array<bool, 4> goes_on{};
};

// So that triangles run across the seam between two sheets.
void TakeRingFrom(Unflipped& other, Unflipped& sheet) {
  const Vector2i low = sheet.pixels.min().array() - 1;
  const Vector2i high = sheet.pixels.max().array() + 1;
  const std::array<AlignedBox2i, 4> sides{{{low, Vector2i(low.x(), high.y())},
                                           {low, Vector2i(high.x(), low.y())},
                                           {Vector2i(high.x(), low.y()), high},
                                           {Vector2i(low.x(), high.y()), high}}};
  for (size_t side = 0; side < sides.size(); ++side) {
    const AlignedBox2i shared = sides[side].intersection(other.pixels);
    if (shared.isEmpty()) continue;
    // A corner alone is no seam.
    const int along = side % 2 == 0 ? 1 : 0;
    sheet.goes_on[side] = sheet.goes_on[side] ||
                          (shared.max()[along] > low[along] && shared.min()[along] < high[along]);
    for (int y = shared.min().y(); y <= shared.max().y(); ++y) {
      for (int x = shared.min().x(); x <= shared.max().x(); ++x)
        sheet.At({x, y}) = other.At({x, y});
    }
  }
}

void Flip(const std::array<bool, 2>& flips, Unflipped& sheet) {
  Grid<float>& posts = sheet.posts;
  const auto row_of = [&posts](int row) { return std::span(&posts(0, row), posts.columns()); };
  for (int row = 0; flips[0] && row < posts.rows(); ++row) std::ranges::reverse(row_of(row));
  for (int row = 0; flips[1] && row < posts.rows() / 2; ++row)
    std::ranges::swap_ranges(row_of(row), row_of(posts.rows() - 1 - row));
  for (const size_t axis : {0, 1}) {
    if (flips[axis]) std::swap(sheet.goes_on[axis], sheet.goes_on[axis + 2]);
  }
}

Provenance ProvenanceOf(const Mosaic& mosaic, const SheetPlan& plan) {
  const RasterFile& first = mosaic.tiles()[plan.tiles.front()].file;
  Provenance provenance{.step_m = std::abs(first.metres_per_value),
                        .is_in_whole_steps = first.has_whole_values,
                        .zeros_are_sea = first.zeros_are_sea};
  // A tile answers among its own posts, before any does in its outer half pixel.
  for (const double beyond : {1e-3, 0.5}) {
    for (const size_t i : plan.tiles) {
      const auto& [file, pixels] = mosaic.tiles()[i];
      if (!pixels.intersects(plan.pixels)) continue;
      const GridPoint a = plan.ToGrid(pixels.min().cast<double>().array() - beyond);
      const GridPoint b = plan.ToGrid(pixels.max().cast<double>().array() + beyond);
      provenance.files.push_back({file.name(), GridBox{a.u, a.v, b.u, b.v}.Corners()});
    }
  }
  return provenance;
}

}  // namespace

absl::StatusOr<std::vector<Sheet>> ReadSheets(const Mosaic& mosaic,
                                              const std::vector<SheetPlan>& plans,
                                              const Progress& progress, ImportReport& report) {
  std::vector<Unflipped> read;
  for (const SheetPlan& plan : plans) {
    progress("making room for the posts", 0);
    Unflipped& sheet = read.emplace_back(
        Unflipped{plan.pixels, Grid<float>(plan.map.columns() + 2, plan.map.rows() + 2, kVoid)});
    for (const size_t i : plan.tiles) {
      const auto& [file, pixels] = mosaic.tiles()[i];
      const AlignedBox2i shared = pixels.intersection(plan.pixels);
      if (shared.isEmpty()) continue;
      const Vector2i first = (shared.min() - plan.pixels.min()).array() + 1;
      const auto tell = [&](const std::string& step, double fraction) {
        progress(step,
                 (static_cast<double>(i) + fraction) / static_cast<double>(mosaic.tiles().size()));
      };
      RETURN_IF_ERROR(ReadHeights(file.Part(shared.translated(-pixels.min())), first.x(), first.y(),
                                  sheet.posts, tell, report));
    }
    Sheet::RepeatEdges(sheet.posts);
  }
  for (Unflipped& sheet : read) {
    for (Unflipped& other : std::views::reverse(read)) TakeRingFrom(other, sheet);
  }
  std::vector<Sheet> sheets;
  for (size_t i = 0; i < plans.size(); ++i) {
    Flip(plans[i].flips, read[i]);
    Provenance provenance = ProvenanceOf(mosaic, plans[i]);
    provenance.goes_on = read[i].goes_on;
    sheets.emplace_back(plans[i].map, std::move(read[i].posts), std::move(provenance));
  }
  return sheets;
}

}  // namespace ridgeline
