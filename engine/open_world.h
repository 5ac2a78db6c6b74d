// A World is all that queries read: the ground, the features and their indexes. It never changes.
#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "terrain/features/features.h"
#include "terrain/import/import_terrain.h"

namespace ridgeline {

// One of the three.
struct WorldSource {
  bool demo = false;
  std::string database;  // from ridgeline-import
  // The most of its ground to keep in memory; if that is all of it, it is read at once. By default
  // up to 64 MB is read at once, and more as it is needed, into a quarter of the memory.
  std::optional<size_t> database_cache_mb;
  // Reads its ground as it is needed, however little there is.
  bool maps_database = false;
  ImportOptions files;
};

// An error is one line that names the file and the cause.
absl::StatusOr<ImportedTerrain> OpenWorld(const WorldSource& source);

// Answers name features by their places in this.
const FeatureSet& FeaturesOf(const World& world);
// Empty for the ground, and for kNothing.
std::string_view FeatureId(const World& world, uint32_t feature);

}  // namespace ridgeline
