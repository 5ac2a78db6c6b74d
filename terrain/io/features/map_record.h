// What the readers of maps hand on: tagged geometry, still in the file's CRS.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "terrain/feature_builder.h"

namespace ridgeline {

// The OpenStreetMap tags that the rules read.
class Tags {
 public:
  // Passes over any other key, and an empty value.
  void Set(std::string_view key, std::string value);
  void Erase(std::string_view key);
  // Empty if it is not there.
  const std::string& operator[](std::string_view key) const;

 private:
  std::vector<std::pair<std::string_view, std::string>> tags_;
};

struct MapRecord {
  std::string id;
  Tags tags;
  // A closed line is also an area if its tags make it one, as a closed way is in OpenStreetMap.
  std::vector<DraftPath> points, lines, rings;
};

using RecordSink = std::function<void(MapRecord)>;

}  // namespace ridgeline
