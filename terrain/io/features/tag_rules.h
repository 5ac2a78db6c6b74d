// What OpenStreetMap's tags mean here. docs/features.md gives the rules as a table.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "terrain/feature_builder.h"
#include "terrain/io/features/defaults.h"
#include "terrain/io/features/feature_report.h"
#include "terrain/io/features/map_record.h"

namespace ridgeline {

// Whether the rules have anything to say about a point, or a way, with these tags.
bool NamesFeature(const Tags& tags, bool is_point);
// The key that makes a closed way an area, such as "building"; empty if none does.
std::string_view AreaKey(const Tags& tags);
// Adds the tags that make a record of this class, and takes away those that would not.
void ForceClass(FeatureClass of, MapRecord& record);

// A draft whose height may yet come from a raster.
struct TaggedDraft {
  FeatureDraft draft;
  bool is_building_part = false;
  bool has_min_height = false;
};

class TagRules {
 public:
  TagRules(const FeatureDefaults& defaults, FeatureReport& report)
      : defaults_(defaults), report_(report) {}

  // Usually one; two for a fenced wood, say. Whatever yields none is counted.
  std::vector<TaggedDraft> Read(const MapRecord& record);
  // Once the height is settled: counts it if it is a guess, and fits the bottom under it.
  void Finish(TaggedDraft& tagged);

 private:
  class Reading;

  const FeatureDefaults& defaults_;
  FeatureReport& report_;
};

}  // namespace ridgeline
