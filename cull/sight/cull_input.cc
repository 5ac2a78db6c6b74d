#include "cull/sight/cull_input.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cull/sight/cull_input.cc"
#include <hwy/foreach_target.h>  // must come before highway.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ridgeline::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr double kFarthestHeightM = SightBatch::kFarthestHeightM;

// Converts a vector of lines at a time, for one sheet, which with kBent bends them.
template <typename Doubles, bool kBent>
class Converter {
 public:
  Converter(const Sheet& sheet, const EdgeMap& edges, const LineColumns& lines)
      : map_(sheet.map()), bounds_(sheet.bounds()), edges_(edges), lines_(lines) {}

  // Lines [begin, end), a whole number of vectors, go to batch lines from `first_line` on.
  void Convert(size_t begin, size_t end, SightBatch& batch, size_t first_line) const {
    const V units_per_cell = Splat(1 << FractionBits(bounds_));
    const V lowest = Splat(lines_.above_ground ? 0 : -kFarthestHeightM);
    const V levels_per_m = Splat(bounds_.levels_per_m());
    const V level_at_zero = Splat(lines_.above_ground ? 0 : bounds_.ToLevels(0));
    const V sag_per_m2 = Splat(lines_.curvature.Sag(1) * bounds_.levels_per_m());
    const V lift = Splat(lines_.above_ground ? 1 : 0);
    const V edge_units_per_m = Splat(edges_.layout.units_per_m());
    for (size_t i = begin; i < end; i += hn::Lanes(Doubles())) {
      const auto load = [&](std::span<const double> column) {
        return hn::LoadU(Doubles(), &column[i]);
      };
      const Pair from{load(lines_.from.x), load(lines_.from.y)};
      const Pair to{load(lines_.to.x), load(lines_.to.y)};
      const V from_z = load(lines_.from.z);
      const V to_z = load(lines_.to.z);
      const auto [start, finish, middle] =
          ToGrid({from, to, {(from.x + to.x) * Splat(0.5), (from.y + to.y) * Splat(0.5)}});
      M usable = hn::And(hn::And(IsOnSheet(start), IsOnSheet(finish)),
                         hn::And(Within(from_z, lowest, Splat(kFarthestHeightM)),
                                 Within(to_z, lowest, Splat(kFarthestHeightM))));
      const auto store = [&]<typename T>(V values, std::vector<T>& column) {
        const hn::Rebind<T, Doubles> narrow;
        hn::StoreU(hn::DemoteTo(narrow, hn::IfThenElseZero(usable, values)), narrow,
                   &column[first_line + i]);
      };
      const V squared_m2 =
          hn::MulAdd(to.x - from.x, to.x - from.x, (to.y - from.y) * (to.y - from.y));
      const V sag = squared_m2 * sag_per_m2;
      if constexpr (kBent) {
        const Bend bend =
            BendOf(start, middle, finish, squared_m2, sag, hn::Abs(to_z - from_z) * levels_per_m);
        usable = hn::And(hn::And(usable, bend.is_mild), hn::And(IsInBox(from), IsInBox(to)));
        store(bend.skew, batch.skew);
        store(bend.curl, batch.curl);
        store(bend.stray, batch.stray);
      }
      store(start.x * units_per_cell, batch.from_u);
      store(start.y * units_per_cell, batch.from_v);
      store(finish.x * units_per_cell, batch.to_u);
      store(finish.y * units_per_cell, batch.to_v);
      store(hn::MulAdd(from_z, levels_per_m, level_at_zero), batch.from_z);
      store(hn::MulAdd(to_z, levels_per_m, level_at_zero), batch.to_z);
      store(lift, batch.lift);
      store(sag, batch.sag);
      if (edges_.empty()) continue;
      store((from.x - Splat(edges_.layout.west_m)) * edge_units_per_m, batch.from_x);
      store((Splat(edges_.layout.north_m) - from.y) * edge_units_per_m, batch.from_y);
      store((to.x - Splat(edges_.layout.west_m)) * edge_units_per_m, batch.to_x);
      store((Splat(edges_.layout.north_m) - to.y) * edge_units_per_m, batch.to_y);
    }
  }

 private:
  using V = hn::Vec<Doubles>;
  using M = hn::Mask<Doubles>;
  // In the working frame, or on the grid.
  struct Pair {
    V x, y;
  };
  struct Bend {
    V skew, curl, stray;
    M is_mild;
  };

  static HWY_INLINE V Splat(double value) { return hn::Set(Doubles(), value); }
  static HWY_INLINE M Within(V value, V low, V high) {
    return hn::And(value >= low, value <= high);
  }
  HWY_INLINE M IsOnSheet(const Pair& at) const {
    return hn::And(Within(at.x, Splat(0.5), Splat(edges_of_sheet_.east)),
                   Within(at.y, Splat(0.5), Splat(edges_of_sheet_.south)));
  }
  HWY_INLINE M IsInBox(const Pair& at) const {
    const Aabb& box = map_.box();
    return hn::And(Within(at.x, Splat(box.low.x), Splat(box.high.x)),
                   Within(at.y, Splat(box.low.y), Splat(box.high.y)));
  }

  // Three at once, so that each coefficient is loaded once and the sums overlap.
  HWY_INLINE std::array<Pair, 3> ToGrid(std::array<Pair, 3> points) const {
    if constexpr (!kBent) {
      for (Pair& point : points) {
        point = {hn::MulAdd(point.x - Splat(map_.layout().west_m), Splat(columns_per_m_), Splat(1)),
                 hn::MulAdd(Splat(map_.layout().north_m) - point.y, Splat(rows_per_m_), Splat(1))};
      }
      return points;
    }
    const PolynomialMap& fit = map_.polynomials()->to_grid;
    for (Pair& point : points) {
      point = {(point.x - Splat(fit.centre[0])) * Splat(fit.per_half[0]),
               (point.y - Splat(fit.centre[1])) * Splat(fit.per_half[1])};
    }
    const PolynomialMap::Pair* next = fit.coefficients.data();
    const auto take = [&next] {
      const Pair coefficient{Splat((*next)[0]), Splat((*next)[1])};
      ++next;
      return std::array{coefficient, coefficient, coefficient};
    };
    std::array sums = take();
    for (int terms = 2; terms <= fit.degree + 1; ++terms) {
      std::array parts = take();
      for (int term = 1; term < terms; ++term) {
        const Pair coefficient = take()[0];
        for (size_t i = 0; i < 3; ++i)
          parts[i] = {hn::MulAdd(parts[i].x, points[i].x, coefficient.x),
                      hn::MulAdd(parts[i].y, points[i].x, coefficient.y)};
      }
      for (size_t i = 0; i < 3; ++i)
        sums[i] = {hn::MulAdd(sums[i].x, points[i].y, parts[i].x),
                   hn::MulAdd(sums[i].y, points[i].y, parts[i].y)};
    }
    return sums;
  }

  // The line is close to the parabola start + t · step + t · (1 − t) · bow, which the kernels
  // follow by the fraction s of its major axis.
  HWY_INLINE Bend BendOf(const Pair& start, const Pair& middle, const Pair& finish, V squared_m2,
                         V sag, V rise) const {
    const Pair step{finish.x - start.x, finish.y - start.y};
    const auto bow_of = [](V first, V half, V last) {
      return Splat(2) * ((half - first) + (half - last));
    };
    const Pair bow{bow_of(start.x, middle.x, finish.x), bow_of(start.y, middle.y, finish.y)};
    const M along_v = hn::Abs(step.x) < hn::Abs(step.y);
    const V major = hn::IfThenElse(along_v, step.y, step.x);
    const V minor = hn::IfThenElse(along_v, step.x, step.y);
    const V per_major = Splat(1) / major;
    const V skew = hn::IfThenElse(along_v, bow.y, bow.x) * per_major;
    const V curl = hn::NegMulAdd(minor, skew, hn::IfThenElse(along_v, bow.x, bow.y));
    const V turn = hn::Abs(curl) * per_major * per_major;
    const V veer = turn * (hn::Abs(major) + Splat(2));
    // In cells, from the kernels' line to the exact tester's. The parabola is out by the map's
    // twist, whose length is bounded without a root. Taking s − skew · s · (1 − s) for t is out by
    // under bow · skew / 8, and samples take the reverse step too. A strip is crossed by its chord,
    // and the tester follows chords of its own.
    const V eighth = hn::Abs(skew) * Splat(0.125);
    const V length_m = (hn::Abs(step.x) + hn::Abs(step.y)) * Splat(map_.widest_cell_m());
    const V drift = Splat(map_.twist_per_m3()) * squared_m2 * length_m +
                    Splat(2) * eighth * (hn::Abs(bow.x) + hn::Abs(bow.y)) + turn * Splat(0.25) +
                    Splat(map_.rim_cells() / 2);
    // Those steps in t also move the line's height, whose ends may be lifted by any level.
    const V stray =
        hn::MulAdd(drift, Splat(2 * bounds_.steepest_step()),
                   eighth * hn::MulAdd(hn::Abs(skew), rise + Splat(kUnknownLevel), sag + sag));
    // The kernels need it to keep on the sheet, within a cell of where they take it to be, and
    // never steeper than a diagonal. Rounding must not change its major axis.
    const Pair control{hn::MulAdd(bow.x, Splat(0.25), middle.x),
                       hn::MulAdd(bow.y, Splat(0.25), middle.y)};
    const M keeps_to_axis = hn::Abs(minor) + Splat(0x1p-10) < hn::Abs(major) * (Splat(1) - veer);
    const V worst = hn::Max(hn::Max(veer, hn::Abs(skew)), hn::Max(drift, turn * Splat(256)));
    return {skew, curl, stray,
            hn::And(hn::And(IsOnSheet(control), keeps_to_axis), worst < Splat(0.2))};
  }

  const SheetMap& map_;
  const BoundMaps& bounds_;
  const EdgeMap& edges_;
  const LineColumns& lines_;
  const GridBox edges_of_sheet_ = map_.edges();
  const double columns_per_m_ = 1 / map_.layout().spacing_x_m;
  const double rows_per_m_ = 1 / map_.layout().spacing_y_m;
};

template <bool kBent>
void ConvertAll(const Sheet& sheet, const EdgeMap& edges, const LineColumns& lines,
                SightBatch& batch, size_t first_line) {
  using Wide = hn::ScalableTag<double>;
  const size_t count = lines.from.size();
  const size_t whole = count - count % hn::Lanes(Wide());
  Converter<Wide, kBent>(sheet, edges, lines).Convert(0, whole, batch, first_line);
  Converter<hn::CappedTag<double, 1>, kBent>(sheet, edges, lines)
      .Convert(whole, count, batch, first_line);
}

}  // namespace

void ConvertLines(const Sheet& sheet, const EdgeMap& edges, const LineColumns& lines,
                  SightBatch& batch, size_t first_line) {
  (sheet.map().is_aligned() ? ConvertAll<false> : ConvertAll<true>)(sheet, edges, lines, batch,
                                                                    first_line);
}

}  // namespace ridgeline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ridgeline {

HWY_EXPORT(ConvertLines);

namespace {

void ConvertOn(const World& world, int number, const LineColumns& lines, SightBatch& batch,
               size_t first_line) {
  const Sheet& sheet = world.ground().sheets()[number];
  HWY_DYNAMIC_DISPATCH(ConvertLines)(sheet, world.edges(), lines, batch, first_line);
  std::fill_n(&batch.sheet[first_line], lines.from.size(), number);
  // The cullers know a resampled sheet's grid, but not which part of it the source files cover.
  for (size_t i = 0; !sheet.covers_all() && i < lines.from.size(); ++i) {
    if (!world.ground().Covers(lines.from[i]) || !world.ground().Covers(lines.to[i]))
      batch.Withdraw(first_line + i);
  }
}

// Each line goes to the finest sheet that can take it.
void ConvertOnSheets(const World& world, const LineColumns& lines, SightBatch& batch,
                     size_t first_line) {
  thread_local SightBatch converted;
  std::vector<uint32_t> left(lines.from.size());
  std::iota(left.begin(), left.end(), 0);
  Aabb area;
  for (const uint32_t i : left) area.Extend(lines.from[i]);
  SightBatch::ForEachColumn(
      [&](auto column) { std::fill_n(&(batch.*column)[first_line], left.size(), 0); });
  for (const int number : world.ground().SheetsNear(area)) {
    const Aabb& box = world.ground().sheets()[number].map().box();
    std::vector<uint32_t> near;
    Points from;
    Points to;
    for (const uint32_t i : left) {
      if (!box.HoldsInPlan(lines.from[i]) || !box.HoldsInPlan(lines.to[i])) continue;
      near.push_back(i);
      from.Add(lines.from[i]);
      to.Add(lines.to[i]);
    }
    converted.Resize(near.size());
    ConvertOn(world, number, {from.view(), to.view(), lines.above_ground, lines.curvature},
              converted, 0);
    SightBatch::ForEachColumn([&](auto column) {
      for (size_t i = 0; i < near.size(); ++i)
        (batch.*column)[first_line + near[i]] = (converted.*column)[i];
    });
    std::erase_if(left, [&](uint32_t i) { return batch.from_u[first_line + i] != 0; });
  }
}

}  // namespace

void AppendLines(const World& world, const LineColumns& lines, SightBatch& batch) {
  const size_t first_line = batch.size();
  batch.Resize(first_line + lines.from.size());
  if (world.ground().is_composite()) {
    ConvertOnSheets(world, lines, batch, first_line);
  } else {
    ConvertOn(world, 0, lines, batch, first_line);
  }
  if (world.is_edited()) batch.MarkEdited(world, first_line);
  const std::span options = std::span(batch.options).subspan(first_line, lines.from.size());
  const bool is_sampled = lines.options.sample_spacing_m.has_value();
  const bool wants_hits = lines.wants_hits && !is_sampled;
  std::ranges::fill(options, (lines.options.classes & SightBatch::kClassBits) |
                                 (wants_hits ? SightBatch::kWantsHit : 0));
  if (lines.wants_hits) std::fill_n(&batch.head_starts[first_line], options.size(), 0);
  if (!is_sampled) return;
  for (size_t i = 0; i < options.size(); ++i)
    options[i] |= SampleSteps(lines.from[i], lines.to[i], lines.options) << SightBatch::kStepsShift;
}

}  // namespace ridgeline
#endif
