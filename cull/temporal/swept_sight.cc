// Lower every height by the earth's sag over its distance from the apex. The sweep's lines are
// then straight, and none is under the flat triangle between the first and the last. That is
// nearest to the ground on its own edges or over a post, so only the posts inside it are left to
// test.
#include "cull/temporal/swept_sight.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "terrain/ground/ground.h"

namespace ridgeline {
namespace {

// One of the sweep's two long edges, by cells from the apex along the major axis.
struct Edge {
  double across_per_cell;
  double rise_m_per_cell;  // of lowered heights
};

struct SweepOnGrid {
  GridPoint apex, first, last;
};

// Where the sheet bends lines, an edge may be `slack_` cells from where it is taken to be.
template <bool kAlongU>
class PostScan {
 public:
  PostScan(const Sheet& sheet, const SweptSight& working, const SweepOnGrid& swept,
           Curvature curvature)
      : sheet_(sheet), swept_(swept), step_(Along(swept.first) > Along(swept.apex) ? 1 : -1) {
    const SheetMap& map = sheet.map();
    const Vector3& spacing_m = map.least_spacing_m();
    const GridPoint sags{curvature.Sag(spacing_m.x * spacing_m.x),
                         curvature.Sag(spacing_m.y * spacing_m.y)};
    sag_along_m_ = Along(sags);
    sag_across_m_ = Across(sags);
    low_ = EdgeTo(swept.first, LineBetween(working.apex, working.first, curvature).sag_m);
    high_ = EdgeTo(swept.last, LineBetween(working.apex, working.last, curvature).sag_m);
    if (high_.across_per_cell < low_.across_per_cell) std::swap(low_, high_);
    if (map.is_aligned()) return;
    // Bowing along the major axis moves an edge across too, by up to its slope, which is under 2.
    slack_ = 3 * map.BowOver(PlanLength(working.first - working.apex) +
                             PlanLength(working.last - working.first)) +
             map.rim_cells();
    spare_m_ = kTouchDepthM +
               slack_ * std::max(std::abs(low_.rise_m_per_cell), std::abs(high_.rise_m_per_cell));
  }

  bool AllAreUnder() const {
    constexpr int kSpan = BoundMaps::kFineSpanCells;
    const double start = step_ * Along(swept_.apex);
    // The path's middle names its cell, where an end on the cell's edge may be rounded past it.
    const auto last = static_cast<int>(
        std::floor(step_ * std::midpoint(Along(swept_.first), Along(swept_.last))));
    if (slack_ > kMaxSlackCells) return false;
    for (auto first = static_cast<int>(std::floor(start)) + 1; first <= last; first += kSpan) {
      const int end = std::min(first + kSpan - 1, last);
      if (PassesOverWindow(first - start, end - start, std::min(step_ * first, step_ * end))) {
        continue;
      }
      for (int line = first; line <= end; ++line) {
        if (!PassesOverPosts(line - start, step_ * line)) return false;
      }
    }
    return true;
  }

 private:
  static constexpr double kMaxSlackCells = 0.25;

  static double Along(const GridPoint& point) { return kAlongU ? point.u : point.v; }
  static double Across(const GridPoint& point) { return kAlongU ? point.v : point.u; }
  // For a coordinate, which is positive. A post just at it is on an edge, and so is tested already.
  static int PostAfter(double across) { return static_cast<int>(across) + 1; }

  double Sag(double along, double across) const {
    return sag_along_m_ * along * along + sag_across_m_ * across * across;
  }

  Edge EdgeTo(const GridPoint& end, double sag_m) const {
    const double along = std::abs(Along(end) - Along(swept_.apex));
    const double across = Across(end) - Across(swept_.apex);
    return {across / along, (end.z - sag_m - swept_.apex.z) / along};
  }

  bool PassesOverWindow(double near, double far, int least_line) const {
    const auto least = [&](double per_cell) { return std::min(near * per_cell, far * per_cell); };
    const int first = PostAfter(Across(swept_.apex) + least(low_.across_per_cell) - slack_);
    const auto last =
        static_cast<int>(Across(swept_.apex) - least(-high_.across_per_cell) + slack_);
    if (last < first) return true;
    const BoundMaps& bounds = sheet_.bounds();
    const uint16_t ceiling =
        bounds.fine().At(kAlongU ? least_line : first, kAlongU ? first : least_line).ceiling;
    const double nearest_across = std::max(
        {near * low_.across_per_cell - slack_, -near * high_.across_per_cell - slack_, 0.0});
    const double lowest_m = swept_.apex.z - spare_m_ + Sag(near, nearest_across) +
                            least(std::min(low_.rise_m_per_cell, high_.rise_m_per_cell));
    return last - first <= BoundMaps::kFineSpanCells && ceiling != kUnknownLevel &&
           bounds.ToLevels(lowest_m) > ceiling + 1.0;
  }

  bool PassesOverPosts(double along, int line) const {
    const double from = Across(swept_.apex) + along * low_.across_per_cell;
    const double to = Across(swept_.apex) + along * high_.across_per_cell;
    // The post may be nearer the lower edge than it seems.
    const double gain_m_per_cell = high_.rise_m_per_cell - low_.rise_m_per_cell;
    const double shift = std::copysign(2 * slack_, -gain_m_per_cell);
    for (int post = PostAfter(from - slack_); post < to + slack_; ++post) {
      const double share = std::clamp((post + shift - from) / (to - from), 0.0, 1.0);
      const double rise_m_per_cell = low_.rise_m_per_cell + share * gain_m_per_cell;
      const double post_m = sheet_.PostAt(kAlongU ? line : post, kAlongU ? post : line) + spare_m_;
      if (!(post_m - Sag(along, post - Across(swept_.apex)) <=
            swept_.apex.z + along * rise_m_per_cell)) {
        return false;
      }
    }
    return true;
  }

  const Sheet& sheet_;
  const SweepOnGrid& swept_;
  const int step_;  // from the apex towards the path
  double sag_along_m_;
  double sag_across_m_;
  Edge low_;
  Edge high_;
  double slack_ = 0;
  double spare_m_ = 0;
};

// The sweep is within half its path of its middle line.
bool MayMeet(const Bvh& tree, const SweptSight& swept, Curvature curvature) {
  if (tree.empty()) return false;
  const Vector3 middle = Between(swept.first, swept.last, 0.5);
  const Vector3 first = swept.first - swept.apex;
  const Vector3 last = swept.last - swept.apex;
  const double sag_m = curvature.Sag(std::max(PlanDot(first, first), PlanDot(last, last)));
  const Vector3 half = swept.last - middle;
  return tree.MayMeet(swept.apex, middle,
                      {std::abs(half.x), std::abs(half.y), std::abs(half.z) + sag_m / 4});
}

}  // namespace

bool IsClearInside(const World& world, const SweptSight& swept, Curvature curvature,
                   const AllowedProofs& proofs) {
  if (!proofs.swept_lines) return false;
  const GroundPoint under_apex = world.ground().Find(swept.apex);
  if (under_apex.sheet == GroundPoint::kOffTerrain) return false;
  // A culler proves a line clear only on one sheet, and well away from any other.
  const Sheet& sheet = world.ground().sheets()[under_apex.sheet];
  const SheetMap& map = sheet.map();
  const SweepOnGrid on_grid{{under_apex.at.u, under_apex.at.v, swept.apex.z},
                            map.Locate(swept.first),
                            map.Locate(swept.last)};
  if (!sheet.Spans(on_grid.first) || !sheet.Spans(on_grid.last)) return false;
  const Vector3 cell_m{map.layout().spacing_x_m, map.layout().spacing_y_m};
  // Lowering bends the ground's triangles and the path. The touching rule must cover that.
  if (curvature.Sag(PlanDot(cell_m, cell_m)) > kTouchDepthM) return false;
  // Any nearer, and the path might not be all on one side of the apex.
  constexpr double kMinCells = 2;
  const double columns = std::abs(on_grid.first.u - on_grid.apex.u);
  const double rows = std::abs(on_grid.first.v - on_grid.apex.v);
  if (std::max(columns, rows) < kMinCells) return false;

  const FeatureIndex& index = world.index();
  const auto may_meet = [&](const Bvh& tree) { return MayMeet(tree, swept, curvature); };
  if (may_meet(index.solids) || may_meet(index.opaque) ||
      (proofs.may_obscure && (may_meet(index.foliage) || may_meet(index.glass)))) {
    return false;
  }
  return columns >= rows ? PostScan<true>(sheet, swept, on_grid, curvature).AllAreUnder()
                         : PostScan<false>(sheet, swept, on_grid, curvature).AllAreUnder();
}

}  // namespace ridgeline
