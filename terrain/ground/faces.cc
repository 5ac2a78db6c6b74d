#include "terrain/ground/faces.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace ridgeline {
namespace {

// What is left of a cut along a face's own edge.
constexpr double kSliverM2 = 1e-9;

// The level that bounds a block's posts, or kUnknownLevel if that takes more than one look.
uint16_t CeilingOver(const Sheet& sheet, const CellBlock& block) {
  const BoundMaps& bounds = sheet.bounds();
  if (block.span() > bounds.coarse().span_cells) return kUnknownLevel;
  const WindowMap& windows =
      block.span() > bounds.fine().span_cells ? bounds.coarse() : bounds.fine();
  return windows.At(block.first[0], block.first[1]).ceiling;
}

class FaceWalk {
 public:
  FaceWalk(const Ground& ground, const Aabb& area, const Vector3& origin, RankBox rank,
           absl::FunctionRef<void(const GroundFace&)> visit)
      : area_{area.low + origin, area.high + origin},
        origin_(origin),
        rank_(rank),
        visit_(visit),
        layers_(ground.LayersNear(area_)) {}

  void Run() {
    for (const Layer& layer : layers_) {
      const CellBlock block = CellsOf(layer, area_);
      if (!block.empty()) Descend(layer, block);
    }
  }

 private:
  static CellBlock CellsOf(const Layer& layer, const Aabb& area) {
    const CellBlock block = layer.sheet->map().CellsUnder(area);
    const auto [west, north, east, south] = layer.window;
    return {{std::max(block.first[0], static_cast<int>(west)),
             std::max(block.first[1], static_cast<int>(north))},
            {std::min(block.last[0], static_cast<int>(east - 0.25)),
             std::min(block.last[1], static_cast<int>(south - 0.25))}};
  }

  static bool MeetsRing(const Sheet& sheet, const CellBlock& block) {
    return std::ranges::min(block.first) == 0 || block.last[0] == sheet.columns() ||
           block.last[1] == sheet.rows();
  }

  Aabb BoxRound(const Sheet& sheet, const CellBlock& block) const {
    Aabb box = sheet.map().BoxRound(block.box());
    box.low.z = -HUGE_VAL;
    box.high.z = sheet.highest_m();
    if (const uint16_t ceiling = CeilingOver(sheet, block); ceiling != kUnknownLevel) {
      // A post is within half a level of its rounded height.
      box.high.z = std::min(
          box.high.z, sheet.bounds().base_m() + (ceiling + 1) / sheet.bounds().levels_per_m());
    }
    return {box.low - origin_, box.high - origin_};
  }

  void Descend(const Layer& layer, const CellBlock& block) {
    const Sheet& sheet = *layer.sheet;
    if ((layer.is_rim && !MeetsRing(sheet, block)) || !(sheet.highest_m() >= area_.low.z)) return;
    if (block.span() <= 2) {
      return block.ForEachHalfCell(
          [&](int column, int row, bool half) { VisitTriangle(layer, column, row, half); });
    }
    const std::array halves = block.Halves();
    const std::array boxes{BoxRound(sheet, halves[0]), BoxRound(sheet, halves[1])};
    const std::array ranks{rank_(boxes[0]), rank_(boxes[1])};
    const size_t first = ranks[1] < ranks[0] ? 1 : 0;
    if (ranks[first].first == HUGE_VAL) return;
    Descend(layer, halves[first]);
    // What the visitor has found by now may rule it out.
    if (rank_(boxes[1 - first]).first != HUGE_VAL) Descend(layer, halves[1 - first]);
  }

  // Anticlockwise, with NaN for the height of a void.
  static std::array<GridPoint, 3> PostsOf(const Sheet& sheet, int column, int row,
                                          bool north_east_half) {
    const auto post = [&](int east, int south) {
      return GridPoint{1.0 * column + east, 1.0 * row + south,
                       sheet.PostAt(column + east, row + south)};
    };
    return north_east_half ? std::array{post(0, 0), post(1, 1), post(1, 0)}
                           : std::array{post(0, 0), post(0, 1), post(1, 1)};
  }

  std::array<Vector3, 3> Place(const Sheet& sheet, const std::array<GridPoint, 3>& posts) const {
    const auto place = [&](size_t i) { return sheet.map().ToWorking(posts[i]) - origin_; };
    return {place(0), place(1), place(2)};
  }

  void VisitTriangle(const Layer& layer, int column, int row, bool north_east_half) {
    const Sheet& sheet = *layer.sheet;
    const bool in_ring = MeetsRing(sheet, {{column, row}, {column, row}});
    const auto posts = PostsOf(sheet, column, row, north_east_half);
    if ((layer.is_rim && !in_ring) || std::isnan(posts[0].z + posts[1].z + posts[2].z) ||
        std::max({posts[0].z, posts[1].z, posts[2].z}) < area_.low.z) {
      return;
    }
    triangle_ = Place(sheet, posts);
    const std::span<const Layer> earlier(layers_.data(), &layer);
    if (!in_ring && earlier.empty()) return visit_({triangle_, triangle_});
    ConvexPlan plan(triangle_.begin(), triangle_.end());
    if (in_ring)
      plan = CutToWindow(plan, sheet.map(), layer.window, [](const ConvexPlan& /*beyond*/) {});
    Show(plan, earlier);
  }

  // Keeps the part where `side` is not negative, and hands the rest to `beyond`.
  template <typename Side, typename Beyond>
  static void Split(ConvexPlan& plan, Side side, Beyond beyond) {
    ConvexPlan rest;
    AppendPartWhere(plan, [&side](const Vector3& corner) { return -side(corner); }, rest);
    if (rest.empty()) return;
    beyond(rest);
    const ConvexPlan whole = plan;
    plan.clear();
    AppendPartWhere(whole, side, plan);
  }

  template <typename Beyond>
  ConvexPlan CutToWindow(ConvexPlan plan, const SheetMap& map, const GridBox& window,
                         Beyond beyond) const {
    const auto on_grid = [&](const Vector3& corner) { return map.ToGrid(corner + origin_); };
    Split(plan, [&](const Vector3& corner) { return on_grid(corner).u - window.west; }, beyond);
    Split(plan, [&](const Vector3& corner) { return window.east - on_grid(corner).u; }, beyond);
    Split(plan, [&](const Vector3& corner) { return on_grid(corner).v - window.north; }, beyond);
    Split(plan, [&](const Vector3& corner) { return window.south - on_grid(corner).v; }, beyond);
    return plan;
  }

  // Visits the parts of the triangle's `plan` that none of the earlier layers knows.
  void Show(ConvexPlan plan, std::span<const Layer> earlier) {
    if (!(AreaOf(plan) > kSliverM2)) return;
    if (earlier.empty()) return visit_({triangle_, plan});
    const Layer& layer = earlier.front();
    const SheetMap& map = layer.sheet->map();
    const auto show = [&](const ConvexPlan& part) { Show(part, earlier.subspan(1)); };
    const Aabb box{map.box().low - origin_, map.box().high - origin_};
    if (!AabbOf(plan).MeetsInPlan(box)) return show(plan);
    // Only there does its map hold.
    const ConvexPlan sides = map.is_aligned() ? ConvexPlan() : PlanOf(box);
    for (size_t i = 0; i < sides.size(); ++i) {
      const Vector3 ahead = sides[(i + 1) % sides.size()] - sides[i];
      Split(plan, [&](const Vector3& corner) { return PlanCross(ahead, corner - sides[i]); }, show);
    }
    // With its rim, so that no sliver shows where two layers meet.
    plan = CutToWindow(plan, map, layer.window.Grown(map.rim_cells()), show);
    if (plan.empty()) return;
    const Aabb hidden = AabbOf(plan);
    ShowThroughVoids(*layer.sheet,
                     CellsOf(layer, area_.Within({hidden.low + origin_, hidden.high + origin_})),
                     plan, show);
  }

  void ShowThroughVoids(const Sheet& sheet, const CellBlock& block, const ConvexPlan& plan,
                        absl::FunctionRef<void(const ConvexPlan&)> show) const {
    if (block.empty() || CeilingOver(sheet, block) != kUnknownLevel) return;
    if (block.span() > 2) {
      Aabb box = sheet.map().BoxRound(block.box());
      box = {box.low - origin_, box.high - origin_};
      box.low.z = -HUGE_VAL;
      box.high.z = AabbOf(triangle_).high.z;
      if (rank_(box).first == HUGE_VAL) return;
      for (const CellBlock& half : block.Halves()) ShowThroughVoids(sheet, half, plan, show);
      return;
    }
    block.ForEachHalfCell([&](int column, int row, bool half) {
      auto posts = PostsOf(sheet, column, row, half);
      if (!std::isnan(posts[0].z + posts[1].z + posts[2].z)) return;
      for (GridPoint& post : posts) post.z = 0;
      show(CutTo(plan, Place(sheet, posts)));
    });
  }

  const Aabb area_;
  const Vector3 origin_;
  const RankBox rank_;
  const absl::FunctionRef<void(const GroundFace&)> visit_;
  const Layers layers_;
  std::array<Vector3, 3> triangle_;  // whose parts are being shown
};

}  // namespace

void WalkFaces(const Ground& ground, const Aabb& area, const Vector3& origin, RankBox rank,
               absl::FunctionRef<void(const GroundFace&)> visit) {
  FaceWalk(ground, area, origin, rank, visit).Run();
}

}  // namespace ridgeline
