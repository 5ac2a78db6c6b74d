#include "terrain/features/features.h"

#include <algorithm>
#include <cmath>

namespace ridgeline {
namespace {

template <typename Enum>
bool IsBetween(Enum value, Enum first, Enum last) {
  return value >= first && value <= last;
}

// Far more than any import gives, and little enough that products of lengths stay finite.
bool IsModest(double metres) { return std::abs(metres) <= 1e12; }
bool IsModestPoint(const Vector3& point) {
  return IsModest(point.x) && IsModest(point.y) && IsModest(point.z);
}

bool IsWellFormed(const Feature& feature, const FeatureSet& set) {
  return IsBetween(feature.feature_class,
                   feature.is_land_cover() ? FeatureClass::kGround : FeatureClass::kBuilding,
                   FeatureClass::kTunnel) &&
         IsBetween(feature.shape, Shape::kPolygon, Shape::kMesh) &&
         IsBetween(feature.footing, Footing::kLevel, Footing::kDeck) &&
         feature.substance <= Substance::kFoliage && feature.paths > 0 &&
         uint64_t{feature.first_path} + feature.paths <= set.paths.size() &&
         uint64_t{feature.first_triangle} + feature.triangles <= set.triangles.size() &&
         feature.text < set.text.size() && feature.bottom_m <= feature.top_m &&
         (feature.bottom_m == -HUGE_VAL || IsModest(feature.bottom_m)) && IsModest(feature.top_m) &&
         IsModest(feature.width_m) && IsModest(feature.trunk_width_m) &&
         std::min(feature.width_m, feature.trunk_width_m) >= 0 &&
         std::isfinite(feature.extinction_per_m);
}

bool AreWellFormed(const WayRules& rules, const FeatureSet& set) {
  const auto good_turn = [&](const TurnRestriction& turn) {
    return turn.steps > 0 && uint64_t{turn.first_step} + turn.steps <= rules.turn_steps.size();
  };
  const auto good_step = [&](const TurnStep& step) { return step.vertex < set.vertices.size(); };
  return std::ranges::all_of(rules.turns.span(), good_turn) &&
         std::ranges::all_of(rules.turn_steps.span(), good_step) &&
         std::ranges::is_sorted(rules.turns.span(), {}, &TurnRestriction::from) &&
         std::ranges::is_sorted(rules.limits.imported.span(), {},
                                &WayRules::LimitedFeature::feature);
}

}  // namespace

FeatureSet FeatureSet::With(FeatureSet added, std::vector<uint32_t> taken_away) const {
  std::vector<Vector3> padded((kRunEdges - vertices.size() % kRunEdges) % kRunEdges);
  const uint32_t first_vertex = vertices.size() + padded.size();
  std::ranges::copy(added.vertices.imported.span(), std::back_inserter(padded));
  for (Feature& feature : added.features.imported.span()) {
    feature.first_path += paths.size();
    feature.first_triangle += triangles.size();
    feature.text += text.size();
  }
  for (PathRange& path : added.paths.imported.span()) path.first_vertex += first_vertex;
  for (Triangle& triangle : added.triangles.imported.span()) {
    for (uint32_t& vertex : triangle.vertices) vertex += first_vertex;
    triangle.feature += size();
    if (triangle.pane != Triangle::kOpaque) triangle.pane += panes.size();
  }
  for (auto& limited : added.rules.limits.imported.span()) limited.feature += size();
  return {features.With(added.features.imported.span()),
          paths.With(added.paths.imported.span()),
          vertices.With(padded),
          triangles.With(added.triangles.imported.span()),
          panes.With(added.panes.imported.span()),
          text.With(added.text.imported.span()),
          std::move(taken_away),
          {rules.limits.With(added.rules.limits.imported.span()), rules.turns.Share(),
           rules.turn_steps.Share()},
          land_cover};
}

FeatureText FeatureSet::TextOf(const Feature& feature) const {
  const size_t end = feature.text < text.imported.size() ? text.imported.size() : text.size();
  std::string_view rest(&text[feature.text], end - feature.text);
  const auto next = [&rest] {
    const std::string_view field = rest.substr(0, rest.find('\0'));
    rest.remove_prefix(std::min(field.size() + 1, rest.size()));
    return field;
  };
  return {next(), next(), next()};
}

PathRange FeatureSet::MeshVerticesOf(const Feature& feature) const {
  const PathRange& outline = PathsOf(feature).back();
  const uint32_t first = outline.first_vertex + outline.vertices;
  uint32_t end = first;
  for (const Triangle& triangle : TrianglesOf(feature)) {
    end = std::max(end, std::ranges::max(triangle.vertices) + 1);
  }
  return {first, end - first};
}

double FeatureSet::HighestOf(const Feature& feature) const {
  return feature.has_roof() ? AabbOf(VerticesOf(MeshVerticesOf(feature))).high.z : feature.top_m;
}

Aabb FeatureSet::PlanAabbOf(const Feature& feature) const {
  Aabb box;
  for (const PathRange& path : PathsOf(feature)) {
    for (const Vector3& vertex : VerticesOf(path)) box.Extend(vertex);
  }
  return box.GrownInPlan(feature.width_m / 2);
}

absl::Status FeatureSet::Check() const {
  const auto good_feature = [this](const Feature& feature) { return IsWellFormed(feature, *this); };
  const auto good_path = [this](const PathRange& path) {
    return path.vertices >= 2 && uint64_t{path.first_vertex} + path.vertices <= vertices.size();
  };
  const auto good_triangle = [this](const Triangle& triangle) {
    return std::ranges::max(triangle.vertices) < vertices.size() && triangle.feature < size() &&
           (triangle.pane == Triangle::kOpaque || triangle.pane < panes.size());
  };
  const bool good = std::ranges::all_of(features.imported.span(), good_feature) &&
                    std::ranges::all_of(paths.imported.span(), good_path) &&
                    std::ranges::all_of(triangles.imported.span(), good_triangle) &&
                    std::ranges::all_of(vertices.imported.span(), IsModestPoint) &&
                    AreWellFormed(rules, *this);
  return good ? absl::OkStatus() : absl::DataLossError("its features contradict one another");
}

}  // namespace ridgeline
