#include "terrain/features/feature_draft.h"

#include <map>

#include "terrain/features/feature_builder.h"
#include "terrain/ground/ground_range.h"
#include "terrain/world.h"

namespace ridgeline {
namespace {

DraftMesh MeshOf(const FeatureSet& set, const Feature& feature) {
  const PathRange range = set.MeshVerticesOf(feature);
  const Path vertices = set.VerticesOf(range);
  DraftMesh mesh{{vertices.begin(), vertices.end()}};
  std::map<uint32_t, uint32_t> panes;
  for (const Triangle& triangle : set.TrianglesOf(feature)) {
    DraftMesh::Face& face = mesh.faces.emplace_back(triangle.vertices);
    for (uint32_t& vertex : face.vertices) vertex -= range.first_vertex;
    if (triangle.pane == Triangle::kOpaque) continue;
    const auto [pane, is_new] = panes.emplace(triangle.pane, panes.size());
    if (is_new) mesh.panes.push_back(set.panes[triangle.pane]);
    face.pane = pane->second;
  }
  return mesh;
}

}  // namespace

FeatureDraft DraftOf(const World& world, uint32_t index) {
  const FeatureSet& set = world.features();
  const Feature& feature = set[index];
  const FeatureText text = set.TextOf(feature);
  FeatureDraft draft{.feature_class = feature.feature_class,
                     .shape = feature.shape,
                     .substance = feature.substance,
                     .id = std::string(text.id),
                     .kind = std::string(text.kind),
                     .name = std::string(text.name),
                     .width_m = feature.width_m,
                     .trunk_width_m = feature.trunk_width_m,
                     .extinction_per_m = feature.extinction_per_m,
                     .flags = feature.flags,
                     .limit = set.rules.LimitOf(index)};
  if (feature.triangles > 0) draft.mesh = MeshOf(set, feature);
  if (feature.shape == Shape::kMesh) return draft;
  for (const PathRange& range : set.PathsOf(feature)) {
    const Path path = set.VerticesOf(range);
    draft.paths.push_back(
        {{path.begin(), path.end()}, feature.shape == Shape::kPolygon && SignedArea(path) < 0});
  }
  const GroundRange under = feature.footing == Footing::kLevel
                                ? GroundUnderRings(world.ground(), draft.paths)
                                : GroundRange();
  const double base_m = under.empty() ? 0 : under.lowest_m;
  // It has been lifted already, and must not be again.
  draft.least_eaves_m = std::min(draft.least_eaves_m, feature.top_m - under.highest_m);
  draft.height_m = feature.footing == Footing::kDeck ? -feature.bottom_m : feature.top_m - base_m;
  draft.min_height_m = std::max(feature.bottom_m - base_m, 0.0);
  // Its walls must go on meeting its roof.
  if (feature.has_roof()) draft.base_m = base_m;
  return draft;
}

FeatureDraft Moved(FeatureDraft draft, const Vector3& offset, const Ground& ground) {
  if (offset == Vector3{}) return draft;
  if (!draft.mesh.faces.empty()) {
    const Aabb box = PlanAabbOf(draft);
    const Vector3 middle = Between(box.low, box.high, 0.5);
    const double rise_m = ground.HeightNearest(middle + offset) - ground.HeightNearest(middle);
    const Vector3 shift{offset.x, offset.y, std::isnan(rise_m) ? 0 : rise_m};
    for (Vector3& vertex : draft.mesh.vertices) vertex = vertex + shift;
    if (draft.base_m.has_value()) *draft.base_m += shift.z;
  }
  for (DraftPath& path : draft.paths) {
    for (Vector3& vertex : path.vertices) vertex = vertex + offset;
  }
  return draft;
}

Aabb PlanAabbOf(const FeatureDraft& draft) {
  Aabb box = AabbOf(draft.mesh.vertices);
  for (const DraftPath& path : draft.paths) {
    for (const Vector3& vertex : path.vertices) box.Extend(vertex);
  }
  return box.GrownInPlan(draft.width_m / 2);
}

}  // namespace ridgeline
