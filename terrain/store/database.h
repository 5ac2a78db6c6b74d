// A whole world in one file, with its indexes built. docs/database.md gives the format.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "terrain/store/section_file.h"
#include "terrain/world.h"

namespace ridgeline {

absl::Status WriteDatabase(const World& world, const std::string& path);

struct OpenedDatabase {
  std::shared_ptr<const World> world;
  std::vector<std::string> rebuilt;  // the indexes that were missing, or of another version
};

absl::StatusOr<OpenedDatabase> OpenDatabase(const std::string& path, const Paging& paging = {});
// `path` is for errors.
absl::StatusOr<OpenedDatabase> OpenDatabase(const std::string& path, const OpenSections& file);

}  // namespace ridgeline
