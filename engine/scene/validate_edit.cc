#include "absl/strings/str_format.h"
#include "base/quoted.h"
#include "base/status_macros.h"
#include "engine/checks.h"
#include "engine/scene/validate.h"
#include "geometry/body.h"
#include "terrain/import/maps/polygons.h"
#include "terrain/world.h"

namespace ridgeline::scene {
namespace {

// Mending a ring that crosses itself takes time as the square of this.
constexpr size_t kMaxPathVertices = 1'024;
// As on import. Anything thinner is lost in the touching rule.
constexpr double kThinnestM = 0.005;
constexpr double kMaxRiseM = 10'000;

Substance SubstanceOf(FeatureClass of) {
  using enum FeatureClass;
  if (of == kTree || of == kForest || of == kSmoke) return Substance::kFoliage;
  return of == kRoad || of == kWater || of == kTunnel ? Substance::kNone : Substance::kSolid;
}

absl::Status CheckSize(const char* field, double metres) {
  return Check(metres >= kThinnestM && metres <= kMaxSizeM, field, metres, "from 0.005 to 100000");
}

// What a feature's class says of it, with none of its sizes.
absl::StatusOr<FeatureDraft> Classify(const FeatureDraft& given) {
  using enum FeatureClass;
  const FeatureClass of = given.feature_class;
  const Shape shape = given.shape;
  RETURN_IF_ERROR(CheckName("id", given.id));
  RETURN_IF_ERROR(CheckName("kind", given.kind, /*may_be_empty=*/true));
  RETURN_IF_ERROR(CheckName("name", given.name, /*may_be_empty=*/true));
  RETURN_IF_ERROR(Check(of > kGround, "feature_class", static_cast<int>(of), "a class of feature"));
  const bool is_way = of == kBridge || of == kTunnel;
  const bool suits = shape == Shape::kMesh ? SubstanceOf(of) == Substance::kSolid && !is_way
                     : is_way              ? shape == Shape::kLine
                              : shape == Shape::kPolygon || (of != kBuilding && of != kForest);
  if (!suits) {
    return absl::InvalidArgumentError(
        "its shape does not suit its class: a building or a forest is a polygon, a bridge or a "
        "tunnel a line, and only other solids are meshes");
  }
  if (shape == Shape::kMesh ? !given.paths.empty() : !given.mesh.vertices.empty()) {
    return absl::InvalidArgumentError("a mesh has no paths, and no other shape has a mesh");
  }
  return FeatureDraft{.feature_class = of,
                      .shape = shape,
                      .substance = SubstanceOf(of),
                      .id = given.id,
                      .kind = given.kind,
                      .name = given.name,
                      .flags = (is_way || of == kRoad ? Feature::kHighway : 0) |
                               (of == kTunnel ? Feature::kUnderground : 0)};
}

absl::Status TakeSizes(const FeatureDraft& given, FeatureDraft& draft) {
  if (draft.shape != Shape::kPolygon) {
    draft.width_m = given.width_m;
    RETURN_IF_ERROR(CheckSize("width_m", draft.width_m));
  }
  if (draft.substance == Substance::kNone) return absl::OkStatus();
  draft.height_m = given.height_m;
  draft.min_height_m = given.min_height_m;
  RETURN_IF_ERROR(CheckSize("height_m", draft.height_m));
  RETURN_IF_ERROR(Check(draft.min_height_m >= 0 && draft.min_height_m < draft.height_m,
                        "min_height_m", draft.min_height_m, "0 or more, and under height_m"));
  if (draft.substance == Substance::kSolid) return absl::OkStatus();
  draft.extinction_per_m = given.extinction_per_m;
  return Check(draft.extinction_per_m > 0 && draft.extinction_per_m <= 1e6, "extinction_per_m",
               draft.extinction_per_m, "above 0, and at most 1e6");
}

class EditPlacer {
 public:
  EditPlacer(const Frame& frame, const Ground& ground) : frame_(frame), ground_(ground) {}

  absl::Status Place(FeatureDraft& given) const {
    ASSIGN_OR_RETURN(FeatureDraft draft, Classify(given));
    draft.mesh = std::move(given.mesh);
    draft.paths = std::move(given.paths);
    if (draft.shape != Shape::kMesh) RETURN_IF_ERROR(TakeSizes(given, draft));
    RETURN_IF_ERROR(draft.shape == Shape::kMesh ? PlaceMesh(draft.mesh) : PlacePaths(draft));
    const Aabb box = PlanAabbOf(draft);
    given = std::move(draft);
    return CheckDistance("its extent in metres", PlanLength(box.high - box.low));
  }

  absl::Status Place(const std::string& id, GroundPatch& patch) const {
    RETURN_IF_ERROR(CheckName("id", id));
    RETURN_IF_ERROR(CheckSize("radius_m", patch.radius_m));
    RETURN_IF_ERROR(Check(patch.top_radius_m >= 0 && patch.top_radius_m <= patch.radius_m,
                          "top_radius_m", patch.top_radius_m, "from 0 to radius_m"));
    RETURN_IF_ERROR(Check(patch.rise_m != 0 && std::abs(patch.rise_m) <= kMaxRiseM, "rise_m",
                          patch.rise_m, "within 10000 of 0, and not 0"));
    return PlacePath(patch.path, 1, kMaxPathVertices);
  }

 private:
  absl::Status PlacePaths(FeatureDraft& draft) const {
    const bool is_circle = draft.shape == Shape::kCircle;
    const size_t least = is_circle ? 1 : draft.shape == Shape::kLine ? 2 : 3;
    RETURN_IF_ERROR(Check(is_circle ? draft.paths.size() == 1 : !draft.paths.empty(),
                          "the number of paths", draft.paths.size(),
                          is_circle ? "1" : "1 or more"));
    size_t vertices = 0;
    for (DraftPath& path : draft.paths) {
      if (path.is_hole && (draft.shape != Shape::kPolygon || vertices == 0))
        return absl::InvalidArgumentError("a hole must follow a polygon's outline");
      RETURN_IF_ERROR(PlacePath(path.vertices, least, is_circle ? 1 : kMaxPathVertices));
      vertices += path.vertices.size();
      RETURN_IF_ERROR(Check(vertices <= kMaxPathVertices, "the number of its paths' points",
                            vertices, "at most 1024"));
    }
    if (draft.shape == Shape::kPolygon && MakeValid(draft.paths) == Validity::kNoArea)
      return absl::InvalidArgumentError("its polygon has no area");
    return absl::OkStatus();
  }

  absl::Status PlaceMesh(DraftMesh& mesh) const {
    RETURN_IF_ERROR(Convert(mesh.vertices));
    for (Vector3& vertex : mesh.vertices) {
      if (frame_.above_ground()) vertex.z += ground_.HeightNearest(vertex);
      if (std::isnan(vertex.z)) return absl::InvalidArgumentError("a vertex is above a void");
    }
    const auto is_sound = [&](const DraftMesh::Face& face) {
      return face.pane == Triangle::kOpaque &&
             std::ranges::max(face.vertices) < mesh.vertices.size();
    };
    if (!mesh.faces.empty() && std::ranges::all_of(mesh.faces, is_sound)) return absl::OkStatus();
    return absl::InvalidArgumentError(
        "its mesh must have opaque triangles only, each as three numbers of its vertices from 0");
  }

  absl::Status PlacePath(std::vector<Vector3>& path, size_t least, size_t most) const {
    if (path.size() < least || path.size() > most) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "a path has %d points, and must have from %d to %d", path.size(), least, most));
    }
    for (Vector3& vertex : path) vertex.z = frame_.is_earth_centred() ? vertex.z : 0;
    RETURN_IF_ERROR(Convert(path));
    for (Vector3& vertex : path) vertex.z = 0;
    return absl::OkStatus();
  }

  absl::Status Convert(std::vector<Vector3>& points) const {
    const Points working = frame_.ToWorking(Points(points).view());
    for (size_t i = 0; i < points.size(); ++i) {
      points[i] = working.view()[i];
      if (Length(points[i] - ground_.origin()) < kMaxBodyOffsetM) continue;
      return absl::InvalidArgumentError(absl::StrFormat(
          "point %d is not finite, or is nowhere near the terrain; check its CRS", i));
    }
    return absl::OkStatus();
  }

  const Frame& frame_;
  const Ground& ground_;
};

}  // namespace

absl::Status CheckEditCounts(size_t puts, size_t moves, const Limits& limits) {
  RETURN_IF_ERROR(CheckLimit(puts, limits.edits, "new features and patches", "max_edits"));
  return CheckLimit(moves, limits.edits, "moves", "max_edits");
}

absl::Status Validate(const QueryContext& context, const Frame& frame, WorldEdit& edit) {
  RETURN_IF_ERROR(CheckEditCounts(edit.put_features.size() + edit.put_patches.size(),
                                  edit.move_features.size(), context.limits()));
  const EditPlacer placer(frame, context.world.ground());
  for (FeatureDraft& draft : edit.put_features) {
    if (const absl::Status placed = placer.Place(draft); !placed.ok())
      return About("feature " + Quoted(draft.id), placed);
  }
  for (auto& [id, offset] : edit.move_features) {
    offset.z = 0;
    if (Length(offset) < kMaxBodyOffsetM) continue;
    return absl::InvalidArgumentError("the move of feature " + Quoted(id) +
                                      " is not finite, or is over 10,000 km");
  }
  for (auto& [id, patch] : edit.put_patches) {
    if (const absl::Status placed = placer.Place(id, patch); !placed.ok())
      return About("patch " + Quoted(id), placed);
  }
  return absl::OkStatus();
}

}  // namespace ridgeline::scene
