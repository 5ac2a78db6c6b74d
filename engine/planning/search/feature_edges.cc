#include "engine/planning/search/feature_edges.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "cpu_exact/route/mesh_slice.h"
#include "terrain/features/volume.h"
#include "terrain/ground/ground.h"

namespace ridgeline {
namespace {

// Between an outline and the nearest that the mover may come.
constexpr double kClearanceM = 0.01;
// A leg may head this much into an obstacle, as a cosine, and still be tried.
constexpr double kFacingSlack = 0.05;
constexpr int kMaxMitres = 256;  // in one corner

// An edge of any length, and its equal pieces.
class Cutter {
 public:
  // The feature points between its ends are as `inner`, but for their places.
  Cutter(const FeatureEdge& whole, const FeaturePoint& inner, double longest_m)
      : whole_(whole),
        inner_(inner),
        pieces_(
            std::max(std::ceil(PlanLength(whole.to.place - whole.from.place) / longest_m), 1.0)) {}

  FeatureEdge PieceAt(double fraction) const {
    return Piece(std::clamp(std::floor(fraction * pieces_), 0.0, pieces_ - 1));
  }

  void AppendPieces(const EdgeSearch& search, std::vector<FeatureEdge>& feature_edges) const {
    const Vector3& from = whole_.from.place;
    const Vector3 step = whole_.to.place - from;
    const Aabb near = search.area.GrownInPlan(kClearanceM);
    const Interval in = WhereBetween(from.x, step.x, near.low.x, near.high.x)
                            .Within(WhereBetween(from.y, step.y, near.low.y, near.high.y))
                            .Within({});
    if (in.empty() || PlanDot(step, step) == 0) return;
    const auto last = static_cast<int64_t>(std::min(std::floor(in.end * pieces_), pieces_ - 1));
    for (auto i = static_cast<int64_t>(in.begin * pieces_);
         i <= last && feature_edges.size() <= search.most; ++i) {
      feature_edges.push_back(Piece(static_cast<double>(i)));
    }
  }

 private:
  FeaturePoint PointAt(double cut) const {
    if (cut == 0) return whole_.from;
    if (cut == pieces_) return whole_.to;
    FeaturePoint feature_point = inner_;
    feature_point.place = Between(whole_.from.place, whole_.to.place, cut / pieces_);
    return feature_point;
  }
  FeatureEdge Piece(double i) const { return {PointAt(i), PointAt(i + 1), whole_.way}; }

  FeatureEdge whole_;
  FeaturePoint inner_;
  double pieces_;
};

Cutter CutterOfWay(const FeatureSet& set, BvhItem segment, double longest_m) {
  return {{{set.vertices[segment.vertex]}, {set.vertices[segment.vertex + 1]}, segment.index},
          {.owner = segment.vertex},
          longest_m};
}

std::vector<BvhItem> ItemsIn(const Bvh& tree, const Aabb& area) {
  std::vector<BvhItem> items;
  tree.SearchInPlan(area, [&](BvhItem item) { items.push_back(item); });
  std::ranges::sort(items);
  return items;
}

// Draws outlines to the right of edges, and so round the outside of anticlockwise rings.
class Outliner {
 public:
  // A corner's feature points stand no more than `overshoot_m` further out than they need to.
  Outliner(const EdgeSearch& search, double overshoot_m, std::vector<FeatureEdge>& feature_edges)
      : search_(search), overshoot_m_(overshoot_m), feature_edges_(feature_edges) {}

  // The corner at `a`, and the side from there to the corner at `b`.
  void AddEdge(const Vector3& before, const Vector3& a, const Vector3& b, const Vector3& after,
               double offset_m) {
    if (!AabbOf({{a, b}}).GrownInPlan(2 * offset_m).MeetsInPlan(search_.area)) return;
    const Vector3 ahead = PlanDirection(b - a);
    const Corner first = CornerAt(a, PlanDirection(a - before), ahead, offset_m);
    for (size_t i = 1; i < first.size(); ++i) AddSide(first[i - 1], first[i]);
    AddSide(first.back(), CornerAt(b, ahead, PlanDirection(after - b), offset_m).front());
  }

  void AddRing(Path ring, double offset_m) {
    const size_t edges = ring.size() - 1;
    if (edges == 1) return AddPoint(ring[0], offset_m);
    for (size_t i = 0; i < edges; ++i) {
      AddEdge(ring[(i + edges - 1) % edges], ring[i], ring[i + 1], ring[(i + 2) % edges], offset_m);
    }
  }

  // Both sides of one segment of a path, which turns back at its ends.
  void AddSegment(Path path, size_t i, double offset_m) {
    const Vector3& a = path[i];
    const Vector3& b = path[i + 1];
    if (a == b) return AddPoint(a, offset_m);
    const Vector3& before = i > 0 ? path[i - 1] : b;
    const Vector3& after = i + 2 < path.size() ? path[i + 2] : a;
    AddEdge(before, a, b, after, offset_m);
    AddEdge(after, b, a, before, offset_m);
  }

 private:
  using Corner = absl::InlinedVector<FeaturePoint, 2>;

  void AddPoint(const Vector3& point, double offset_m) {
    AddRing(Aabb{point, point}.GrownInPlan(kClearanceM).Ring(), offset_m);
  }

  // Mitres round an arc.
  Corner CornerAt(const Vector3& vertex, const Vector3& in, const Vector3& out,
                  double offset_m) const {
    const auto mitre = [&](const Vector3& a, const Vector3& b) {
      const Vector3 outward = -1 * LeftOf(PlanDirection(a + b));
      const double cosine = std::max(-PlanDot(outward, LeftOf(a)), 0.5);
      return FeaturePoint{Vector3{vertex.x, vertex.y} + offset_m / cosine * outward,
                          FeaturePoint::kOnOutline, outward,
                          -std::max(PlanDot(outward, a), 0.0) - kFacingSlack};
    };
    const double cross = PlanCross(in, out);
    const double turn = cross < 0 ? 0 : std::atan2(std::abs(cross), PlanDot(in, out));
    const double widest = 2 * std::acos(offset_m / (offset_m + overshoot_m_));
    const auto count =
        static_cast<int>(std::clamp<double>(std::ceil(turn / widest), 1, kMaxMitres));
    Corner corner;
    Vector3 before = in;
    for (int i = 1; i <= count; ++i) {
      const double angle = turn * i / count;
      const Vector3 after = i == count ? out : std::cos(angle) * in + std::sin(angle) * LeftOf(in);
      corner.push_back(mitre(std::exchange(before, after), after));
    }
    return corner;
  }

  void AddSide(const FeaturePoint& from, const FeaturePoint& to) {
    const FeaturePoint inner{.owner = FeaturePoint::kOnOutline,
                             .outward = LeftOf(PlanDirection(from.place - to.place)),
                             .least_cosine = -kFacingSlack};
    Cutter({from, to}, inner, search_.longest_m).AppendPieces(search_, feature_edges_);
  }

  EdgeSearch search_;
  double overshoot_m_;
  std::vector<FeatureEdge>& feature_edges_;
};

void OutlineFeature(const FeatureSet& set, BvhItem item, double offset_m, Outliner& outliner) {
  const Feature& feature = set[item.index];
  for (const PathRange& range : set.PathsOf(feature)) {
    if (!IsBySegment(feature)) {
      outliner.AddRing(set.VerticesOf(range), offset_m);
    } else if (item.vertex - range.first_vertex < range.vertices) {
      outliner.AddSegment(set.VerticesOf(range), item.vertex - range.first_vertex,
                          offset_m + SolidWidthM(feature) / 2);
    }
  }
}

// On the water's side.
void OutlineShore(const FeatureSet& set, const Feature& water, double offset_m,
                  Outliner& outliner) {
  for (const PathRange& range : set.PathsOf(water)) {
    const Path ring = set.VerticesOf(range);
    outliner.AddRing(std::vector(ring.rbegin(), ring.rend()), offset_m);
  }
}

void OutlineRing(std::vector<Vector3> ring, double offset_m, Outliner& outliner) {
  ring.erase(std::unique(ring.begin(), ring.end()), ring.end());
  if (ring.size() == 1) ring.push_back(ring.front());
  if (SignedArea(ring) < 0) std::ranges::reverse(ring);
  outliner.AddRing(ring, offset_m);
}

// Railings and fittings have thousands of slivers. Those whose ends fall in the same squares of a
// fine lattice share one outline, round them all.
void OutlineMeshes(const World& world, const Mover& mover, const Aabb& area, double offset_m,
                   Outliner& outliner) {
  const FeatureSet& set = world.features();
  if (set.triangles.size() == 0) return;
  const double square_m = offset_m / 3;
  const Aabb searched = area.GrownInPlan(2 * square_m);
  const SliceBand band(world, searched, mover.height_m);
  std::map<std::vector<std::pair<double, double>>, std::vector<Vector3>> bundles;
  const auto add = [&](const MeshSlice& slice) {
    if (slice.empty()) return;
    std::vector<Vector3> squares;
    for (const Vector3& at : slice)
      squares.push_back({std::floor(at.x / square_m), std::floor(at.y / square_m)});
    std::vector<std::pair<double, double>> key;
    for (const Vector3& square : ConvexHull(std::move(squares)))
      key.emplace_back(square.x, square.y);
    std::vector<Vector3>& bundle = bundles[std::move(key)];
    bundle.insert(bundle.end(), slice.begin(), slice.end());
  };
  for (const Bvh* tree : {&world.index().opaque, &world.index().glass}) {
    const Aabb near{searched.low - tree->origin(), searched.high - tree->origin()};
    tree->Search(
        [&](const PackedAabb& box) {
          const Aabb plan{{box.low[0], box.low[1]}, {box.high[0], box.high[1]}};
          return plan.MeetsInPlan(near) && !band.RulesOut(box) ? 0 : HUGE_VAL;
        },
        [&](BvhItem item) {
          const Triangle& triangle = set.triangles[item.index];
          if (!set[triangle.feature].has_roof() && IsObstacle(set, triangle.feature, mover))
            add(SliceOf(world, triangle, mover.height_m));
          return HUGE_VAL;
        });
  }
  for (auto& [key, points] : bundles)
    OutlineRing(ConvexHull(std::move(points)), offset_m, outliner);
}

bool MustGoRound(const FeatureSet& set, uint32_t index, const Mover& mover) {
  const Feature& feature = set[index];
  if ((MaskOf(feature.feature_class) & mover.classes) == 0) return false;
  if (mover.floats) return IsObstacle(set, index, mover);
  if (feature.feature_class == FeatureClass::kForest) return mover.speed(Surface::kForest) == 0;
  return IsObstacle(set, index, mover) ||
         (feature.feature_class == FeatureClass::kWater && mover.speed(Surface::kFord) == 0);
}

}  // namespace

bool IsOpenWay(const World& world, const Mover& mover, bool waterways, BvhItem item) {
  const Feature& feature = world.features()[item.index];
  if (feature.shape != Shape::kLine) return false;
  const std::optional<Surface> surface = SurfaceOfWay(world.features(), item.index, mover);
  return surface.has_value() && (surface == Surface::kWaterway) == waterways;
}

void FindWayEdges(const World& world, const Mover& mover, bool waterways, const EdgeSearch& search,
                  std::vector<FeatureEdge>& feature_edges) {
  const FeatureSet& set = world.features();
  uint32_t last = kNoFeature;
  bool is_open = false;
  for (const BvhItem item : ItemsIn(world.index().plans, search.area)) {
    const Feature& way = set[item.index];
    if (std::exchange(last, item.index) != item.index)
      is_open = IsOpenWay(world, mover, waterways, item);
    if (is_open) {
      CutterOfWay(set, item, search.longest_m).AppendPieces(search, feature_edges);
    } else if (!waterways && way.feature_class == FeatureClass::kRoad &&
               way.shape == Shape::kPolygon && SurfaceOfWay(set, item.index, mover).has_value()) {
      // The ways that meet a square do so on its rim.
      for (const auto [first, count] : set.PathsOf(way)) {
        for (uint32_t vertex = first; vertex + 1 < first + count; ++vertex)
          CutterOfWay(set, {item.index, vertex}, search.longest_m)
              .AppendPieces(search, feature_edges);
      }
    }
  }
}

void FindOutlineEdges(const World& world, const Travel& travel, const EdgeSearch& search,
                      std::vector<FeatureEdge>& feature_edges) {
  const Aabb& area = search.area;
  const FeatureSet& set = world.features();
  const Mover& mover = travel.mover;
  const double offset_m = mover.width_m / 2 + mover.swing_m() + kClearanceM;
  Outliner outliner(search, offset_m / 2, feature_edges);
  // A wide line's mitre stands out from its box by up to half its width.
  constexpr double kWidestM = 100;
  for (const BvhItem item :
       ItemsIn(world.index().plans, area.GrownInPlan(2 * offset_m + kWidestM / 2))) {
    const Feature& feature = set[item.index];
    if (feature.is_land_cover()) continue;
    if (feature.shape != Shape::kMesh && MustGoRound(set, item.index, mover)) {
      OutlineFeature(set, item, offset_m, outliner);
    } else if (mover.floats && feature.shape == Shape::kPolygon &&
               feature.feature_class == FeatureClass::kWater) {
      OutlineShore(set, feature, offset_m, outliner);
    }
  }
  OutlineMeshes(world, mover, area.GrownInPlan(2 * offset_m), offset_m, outliner);
  for (const AvoidedArea& avoided : travel.areas) {
    if (avoided.box.GrownInPlan(avoided.within_m + 2 * offset_m).MeetsInPlan(area)) {
      OutlineRing(avoided.ring, offset_m + avoided.within_m, outliner);
    }
  }
}

FeatureEdge EdgeAt(const FeatureSet& set, const WayPoint& point, double longest_m) {
  const uint32_t vertex = point.segment.vertex;
  return CutterOfWay(set, point.segment, longest_m)
      .PieceAt(FractionNearest(point.place, set.vertices[vertex], set.vertices[vertex + 1]));
}

}  // namespace ridgeline
