#include "terrain/indexes/feature_index.h"

#include <ranges>
#include <set>
#include <vector>

#include "terrain/features/volume.h"
#include "terrain/ground/ground.h"

namespace ridgeline {
namespace {

// Any ground will do, so this reads none, however large the volume is.
Aabb LooseBoxOf(const Ground& ground, const FeatureSet& set, BvhItem item, const Volume& volume) {
  Aabb box = PlanAabbOf(set, item);
  box.low.z = -HUGE_VAL;
  box.high.z = ground.highest_m() + volume.top_m;
  return box;
}

template <typename Indexes>
Bvh VolumeTree(const Ground& ground, const FeatureSet& set, const Indexes& indexes,
               Substance substance, bool drapes_loosely = false) {
  Bvh::Builder builder(ground.origin());
  for (const uint32_t i : indexes) {
    // Wires and rotors stop flyers, and hide nothing.
    const bool is_clear = substance == Substance::kFoliage && set[i].extinction_per_m == 0;
    if (!HasVolumes(set[i], substance) || is_clear) continue;
    ForEachItem(set, i, [&](BvhItem item) {
      const Volume volume = VolumeOf(set, item, substance);
      const Aabb box = drapes_loosely && volume.is_draped() ? LooseBoxOf(ground, set, item, volume)
                                                            : AabbOf(ground, set, volume);
      if (box.low.z <= box.high.z) builder.Add(box, item);
    });
  }
  return std::move(builder).Finish();
}

Bvh TriangleTree(const Ground& ground, const FeatureSet& set, uint32_t first, bool opaque) {
  Bvh::Builder builder(ground.origin());
  for (uint32_t i = first; i < set.triangles.size(); ++i) {
    const Triangle& triangle = set.triangles[i];
    if ((triangle.pane == Triangle::kOpaque) != opaque) continue;
    builder.Add(AabbOf(set.CornersOf(triangle)), {i, 0});
  }
  return std::move(builder).Finish();
}

Bvh PlanTree(const Ground& ground, const FeatureSet& set, uint32_t first) {
  Bvh::Builder builder(ground.origin());
  for (uint32_t i = first; i < set.size(); ++i) {
    ForEachItem(set, i, [&](BvhItem item) {
      Aabb box = PlanAabbOf(set, item);
      box.low.z = box.high.z = 0;
      builder.Add(box, item);
    });
  }
  return std::move(builder).Finish();
}

template <typename Indexes>
std::vector<Bvh::IndexRange> EachOf(const Indexes& indexes) {
  std::vector<Bvh::IndexRange> ranges;
  ranges.reserve(indexes.size());
  for (const uint32_t index : indexes) ranges.emplace_back(index, index + 1);
  return ranges;
}

// What is draped over a patch may have left its box, so it is hidden and added again.
Bvh EditVolumes(const Bvh& tree, const Ground& ground, const FeatureSet& set,
                std::span<const Aabb> patched, Substance substance) {
  std::set<uint32_t> hidden(set.removed.begin(), set.removed.end());
  std::vector<uint32_t> added;
  for (const Aabb& box : patched) {
    tree.SearchInPlan(box, [&](BvhItem item) {
      if (set[item.index].footing == Footing::kDraped && hidden.insert(item.index).second) {
        added.push_back(item.index);
      }
    });
  }
  for (uint32_t i = set.features.imported.size(); i < set.size(); ++i) added.push_back(i);
  return tree.With(VolumeTree(ground, set, added, substance, /*drapes_loosely=*/true),
                   EachOf(hidden));
}

Array<Aabb> Runs(Path vertices) {
  constexpr size_t kEdges = FeatureIndex::kRunEdges;
  Array<Aabb> runs((vertices.size() + kEdges - 1) / kEdges, {});
  for (size_t run = 0; run < runs.size(); ++run) {
    const Path rest = vertices.subspan(run * kEdges);
    runs[run] = AabbOf(rest.first(std::min(kEdges + 1, rest.size())));
  }
  return runs;
}

}  // namespace

FeatureIndex FeatureIndex::Of(const Ground& ground, const FeatureSet& set) {
  const auto all = std::views::iota(uint32_t{0}, static_cast<uint32_t>(set.size()));
  return {.solids = VolumeTree(ground, set, all, Substance::kSolid),
          .foliage = VolumeTree(ground, set, all, Substance::kFoliage),
          .opaque = TriangleTree(ground, set, 0, /*opaque=*/true),
          .glass = TriangleTree(ground, set, 0, /*opaque=*/false),
          .plans = PlanTree(ground, set, 0),
          .runs = {Runs(set.vertices.imported.span())}};
}

FeatureIndex FeatureIndex::With(const Ground& ground, const FeatureSet& set,
                                std::span<const Aabb> patched) const {
  std::vector<Bvh::IndexRange> triangles;
  for (const uint32_t index : set.removed) {
    const Feature& feature = set[index];
    if (feature.triangles == 0) continue;
    triangles.emplace_back(feature.first_triangle, feature.first_triangle + feature.triangles);
  }
  const uint32_t first_triangle = set.triangles.imported.size();
  const size_t padding = runs.size() * kRunEdges - set.vertices.imported.size();
  return {
      .solids = EditVolumes(solids, ground, set, patched, Substance::kSolid),
      .foliage = EditVolumes(foliage, ground, set, patched, Substance::kFoliage),
      .opaque = opaque.With(TriangleTree(ground, set, first_triangle, true), triangles),
      .glass = glass.With(TriangleTree(ground, set, first_triangle, false), triangles),
      .plans = plans.With(PlanTree(ground, set, set.features.imported.size()), EachOf(set.removed)),
      .runs = {runs.imported.Share(), Runs(set.vertices.added.span().subspan(padding))}};
}

std::optional<std::array<Vector3, 3>> RoofOver(const FeatureSet& set, const FeatureIndex& index,
                                               uint32_t building, const Vector3& point,
                                               double depth_m) {
  std::optional<std::array<Vector3, 3>> roof;
  index.opaque.SearchInPlan({point, point}, [&](BvhItem item) {
    const Triangle& triangle = set.triangles[item.index];
    if (triangle.feature != building) return;
    const auto [a, b, c] = set.CornersOf(triangle);
    const Vector3 normal = Cross(b - a, c - a);
    if (normal.z != 0 && Encloses({{a, b, c, a}}, point) &&
        Dot(a - point, normal) / normal.z > depth_m) {
      roof = {a, b, c};
    }
  });
  return roof;
}

bool Encloses(const FeatureSet& set, const FeatureIndex& index, const Feature& feature,
              const Vector3& point) {
  bool inside = false;
  index.ForEachEdge(
      set, feature,
      [&](const Aabb& run) {
        return run.low.y <= point.y && point.y <= run.high.y && point.x <= run.high.x;
      },
      [&](const Vector3& a, const Vector3& b) { inside ^= CrossesEastOf(point, a, b); });
  return inside;
}

}  // namespace ridgeline
