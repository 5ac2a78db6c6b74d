#include "terrain/feature_index.h"

#include "terrain/ground_walk.h"
#include "terrain/volume.h"

namespace ridgeline {
namespace {

Vector3 OriginOf(const Ground& ground) { return {ground.layout().west_m, ground.layout().north_m}; }

BoxTree VolumeTree(const Ground& ground, const FeatureSet& set, Substance substance) {
  BoxTree::Builder builder(OriginOf(ground));
  for (uint32_t i = 0; i < set.size(); ++i) {
    if (!HasVolumes(set[i], substance)) continue;
    ForEachItem(set, i, [&](TreeItem item) {
      const Box box = BoxOf(ground, set, VolumeOf(set, item, substance));
      if (box.low.z <= box.high.z) builder.Add(box, item);
    });
  }
  return std::move(builder).Finish();
}

BoxTree TriangleTree(const Ground& ground, const FeatureSet& set, bool opaque) {
  BoxTree::Builder builder(OriginOf(ground));
  for (uint32_t i = 0; i < set.triangles.size(); ++i) {
    const Triangle& triangle = set.triangles[i];
    if ((triangle.pane == Triangle::kOpaque) != opaque) continue;
    builder.Add(BoxOf(set.CornersOf(triangle)), {i, 0});
  }
  return std::move(builder).Finish();
}

BoxTree PlanTree(const Ground& ground, const FeatureSet& set) {
  BoxTree::Builder builder(OriginOf(ground));
  for (uint32_t i = 0; i < set.size(); ++i) {
    ForEachItem(set, i, [&](TreeItem item) {
      Box box = PlanBoxOf(set, item);
      box.low.z = box.high.z = 0;
      builder.Add(box, item);
    });
  }
  return std::move(builder).Finish();
}

Array<Box> Runs(Path vertices) {
  constexpr size_t kEdges = FeatureIndex::kRunEdges;
  Array<Box> runs((vertices.size() + kEdges - 1) / kEdges, {});
  for (size_t run = 0; run < runs.size(); ++run) {
    const Path rest = vertices.subspan(run * kEdges);
    runs[run] = BoxOf(rest.first(std::min(kEdges + 1, rest.size())));
  }
  return runs;
}

}  // namespace

FeatureIndex FeatureIndex::Of(const Ground& ground, const FeatureSet& set) {
  return {.solids = VolumeTree(ground, set, Substance::kSolid),
          .foliage = VolumeTree(ground, set, Substance::kFoliage),
          .opaque = TriangleTree(ground, set, /*opaque=*/true),
          .glass = TriangleTree(ground, set, /*opaque=*/false),
          .plans = PlanTree(ground, set),
          .runs = Runs(set.vertices.span())};
}

bool Encloses(const FeatureSet& set, const FeatureIndex& index, const Feature& feature,
              const Vector3& point) {
  bool inside = false;
  index.ForEachEdge(
      set, feature,
      [&](const Box& run) {
        return run.low.y <= point.y && point.y <= run.high.y && point.x <= run.high.x;
      },
      [&](const Vector3& a, const Vector3& b) { inside ^= CrossesEastOf(point, a, b); });
  return inside;
}

}  // namespace ridgeline
