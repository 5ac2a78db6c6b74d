#include "terrain/import/features/height_raster.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "terrain/ground/ground.h"
#include "terrain/import/import_terrain.h"

namespace ridgeline {
namespace {

// Anything lower is the rasters' noise.
constexpr double kMinHeightM = 0.5;
// A canopy has a gap or a shrub somewhere.
constexpr double kBareM = 5;
constexpr int kMinPlacesAcross = 5;
constexpr int kMaxPlacesAcross = 32;
constexpr double kCoarsestForRoofsM = 5;
constexpr double kMaxRoofCells = 512;

bool Holds(const FeatureDraft& draft, const Vector3& point) {
  bool inside = false;
  for (const DraftPath& path : draft.paths) {
    if (draft.shape == Shape::kPolygon) {
      inside ^= Encloses(path.vertices, point);
    } else {
      inside = inside || PlanLength(point - path.vertices.front()) <= draft.width_m / 2;
    }
  }
  return inside;
}

}  // namespace

absl::StatusOr<HeightRaster> HeightRaster::Open(const FeatureSource& source, const Site& site,
                                                FeatureReport& report) {
  const bool above_ground = !source.canopy_raster.empty();
  const std::string& path = above_ground ? source.canopy_raster : source.surface_raster;
  ImportOptions options{
      .files = {path}, .metres_per_height_unit = source.metres_per_height_unit, .finds_sea = false};
  // A surface model comes from the same survey as its ground.
  if (!above_ground && !options.metres_per_height_unit.has_value())
    options.metres_per_height_unit = site.metres_per_height_unit;
  ASSIGN_OR_RETURN(ImportedTerrain raster, ImportTerrain(options));
  if (above_ground && raster.world->void_posts() == 0 &&
      raster.world->ground().lowest_m() > kBareM) {
    report.Warn(absl::StrCat(
        path, " is nowhere near 0; if its heights are above the sea, it is a --surface-raster"));
  }
  OGRSpatialReference crs = site.source_crs;
  if (const std::string& own = raster.world->georeference().working_crs; !own.empty()) {
    ASSIGN_OR_RETURN(crs, ParseCrs(own));
  }
  ASSIGN_OR_RETURN(Reprojection to_raster,
                   Reprojection::Between(site.working_crs, crs, site.Centre(Place::In::kSource)));
  return HeightRaster(std::move(raster.world), std::move(to_raster), above_ground, site.ground);
}

std::vector<Vector3> HeightRaster::PlacesOn(const FeatureDraft& draft) const {
  const double pixel_m = raster_->ground().layout().spacing_x_m;
  const auto count_in = [pixel_m](double length_m) {
    return static_cast<int>(
        std::clamp<double>(length_m / pixel_m, kMinPlacesAcross, kMaxPlacesAcross));
  };
  std::vector<Vector3> places;
  Aabb box;
  for (const DraftPath& path : draft.paths) {
    for (const Vector3& vertex : path.vertices) box.Extend(vertex);
    for (size_t i = 1; draft.shape == Shape::kLine && i < path.vertices.size(); ++i) {
      const int count = count_in(PlanLength(path.vertices[i] - path.vertices[i - 1]));
      for (int j = 0; j < count; ++j)
        places.push_back(Between(path.vertices[i - 1], path.vertices[i], (j + 0.5) / count));
    }
  }
  if (draft.shape == Shape::kLine) return places;
  box = box.GrownInPlan(draft.width_m / 2);
  const int columns = count_in(box.high.x - box.low.x);
  const int rows = count_in(box.high.y - box.low.y);
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      const Vector3 place{std::lerp(box.low.x, box.high.x, (column + 0.5) / columns),
                          std::lerp(box.low.y, box.high.y, (row + 0.5) / rows)};
      if (Holds(draft, place)) places.push_back(place);
    }
  }
  return places;
}

std::optional<double> HeightRaster::HeightOf(const FeatureDraft& draft) const {
  const std::vector<Vector3> places = PlacesOn(draft);
  std::vector<Vector3> on_raster = places;
  to_raster_.Apply(on_raster);
  // A building's height counts from its lowest ground, and any other from the ground under it.
  const bool is_level = draft.feature_class == FeatureClass::kBuilding;
  const double base_m =
      is_level ? draft.base_m.value_or(LowestGround(*ground_, draft.paths).value_or(NAN)) : 0;
  std::vector<double> heights_m;
  for (size_t i = 0; i < places.size(); ++i) {
    const GroundPoint under = raster_->ground().Find(on_raster[i]);
    if (!raster_->ground().Covers(under)) continue;
    const double pixel = raster_->ground().sheets()[under.sheet].PostAt(
        static_cast<int>(std::lround(under.at.u)), static_cast<int>(std::lround(under.at.v)));
    const double ground_m = ground_->HeightNearest(places[i]);
    const double top_m = above_ground_ ? ground_m + pixel : pixel;
    if (top_m - ground_m >= kMinHeightM)
      heights_m.push_back(top_m - (is_level ? base_m : ground_m));
  }
  if (heights_m.empty() || std::isnan(heights_m.front())) return std::nullopt;
  std::ranges::sort(heights_m);
  const double height_m =
      draft.shape == Shape::kCircle ? heights_m.back() : heights_m[heights_m.size() / 2];
  return height_m >= kMinHeightM ? std::optional(height_m) : std::nullopt;
}

RoofSamples HeightRaster::SampleOver(const Aabb& box, double otherwise_m) const {
  const Ground& raster = raster_->ground();
  const double span_m = std::max(box.high.x - box.low.x, box.high.y - box.low.y);
  const double pixel_m = raster.layout().spacing_x_m;
  const double spacing_m = pixel_m * std::ceil(span_m / pixel_m / (kMaxRoofCells - 2));
  // The samples fall on the raster's posts, if its axes are those of the working frame.
  Vector3 corner = box.low;
  to_raster_.Apply({&corner, 1});
  const GridPoint at = SheetMap(raster.layout(), 1, 1).ToGrid(corner);
  const int side = static_cast<int>(std::bit_ceil(static_cast<unsigned>(span_m / spacing_m) + 2));
  RoofSamples samples{box.low - pixel_m * Vector3{at.u - std::floor(at.u), std::ceil(at.v) - at.v},
                      spacing_m, Grid<double>(side + 1, side + 1, otherwise_m)};
  std::vector<Vector3> places(side + 1);
  for (int row = 0; row <= side; ++row) {
    for (int column = 0; column <= side; ++column) places[column] = samples.PlaceOf(column, row);
    to_raster_.Apply(places);
    for (int column = 0; column <= side; ++column) {
      const double top_m =
          raster.HeightAt(places[column]) +
          (above_ground_ ? ground_->HeightNearest(samples.PlaceOf(column, row)) : 0);
      if (!std::isnan(top_m)) samples.heights(column, row) = top_m;
    }
  }
  return samples;
}

void HeightRaster::ShapeRoof(FeatureDraft& building) const {
  if (raster_->ground().layout().spacing_x_m > kCoarsestForRoofsM) return;
  const double base_m =
      building.base_m.value_or(LowestGround(*ground_, building.paths).value_or(NAN));
  const double median_m = base_m + building.height_m;
  const RoofSamples samples = SampleOver(AabbOf(building.paths), median_m);
  if (IsFlat(building.paths, samples, median_m)) return;
  building.mesh = MakeRoof(building.paths, samples);
  if (building.mesh.faces.empty()) return;
  building.base_m = AabbOf(building.mesh.vertices).low.z;
  building.height_m = 0;
}

}  // namespace ridgeline
