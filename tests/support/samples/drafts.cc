#include "tests/support/samples/drafts.h"

#include <utility>

namespace ridgeline {

using enum FeatureClass;

DraftPath Rectangle(double west, double south, double east, double north, bool is_hole) {
  return {{{west, south}, {east, south}, {east, north}, {west, north}}, is_hole};
}

FeatureDraft Building(const std::string& id, std::vector<DraftPath> rings, double height_m,
                      double min_height_m) {
  return {.feature_class = kBuilding,
          .substance = Substance::kSolid,
          .id = id,
          .paths = std::move(rings),
          .min_height_m = min_height_m,
          .height_m = height_m};
}

FeatureDraft Wall(const std::string& id, std::vector<Vector3> path, double height_m,
                  double width_m) {
  return {.feature_class = kWall,
          .shape = Shape::kLine,
          .substance = Substance::kSolid,
          .id = id,
          .paths = {{std::move(path)}},
          .height_m = height_m,
          .width_m = width_m};
}

FeatureDraft Bridge(const std::string& id, std::vector<Vector3> path, double width_m) {
  FeatureDraft bridge = Wall(id, std::move(path), 1, width_m);
  bridge.feature_class = kBridge;
  return bridge;
}

FeatureDraft Forest(const std::string& id, std::vector<DraftPath> rings, double height_m,
                    double extinction_per_m) {
  return {.feature_class = kForest,
          .substance = Substance::kFoliage,
          .id = id,
          .paths = std::move(rings),
          .height_m = height_m,
          .extinction_per_m = extinction_per_m};
}

FeatureDraft Tree(const std::string& id, const Vector3& place, double extinction_per_m) {
  return {.feature_class = kTree,
          .shape = Shape::kCircle,
          .substance = Substance::kFoliage,
          .id = id,
          .paths = {{{place}}},
          .min_height_m = 3,
          .height_m = 10,
          .width_m = 6,
          .trunk_width_m = 0.5,
          .extinction_per_m = extinction_per_m};
}

FeatureDraft Mesh(const std::string& id, DraftMesh mesh, double extinction_per_m) {
  return {.feature_class = kBuilding,
          .shape = Shape::kMesh,
          .id = id,
          .mesh = std::move(mesh),
          .extinction_per_m = extinction_per_m};
}

void AddBox(const Vector3& low, const Vector3& high, DraftMesh& mesh, uint32_t pane) {
  const auto first = static_cast<uint32_t>(mesh.vertices.size());
  for (int corner = 0; corner < 8; ++corner) {
    mesh.vertices.push_back(
        {corner & 1 ? high.x : low.x, corner & 2 ? high.y : low.y, corner & 4 ? high.z : low.z});
  }
  for (const auto& [a, b, c, d] : {std::array<uint32_t, 4>{0, 2, 3, 1},
                                   {4, 5, 7, 6},
                                   {0, 1, 5, 4},
                                   {2, 6, 7, 3},
                                   {0, 4, 6, 2},
                                   {1, 3, 7, 5}}) {
    mesh.faces.push_back({{first + a, first + b, first + c}, pane});
    mesh.faces.push_back({{first + a, first + c, first + d}, pane});
  }
}

}  // namespace ridgeline
