#include "terrain/import/features/import_features.h"

#include <cmath>
#include <fstream>
#include <string>
#include <unordered_map>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "terrain/import/features/gates.h"
#include "terrain/import/input_file.h"
#include "terrain/import/maps/osm_reader.h"
#include "terrain/import/meshes/read_meshes.h"

namespace ridgeline {
namespace {

using Action = FeatureReport::Action;

constexpr size_t kMaxIdBytes = 120;

bool IsCityGml(const std::string& path) {
  std::string start(4096, '\0');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return absl::StrContains(start, "CityModel");
}

// Keeps ids unique over all files.
class IdRegister {
 public:
  // False if OpenStreetMap extracts overlap, and this object has been read already.
  bool Admit(FeatureDraft& draft, bool is_osm, FeatureReport& report) {
    draft.id = AsUtf8(draft.id, kMaxIdBytes);
    auto [entry, is_new] = uses_.emplace(draft.id, Use{.is_osm = is_osm});
    if (is_new) return true;
    Use& first = entry->second;
    if (is_osm && first.is_osm) {
      report.Count(Action::kDropped, "read already", draft.id);
      return false;
    }
    const std::string taken = draft.id;
    do {
      draft.id = absl::StrCat(taken, "#", ++first.count);
    } while (!uses_.emplace(draft.id, Use()).second);
    report.Count(Action::kRepaired, "id in use, so given a number", draft.id);
    return true;
  }

  void Number(const std::string& id, uint32_t feature) { uses_.at(id).feature = feature; }
  uint32_t NumberOf(const std::string& id) const {
    const auto found = uses_.find(id);
    return found == uses_.end() ? kNoFeature : found->second.feature;
  }

 private:
  struct Use {
    int count = 1;
    uint32_t feature = kNoFeature;
    bool is_osm = false;
  };

  std::unordered_map<std::string, Use> uses_;
};

void Restrict(const MappedTurn& turn, const IdRegister& ids, FeatureBuilder& builder,
              FeatureReport& report) {
  TurnDraft draft{{}, turn.via, turn.flags};
  for (const std::string& way : turn.ways) draft.ways.push_back(ids.NumberOf(way));
  if (std::ranges::count(draft.ways, kNoFeature) == 0 && builder.Restrict(draft))
    return report.Count(Action::kNoted, "turn restriction", turn.id);
  report.Count(Action::kDropped, kBrokenTurn, turn.id);
}

// An answer without the features that the user named is wrong, so this is more than a count.
void WarnIfUseless(FeatureReport& report) {
  if (2 * report.Counted(Action::kNoted, "check its datum") > report.kept()) {
    report.Warn(
        "most of its meshes are under the ground or float over it; their heights and the terrain's "
        "may have different datums");
  }
  if (report.kept() + report.Counted(Action::kNoted, "coastline") > 0) return;
  if (report.Counted(Action::kDropped, "off the terrain") > 0) {
    report.Warn(
        "none of its features is on the terrain; check the files' CRSs (--features-crs), or "
        "--place a model");
  } else if (report.Counted(Action::kDropped, "no tag") > 0) {
    report.Warn(
        "none of its records has a tag such as building=yes; say what they are with "
        "--feature-class");
  } else {
    report.Warn("gave no features; the report says what was dropped");
  }
}

}  // namespace

absl::Status CheckSource(const FeatureSource& source) {
  const std::string& path = source.path;
  for (const std::string* file : {&path, &source.surface_raster, &source.canopy_raster}) {
    if (file == &path || !file->empty()) RETURN_IF_ERROR(CheckReadable(*file));
  }
  if (absl::EndsWithIgnoreCase(path, ".gml") && IsCityGml(path))
    return Refuse(path, "is CityGML; convert it to CityJSON");
  const bool has_table_options =
      !(source.layer + source.height_attribute + source.id_attribute).empty() ||
      source.metres_per_height_unit.has_value();
  const bool has_rasters = !(source.surface_raster + source.canopy_raster).empty();
  const bool has_mesh_options = source.place.has_value() || source.heading_deg != 0 ||
                                source.scale != 1 || source.up_axis.has_value() ||
                                !source.skipped_parts.empty();
  if (!IsMeshFile(path)) {
    if (has_mesh_options)
      return Refuse(path,
                    "is a map; --place, --heading, --scale, --up and --skip-parts are for meshes");
    if (IsOsmFile(path) &&
        (has_table_options || source.feature_class.has_value() || !source.crs.empty())) {
      return Refuse(path,
                    "has its own tags and CRS, and takes no class, layer, attribute, unit or CRS");
    }
    if (!source.surface_raster.empty() && !source.canopy_raster.empty()) {
      return Refuse(path,
                    "can take its heights from a surface or a canopy raster, and not from both");
    }
    return absl::OkStatus();
  }
  if (has_table_options || has_rasters)
    return Refuse(path, "is a mesh, and takes no layer, attribute, height unit or raster");
  if (source.heading_deg != 0 && !source.place.has_value())
    return Refuse(path, "needs --place to be given a --heading");
  if (!(source.scale > 0) || !std::isfinite(source.scale + source.heading_deg) ||
      !source.place.value_or(Vector3()).is_finite()) {
    return Refuse(path, "needs a finite place and heading, and a scale above 0");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Map>> ReadMaps(const Site& site, const ImportOptions& options,
                                          ImportReport& report) {
  std::vector<Map> maps;
  for (const FeatureSource& source : options.features) {
    FeatureReport& own = report.features.emplace_back(source.path);
    Map& map = maps.emplace_back();
    if (IsMeshFile(source.path)) continue;
    options.progress("reading " + source.path, 0);
    ASSIGN_OR_RETURN(map, ReadMap(site, source, own));
  }
  return maps;
}

absl::StatusOr<FeatureSet> StandFeatures(const Site& site, const ImportOptions& options,
                                         std::vector<FeatureDraft> from_rasters,
                                         std::vector<Map> maps, ImportReport& report) {
  std::vector<std::vector<FeatureDraft>> files(maps.size());
  for (size_t i = 0; i < files.size(); ++i) {
    const FeatureSource& source = options.features[i];
    options.progress("placing " + source.path, 0);
    ASSIGN_OR_RETURN(
        files[i], IsMeshFile(source.path)
                      ? ReadMeshes(site, source, report.features[i])
                      : SettleHeights(site, source, std::move(maps[i].drafts), report.features[i]));
  }
  FitGates(site.ground, files);

  FeatureBuilder builder(site.ground);
  IdRegister ids;
  const auto add = [&](FeatureDraft& draft) {
    const std::string id = draft.id;
    ids.Number(id, builder.Add(std::move(draft)));
  };
  FeatureReport unheard("");
  for (FeatureDraft& draft : from_rasters) {
    if (ids.Admit(draft, /*is_osm=*/false, unheard)) add(draft);
  }
  for (size_t i = 0; i < files.size(); ++i) {
    const std::string& path = options.features[i].path;
    FeatureReport& own = report.features[i];
    const bool is_osm = IsOsmFile(path);
    for (FeatureDraft& draft : std::exchange(files[i], {})) {
      if (IsOpenGate(draft)) {
        own.Count(Action::kDropped, "gate or the like that is open to all", draft.id);
      } else if (IsLooseGate(draft)) {
        own.Count(Action::kDropped, "gate, bollard or ford that is on no way", draft.id);
      } else if (ids.Admit(draft, is_osm, own)) {
        own.Keep(draft.feature_class);
        add(draft);
      }
      if (builder.is_overfull()) return Refuse(path, "takes the world over two billion vertices");
    }
    for (const MappedTurn& turn : maps[i].turns) Restrict(turn, ids, builder, own);
    WarnIfUseless(own);
    std::ranges::copy(own.Warnings(), std::back_inserter(report.warnings));
  }
  return std::move(builder).Finish();
}

}  // namespace ridgeline
