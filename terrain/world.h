// A World is the ground, the features and the indexes over them.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "terrain/features/features.h"
#include "terrain/frames/georeference.h"
#include "terrain/ground/ground.h"
#include "terrain/indexes/coverage_map.h"
#include "terrain/indexes/edge_map.h"
#include "terrain/indexes/feature_index.h"

namespace ridgeline {

// Totals that take a pass over the whole world to find.
struct Census {
  static constexpr uint32_t kVersion = 1;

  int64_t covered_posts = 0;                         // that the files cover
  int64_t void_posts = 0;                            // of those
  std::array<int64_t, kImportedClasses> features{};  // by class
  int64_t features_in_terrain = 0;
  std::array<uint64_t, 2> content_hash{};
};

// Everything that queries read. It never changes, so any number of threads may share it.
class World {
 public:
  explicit World(Ground ground, Georeference georeference = {}, FeatureSet features = {});

  // An edit of `before`, whose other parts it shares. See edited_world.h.
  World(const World& before, Ground ground, FeatureSet features, const FeatureIndex::Edit& edit);

  const Ground& ground() const { return ground_; }
  // Without a scene's patches.
  const Ground& imported_ground() const { return is_edited() ? *imported_ground_ : ground_; }
  const Georeference& georeference() const { return shared_->georeference; }
  const FeatureSet& features() const { return features_; }
  const FeatureIndex& index() const { return index_; }

  // These are of the world as it was imported. The index knows what an edit has added or voided.
  const EdgeMap& edges() const { return shared_->edges; }
  const CoverageMap& coverage() const { return shared_->coverage; }
  const Census& census() const { return shared_->census; }
  bool is_edited() const { return imported_ground_ != nullptr; }

  // Whether the ground is read from its database as it is needed.
  bool is_paged() const { return shared_->pager != nullptr; }
  // A page that cannot be read passes for a void, so an answer holds only if this did not rise
  // while it was being found.
  uint64_t failed_reads() const { return is_paged() ? shared_->pager->failures() : 0; }
  absl::Status CheckReadsSince(uint64_t failed_before) const {
    return failed_reads() == failed_before ? absl::OkStatus() : shared_->pager->last_failure();
  }

  int64_t covered_posts() const { return census().covered_posts; }
  int64_t void_posts() const { return census().void_posts; }
  // 32 hexadecimal digits that differ between imported worlds whenever an answer could.
  const std::string& content_hash() const { return shared_->content_hash; }
  size_t bytes() const;

 private:
  friend StoredParts;

  // The indexes that a database file had, whole and of today's version.
  struct Indexes {
    std::optional<FeatureIndex> index;
    std::optional<EdgeMap> edges;
    std::optional<CoverageMap> coverage;
    std::optional<Census> census;
  };
  World(Ground ground, Georeference georeference, FeatureSet features, Indexes stored,
        std::shared_ptr<const Pager> pager);
  Census TakeCensus() const;

  // What no edit changes.
  struct Shared {
    Georeference georeference;
    std::shared_ptr<const Pager> pager;
    EdgeMap edges;
    CoverageMap coverage;
    Census census;
    std::string content_hash;
  };

  Ground ground_;
  FeatureSet features_;
  FeatureIndex index_;
  std::shared_ptr<const Shared> shared_;
  std::shared_ptr<const Ground> imported_ground_;  // if it is edited
};

}  // namespace ridgeline
