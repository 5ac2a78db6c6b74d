#include "tests/support/oracles/edits.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "terrain/features/feature_draft.h"
#include "terrain/ground/ground.h"
#include "tests/support/samples/towns.h"

namespace ridgeline {
namespace {

template <typename T>
std::vector<T> AllOf(const Records<T>& records) {
  std::vector<T> all;
  all.reserve(records.size());
  for (size_t i = 0; i < records.size(); ++i) all.push_back(records[i]);
  return all;
}

FeatureSet Flattened(const FeatureSet& set) {
  std::vector<Feature> features;
  std::vector<Triangle> triangles;
  for (uint32_t i = 0; i < set.size(); ++i) {
    if (set.IsRemoved(i)) continue;
    features.push_back(set[i]);
    features.back().first_triangle = triangles.size();
    for (Triangle triangle : set.TrianglesOf(set[i])) {
      triangle.feature = features.size() - 1;
      triangles.push_back(triangle);
    }
  }
  return {{ToArray(features)},
          {Array<PathRange>(AllOf(set.paths))},
          {Array<Vector3>(AllOf(set.vertices))},
          {ToArray(triangles)},
          {Array<Pane>(AllOf(set.panes))},
          {Array<char>(AllOf(set.text))}};
}

double RiseAt(const GroundPatch& patch, const Vector3& post) {
  double away_m = PlanLength(post - patch.path[0]);
  for (size_t i = 1; i < patch.path.size(); ++i) {
    away_m = std::min(away_m, DistanceToSegment(post, patch.path[i - 1], patch.path[i]));
  }
  return patch.rise_m *
         std::clamp((patch.radius_m - away_m) / (patch.radius_m - patch.top_radius_m), 0.0, 1.0);
}

}  // namespace

FeatureDraft Wreck(const std::string& id, const Vector3& at, double width_m, double height_m) {
  return {.feature_class = FeatureClass::kObstacle,
          .shape = Shape::kCircle,
          .substance = Substance::kSolid,
          .id = id,
          .paths = {{{at}}},
          .height_m = height_m,
          .width_m = width_m};
}

FeatureDraft Smoke(const std::string& id, const Vector3& at, double width_m,
                   double extinction_per_m) {
  FeatureDraft smoke = Wreck(id, at, width_m, 30);
  smoke.feature_class = FeatureClass::kSmoke;
  smoke.substance = Substance::kFoliage;
  smoke.extinction_per_m = extinction_per_m;
  return smoke;
}

Countryside::Countryside(double spacing_m, uint64_t seed) {
  Dice dice(seed);
  const int posts = static_cast<int>(1'500 / spacing_m);
  terrain = Terrain::FromFunction(posts, posts + 7, spacing_m, [&](double x, double y) {
    return 300 + 30 * std::sin(x / 140 + seed) * std::cos(y / 110) + 8 * std::sin((x + y) / 45) +
           dice.Between(0, spacing_m / 15);
  });
  terrain.layout = {412'000.5, 4'700'000.25, spacing_m, 0.9 * spacing_m};
  terrain.heights(5, 9) = terrain.heights(posts - 8, posts / 3) = kVoid;
  world = terrain.MakeWorld(AwkwardTown(terrain, seed));
}

RandomEditor::RandomEditor(const Countryside& land, uint64_t seed)
    : land_(land), dice_(seed), stock_(AwkwardTown(land.terrain, ~seed)) {
  const FeatureSet& set = land.world->features();
  for (uint32_t i = 0; i < set.size(); ++i) imported_.emplace_back(set.TextOf(set[i]).id);
  present_ = {imported_.begin(), imported_.end()};
}

Vector3 RandomEditor::Place() {
  const Aabb area = land_.world->ground().box();
  return {dice_.Between(area.low.x, area.high.x), dice_.Between(area.low.y, area.high.y)};
}

WorldEdit RandomEditor::Next() {
  WorldEdit edit;
  const uint64_t kinds = 1 + dice_.Below(3);
  if ((kinds & 1) != 0) EditFeature(edit);
  if ((kinds & 2) != 0) EditPatch(edit);
  return edit;
}

void RandomEditor::EditFeature(WorldEdit& edit) {
  const std::string imported = imported_[dice_.Below(imported_.size())];
  const std::string added = absl::StrCat("added/", dice_.Below(12));
  const std::string& either = dice_.Below(2) == 0 ? imported : added;
  const uint64_t kind = dice_.Below(7);
  if (kind < 2 && present_.erase(either) > 0) {
    edit.remove_features = {either};
  } else if (kind == 2) {
    edit.restore_features = {imported};
    present_.insert(imported);
  } else if (kind == 3 && present_.contains(either)) {
    edit.move_features = {{either, {dice_.Between(-30, 30), dice_.Between(-30, 30)}}};
  } else {
    FeatureDraft draft = kind == 4 ? Wreck("", Place(), dice_.Between(2, 90), dice_.Between(2, 40))
                         : kind == 5 ? Smoke("", Place(), dice_.Between(50, 300), 0.02)
                                     : stock_[dice_.Below(stock_.size())];
    draft.id = added;
    edit.put_features = {draft};
    present_.insert(added);
  }
}

void RandomEditor::EditPatch(WorldEdit& edit) {
  const std::string id = absl::StrCat(dice_.Below(6));
  if (dice_.Below(3) == 0 && patches_.erase(id) > 0) {
    edit.remove_patches = {id};
    return;
  }
  const double radius_m = 2 * land_.terrain.layout.spacing_x_m + dice_.Between(0, 80);
  GroundPatch patch{{Place()}, radius_m, dice_.Between(0, 0.9 * radius_m), dice_.Between(-70, 70)};
  while (dice_.Below(2) == 0 && patch.path.size() < 4) {
    patch.path.push_back(patch.path.back() +
                         Vector3{dice_.Between(-150, 150), dice_.Between(-150, 150)});
  }
  edit.put_patches = {{id, patches_[id] = patch}};
}

std::shared_ptr<const World> RandomEditor::Rebuild(const World& edited) const {
  const PostLayout& layout = land_.terrain.layout;
  Grid<float> heights = land_.terrain.heights;
  for (int row = 0; row < heights.rows(); ++row) {
    for (int column = 0; column < heights.columns(); ++column) {
      const Vector3 post{layout.west_m + column * layout.spacing_x_m,
                         layout.north_m - row * layout.spacing_y_m};
      double rise_m = 0;
      for (const auto& [id, patch] : patches_) rise_m += RiseAt(patch, post);
      heights(column, row) = static_cast<float>(heights(column, row) + rise_m);
    }
  }
  return std::make_shared<World>(Ground(layout, heights), Georeference(),
                                 Flattened(edited.features()));
}

}  // namespace ridgeline
