#include "terrain/import/meshes/read_meshes.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "terrain/ground/ground_range.h"
#include "terrain/import/input_file.h"
#include "terrain/import/maps/polygons.h"
#include "terrain/import/maps/read_map.h"
#include "terrain/import/meshes/mesh_builder.h"
#include "terrain/import/meshes/model.h"
#include "terrain/import/meshes/room_volumes.h"

namespace ridgeline {
namespace {

using Action = FeatureReport::Action;

// Further than this above the highest ground under it, a building is probably in another datum.
constexpr double kFloatingM = 3;

bool IsGltf(const std::string& path) {
  return absl::EndsWithIgnoreCase(path, ".glb") || absl::EndsWithIgnoreCase(path, ".gltf");
}
bool IsObj(const std::string& path) { return absl::EndsWithIgnoreCase(path, ".obj"); }

template <typename Visit>
void ForEachCorner(Model& model, Visit visit) {
  for (ModelObject& object : model.objects) {
    for (ModelPart& part : object.parts) {
      for (auto& triangle : part.triangles) std::ranges::for_each(triangle, visit);
    }
  }
}

// A few names to show what they are like, since many exports have only numbers.
std::string SomeMaterials(const Model& model) {
  constexpr size_t kShown = 3;
  std::set<std::string> names;
  for (const ModelObject& object : model.objects) {
    for (const ModelPart& part : object.parts) {
      if (!part.material.empty()) names.insert(AsUtf8(part.material, 64));
    }
  }
  std::string text;
  size_t count = 0;
  for (const std::string& name : names) {
    if (count == kShown) return absl::StrCat(text, " and ", names.size() - kShown, " more");
    absl::StrAppend(&text, count++ == 0 ? "; its materials are " : ", ", name);
  }
  return text;
}

void SkipParts(const FeatureSource& source, Model& model, FeatureReport& report) {
  for (const std::string& word : source.skipped_parts) {
    size_t skipped = 0;
    for (ModelObject& object : model.objects) {
      skipped += std::erase_if(object.parts, [&](const ModelPart& part) {
        const bool named = absl::StrContains(absl::AsciiStrToLower(part.name + "/" + part.material),
                                             absl::AsciiStrToLower(word));
        if (named) report.Count(Action::kDropped, "part that --skip-parts names", part.name);
        return named;
      });
    }
    if (skipped > 0) continue;
    report.Warn(absl::StrCat("has no part, object or material with \"", word,
                             "\" in its name, so --skip-parts leaves out nothing for it",
                             SomeMaterials(model)));
  }
}

// glTF's y is up. So is that of most OBJ models, but not of those in map coordinates.
void TurnUpright(const FeatureSource& source, Model& model) {
  const bool y_by_default = IsGltf(source.path) || (IsObj(source.path) && source.place.has_value());
  const bool y_is_up = source.up_axis.value_or(y_by_default ? 'y' : 'z') == 'y';
  ForEachCorner(model, [&](Vector3& corner) {
    corner = source.scale * (y_is_up ? Vector3{corner.x, -corner.z, corner.y} : corner);
  });
}

absl::Status PlaceByHand(const Site& site, const FeatureSource& source, Model& model) {
  ASSIGN_OR_RETURN(const Reprojection to_site,
                   Reprojection::ToSite(site, source, OGRSpatialReference()));
  // A step that is short in degrees, and not lost to rounding in metres.
  const double step = std::abs(source.place->y) <= 90 ? 1e-5 : 1;
  std::array ends{*source.place, *source.place + Vector3{0, step}};
  if (!to_site.Apply(ends) || !site.ground.Covers(ends[0])) {
    return Refuse(source.path, "--place ", source.place->x, ",", source.place->y,
                  " is off the terrain; x is the easting or longitude, in the terrain's CRS or "
                  "--features-crs");
  }
  const Vector3 place = ends[0] + Vector3{0, 0, site.ground.HeightNearest(ends[0])};
  if (std::isnan(place.z))
    return Refuse(source.path, "--place is on a void; --fill-voids interpolates it");

  // A city model's own origin is far away, so the middle of its base stands in for it.
  Vector3 origin;
  if (!IsGltf(source.path) && !IsObj(source.path)) {
    Aabb box;
    ForEachCorner(model, [&box](const Vector3& corner) { box.Extend(corner); });
    origin = {(box.low.x + box.high.x) / 2, (box.low.y + box.high.y) / 2, box.low.z};
  }
  const Vector3 north = PlanDirection(ends[1] - ends[0]);
  const double turn = source.heading_deg * std::numbers::pi / 180;
  const Vector3 ahead = std::cos(turn) * north - std::sin(turn) * LeftOf(north);
  ForEachCorner(model, [&](Vector3& corner) {
    const auto [x, y, z] = corner - origin;
    corner = place + (y * ahead - x * LeftOf(ahead) + Vector3{0, 0, z});
  });
  return absl::OkStatus();
}

absl::Status PlaceByCoordinates(const Site& site, const FeatureSource& source, Model& model,
                                FeatureReport& report) {
  OGRSpatialReference own;
  if (!model.crs.empty() && source.crs.empty()) {
    const absl::StatusOr<OGRSpatialReference> named = ParseCrs(model.crs);
    if (!named.ok())
      return Refuse(source.path, named.status().message(), "; --features-crs names one");
    own = *named;
  } else if (source.crs.empty() && !site.source_crs.IsEmpty()) {
    report.Warn(absl::StrCat("has no CRS and no --place; taking its coordinates to be in ",
                             NameOf(site.source_crs)));
  }
  ASSIGN_OR_RETURN(const Reprojection to_site, Reprojection::ToSite(site, source, own));
  std::vector<Vector3> corners;
  ForEachCorner(model, [&](const Vector3& corner) { corners.push_back(corner); });
  if (!to_site.Apply(corners)) {
    return Refuse(source.path,
                  "has coordinates that do not fit its CRS; give it a --place, or name the CRS "
                  "with --features-crs");
  }
  auto placed = corners.begin();
  ForEachCorner(model, [&](Vector3& corner) {
    corner = *placed++;
    corner.z *= to_site.metres_per_unit();
  });
  return absl::OkStatus();
}

std::vector<Vector3> CornersOf(const ModelObject& object) {
  std::vector<Vector3> corners;
  for (const ModelPart& part : object.parts) {
    for (const auto& triangle : part.triangles)
      corners.insert(corners.end(), triangle.begin(), triangle.end());
  }
  return corners;
}

Rings PlanOf(const ModelObject& object) {
  Rings plan;
  for (const ModelPart& part : object.parts) {
    for (const auto& [a, b, c] : part.triangles) plan.push_back({{a, b, c}});
  }
  MakeValid(plan);
  return plan;
}

// A model's leaves are opaque cards or a closed hull, so a tree is kept as a crown of foliage and a
// trunk, like one from a map.
void ShapeAsTree(const Site& site, const std::vector<Vector3>& corners, FeatureDraft& draft,
                 FeatureReport& report) {
  const Aabb box = AabbOf(corners);
  const Vector3 centre = Between(box.low, box.high, 0.5);
  const double ground_m = site.ground.HeightNearest(centre);
  // One that is over a void or in another datum is stood on the ground.
  const double base_m = box.high.z > ground_m ? ground_m : box.low.z;
  draft.shape = Shape::kCircle;
  draft.paths = {{{{centre.x, centre.y}}}};
  draft.height_m = box.high.z - base_m;
  if (box.high.z == box.low.z && draft.height_m < kFloatingM) {
    draft.height_m = site.defaults.tree_height;
    report.Guess("tree height", draft.height_m, draft.id);
  }
  const double trunk_m = site.defaults.tree_trunk_share * draft.height_m;
  draft.min_height_m = box.high.z > box.low.z ? std::max(box.low.z - base_m, trunk_m) : trunk_m;
  for (const Vector3& corner : corners)
    draft.width_m = std::max(draft.width_m, 2 * PlanLength(corner - centre));
  draft.trunk_width_m = std::min(site.defaults.tree_trunk_width, draft.width_m);
  draft.substance = Substance::kFoliage;
  draft.extinction_per_m = site.defaults.tree_extinction;
}

void ShapeAsForest(const Site& site, const ModelObject& object, FeatureDraft& draft) {
  for (const Vector3& corner : CornersOf(object))
    draft.height_m = std::fmax(draft.height_m, corner.z - site.ground.HeightNearest(corner));
  if (draft.height_m > 0) draft.paths = PlanOf(object);
  draft.substance = Substance::kFoliage;
  draft.extinction_per_m = site.defaults.forest_extinction;
}

FeatureDraft ToDraft(const Site& site, const FeatureSource& source, ModelObject object,
                     FeatureReport& report) {
  using enum FeatureClass;
  const FeatureClass of = source.feature_class.value_or(object.feature_class);
  FeatureDraft draft{.feature_class = of,
                     .id = object.id,
                     .kind = AsUtf8(object.kind, 64),
                     .name = AsUtf8(object.name)};
  if (object.parts.empty()) return draft;
  if (of == kRoad || of == kWater) {
    draft.paths = PlanOf(object);  // They lie on the ground.
    if (of == kRoad) draft.flags = Feature::kHighway;
  } else if (object.feature_class == kTree) {
    draft.feature_class = kTree;  // Its faces are gone, so it can be nothing else.
    ShapeAsTree(site, CornersOf(object), draft, report);
  } else if (object.feature_class == kForest && of == kForest) {
    ShapeAsForest(site, object, draft);
  } else {
    draft.shape = Shape::kMesh;
    DropRoomVolumes(object.parts, report);
    draft.mesh = BuildMesh(object.parts, site.defaults.glass_thickness, report);
    if (!draft.mesh.panes.empty()) draft.extinction_per_m = site.defaults.glass_extinction;
  }
  return draft;
}

void NoteIfOffTheGround(const Ground& ground, const FeatureDraft& draft, FeatureReport& report) {
  if (draft.shape != Shape::kMesh || draft.feature_class != FeatureClass::kBuilding) return;
  const Aabb box = AabbOf(draft.mesh.vertices);
  const GroundRange under = GroundUnder(ground, box);
  if (under.empty()) return;
  if (box.high.z < under.lowest_m)
    report.Count(Action::kNoted, "mesh wholly under the ground; check its datum", draft.id);
  if (box.low.z > under.highest_m + kFloatingM)
    report.Count(Action::kNoted, "mesh floating over the ground; check its datum", draft.id);
}

}  // namespace

bool IsMeshFile(const std::string& path) { return IsGltf(path) || IsObj(path) || IsCityJson(path); }

absl::StatusOr<std::vector<FeatureDraft>> ReadMeshes(const Site& site, const FeatureSource& source,
                                                     FeatureReport& report) {
  ASSIGN_OR_RETURN(Model model, (IsGltf(source.path)  ? ReadGltf
                                 : IsObj(source.path) ? ReadObj
                                                      : ReadCityJson)(source.path, report));
  SkipParts(source, model, report);
  TurnUpright(source, model);
  bool finite = true;
  ForEachCorner(model, [&finite](const Vector3& corner) {
    finite = finite && std::isfinite(Length(corner));
  });
  if (!finite) return Refuse(source.path, "is damaged: a vertex is not finite");
  RETURN_IF_ERROR(source.place.has_value() ? PlaceByHand(site, source, model)
                                           : PlaceByCoordinates(site, source, model, report));

  std::vector<FeatureDraft> drafts;
  for (ModelObject& object : model.objects) {
    FeatureDraft draft = ToDraft(site, source, std::move(object), report);
    if (draft.paths.empty() && draft.mesh.faces.empty()) {
      report.Count(Action::kDropped, "object with no faces", draft.id);
    } else if (FitToSite(site, draft, report)) {
      NoteIfOffTheGround(site.ground, draft, report);
      drafts.push_back(std::move(draft));
    }
  }
  return drafts;
}

}  // namespace ridgeline
