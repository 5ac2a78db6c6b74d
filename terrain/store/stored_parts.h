// StoredParts is the friend of the parts of a world that a database fills without building them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "terrain/store/database.h"

namespace ridgeline {

struct StoredParts {
  // stored_ground.cc
  static void StoreSheet(const std::string& name, const Sheet& sheet, Sections& sections);
  static void StoreCover(const LandCover& cover, Sections& sections);
  // These give nothing, or false, for what is missing or malformed.
  static std::optional<Sheet> LoadSheet(const std::string& name, const OpenSections& file);
  static std::optional<std::vector<Sheet>> LoadSheets(const OpenSections& file);
  static bool LoadCover(const OpenSections& file, LandCover& cover);

  // database.cc
  static absl::StatusOr<OpenedDatabase> Open(const std::string& path, const OpenSections& file);
};

}  // namespace ridgeline
