#include "terrain/io/features/tag_rules.h"

#include <algorithm>
#include <initializer_list>
#include <iterator>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "terrain/io/features/lengths.h"
#include "terrain/io/features/text.h"

namespace ridgeline {
namespace {

using Action = FeatureReport::Action;
using enum FeatureClass;

constexpr double kMostLevels = 250;

std::string Word(const Tags& tags, std::string_view key) {
  return absl::AsciiStrToLower(tags[key]);
}

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// Tables have a value in every row, and so say "no" in many ways.
bool Has(const Tags& tags, std::string_view key) {
  return !tags[key].empty() &&
         !IsOneOf(Word(tags, key), {"no", "n", "false", "f", "0", "none", "null", "nan"});
}

bool IsClosed(const DraftPath& line) {
  return line.vertices.size() > 3 && line.vertices.front() == line.vertices.back();
}

}  // namespace

std::string_view AreaKey(const Tags& tags) {
  if (Has(tags, "building")) return "building";
  if (Has(tags, "building:part")) return "building:part";
  if (IsOneOf(Word(tags, "natural"), {"water", "wood"})) return "natural";
  if (IsOneOf(Word(tags, "landuse"), {"forest", "reservoir"})) return "landuse";
  return IsOneOf(Word(tags, "waterway"), {"riverbank", "dock"}) ? "waterway" : "";
}

bool NamesFeature(const Tags& tags, bool is_point) {
  if (!AreaKey(tags).empty() || Has(tags, "barrier") ||
      IsOneOf(Word(tags, "natural"), {"tree", "tree_row"})) {
    return true;
  }
  return !is_point && (Has(tags, "highway") || Has(tags, "waterway") || Has(tags, "bridge") ||
                       Has(tags, "tunnel"));
}

void ForceClass(FeatureClass of, MapRecord& record) {
  Tags& tags = record.tags;
  const bool is_area = !record.rings.empty();
  std::pair<std::string_view, std::string> tag{"highway",
                                               Has(tags, "highway") ? tags["highway"] : "road"};
  if (of == kBuilding) tag = {"building", Has(tags, "building") ? tags["building"] : "yes"};
  if (of == kWall || of == kFence) tag = {"barrier", std::string(Name(of))};
  if (of == kTree) tag = {"natural", record.lines.empty() ? "tree" : "tree_row"};
  if (of == kForest) tag = {"natural", "wood"};
  if (of == kWater && is_area) tag = {"natural", "water"};
  if (of == kWater && !is_area)
    tag = {"waterway", Has(tags, "waterway") ? tags["waterway"] : "river"};
  for (const char* key :
       {"building", "building:part", "barrier", "natural", "landuse", "waterway", "highway"}) {
    tags.Erase(key);
  }
  if (of != kRoad && of != kWater) {
    tags.Set("bridge", of == kBridge ? "yes" : "");
    tags.Set("tunnel", of == kTunnel ? "yes" : "");
  }
  tags.Set(tag.first, tag.second);
  if (is_area) tags.Set("area", "yes");
}

// The rules, applied to one record.
class TagRules::Reading {
 public:
  Reading(const TagRules& rules, const MapRecord& record)
      : defaults_(rules.defaults_), report_(rules.report_), record_(record), tags_(record.tags) {}

  std::vector<TaggedDraft> Run() && {
    const std::string natural = Word(tags_, "natural");
    const std::string_view area_key = AreaKey(tags_);
    if (area_key.starts_with("building")) {
      ReadBuilding(area_key);
      return std::move(drafts_);
    }
    if (natural == "wood" || Word(tags_, "landuse") == "forest") {
      ReadForest(natural == "wood" ? natural : "forest");
    } else if (!area_key.empty()) {
      Begin(kWater, Word(tags_, area_key), Shape::kPolygon, Areas());
    } else if (natural == "tree" || natural == "tree_row") {
      ReadTrees(natural);
    } else if (NamesWay()) {
      ReadWay();
    }
    if (Has(tags_, "barrier")) ReadBarrier();
    return std::move(drafts_);
  }

 private:
  bool NamesWay() const {
    return record_.points.empty() &&
           (Has(tags_, "highway") || Has(tags_, "waterway") ||
            (!Has(tags_, "barrier") && (Has(tags_, "bridge") || Has(tags_, "tunnel"))));
  }
  void Drop(const std::string& cause) { report_.Count(Action::kDropped, cause, record_.id); }

  std::vector<DraftPath> Areas() const {
    std::vector<DraftPath> rings = record_.rings;
    std::ranges::copy_if(record_.lines, std::back_inserter(rings), IsClosed);
    return rings;
  }
  std::vector<DraftPath> Lines() const {
    std::vector<DraftPath> lines = record_.lines;
    for (const DraftPath& ring : record_.rings) {
      lines.push_back({ring.vertices});
      if (!ring.vertices.empty()) lines.back().vertices.push_back(ring.vertices.front());
    }
    return lines;
  }

  // Null, and counted, if the record has no geometry of the kind needed.
  FeatureDraft* Begin(FeatureClass of, const std::string& kind, Shape shape,
                      std::vector<DraftPath> paths) {
    if (paths.empty()) {
      Drop(absl::StrCat(std::string(Name(of)), shape == Shape::kPolygon ? " with no closed outline"
                                                                        : " that is only a point"));
      return nullptr;
    }
    const std::string id =
        drafts_.empty() ? record_.id : absl::StrCat(record_.id, "#", std::string(Name(of)));
    drafts_.push_back({{.feature_class = of,
                        .shape = shape,
                        .id = id,
                        .kind = AsUtf8(kind, 64),
                        .name = AsUtf8(tags_["name"]),
                        .paths = std::move(paths)}});
    return &drafts_.back().draft;
  }

  // Empty if the tag is absent, or is counted as unreadable. Tables write 0 for what is not known.
  std::optional<double> Number(std::string_view key, double most = kMostLengthM) {
    if (tags_[key].empty()) return std::nullopt;
    const std::optional<double> value = ParseLength(tags_[key]);
    if (value == 0.0) return std::nullopt;
    if (value > 0.0 && value <= most) return value;
    report_.Count(Action::kUnreadable, std::string(key),
                  absl::StrCat("\"", AsUtf8(tags_[key], 40), "\" in ", record_.id));
    return std::nullopt;
  }

  void SetHeight(std::optional<double> height_m, double otherwise_m,
                 std::optional<double> min_height_m) {
    TaggedDraft& tagged = drafts_.back();
    tagged.draft.height_m = height_m.value_or(otherwise_m);
    if (!height_m.has_value()) tagged.draft.flags |= Feature::kHeightGuessed;
    tagged.draft.min_height_m = min_height_m.value_or(0);
    tagged.has_min_height = min_height_m.has_value() || ParseLength(tags_["min_height"]) == 0.0;
  }
  void SetWidth(FeatureDraft& draft, std::optional<double> width_m, double otherwise_m) {
    if (draft.shape == Shape::kPolygon) return;
    draft.width_m = width_m.value_or(otherwise_m);
    if (!width_m.has_value()) draft.flags |= Feature::kWidthGuessed;
  }
  void SetFoliage(FeatureDraft& draft, double extinction_per_m) {
    draft.substance = Substance::kFoliage;
    draft.extinction_per_m = Number("extinction").value_or(extinction_per_m);
  }

  void ReadBuilding(std::string_view key) {
    if (Word(tags_, "location") == "underground") return Drop("building that is underground");
    FeatureDraft* draft = Begin(kBuilding, Word(tags_, key), Shape::kPolygon, Areas());
    if (draft == nullptr) return;
    draft->substance = Substance::kSolid;
    drafts_.back().is_building_part = key == "building:part";
    const auto length = [this](std::string_view metres, std::string_view levels) {
      if (const std::optional<double> given = Number(metres)) return given;
      const std::optional<double> count = Number(levels, kMostLevels);
      return count.has_value() ? std::optional(*count * defaults_.level_height) : std::nullopt;
    };
    SetHeight(length("height", "building:levels"), defaults_.building_height,
              length("min_height", "building:min_level"));
  }

  void ReadForest(const std::string& kind) {
    FeatureDraft* draft = Begin(kForest, kind, Shape::kPolygon, Areas());
    if (draft == nullptr) return;
    SetFoliage(*draft, defaults_.forest_extinction);
    // Where a fence runs round it, the height is the fence's.
    SetHeight(Has(tags_, "barrier") ? std::nullopt : Number("height"), defaults_.forest_height,
              Number("min_height"));
  }

  void ReadTrees(const std::string& kind) {
    FeatureDraft* draft = nullptr;
    if (!record_.points.empty()) {
      draft = Begin(kTree, kind, Shape::kCircle, record_.points);
    } else if (kind == "tree" && !Areas().empty()) {
      draft = Begin(kTree, kind, Shape::kPolygon, Areas());
    } else {
      draft = Begin(kTree, kind, Shape::kLine, Lines());
    }
    if (draft == nullptr) return;
    SetFoliage(*draft, defaults_.tree_extinction);
    SetHeight(Number("height"), defaults_.tree_height, Number("min_height"));
    const std::optional<double> crown_m = Number("diameter_crown");
    SetWidth(*draft, crown_m.has_value() ? crown_m : Number("width"), defaults_.tree_width);
    draft->trunk_width_m = std::min(defaults_.tree_trunk_width, draft->width_m);
  }

  void ReadBarrier() {
    const std::string kind = Word(tags_, "barrier");
    if (IsOneOf(kind, {"kerb", "entrance", "cattle_grid", "ditch", "height_restrictor",
                       "border_control", "toll_booth"})) {
      return Drop("barrier that is no obstacle, such as a kerb");
    }
    const bool is_wall =
        kind.ends_with("wall") || IsOneOf(kind, {"yes", "jersey_barrier", "noise_barrier"});
    const bool is_low = IsOneOf(kind, {"retaining_wall", "jersey_barrier", "guard_rail", "handrail",
                                       "chain", "bollard", "block", "cable_barrier"});
    // A closed barrier runs round its area, unless it says that it fills it.
    const bool fills = Has(tags_, "area") && drafts_.empty() && !Areas().empty();
    FeatureDraft* draft = Begin(is_wall ? kWall : kFence, kind,
                                fills ? Shape::kPolygon : Shape::kLine, fills ? Areas() : Lines());
    if (draft == nullptr) return;
    draft->substance = Substance::kSolid;
    double height_m = is_wall ? defaults_.wall_height : defaults_.fence_height;
    double width_m = is_wall ? defaults_.wall_width : defaults_.fence_width;
    if (kind == "hedge") {
      SetFoliage(*draft, defaults_.hedge_extinction);
      height_m = defaults_.hedge_height;
      width_m = defaults_.hedge_width;
    }
    SetHeight(Number("height"), is_low ? defaults_.low_barrier_height : height_m,
              Number("min_height"));
    // Beside a road or a stream, the width is theirs.
    SetWidth(*draft, drafts_.size() == 1 ? Number("width") : std::nullopt, width_m);
  }

  double DefaultWidth(const std::string& kind, bool is_waterway) const {
    if (is_waterway)
      return IsOneOf(kind, {"river", "canal", "tidal_channel"}) ? defaults_.river_width
                                                                : defaults_.stream_width;
    if (IsOneOf(kind, {"motorway", "trunk", "primary", "secondary"}))
      return defaults_.main_road_width;
    if (IsOneOf(kind, {"track", "service"})) return defaults_.track_width;
    const bool is_path = IsOneOf(
        kind, {"path", "footway", "cycleway", "bridleway", "steps", "corridor", "via_ferrata"});
    return is_path ? defaults_.path_width : defaults_.road_width;
  }

  void ReadWay() {
    const bool is_highway = Has(tags_, "highway");
    const bool is_waterway = !is_highway && Has(tags_, "waterway");
    const std::string kind = Word(tags_, is_waterway ? "waterway" : "highway");
    if (IsOneOf(kind, {"proposed", "planned", "construction", "abandoned", "razed"}))
      return Drop("way that is not built");
    if (is_waterway && IsOneOf(kind, {"dam", "weir", "waterfall", "lock_gate", "boatyard", "fuel",
                                      "pressurised", "fairway"})) {
      return Drop("waterway that is no watercourse, such as a dam");
    }
    FeatureClass of = is_waterway ? kWater : kRoad;
    if (Has(tags_, "tunnel") && !is_waterway) of = kTunnel;
    if (Has(tags_, "bridge")) of = kBridge;
    const bool is_area = !record_.rings.empty() || (Has(tags_, "area") && !Areas().empty());
    FeatureDraft* draft =
        Begin(of, kind, is_area ? Shape::kPolygon : Shape::kLine, is_area ? Areas() : Lines());
    if (draft == nullptr) return;
    SetWidth(*draft, Number("width"), DefaultWidth(kind, is_waterway));
    if (is_highway) draft->flags |= Feature::kHighway;
    if (of != kBridge && Has(tags_, "tunnel")) draft->flags |= Feature::kUnderground;
    if (is_area && of == kBridge)
      report_.Count(Action::kNoted, "bridge that is an area, and so has no deck", draft->id);
    if (is_area) return;
    if (of == kBridge) {
      draft->substance = Substance::kSolid;
      draft->height_m = defaults_.bridge_thickness;
    }
    if (is_highway) ReadDirection(*draft);
  }

  void ReadDirection(FeatureDraft& draft) {
    const std::string oneway = Word(tags_, "oneway");
    const bool is_reversed = IsOneOf(oneway, {"-1", "reverse"});
    const bool is_implied =
        oneway.empty() && (draft.kind == "motorway" || Word(tags_, "junction") == "roundabout");
    if (is_reversed || is_implied || IsOneOf(oneway, {"yes", "true", "1"})) {
      draft.flags |= Feature::kOneWay;
    } else if (!IsOneOf(oneway, {"", "no", "false", "0", "reversible", "alternating"})) {
      report_.Count(Action::kUnreadable, "oneway",
                    absl::StrCat("\"", AsUtf8(oneway, 40), "\" in ", record_.id));
    }
    if (!is_reversed) return;
    for (DraftPath& path : draft.paths) std::ranges::reverse(path.vertices);
  }

  const FeatureDefaults& defaults_;
  FeatureReport& report_;
  const MapRecord& record_;
  const Tags& tags_;
  std::vector<TaggedDraft> drafts_;
};

std::vector<TaggedDraft> TagRules::Read(const MapRecord& record) {
  if (record.points.empty() && record.lines.empty() && record.rings.empty()) {
    report_.Count(Action::kDropped, "record with no geometry", record.id);
  } else if (!NamesFeature(record.tags, /*is_point=*/!record.points.empty())) {
    const bool is_way = NamesFeature(record.tags, /*is_point=*/false);
    report_.Count(
        Action::kDropped,
        is_way ? "way that is only a point" : "record with no tag that makes it a feature",
        record.id);
  } else {
    return Reading(*this, record).Run();
  }
  return {};
}

void TagRules::Finish(TaggedDraft& tagged) {
  FeatureDraft& draft = tagged.draft;
  const std::string noun(Name(draft.feature_class));
  if ((draft.flags & Feature::kHeightGuessed) != 0) {
    report_.Guess(noun + " height", draft.height_m, draft.id);
  }
  if ((draft.flags & Feature::kWidthGuessed) != 0) {
    report_.Guess(noun + " width", draft.width_m, draft.id);
  }
  if (draft.feature_class == kTree && !tagged.has_min_height) {
    draft.min_height_m = defaults_.tree_trunk_share * draft.height_m;
  }
  if (draft.min_height_m > 0 && draft.min_height_m >= draft.height_m) {
    report_.Count(Action::kRepaired, "height not above min_height, taken to count from there",
                  draft.id);
    draft.height_m += draft.min_height_m;
  }
}

}  // namespace ridgeline
