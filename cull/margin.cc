#include "cull/margin.h"

#include <algorithm>
#include <cmath>

#include "cull/sight/sight_batch.h"
#include "terrain/sight_line.h"

namespace ridgeline {

namespace {

// Below, e = 2^-23 is the relative error of one float operation in any rounding mode. GLSL allows
// that for +, − and ×, and 2.5 e for division; IEEE arithmetic is within half of it.
CullMargin::OverGround MarginOn(const Sheet& sheet, const EdgeMap& edges) {
  const BoundMaps& bounds = sheet.bounds();
  // A kernel's position is a whole post, plus an offset of at most length + 2 cells. The offset
  // takes two conversions, a division, a product and three sums, which is under 9 e.
  constexpr double kDriftPerCell = 16 * 0x1p-23;
  // Fixed point truncates each end by under one unit on each axis.
  const double truncation_cells = std::ldexp(1.0, -FractionBits(bounds));
  // A drift of one cell on both axes changes the ground's height by at most two steps.
  const double levels_per_drift = 2 * bounds.steepest_step();

  // The line's height is a quadratic whose coefficients and argument take under 12 e each from
  // their conversions and divisions, and whose evaluation adds 4 e; the ground's takes under 8 e.
  // A crossing is misplaced by a few e of a cell, which is more of a line that is shorter than one.
  constexpr double kErrorPerLevel = 32 * 0x1p-23;
  // An exact level differs from its post only as the post was rounded to a float.
  const double tallest_m = std::fmax(std::fmax(-sheet.lowest_m(), sheet.highest_m()), 0);
  const double rounding_levels =
      bounds.is_exact() && !bounds.is_patched() ? 0x1p-23 * tallest_m * bounds.levels_per_m() : 0.5;
  // Among solids, heights are moved to the edge map's own zero.
  const double shift_levels =
      edges.empty() ? 0 : 4 * 0x1p-23 * std::abs(bounds.ToLevels(edges.layout.base_m));
  // Only a proof of "blocked" needs this; one margin for both is simpler and costs next to nothing.
  const double touch_levels = kTouchDepthM * bounds.levels_per_m();

  // Kernels test where the line crosses triangle edges, at most 1 / length apart in t. Between two
  // such points the curved line dips under its chord by at most sag / (4 · length²).
  constexpr double kDipPerSag = 0.25;

  // Counted twice: for the ground under the line, and for the ground that lifts its ends.
  const double sample_levels = rounding_levels + kErrorPerLevel * bounds.doubt_bits() +
                               levels_per_drift * (truncation_cells + 2 * kDriftPerCell);

  return {.fixed = static_cast<float>(2 * sample_levels + touch_levels + shift_levels),
          .per_cell = static_cast<float>(levels_per_drift * kDriftPerCell),
          .per_level = kErrorPerLevel,
          .per_sag = kDipPerSag};
}

}  // namespace

CullMargin CullMargin::For(const World& world) {
  CullMargin margin;
  // A spot check finds a line's ends from its grid coordinates, which must therefore do as well.
  double unit_m = 0;
  for (const Sheet& sheet : world.ground().sheets()) {
    margin.sheets.push_back(MarginOn(sheet, world.edges()));
    unit_m = std::max(unit_m,
                      sheet.map().widest_cell_m() * std::ldexp(1.0, -FractionBits(sheet.bounds())));
  }
  // Against an edge, the line's ends are truncated, and so are the edge's, to half a step on each
  // axis. A pane is a little way from its edge. Projecting on the line takes under 16 e of the
  // distance from its start, which is at most the line's length and the 6 cells to an edge's end.
  const EdgeMap::Layout& layout = world.edges().layout;
  constexpr double kEdgeDriftPerCell = 24 * 0x1p-23;
  margin.edge_fixed = static_cast<float>(
      1.5 * std::ldexp(1.0, -layout.cell_bits) + 0.75 / EdgeMap::kStepsPerCell +
      (std::hypot(EdgeMap::kPaneDepthM, EdgeMap::kPaneTrimM) + unit_m) / layout.cell_m +
      6 * kEdgeDriftPerCell);
  margin.edge_per_cell = kEdgeDriftPerCell;
  return margin;
}

}  // namespace ridgeline
