#include "terrain/features/feature_builder.h"

#include <algorithm>
#include <utility>

#include "terrain/features/decks.h"
#include "terrain/ground/ground_range.h"

namespace ridgeline {
namespace {

constexpr double kSameVertexM = 1e-3;

GroundRange GroundUnderClosed(const Ground& ground, const std::vector<DraftPath>& rings) {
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

GroundRange GroundUnderRings(const Ground& ground, std::vector<DraftPath> rings) {
  for (DraftPath& ring : rings) Tidy(Shape::kPolygon, ring);
  return GroundUnderClosed(ground, rings);
}

std::optional<double> LowestGround(const Ground& ground, std::vector<DraftPath> rings) {
  const GroundRange range = GroundUnderRings(ground, std::move(rings));
  return range.empty() ? std::nullopt : std::optional(range.lowest_m);
}

uint32_t FeatureBuilder::Add(FeatureDraft draft) {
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
  if (!draft.mesh.faces.empty()) AddMesh(draft.mesh, feature);
  for (const std::string* field : {&draft.id, &draft.kind, &draft.name}) {
    std::ranges::remove_copy(*field, std::back_inserter(text_), '\0');
    text_.push_back('\0');
  }
  if (draft.limit.exists()) limits_.push_back({features_.size(), draft.limit});
  features_.push_back(feature);
  return features_.size() - 1;
}

std::vector<uint32_t> FeatureBuilder::EndsOf(uint32_t way) const {
  std::vector<uint32_t> ends;
  const Feature& feature = features_[way];
  for (const PathRange& path : std::span(paths_).subspan(feature.first_path, feature.paths))
    ends.insert(ends.end(), {path.first_vertex, path.first_vertex + path.vertices - 1});
  return ends;
}

bool FeatureBuilder::Restrict(const TurnDraft& draft) {
  std::vector<TurnStep> steps;
  for (size_t i = 1; i < draft.ways.size(); ++i) {
    const auto is_joint = [&](uint32_t end) {
      const auto is_at = [&](const Vector3& place) {
        return PlanLength(vertices_[end] - place) <= kSameVertexM;
      };
      return (!draft.via.has_value() || is_at(*draft.via)) &&
             (steps.empty() || !is_at(vertices_[steps.back().vertex])) &&
             std::ranges::any_of(EndsOf(draft.ways[i]),
                                 [&](uint32_t other) { return is_at(vertices_[other]); });
    };
    const std::vector<uint32_t> ends = EndsOf(draft.ways[i - 1]);
    const auto joint = std::ranges::find_if(ends, is_joint);
    if (joint == ends.end()) return false;
    steps.push_back({*joint, draft.ways[i]});
  }
  turns_.push_back({draft.ways.front(), draft.flags, static_cast<uint32_t>(turn_steps_.size()),
                    static_cast<uint32_t>(steps.size())});
  turn_steps_.insert(turn_steps_.end(), steps.begin(), steps.end());
  return true;
}

void FeatureBuilder::StandBuilding(const FeatureDraft& draft, Feature& feature) const {
  const GroundRange under = GroundUnderClosed(ground_, draft.paths);
  feature.footing = Footing::kLevel;
  feature.bottom_m += draft.base_m.value_or(under.lowest_m);
  feature.top_m += draft.base_m.value_or(under.lowest_m);
  if (feature.has(Feature::kInTerrain)) {
    feature.substance = Substance::kNone;
    feature.bottom_m = -HUGE_VAL;
    feature.top_m = under.highest_m;
  } else if (draft.mesh.faces.empty()) {
    // A raised bottom goes up with the roof, so that a canopy stays open.
    const double least_m = under.highest_m + std::min(draft.height_m, draft.least_eaves_m);
    feature.bottom_m += std::max(least_m - feature.top_m, 0.0);
    feature.top_m = std::max(feature.top_m, least_m);
  }
}

void FeatureBuilder::Stand(const FeatureDraft& draft, Feature& feature) const {
  const FeatureClass of = draft.feature_class;
  feature.top_m = draft.height_m;
  if (draft.min_height_m > 0) feature.bottom_m = draft.min_height_m;

  if (draft.shape == Shape::kMesh) {
    const Aabb box = AabbOf(draft.mesh.vertices);
    feature.footing = Footing::kLevel;
    feature.substance = Substance::kSolid;
    feature.bottom_m = box.low.z;
    feature.top_m = box.high.z;
  } else if (of == FeatureClass::kBuilding) {
    StandBuilding(draft, feature);
  } else if (feature.has(Feature::kSea)) {
    feature.footing = Footing::kLevel;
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
  std::ranges::sort(turns_, {}, [](const TurnRestriction& turn) {
    return std::pair(turn.from, turn.first_step);
  });
  set.rules.limits = {ToArray(limits_)};
  set.rules.turns = ToArray(turns_);
  set.rules.turn_steps = ToArray(turn_steps_);
  LayDecks(ground_, set);
  return set;
}

}  // namespace ridgeline
