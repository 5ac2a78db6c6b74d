#include "terrain/io/features/read_map.h"

#include <algorithm>
#include <optional>
#include <unordered_set>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "terrain/ground_walk.h"
#include "terrain/io/features/building_parts.h"
#include "terrain/io/features/height_raster.h"
#include "terrain/io/features/osm_reader.h"
#include "terrain/io/features/polygons.h"
#include "terrain/io/features/tag_rules.h"
#include "terrain/io/features/vector_reader.h"
#include "terrain/io/input_file.h"
#include "terrain/status_macros.h"

namespace ridgeline {
namespace {

using Action = FeatureReport::Action;

constexpr const char* kMeasured = "height taken from the raster";
constexpr const char* kUnmeasured = "the raster ends, or shows nothing standing there";

// The same for a ring whichever way it runs, and wherever it starts.
size_t HashOfRing(const DraftPath& ring, const Tags& tags) {
  size_t hash = absl::HashOf(AreaKey(tags), tags["highway"], tags["barrier"], tags["waterway"]);
  for (size_t i = 1; i < ring.vertices.size(); ++i)
    hash += absl::HashOf(ring.vertices[i].x, ring.vertices[i].y);
  return hash;
}

// For a feature with no vertex on the terrain, such as a lake that is larger.
bool CrossesGround(const Ground& ground, const FeatureDraft& draft) {
  if (draft.shape == Shape::kPolygon) return LowestGround(ground, draft.paths).has_value();
  return std::ranges::any_of(draft.paths, [&](const DraftPath& path) {
    return !GroundAlong(ground, path.vertices).empty();
  });
}

bool HasHeight(const FeatureDraft& draft) {
  return draft.substance != Substance::kNone && draft.feature_class != FeatureClass::kBridge;
}

class MapReader {
 public:
  MapReader(const Site& site, const FeatureSource& source, FeatureReport& report)
      : site_(site), source_(source), report_(report), rules_(site.defaults, report) {}

  absl::StatusOr<std::vector<FeatureDraft>> Run() {
    std::optional<HeightRaster> raster;
    if (!source_.canopy_raster.empty() || !source_.surface_raster.empty()) {
      ASSIGN_OR_RETURN(raster, HeightRaster::Open(source_, site_, report_));
    }
    RETURN_IF_ERROR(ReadRecords());
    FitBuildingParts(site_.ground, tagged_, report_);

    std::vector<FeatureDraft> drafts;
    drafts.reserve(tagged_.size());
    for (TaggedDraft& tagged : tagged_) {
      FeatureDraft& draft = tagged.draft;
      if (raster.has_value() && HasHeight(draft) && (draft.flags & Feature::kHeightGuessed) != 0)
        Measure(*raster, draft);
      if (site_.terrain_has_buildings && draft.feature_class == FeatureClass::kBuilding)
        draft.flags = Feature::kInTerrain;
      rules_.Finish(tagged);
      NoteIfSunken(draft);
      drafts.push_back(std::move(draft));
    }
    if (report_.Counted(Action::kNoted, kUnmeasured) > report_.Counted(Action::kNoted, kMeasured)) {
      report_.Warn(
          "its raster gave most of its features no height; check that it covers them, and is of "
          "the kind named");
    }
    return drafts;
  }

 private:
  absl::Status ReadRecords() {
    const RecordSink sink = [this](MapRecord record) { Take(record); };
    if (!IsOsmFile(source_.path)) {
      return ReadVectors(
          source_, [this](const OGRSpatialReference& crs) { return StartLayer(crs); }, sink);
    }
    if (site_.working_crs.IsEmpty()) {
      return Refuse(
          source_.path,
          "is in degrees, and the terrain has no CRS; name the terrain's with --terrain-crs");
    }
    ASSIGN_OR_RETURN(const OGRSpatialReference degrees, ParseCrs("EPSG:4326"));
    RETURN_IF_ERROR(StartLayer(degrees));
    return ReadOsm(source_.path, report_, sink);
  }

  absl::Status StartLayer(const OGRSpatialReference& crs) {
    if (site_.working_crs.IsEmpty()) {
      if (!crs.IsEmpty())
        report_.Warn(
            "the terrain has no CRS, so this file's coordinates are taken as its local metres");
    } else if (crs.IsEmpty() && source_.crs.empty()) {
      report_.Warn(absl::StrCat("names no CRS that fits its coordinates; taking the terrain's, ",
                                NameOf(site_.source_crs), " (--features-crs names one)"));
    }
    ASSIGN_OR_RETURN(to_site_, Reprojection::ToSite(site_, source_, crs));
    const bool has_heights =
        !(source_.height_attribute + source_.canopy_raster + source_.surface_raster).empty();
    if (has_heights && to_site_.metres_per_unit() != 1 &&
        !source_.metres_per_height_unit.has_value()) {
      report_.Warn(
          "x and y are not in metres; if its heights are not either, say so with "
          "--features-height-unit");
    }
    return absl::OkStatus();
  }

  // `osmium export` writes each closed way as a line, and then again as a polygon.
  bool RepeatsClosedLine(const MapRecord& record) {
    if (record.lines.size() + record.rings.size() != 1) return false;
    if (record.lines.empty())
      return !closed_lines_.empty() &&
             closed_lines_.contains(HashOfRing(record.rings[0], record.tags));
    const std::vector<Vector3>& line = record.lines[0].vertices;
    if (line.size() > 3 && line.front() == line.back())
      closed_lines_.insert(HashOfRing(record.lines[0], record.tags));
    return false;
  }

  void Take(MapRecord& record) {
    if (RepeatsClosedLine(record))
      return report_.Count(Action::kDropped, "polygon that repeats a closed line", record.id);
    if (source_.feature_class.has_value()) ForceClass(*source_.feature_class, record);
    for (TaggedDraft& tagged : rules_.Read(record)) {
      const bool placed = std::ranges::all_of(
          tagged.draft.paths, [this](DraftPath& path) { return to_site_.Apply(path.vertices); });
      if (!placed)
        report_.Count(Action::kDropped, "off the terrain, or with a coordinate that is not finite",
                      tagged.draft.id);
      if (placed && FitToSite(site_, tagged.draft, report_)) tagged_.push_back(std::move(tagged));
    }
  }

  // On a steep slope, a height from the lowest ground may not reach the highest.
  void NoteIfSunken(const FeatureDraft& draft) {
    if (draft.feature_class != FeatureClass::kBuilding || site_.terrain_has_buildings) return;
    const GroundRange under = GroundAlong(site_.ground, draft.paths.front().vertices);
    if (under.highest_m - under.lowest_m > draft.height_m) {
      report_.Count(Action::kNoted, "building whose roof is under the ground on its uphill side",
                    draft.id);
    }
  }

  void Measure(const HeightRaster& raster, FeatureDraft& draft) {
    const std::optional<double> height_m = raster.HeightOf(draft);
    report_.Count(Action::kNoted, height_m.has_value() ? kMeasured : kUnmeasured, draft.id);
    if (!height_m.has_value()) return;
    draft.height_m = *height_m;
    draft.flags &= ~Feature::kHeightGuessed;
  }

  const Site& site_;
  const FeatureSource& source_;
  FeatureReport& report_;
  TagRules rules_;
  Reprojection to_site_;
  std::vector<TaggedDraft> tagged_;
  std::unordered_set<size_t> closed_lines_;
};

}  // namespace

absl::StatusOr<std::vector<FeatureDraft>> ReadMap(const Site& site, const FeatureSource& source,
                                                  FeatureReport& report) {
  return MapReader(site, source, report).Run();
}

bool FitToSite(const Site& site, FeatureDraft& draft, FeatureReport& report) {
  const auto drop = [&](const char* cause) {
    report.Count(Action::kDropped, cause, draft.id);
    return false;
  };
  std::erase_if(draft.paths, [](const DraftPath& path) { return path.vertices.empty(); });
  size_t on = 0;
  size_t off = 0;
  const auto count = [&](const Vector3& vertex) { ++(site.Covers(vertex) ? on : off); };
  for (const DraftPath& path : draft.paths) std::ranges::for_each(path.vertices, count);
  std::ranges::for_each(draft.mesh.vertices, count);
  if (draft.shape == Shape::kMesh && on == 0) draft.paths = {{ConvexHull(draft.mesh.vertices)}};
  if (on == 0 && !CrossesGround(site.ground, draft)) return drop("off the terrain");

  const Validity validity =
      draft.shape == Shape::kPolygon ? MakeValid(draft.paths) : Validity::kValid;
  if (validity == Validity::kNoArea) return drop("polygon with no area");
  if (draft.feature_class == FeatureClass::kBuilding && draft.shape == Shape::kPolygon &&
      !LowestGround(site.ground, draft.paths).has_value()) {
    return drop("building on a void, which --fill-voids would keep");
  }
  if (validity == Validity::kRepaired) report.Count(Action::kRepaired, "invalid polygon", draft.id);
  if (off > 0) report.Count(Action::kNoted, "partly off the terrain, and kept whole", draft.id);
  return true;
}

}  // namespace ridgeline
