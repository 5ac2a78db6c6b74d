#include "terrain/import/rasters/read_sheets.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/spill.h"
#include "base/status_macros.h"

namespace ridgeline {
namespace {

using Eigen::AlignedBox2i;
using Eigen::Vector2i;

// A sheet's posts with their ring, as yet in the order of the mosaic's pixels.
struct Unflipped {
  AlignedBox2i pixels;
  Grid<float> posts;
  std::array<bool, 4> goes_on{};
};

void MarkSeamWith(const Unflipped& other, Unflipped& sheet) {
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
  Provenance provenance{.step_m = std::abs(first.metres_per_value), .is_in_whole_steps = true};
  for (const size_t i : plan.tiles) {
    provenance.is_in_whole_steps &= mosaic.tiles()[i].file.has_whole_values;
    provenance.zeros_are_sea |= mosaic.tiles()[i].file.zeros_are_sea;
  }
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

bool HasSeam(const Sheet& sheet) { return sheet.provenance().goes_on != std::array<bool, 4>{}; }

// The real post of a neighbouring sheet that a post of a ring stands for.
std::optional<float> PostAcrossSeam(const Ground& ground, const Sheet& sheet,
                                    const GridPoint& post) {
  constexpr double kSameCells = 0.05;
  const Vector3 place = sheet.map().ToWorking(post);
  for (const int number : ground.SheetsNear({place, place})) {
    const Sheet& other = ground.sheets()[number];
    const GridPoint at = other.map().Locate(place);
    const GridPoint nearest{std::round(at.u), std::round(at.v)};
    // A lattice of another spacing may have a post there too, but not at the next.
    const GridPoint next = sheet.map().ToGrid(other.map().ToWorking({at.u + 1, at.v + 1}));
    if (HasSeam(other) && other.map().edges().Holds(nearest) &&
        std::hypot(at.u - nearest.u, at.v - nearest.v) < kSameCells &&
        std::hypot(next.u - post.u - 1, next.v - post.v - 1) < kSameCells)
      return other.PostAt(static_cast<int>(nearest.u), static_cast<int>(nearest.v));
  }
  return std::nullopt;
}

}  // namespace

void JoinSheets(Ground& ground) {
  for (size_t i = 0; i < ground.sheets().size(); ++i) {
    const Sheet& sheet = ground.sheets()[i];
    if (!HasSeam(sheet)) continue;
    ground.Alter(i, [&](Grid<float>& posts) {
      for (const CellBlock& edge : sheet.map().OutermostCells()) {
        edge.ForEachPost([&](int column, int row) {
          const GridPoint post{1.0 * column, 1.0 * row};
          Spill::KeepUp();
          // Where a seam ends at the terrain's edge, the corner repeats the neighbour's edge.
          const GridPoint own = sheet.map().edges().Grown(-0.5).Clamp(post);
          for (const GridPoint& source : {post, {own.u, post.v}, {post.u, own.v}}) {
            if (sheet.map().edges().Holds(source)) continue;
            if (const std::optional<float> height_m = PostAcrossSeam(ground, sheet, source)) {
              posts(column, row) = *height_m;
              return;
            }
          }
        });
      }
    });
  }
}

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
    for (const Unflipped& other : read) MarkSeamWith(other, sheet);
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
