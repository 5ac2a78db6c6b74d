#include "terrain/indexes/solid_outlines.h"

#include <algorithm>
#include <utility>

#include "terrain/features/volume.h"
#include "terrain/ground/ground_range.h"
#include "terrain/indexes/edge_map.h"
#include "terrain/sight_line.h"

namespace ridgeline {
namespace {

// A wall follows the ground, so it is cut in pieces whose floors and ceilings stay close.
constexpr double kDrapedPieceM = 8;
// Checking panes takes the square of this. Larger outlines prove nothing blocked.
constexpr size_t kMaxEdgesWithPanes = 2000;
constexpr double kFloorDepthM = 2 * kTouchDepthM;

void AddRing(Path ring, double ceiling_m, SolidOutline& outline) {
  for (size_t i = 1; i < ring.size(); ++i)
    outline.edges.push_back({ring[i - 1], ring[i], 0, ceiling_m});
}

// False at a corner that is too sharp, or where the solid is too thin.
bool HasPane(const OutlineEdge& edge, const std::vector<OutlineEdge>& edges) {
  if (PlanLength(edge.to - edge.from) < 4 * EdgeMap::kPaneTrimM) return false;
  const Vector3 along = PlanDirection(edge.to - edge.from);
  const Vector3 inward = EdgeMap::kPaneDepthM * LeftOf(along);
  const Vector3 a = edge.from + EdgeMap::kPaneTrimM * along + inward;
  const Vector3 b = edge.to - EdgeMap::kPaneTrimM * along + inward;
  const Vector3 middle = Between(a, b, 0.5);
  const Aabb near = AabbOf({{a, b}}).GrownInPlan(EdgeMap::kPaneDepthM);
  bool inside = false;
  for (const OutlineEdge& other : edges) {
    inside ^= CrossesEastOf(middle, other.from, other.to);
    if (&other != &edge && near.MeetsInPlan(AabbOf({{other.from, other.to}})) &&
        DistanceBetweenSegments(a, b, other.from, other.to) < 1.2 * kTouchDepthM) {
      return false;
    }
  }
  return inside;
}

// A roof's height varies along its eaves, so each piece of wall gets a floor of its own.
void FitUnderRoof(const FeatureSet& set, const Feature& building, SolidOutline& outline) {
  constexpr double kPieceM = 4;
  constexpr double kNearM = 2 * EdgeMap::kPaneDepthM + kFloorDepthM;
  std::vector<Aabb> slopes;
  for (const Triangle& triangle : set.TrianglesOf(building)) {
    const auto [a, b, c] = set.CornersOf(triangle);
    if (PlanCross(b - a, c - a) != 0) slopes.push_back(AabbOf({{a, b, c}}).GrownInPlan(kNearM));
  }
  for (const OutlineEdge& edge : std::exchange(outline.edges, {})) {
    const int pieces = 1 + static_cast<int>(PlanLength(edge.to - edge.from) / kPieceM);
    for (int i = 0; i < pieces; ++i) {
      OutlineEdge& piece = outline.edges.emplace_back(edge);
      if (i > 0) piece.from = Between(edge.from, edge.to, 1.0 * i / pieces);
      if (i + 1 < pieces) piece.to = Between(edge.from, edge.to, (i + 1.0) / pieces);
      if (edge.floor_m == -HUGE_VAL) continue;
      const Aabb near = AabbOf({{piece.from, piece.to}});
      double eaves_m = edge.ceiling_m;
      for (const Aabb& slope : slopes) {
        if (slope.MeetsInPlan(near)) eaves_m = std::min(eaves_m, slope.low.z);
      }
      piece.floor_m = eaves_m - kFloorDepthM;
    }
  }
}

void TracePolygon(const Ground& ground, const FeatureSet& set, const Volume& volume,
                  SolidOutline& outline) {
  const Aabb box = AabbOf(ground, set, volume);
  if (box.low.z > box.high.z) return;
  const double ceiling_m = volume.feature->has_roof() ? set.HighestOf(*volume.feature) : box.high.z;
  for (const PathRange& ring : set.PathsOf(*volume.feature)) {
    AddRing(set.VerticesOf(ring), ceiling_m, outline);
  }
  if (volume.is_draped() || volume.bottom_m != -HUGE_VAL ||
      outline.edges.size() > kMaxEdgesWithPanes) {
    return;
  }
  for (OutlineEdge& edge : outline.edges) {
    if (HasPane(edge, outline.edges)) edge.floor_m = volume.top_m - kFloorDepthM;
  }
  if (volume.feature->has_roof()) FitUnderRoof(set, *volume.feature, outline);
}

void TraceWide(const Ground& ground, const FeatureSet& set, const Volume& volume,
               SolidOutline& outline) {
  const Aabb box = AabbOf(ground, set, volume);
  if (box.low.z > box.high.z) return;
  const Vector3 ahead = volume.radius_m * PlanDirection(volume.to - volume.from);
  const Vector3 left = LeftOf(ahead);
  const Vector3 first = volume.from - ahead - left;
  AddRing({{first, volume.to + ahead - left, volume.to + ahead + left, volume.from - ahead + left,
            first}},
          box.high.z, outline);
}

void TraceThin(const Ground& ground, const FeatureSet& set, const Volume& volume,
               SolidOutline& outline) {
  // Only what is near the grid matters, and a wall may run far beyond it.
  const Aabb near = ground.box().GrownInPlan(volume.radius_m + 1);
  const Vector3 step = volume.to - volume.from;
  const Interval kept = Interval{}
                            .Within(WhereBetween(volume.from.x, step.x, near.low.x, near.high.x))
                            .Within(WhereBetween(volume.from.y, step.y, near.low.y, near.high.y));
  if (kept.empty()) return;
  const int pieces =
      1 + static_cast<int>(PlanLength(step) * (kept.end - kept.begin) / kDrapedPieceM);
  const auto cut = [&](int i) {
    return Between(volume.from, volume.to, std::lerp(kept.begin, kept.end, 1.0 * i / pieces));
  };
  for (int i = 0; i < pieces; ++i) {
    Volume piece = volume;
    piece.from = cut(i);
    piece.to = cut(i + 1);
    const Aabb box = AabbOf(ground, set, piece);
    if (box.low.z > box.high.z) continue;
    OutlineEdge& edge = outline.edges.emplace_back(
        OutlineEdge{piece.from, piece.to, std::max(volume.radius_m, kTouchDepthM), box.high.z});
    if (volume.bottom_m != -HUGE_VAL || volume.radius_m < kFloorDepthM) continue;
    const GroundRange under = GroundAlong(ground, {{piece.from, piece.to}});
    if (!volume.is_draped()) {
      edge.floor_m = volume.top_m - kFloorDepthM;
    } else if (!under.empty() && !under.has_void) {
      edge.floor_m = under.lowest_m + volume.top_m - kFloorDepthM;
    }
  }
}

}  // namespace

void ForEachSolidOutline(const Ground& ground, const FeatureSet& set, double max_radius_m,
                         const std::function<void(const SolidOutline&)>& visit) {
  SolidOutline outline;
  for (uint32_t i = 0; i < set.size(); ++i) {
    const Feature& feature = set[i];
    if (feature.shape != Shape::kMesh && !HasVolumes(feature, Substance::kSolid)) continue;
    outline.feature_class = feature.feature_class;
    ForEachItem(set, i, [&](BvhItem item) {
      outline.edges.clear();
      if (feature.shape == Shape::kMesh) {
        AddRing(set.VerticesOf(set.PathsOf(feature).front()), feature.top_m, outline);
      } else if (const Volume volume = VolumeOf(set, item, Substance::kSolid); volume.is_polygon) {
        TracePolygon(ground, set, volume, outline);
      } else {
        (volume.radius_m > max_radius_m ? TraceWide : TraceThin)(ground, set, volume, outline);
      }
      if (!outline.edges.empty()) visit(outline);
    });
  }
}

}  // namespace ridgeline
