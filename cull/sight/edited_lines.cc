#include "cull/sight/edited_lines.h"

#include <cmath>

#include "geometry/plan_line.h"
#include "terrain/world.h"

namespace ridgeline {
namespace {

// A line of a batch, back in the working frame.
class CulledLine {
 public:
  CulledLine(const World& world, const SightBatch& batch, size_t i)
      : sheet_(world.ground().sheets()[batch.sheet[i]]),
        batch_(batch),
        i_(i),
        cells_per_unit_(1.0 / (1 << FractionBits(sheet_.bounds()))),
        from_{batch.from_u[i] * cells_per_unit_, batch.from_v[i] * cells_per_unit_,
              batch.from_z[i]},
        to_{batch.to_u[i] * cells_per_unit_, batch.to_v[i] * cells_per_unit_, batch.to_z[i]} {}

  bool IsBeside(const Bvh& tree) const {
    return PlanLine(sheet_.map().ToWorking(from_), sheet_.map().ToWorking(to_))
        .IsBeside(tree, ReachM());
  }

  // It is clear, so its ends are over known ground.
  bool MayMeetAdded(const FeatureIndex& index) const {
    const BoundMaps& bounds = sheet_.bounds();
    const double m_per_level = 1 / bounds.levels_per_m();
    // It keeps within an eighth of its sag of a chord that is that much lower than its own.
    const double dip_m = batch_.sag[i_] * m_per_level / 8;
    const auto place = [&](GridPoint end) {
      const double base_m = batch_.lift[i_] != 0 ? sheet_.HeightAt(end.u, end.v) : bounds.base_m();
      return sheet_.map().ToWorking({end.u, end.v, base_m + end.z * m_per_level - dip_m});
    };
    const double error_levels = 4 * cells_per_unit_ * bounds.steepest_step() +
                                0x1p-22 * (std::abs(from_.z) + std::abs(to_.z) + batch_.sag[i_]);
    const Vector3 reach{ReachM(), ReachM(), dip_m + error_levels * m_per_level};
    const Vector3 from = place(from_);
    const Vector3 to = place(to_);
    return index.solids.MayMeet(from, to, reach, Bvh::Scope::kAdded) ||
           (index.opaque.has_added() && index.opaque.MayMeet(from, to, reach, Bvh::Scope::kAdded));
  }

 private:
  // The ends were truncated to a unit, and the test of a seam looks a millimetre to each side.
  double ReachM() const {
    return 2 * (cells_per_unit_ + sheet_.map().rim_cells()) * sheet_.map().widest_cell_m() + 0.01;
  }

  const Sheet& sheet_;
  const SightBatch& batch_;
  const size_t i_;
  const double cells_per_unit_;
  const GridPoint from_;  // with a height in levels
  const GridPoint to_;
};

}  // namespace

void ReopenEditedLines(SightBatch& batch) {
  for (const auto& [world, first, end] : batch.edited) {
    const FeatureIndex& index = world->index();
    const bool may_block = index.solids.has_added() || index.opaque.has_added();
    const bool may_clear = !index.voided.empty();
    for (size_t i = first; i < end && (may_block || may_clear); ++i) {
      Verdict& verdict = batch.verdicts[i];
      if (verdict == Verdict::kClear ? may_block && CulledLine(*world, batch, i).MayMeetAdded(index)
                                     : may_clear && verdict != Verdict::kUndecided &&
                                           CulledLine(*world, batch, i).IsBeside(index.voided))
        verdict = Verdict::kUndecided;
    }
  }
}

}  // namespace ridgeline
