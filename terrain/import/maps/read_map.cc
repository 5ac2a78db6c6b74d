#include "terrain/import/maps/read_map.h"

#include <algorithm>
#include <numbers>
#include <optional>
#include <unordered_set>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "terrain/ground/ground_range.h"
#include "terrain/import/features/building_parts.h"
#include "terrain/import/features/height_raster.h"
#include "terrain/import/input_file.h"
#include "terrain/import/maps/osm_reader.h"
#include "terrain/import/maps/polygons.h"
#include "terrain/import/maps/vector_reader.h"
#include "terrain/import/tags/access_tags.h"
#include "terrain/import/tags/tag_rules.h"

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

bool HasGround(const Site& site, const FeatureDraft& draft, FeatureReport& report) {
  if (draft.feature_class != FeatureClass::kBuilding || draft.shape != Shape::kPolygon ||
      LowestGround(site.ground, draft.paths).has_value()) {
    return true;
  }
  report.Count(Action::kDropped, "building on a void, which --fill-voids would keep", draft.id);
  return false;
}

// Buildings are polygons. Twelve sides are within 4% of a circle.
void MakeRound(FeatureDraft& draft) {
  constexpr int kSides = 12;
  for (DraftPath& path : draft.paths) {
    const Vector3 centre = std::exchange(path.vertices, {}).front();
    for (int i = 0; i < kSides; ++i) {
      const double angle = 2 * std::numbers::pi * i / kSides;
      path.vertices.push_back(centre +
                              draft.width_m / 2 * Vector3{std::cos(angle), std::sin(angle)});
    }
  }
  draft.shape = Shape::kPolygon;
}

void Measure(const HeightRaster& raster, TaggedDraft& tagged, FeatureReport& report) {
  FeatureDraft& draft = tagged.draft;
  const std::optional<double> height_m = raster.HeightOf(draft);
  report.Count(Action::kNoted, height_m.has_value() ? kMeasured : kUnmeasured, draft.id);
  if (!height_m.has_value()) return;
  draft.height_m = *height_m;
  draft.flags &= ~Feature::kHeightGuessed;
  if (draft.feature_class == FeatureClass::kBuilding && draft.min_height_m == 0 &&
      !tagged.thickness_m.has_value()) {
    raster.ShapeRoof(draft);
  }
}

class MapReader {
 public:
  MapReader(const Site& site, const FeatureSource& source, FeatureReport& report)
      : site_(site), source_(source), report_(report) {}

  absl::StatusOr<Map> Run() && {
    RETURN_IF_ERROR(ReadRecords());
    return std::move(map_);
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

  void TakeCoastline(MapRecord& record) {
    // A polygon is an island, whichever way it runs.
    for (DraftPath& ring : record.rings) {
      if ((SignedArea(ring.vertices) < 0) != ring.is_hole) std::ranges::reverse(ring.vertices);
      record.lines.push_back(std::move(ring));
    }
    for (DraftPath& line : record.lines) {
      if (to_site_.Apply(line.vertices)) map_.coastlines.push_back(std::move(line));
    }
    report_.Count(Action::kNoted, "coastline", record.id);
  }

  void TakeTurn(MapRecord& record) {
    std::optional<Vector3> via;
    if (!record.points.empty() && to_site_.Apply(record.points[0].vertices))
      via = record.points[0].vertices[0];
    for (const uint32_t flags : ReadTurnRestrictions({site_.defaults, report_, record}))
      map_.turns.push_back({record.id, record.turn, via, flags});
  }

  void Take(MapRecord& record) {
    if (!record.turn.empty()) return TakeTurn(record);
    if (RepeatsClosedLine(record))
      return report_.Count(Action::kDropped, "polygon that repeats a closed line", record.id);
    if (source_.feature_class.has_value()) ForceClass(*source_.feature_class, record);
    for (TaggedDraft& tagged : ReadTags(record, site_.defaults, report_)) {
      FeatureDraft& draft = tagged.draft;
      if (!std::ranges::all_of(draft.paths,
                               [this](DraftPath& path) { return to_site_.Apply(path.vertices); })) {
        report_.Count(Action::kDropped, "off the terrain, or with a coordinate that is not finite",
                      draft.id);
        continue;
      }
      if (draft.feature_class == FeatureClass::kBuilding && draft.shape == Shape::kCircle)
        MakeRound(draft);
      if (FitToSite(site_, draft, report_)) map_.drafts.push_back(std::move(tagged));
    }
    if (IsCoastline(record.tags) && record.points.empty()) TakeCoastline(record);
  }

  const Site& site_;
  const FeatureSource& source_;
  FeatureReport& report_;
  Reprojection to_site_;
  Map map_;
  std::unordered_set<size_t> closed_lines_;
};

}  // namespace

absl::StatusOr<Map> ReadMap(const Site& site, const FeatureSource& source, FeatureReport& report) {
  return MapReader(site, source, report).Run();
}

absl::StatusOr<std::vector<FeatureDraft>> SettleHeights(const Site& site,
                                                        const FeatureSource& source,
                                                        std::vector<TaggedDraft> tagged,
                                                        FeatureReport& report) {
  std::optional<HeightRaster> raster;
  if (!source.canopy_raster.empty() || !source.surface_raster.empty()) {
    ASSIGN_OR_RETURN(raster, HeightRaster::Open(source, site, report));
  }
  std::erase_if(tagged,
                [&](const TaggedDraft& own) { return !HasGround(site, own.draft, report); });
  FitBuildingParts(site.ground, tagged, report);

  for (TaggedDraft& own : tagged) {
    FeatureDraft& draft = own.draft;
    if (site.terrain_has_buildings && draft.feature_class == FeatureClass::kBuilding &&
        !own.is_slender) {
      draft.flags = Feature::kInTerrain;
    }
    if (raster.has_value() && HasHeight(draft) && !own.is_slender &&
        (draft.flags & Feature::kHeightGuessed) != 0) {
      Measure(*raster, own, report);
    }
    FinishDraft(own, site.defaults, report);
  }
  StandOnRoofs(site.ground, tagged);
  std::vector<FeatureDraft> drafts;
  drafts.reserve(tagged.size());
  for (TaggedDraft& own : tagged) drafts.push_back(std::move(own.draft));
  if (report.Counted(Action::kNoted, kUnmeasured) > report.Counted(Action::kNoted, kMeasured)) {
    report.Warn(
        "its raster gave most of its features no height; check that it covers them, and is of "
        "the kind named");
  }
  return drafts;
}

bool FitToSite(const Site& site, FeatureDraft& draft, FeatureReport& report) {
  const auto drop = [&](const char* cause) {
    report.Count(Action::kDropped, cause, draft.id);
    return false;
  };
  std::erase_if(draft.paths, [](const DraftPath& path) { return path.vertices.empty(); });
  size_t on = 0;
  size_t off = 0;
  const auto count = [&](const Vector3& vertex) { ++(site.ground.Covers(vertex) ? on : off); };
  for (const DraftPath& path : draft.paths) std::ranges::for_each(path.vertices, count);
  std::ranges::for_each(draft.mesh.vertices, count);
  if (draft.shape == Shape::kMesh && on == 0) draft.paths = {{ConvexHull(draft.mesh.vertices)}};
  if (on == 0 && !CrossesGround(site.ground, draft)) return drop("off the terrain");

  const Validity validity =
      draft.shape == Shape::kPolygon ? MakeValid(draft.paths) : Validity::kValid;
  if (validity == Validity::kNoArea) return drop("polygon with no area");
  if (validity == Validity::kRepaired) report.Count(Action::kRepaired, "invalid polygon", draft.id);
  if (off > 0) report.Count(Action::kNoted, "partly off the terrain, and kept whole", draft.id);
  return true;
}

}  // namespace ridgeline
