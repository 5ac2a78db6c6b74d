#include "terrain/feature_builder.h"

#include <algorithm>
#include <utility>

#include "terrain/decks.h"
#include "terrain/ground_walk.h"

namespace ridgeline {
namespace {

// Takes rings that are closed.
GroundRange GroundUnderRings(const Ground& ground, const std::vector<DraftPath>& rings) {
  std::vector<Path> paths;
  paths.reserve(rings.size());
  for (const DraftPath& ring : rings) paths.emplace_back(ring.vertices);
  return GroundUnder(ground, paths);
}

void Tidy(Shape shape, DraftPath& path) {
  std::vector<Vector3>& vertices = path.vertices;
  for (Vector3& vertex : vertices) vertex.z = 0;
  if (shape == Shape::kPolygon) vertices.push_back(vertices.front());
  vertices.erase(std::unique(vertices.begin(), vertices.end()), vertices.end());
  if (vertices.size() == 1) vertices.push_back(vertices.front());
  if (shape == Shape::kPolygon && (SignedArea(vertices) < 0) != path.is_hole) {
    std::ranges::reverse(vertices);
  }
}

}  // namespace

std::optional<double> LowestGround(const Ground& ground, std::vector<DraftPath> rings) {
  for (DraftPath& ring : rings) Tidy(Shape::kPolygon, ring);
  const GroundRange range = GroundUnderRings(ground, rings);
  return range.empty() ? std::nullopt : std::optional(range.lowest_m);
}

void FeatureBuilder::Add(FeatureDraft draft) {
  if (draft.shape == Shape::kMesh) draft.paths = {{ConvexHull(draft.mesh.vertices)}};
  for (DraftPath& path : draft.paths) Tidy(draft.shape, path);
  const bool has_width = draft.shape == Shape::kLine || draft.shape == Shape::kCircle;
  const bool has_trunk = draft.shape == Shape::kCircle && draft.substance == Substance::kFoliage &&
                         draft.min_height_m > 0;
  Feature feature{.feature_class = draft.feature_class,
                  .shape = draft.shape,
                  .substance = draft.substance,

                  .flags = draft.flags,
                  .first_path = static_cast<uint32_t>(paths_.size()),
                  .paths = static_cast<uint32_t>(draft.paths.size()),
                  .text = text_.size(),
                  .width_m = has_width ? draft.width_m : 0,
                  .trunk_width_m = has_trunk ? draft.trunk_width_m : 0,
                  .extinction_per_m = draft.extinction_per_m};
  Stand(draft, feature);

  for (const DraftPath& path : draft.paths) {
    paths_.push_back(
        {static_cast<uint32_t>(vertices_.size()), static_cast<uint32_t>(path.vertices.size())});
    vertices_.insert(vertices_.end(), path.vertices.begin(), path.vertices.end());
  }
  if (draft.shape == Shape::kMesh) AddMesh(draft.mesh, feature);
  for (const std::string* field : {&draft.id, &draft.kind, &draft.name}) {
    std::ranges::remove_copy(*field, std::back_inserter(text_), '\0');
    text_.push_back('\0');
  }
  features_.push_back(feature);
}

void FeatureBuilder::Stand(const FeatureDraft& draft, Feature& feature) const {
  const FeatureClass of = draft.feature_class;
  feature.top_m = draft.height_m;
  if (draft.min_height_m > 0) feature.bottom_m = draft.min_height_m;

  if (draft.shape == Shape::kMesh) {
    const Box box = BoxOf(draft.mesh.vertices);
    feature.footing = Footing::kLevel;
    feature.substance = Substance::kSolid;
    feature.bottom_m = box.low.z;
    feature.top_m = box.high.z;
  } else if (of == FeatureClass::kBuilding) {
    const GroundRange under = GroundUnderRings(ground_, draft.paths);
    feature.footing = Footing::kLevel;
    feature.bottom_m += draft.base_m.value_or(under.lowest_m);
    feature.top_m += draft.base_m.value_or(under.lowest_m);
    if (feature.has(Feature::kInTerrain)) {
      feature.substance = Substance::kNone;
      feature.bottom_m = -HUGE_VAL;
      feature.top_m = under.highest_m;
    }
  } else if (draft.shape == Shape::kLine &&
             (of == FeatureClass::kBridge || of == FeatureClass::kTunnel)) {
    feature.footing = Footing::kDeck;
    feature.bottom_m = -draft.height_m;
    feature.top_m = 0;
  }
}

void FeatureBuilder::AddMesh(const DraftMesh& mesh, Feature& feature) {
  feature.first_triangle = triangles_.size();
  feature.triangles = mesh.faces.size();
  for (const DraftMesh::Face& face : mesh.faces) {
    Triangle triangle{face.vertices, static_cast<uint32_t>(features_.size()), face.pane};
    for (uint32_t& vertex : triangle.vertices) vertex += vertices_.size();
    if (face.pane != Triangle::kOpaque) triangle.pane += panes_.size();
    triangles_.push_back(triangle);
  }
  vertices_.insert(vertices_.end(), mesh.vertices.begin(), mesh.vertices.end());
  panes_.insert(panes_.end(), mesh.panes.begin(), mesh.panes.end());
}

bool FeatureBuilder::is_overfull() const {
  return std::max(vertices_.size(), triangles_.size()) > kNoFeature / 2;
}

FeatureSet FeatureBuilder::Finish() && {
  FeatureSet set{{ToArray(features_)},  {ToArray(paths_)}, {ToArray(vertices_)},
                 {ToArray(triangles_)}, {ToArray(panes_)}, {ToArray(text_)}};
  LayDecks(ground_, set);
  return set;
}

}  // namespace ridgeline
