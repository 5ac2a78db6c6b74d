#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "terrain/bound_maps.h"
#include "terrain/edge_map.h"
#include "terrain/feature_index.h"
#include "terrain/features.h"
#include "terrain/footprint.h"
#include "terrain/ground.h"
#include "terrain/stencil_map.h"

namespace ridgeline {

// What the terrain's heights are measured from. The numbers are stored in database files.
enum class VerticalDatum : uint8_t { kGeoid = 0, kEllipsoid = 1 };

// Ties the working frame to the earth. A CRS is WKT or a PROJ string; both are empty for a terrain
// in local metres.
struct Georeference {
  std::string source_crs;  // of the first terrain file: the default for positions
  std::string working_crs;
  VerticalDatum datum = VerticalDatum::kGeoid;
};

// Totals that take a pass over the whole world to find.
struct Census {
  static constexpr uint32_t kVersion = 1;

  int64_t covered_posts = 0;                           // inside the footprint
  int64_t void_posts = 0;                              // of those
  std::array<int64_t, kClassNames.size()> features{};  // by class
  int64_t features_in_terrain = 0;
  std::array<uint64_t, 2> content_hash{};
};

// Everything that queries read. It never changes, so any number of threads may share it.
class World {
 public:
  explicit World(Ground ground, std::vector<Outline> outlines = {}, Georeference georeference = {},
                 FeatureSet features = {});

  const Ground& ground() const { return ground_; }
  const Footprint& footprint() const { return footprint_; }
  const Georeference& georeference() const { return georeference_; }
  const FeatureSet& features() const { return features_; }

  // These follow from the above.
  const BoundMaps& bounds() const { return bounds_; }
  const FeatureIndex& index() const { return index_; }
  const EdgeMap& edges() const { return edges_; }
  const StencilMap& stencils() const { return stencils_; }
  const Census& census() const { return census_; }

  bool Covers(double u, double v) const { return ground_.Spans(u, v) && footprint_.Contains(u, v); }

  int64_t covered_posts() const { return census_.covered_posts; }
  int64_t void_posts() const { return census_.void_posts; }
  // 32 hexadecimal digits that differ whenever an answer could.
  const std::string& content_hash() const { return content_hash_; }
  size_t bytes() const;

 private:
  friend StoredParts;

  // The indexes that a database file had, whole and of today's version.
  struct Indexes {
    std::optional<BoundMaps> bounds;
    std::optional<FeatureIndex> index;
    std::optional<EdgeMap> edges;
    std::optional<StencilMap> stencils;
    std::optional<Census> census;
  };
  World(Ground ground, std::vector<Outline> outlines, Georeference georeference,
        FeatureSet features, Indexes stored);
  Census TakeCensus() const;

  Ground ground_;
  Footprint footprint_;
  Georeference georeference_;
  FeatureSet features_;
  BoundMaps bounds_;
  FeatureIndex index_;
  EdgeMap edges_;
  StencilMap stencils_;
  Census census_;
  std::string content_hash_;
};

}  // namespace ridgeline
