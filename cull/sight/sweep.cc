// Heights here count from the eye, less the sag at their distance, which makes every line straight.
// The ground is raised by the margin and lowered by the depth that a line may touch it, so a line
// is clear if it passes over every crest, and blocked if it passes twice the margin under one.
#include "cull/sight/sweep.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>

#include "cull/sight/skyline.h"
#include "geometry/interval.h"
#include "geometry/plan.h"
#include "terrain/sight_line.h"

namespace ridgeline {
namespace {

constexpr double kPatchCells = 8;
constexpr double kSectorsInACell = 1.5;  // at the far end
constexpr size_t kCellsInAWedge = size_t{1} << 19;
// A ground cell costs about a tenth of a line.
constexpr double kMostGroundCellsInACell = 9;
constexpr int64_t kMostPostsInAPatch = 4096;
constexpr size_t kPatchesInARun = 7;
// Nothing that is nearer than this to a line's end can matter.
constexpr double kHairM = 1e-7;

// Covers rounding, the bulge that the sag gives a triangle, and on a bent sheet how far its edges
// and the exact tester's chords can each be from straight.
double SweepMargin(const Sheet& sheet, Curvature curvature) {
  const SheetMap& map = sheet.map();
  const double cell_m = map.widest_cell_m();
  const double stray_cells = map.is_aligned() ? 0 : 2 * map.rim_cells() + map.BowOver(2 * cell_m);
  const BoundMaps& bounds = sheet.bounds();
  return 1e-4 + curvature.Sag(cell_m * cell_m) +
         2 * stray_cells * (bounds.steepest_step() + 1) / bounds.levels_per_m();
}

// Whether each cell's centre is a post of whole ground.
bool AreOnPosts(const Ground& ground, const CellGrid& grid) {
  const Sheet& sheet = ground.sheets()[0];
  const PostLayout& posts = sheet.map().layout();
  const auto is_post = [&](const Vector3& centre) {
    const GridPoint at = sheet.map().ToGrid(centre);
    return sheet.Spans(at) &&
           std::abs(std::remainder(at.u, 1)) + std::abs(std::remainder(at.v, 1)) < 1e-9;
  };
  return !ground.is_composite() && ground.is_whole() && sheet.covers_all() &&
         sheet.map().is_aligned() && grid.cells.spacing_x_m == posts.spacing_x_m &&
         grid.cells.spacing_y_m == posts.spacing_y_m && is_post(grid.CentreOf(0, 0)) &&
         is_post(grid.CentreOf(grid.columns - 1, grid.rows - 1));
}

// +∞ if any of the posts is in doubt.
double CeilingOver(const BoundMaps& bounds, const WindowMap& windows, const CellBlock& block) {
  const int stride = 1 << windows.stride_bits;
  const int reach = windows.span_cells + stride;
  uint16_t level = 0;
  for (int row = block.first[1] & -stride; row <= block.last[1]; row += reach) {
    for (int column = block.first[0] & -stride; column <= block.last[0]; column += reach)
      level = std::max(level, windows.At(column, row).ceiling);
  }
  return level == kUnknownLevel ? HUGE_VAL
                                : bounds.base_m() + (level + 0.5) / bounds.levels_per_m();
}

}  // namespace

// In its own frame, x runs along its axis from the eye and y across it. It owns the cells with
// y / x from `first_` up to `last_`, and takes their rows in bands.
class ViewSweep::Wedge {
 public:
  Wedge(ViewSweep& sweep, size_t number)
      : sweep_(sweep),
        lines_(sweep.lines_),
        along_(sweep.axes_[number % 4]),
        across_(sweep.axes_[(number + 1) % 4]),
        first_(Side(number / 4)),
        last_(Side(number / 4 + 1)),
        sectors_(std::clamp(static_cast<int>((last_ - first_) * kSectorsInACell *
                                             along_.offsets_m.back() / across_.step_m),
                            64, 1 << 15)),
        sectors_per_unit_(sectors_ / (last_ - first_)),
        skyline_(sectors_) {}

  void Run() {
    const std::vector<double>& rows = along_.offsets_m;
    const size_t depth = CellsInAPatch(along_);
    band_.end = std::ranges::upper_bound(rows, 0.0) - rows.begin();
    for (double near_m = 0; band_.end < rows.size();) {
      band_ = {band_.end, std::min(band_.end + depth, rows.size())};
      const double far_m = std::min(rows[band_.end - 1] + along_.step_m / 2, rows.back());
      due_.resize(band_.end - band_.begin + 1);
      Survey(near_m, far_m);
      for (size_t row = band_.begin; row < band_.end; ++row) {
        Draw(due_[row - band_.begin]);
        for (const Span& columns : open_) Judge(row, columns);
      }
      Draw(due_.back());
      near_m = far_m;
    }
  }

 private:
  struct Span {
    size_t begin = 0;
    size_t end = 0;
  };
  // Crests that begin before a row of cells, and those that end by it.
  struct Due {
    std::vector<Crest> begun;
    std::vector<Crest> ended;
  };
  // Patches side by side on one sheet, whose posts are read together.
  struct Strip {
    const Sheet* sheet = nullptr;  // if one holds it all
    Aabb box;
    bool is_doubted = false;
    bool is_hidden = false;
  };
  // A bit for each cell of a row, for each of its triangles.
  struct Facing {
    uint64_t known = 0;
    uint64_t north_east = 0;
    uint64_t south_west = 0;
  };

  double Side(size_t i) const {
    return 2.0 * static_cast<double>(i) / static_cast<double>(sweep_.wedges_in_a_face_) - 1;
  }
  size_t CellsInAPatch(const Axis& axis) const {
    return static_cast<size_t>(std::max(std::round(sweep_.patch_m_ / axis.step_m), 1.0));
  }
  double PositionOf(double slope) const { return (slope - first_) * sectors_per_unit_; }
  Vector3 ToWorking(double x, double y) const {
    return lines_.eye + x * along_.direction + y * across_.direction;
  }
  Vector3 Turned(const Vector3& offset) const {
    return {PlanDot(offset, along_.direction), PlanDot(offset, across_.direction)};
  }
  // Each edge that meets the box has both its triangles among them.
  CellBlock CellsUnder(const Sheet& sheet, const Aabb& box) const {
    const Aabb area =
        AabbOf({{ToWorking(box.low.x, box.low.y), ToWorking(box.high.x, box.high.y)}});
    return sheet.map().CellsUnder(area.GrownInPlan(1e-3 * sheet.map().least_cell_m()));
  }
  Interval PositionsOf(const Aabb& box) const {
    const double near_m = std::max(box.low.x, kHairM);
    return {PositionOf(box.low.y / (box.low.y < 0 ? near_m : box.high.x)),
            PositionOf(box.high.y / (box.high.y > 0 ? near_m : box.high.x))};
  }

  // Finds which of the band's columns are not hidden whole, and the crests under them.
  void Survey(double near_m, double far_m) {
    const std::vector<double>& columns = across_.offsets_m;
    const double chord_m =
        std::sqrt(std::max(lines_.radius_m * lines_.radius_m - near_m * near_m, 0.0));
    const double least_m = std::max(std::min(first_ * near_m, first_ * far_m), -chord_m);
    const double most_m = std::min(std::max(last_ * near_m, last_ * far_m), chord_m);
    const size_t first =
        std::ranges::lower_bound(columns.begin(), columns.end() - 1, least_m - across_.step_m) -
        columns.begin();
    const size_t end =
        std::ranges::upper_bound(columns.begin() + 1, columns.end(), most_m + across_.step_m) -
        columns.begin();
    const size_t width = CellsInAPatch(across_);
    open_.clear();
    for (Span run{0, first}; run.end < end;) {
      run = {run.end, std::min(run.end + kPatchesInARun * width, end)};
      Strip strip;
      const bool is_hidden = Look(BoxOf(run, near_m, far_m), &BoundMaps::coarse).is_hidden;
      for (Span patch{0, run.begin}; !is_hidden && patch.end < run.end;) {
        patch = {patch.end, std::min(patch.end + width, run.end)};
        Open(patch, Look(BoxOf(patch, near_m, far_m), &BoundMaps::fine), strip);
      }
      FindCrests(strip);
    }
  }

  // No line leaves the box round the eye and the cells.
  Aabb BoxOf(const Span& span, double near_m, double far_m) const {
    const std::vector<double>& columns = across_.offsets_m;
    const double half_m = across_.step_m / 2;
    return {
        {near_m, span.begin == 0 ? std::min(columns.front(), 0.0) : columns[span.begin] - half_m},
        {far_m, span.end == columns.size() ? std::max(columns.back(), 0.0)
                                           : columns[span.end - 1] + half_m}};
  }

  Strip Look(const Aabb& box, const WindowMap& (BoundMaps::*windows)() const) {
    const Ground& ground = sweep_.ground_;
    const int number =
        !ground.is_composite()
            ? 0
            : ground.Find(ToWorking((box.low.x + box.high.x) / 2, (box.low.y + box.high.y) / 2))
                  .sheet;
    const Sheet& sheet = ground.sheets()[std::max(number, 0)];
    const CellBlock block = CellsUnder(sheet, box);
    if (number < 0 || block.empty() || block.posts() > kMostPostsInAPatch ||
        std::min(block.first[0], block.first[1]) < 1 || block.last[0] >= sheet.columns() ||
        block.last[1] >= sheet.rows())
      return {nullptr, box};
    const double ceiling_m = CeilingOver(sheet.bounds(), (sheet.bounds().*windows)(), block);
    const double aside_m = std::max({box.low.y, -box.high.y, 0.0});
    const double rise_m = ceiling_m + std::max(lines_.target_height_m, sweep_.margin_m_) -
                          lines_.eye.z -
                          lines_.curvature.Sag(box.low.x * box.low.x + aside_m * aside_m);
    const auto [begin, end] = PositionsOf(box);
    // Some cells of a sheet with a ragged edge may be off the terrain, and so not blocked.
    return {&sheet, box, ceiling_m == HUGE_VAL,
            sheet.covers_all() &&
                skyline_.HidesAll(begin, end, rise_m / (rise_m > 0 ? box.low.x : box.high.x))};
  }

  void Open(const Span& columns, const Strip& patch, Strip& strip) {
    if (patch.is_hidden) return FindCrests(std::exchange(strip, {}));
    if (open_.empty() || open_.back().end != columns.begin) open_.push_back(columns);
    open_.back().end = columns.end;
    if (patch.sheet == nullptr) Blind(patch.box);
    if (patch.sheet != strip.sheet) FindCrests(std::exchange(strip, patch));
    strip.box.high = patch.box.high;
    strip.is_doubted = strip.is_doubted || patch.is_doubted;
  }

  void FindCrests(const Strip& strip) {
    constexpr int kWidest = 63;
    if (strip.sheet == nullptr) return;
    const CellBlock block = CellsUnder(*strip.sheet, strip.box);
    for (int first = block.first[0];; first += kWidest - 1) {
      const int last = std::min(first + kWidest - 1, block.last[0]);
      FindCrests(strip, {{first, block.first[1]}, {last, block.last[1]}});
      if (last == block.last[0]) return;
    }
  }

  void FindCrests(const Strip& strip, const CellBlock& block) {
    const int cells = block.last[0] - block.first[0] + 1;
    ReadPosts(strip, block);
    Facing above;
    for (int north = 0, row = block.first[1]; row <= block.last[1]; ++row, north += cells + 1) {
      const int south = north + cells + 1;
      const Facing own = Face(north, cells, strip.is_doubted);
      // Each edge is given with the first of its triangles on its left.
      const auto add = [&](uint64_t known, uint64_t left, uint64_t right, int from, int to) {
        for (uint64_t bits = known & (left ^ right); bits != 0; bits &= bits - 1) {
          const int i = std::countr_zero(bits);
          if (((left >> i & 1) != 0) == (PlanCross(Post(from + i), Post(to + i)) > 0))
            AddCrest(Post(from + i), Post(to + i));
        }
      };
      add(above.known & own.known, above.south_west, own.north_east, north, north + 1);
      add(own.known, own.north_east, own.south_west, north, south + 1);
      add(own.known & own.known >> 1, own.north_east, own.south_west >> 1, south + 1, north + 1);
      for (uint64_t bits = ~own.known & ((uint64_t{1} << cells) - 1); bits != 0; bits &= bits - 1) {
        const int i = std::countr_zero(bits);
        Blind(
            AabbOf({{Post(north + i), Post(north + i + 1), Post(south + i), Post(south + i + 1)}}));
      }
      above = own;
    }
  }

  // One that is in doubt has no height.
  void ReadPosts(const Strip& strip, const CellBlock& block) {
    const Sheet& sheet = *strip.sheet;
    if (std::ssize(zs_) < block.posts()) {
      for (std::vector<double>* column : {&xs_, &ys_, &zs_}) column->resize(block.posts());
    }
    sheet.ReadPosts(block, zs_.data());
    const double lift_m = sweep_.margin_m_ - kTouchDepthM - lines_.eye.z;
    const auto place = [&, curvature = lines_.curvature](auto place_of) {
      size_t post = 0;
      block.ForEachPost([&](int column, int row) {
        const Vector3 at = place_of(column, row);
        xs_[post] = at.x;
        ys_[post] = at.y;
        zs_[post] = zs_[post] + lift_m - curvature.Sag(PlanDot(at, at));
        ++post;
      });
    };
    const SheetMap& map = sheet.map();
    if (map.is_aligned()) {
      const Vector3 origin = Turned(map.ToWorking({}) - lines_.eye);
      const Vector3 east = Turned({map.layout().spacing_x_m, 0});
      const Vector3 south = Turned({0, -map.layout().spacing_y_m});
      place([=](double column, double row) { return origin + row * south + column * east; });
    } else {
      place([&](double column, double row) {
        return Turned(map.ToWorking({column, row}) - lines_.eye);
      });
    }
    if (!strip.is_doubted) return;
    size_t post = 0;
    block.ForEachPost([&](int column, int row) {
      if (sheet.bounds().posts()(column, row) >= sheet.bounds().doubt_bits()) zs_[post] = NAN;
      ++post;
    });
  }

  Vector3 Post(int number) const { return {xs_[number], ys_[number], zs_[number]}; }

  // Each cell's bit is picked by a sign, in a form that the compiler can vectorise.
  Facing Face(int north, int cells, bool is_doubted) const {
    static constexpr auto kBits = [] {
      std::array<uint64_t, 64> bits{};
      for (size_t i = 0; i < bits.size(); ++i) bits[i] = uint64_t{1} << i;
      return bits;
    }();
    const auto if_negative = [](double value) { return -(std::bit_cast<uint64_t>(value) >> 63); };
    const int south = north + cells + 1;
    Facing facing{(uint64_t{1} << cells) - 1};
    for (int i = 0; i < cells; ++i) {
      const Vector3 normal = Cross(Post(north + i), Post(south + i + 1));
      facing.north_east |= kBits[i] & if_negative(Dot(normal, Post(north + i + 1)));
      facing.south_west |= kBits[i] & if_negative(Dot(normal, Post(south + i)));
    }
    facing.south_west = ~facing.south_west;
    for (int i = 0; is_doubted && i < cells; ++i) {
      if (std::isnan(zs_[north + i] + zs_[north + i + 1] + zs_[south + i] + zs_[south + i + 1]))
        facing.known &= ~kBits[i];
    }
    return facing;
  }

  void AddCrest(Vector3 a, Vector3 b) {
    // It is cut a little outside the wedge, so that it still spans the outermost sectors.
    for (const Vector3& inward : {Vector3{1e-6 - first_, 1}, Vector3{1e-6 + last_, -1}}) {
      const double a_in = PlanDot(inward, a);
      const double b_in = PlanDot(inward, b);
      if (a_in < 0 && b_in < 0) return;
      if (a_in < 0 || b_in < 0) (a_in < 0 ? a : b) = Between(a, b, a_in / (a_in - b_in));
    }
    const auto [near_m, far_m] = std::minmax({a.x, b.x});
    // The eye is above such an edge, which is all in one direction from it.
    if (near_m < kHairM) return;
    if (a.y * b.x > b.y * a.x) std::swap(a, b);
    const double per_a = 1 / a.x;
    const double per_b = 1 / b.x;
    const double begin = PositionOf(a.y * per_a);
    // One that points at the eye is given a width that is too small to matter.
    const double end = std::max(begin + 1e-9, PositionOf(b.y * per_b));
    const Crest crest{begin,
                      end,
                      a.z * per_a,
                      (b.z * per_b - a.z * per_a) / (end - begin),
                      2 * sweep_.margin_m_ * std::max(per_a, per_b),
                      far_m - kHairM};
    due_[std::min(RowsBefore(near_m + kHairM), due_.size() - 1)].begun.push_back(crest);
    if (const size_t rows = RowsBefore(crest.far_m); rows < due_.size())
      due_[rows].ended.push_back(crest);
  }

  // Nothing is known of the ground there, so no line that comes to it is clear.
  void Blind(const Aabb& area) {
    const Aabb box = area.GrownInPlan(1e-3 * across_.step_m);
    if (box.high.x < kHairM) return;
    const auto [begin, end] = PositionsOf(box);
    if (end < 0 || begin > sectors_) return;
    due_[std::min(RowsBefore(box.low.x), due_.size() - 1)].begun.push_back(
        {begin, end, HUGE_VAL, 0, 0, HUGE_VAL});
  }

  // How many of the band's, and of those that follow it, are nearer.
  size_t RowsBefore(double x) const {
    const double rows = (x - along_.offsets_m[band_.begin]) / along_.step_m;
    return rows > 0 ? static_cast<size_t>(rows) + 1 : 0;
  }

  void Draw(Due& due) {
    for (const Crest& crest : due.ended) skyline_.RaiseFloor(crest);
    for (const Crest& crest : due.begun) skyline_.List(crest);
    due.ended.clear();
    due.begun.clear();
  }

  void ReadTargets(size_t row, const Span& columns) {
    const Ground& ground = sweep_.ground_;
    const double x = along_.offsets_m[row];
    if (heights_m_.size() < columns.end - columns.begin)
      heights_m_.resize(columns.end - columns.begin);
    if (!sweep_.are_on_posts_) {
      for (size_t i = columns.begin; i < columns.end; ++i)
        heights_m_[i - columns.begin] = ground.HeightAt(ToWorking(x, across_.offsets_m[i]));
      return;
    }
    const Sheet& sheet = ground.sheets()[0];
    const GridPoint first = sheet.map().ToGrid(ToWorking(x, across_.offsets_m[columns.begin]));
    const auto u = static_cast<int>(std::lround(first.u));
    const auto v = static_cast<int>(std::lround(first.v));
    const auto east = static_cast<int>(across_.direction.x);
    const auto north = static_cast<int>(across_.direction.y);
    for (int i = 0; i < static_cast<int>(columns.end - columns.begin); ++i)
      heights_m_[i] = sheet.PostAt(u + i * east, v - i * north);
  }

  void Judge(size_t row, Span columns) {
    const double x = along_.offsets_m[row];
    const double* const offsets_m = across_.offsets_m.data();
    while (columns.begin < columns.end && offsets_m[columns.begin] < first_ * x) ++columns.begin;
    while (columns.begin < columns.end && offsets_m[columns.end - 1] >= last_ * x) --columns.end;
    if (columns.begin == columns.end) return;
    ReadTargets(row, columns);
    const size_t count = columns.end - columns.begin;
    const double* const ys = offsets_m + columns.begin;
    double* const climbs = heights_m_.data();
    const double per_x = 1 / x;
    const Curvature curvature = lines_.curvature;
    const double lift_m = lines_.target_height_m - lines_.eye.z - curvature.Sag(x * x);
    for (size_t i = 0; i < count; ++i)
      climbs[i] = per_x * (climbs[i] + lift_m - curvature.Sag(ys[i] * ys[i]));
    const bool is_above_margin = lines_.target_height_m >= sweep_.margin_m_ - kTouchDepthM;
    const ptrdiff_t stride = across_.stride;
    const double origin = PositionOf(0);
    const double sectors_per_m = sectors_per_unit_ * per_x;
    Verdict* const verdicts = sweep_.verdicts_.values().data() + along_.first +
                              static_cast<ptrdiff_t>(row) * along_.stride + across_.first +
                              static_cast<ptrdiff_t>(columns.begin) * stride;
    for (size_t i = 0; i < count; ++i) {
      const Verdict verdict = skyline_.Judge(origin + ys[i] * sectors_per_m, climbs[i], x);
      if (verdict != Verdict::kBlocked)
        verdicts[static_cast<ptrdiff_t>(i) * stride] =
            is_above_margin ? verdict : Verdict::kUndecided;
    }
  }

  ViewSweep& sweep_;
  const Lines lines_;
  const Axis& along_;
  const Axis& across_;
  const double first_;
  const double last_;
  const int sectors_;
  const double sectors_per_unit_;
  Skyline skyline_;

  Span band_;
  std::vector<Due> due_;  // before each of the band's rows, and after the last
  std::vector<Span> open_;
  std::vector<double> heights_m_;     // under some cells of a row
  std::vector<double> xs_, ys_, zs_;  // of a block's posts, row by row
};

std::unique_ptr<ViewSweep> ViewSweep::Create(const Ground& ground, const Lines& lines) {
  const CellGrid& grid = lines.grid;
  const Aabb area =
      AabbOf({{lines.eye, grid.CentreOf(0, 0), grid.CentreOf(grid.columns - 1, grid.rows - 1)}});
  const PostLayout posts = ground.LayoutOver(area);
  double margin_m = 0;
  for (const int sheet : ground.SheetsNear(area))
    margin_m = std::max(margin_m, SweepMargin(ground.sheets()[sheet], lines.curvature));
  const bool is_above = lines.eye.z - ground.HeightAt(lines.eye) > margin_m - kTouchDepthM + 1e-4;
  if (!is_above || grid.cells.spacing_x_m * grid.cells.spacing_y_m >
                       kMostGroundCellsInACell * posts.spacing_x_m * posts.spacing_y_m)
    return nullptr;
  return std::unique_ptr<ViewSweep>(new ViewSweep(
      ground, lines, kPatchCells * std::min(posts.spacing_x_m, posts.spacing_y_m), margin_m));
}

// Cells begin as blocked, so that those of a hidden patch cost nothing.
ViewSweep::ViewSweep(const Ground& ground, const Lines& lines, double patch_m, double margin_m)
    : ground_(ground),
      lines_(lines),
      patch_m_(patch_m),
      margin_m_(margin_m),
      are_on_posts_(AreOnPosts(ground, lines.grid)),
      wedges_in_a_face_(1 + lines.grid.size() / 4 / kCellsInAWedge),
      verdicts_(lines.grid.columns, lines.grid.rows, Verdict::kBlocked) {
  const CellGrid& grid = lines.grid;
  Axis east{{1, 0}, grid.cells.spacing_x_m, 0, 1};
  Axis south{{0, -1}, grid.cells.spacing_y_m, 0, grid.columns};
  for (int i = 0; i < grid.columns; ++i)
    east.offsets_m.push_back(grid.CentreOf(i, 0).x - lines.eye.x);
  for (int i = 0; i < grid.rows; ++i)
    south.offsets_m.push_back(lines.eye.y - grid.CentreOf(0, i).y);
  const auto reverse = [](Axis axis) {
    std::ranges::reverse(axis.offsets_m);
    for (double& offset_m : axis.offsets_m) offset_m = -offset_m;
    return Axis{-1 * axis.direction, axis.step_m, (std::ssize(axis.offsets_m) - 1) * axis.stride,
                -axis.stride, std::move(axis.offsets_m)};
  };
  axes_ = {east, reverse(south), reverse(east), south};
  // A cell right under the eye is in no wedge.
  verdicts_(std::clamp(grid.ColumnOf(lines.eye), 0, grid.columns - 1),
            std::clamp(grid.RowOf(lines.eye), 0, grid.rows - 1)) = Verdict::kUndecided;
}

void ViewSweep::Run(size_t wedge) { Wedge(*this, wedge).Run(); }

}  // namespace ridgeline
