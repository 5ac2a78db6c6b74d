#include "cull/sight/edited_lines.h"

#include <cmath>

#include "geometry/plan_line.h"
#include "terrain/world.h"

namespace ridgeline {

void ReopenEditedLines(SightBatch& batch) {
  for (const auto& [world, first, end] : batch.edited) {
    for (size_t i = first; i < end; ++i) {
      Verdict& verdict = batch.verdicts[i];
      const Bvh& areas =
          verdict == Verdict::kClear ? world->edits()->may_block : world->edits()->may_clear;
      if (verdict == Verdict::kUndecided || areas.empty()) continue;
      const Sheet& sheet = world->ground().sheets()[batch.sheet[i]];
      const double cells_per_unit = 1.0 / (1 << FractionBits(sheet.bounds()));
      // The ends were truncated to a unit, and the test of a seam looks a millimetre to each side.
      const double reach_m =
          2 * (cells_per_unit + sheet.map().rim_cells()) * sheet.map().widest_cell_m() + 0.01;
      const auto place = [&](int32_t u, int32_t v) {
        return sheet.map().ToWorking({u * cells_per_unit, v * cells_per_unit});
      };
      const PlanLine line(place(batch.from_u[i], batch.from_v[i]),
                          place(batch.to_u[i], batch.to_v[i]));
      if (line.IsBeside(areas, reach_m)) verdict = Verdict::kUndecided;
    }
  }
}

}  // namespace ridgeline
