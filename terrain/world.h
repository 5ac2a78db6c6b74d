#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "terrain/bound_maps.h"
#include "terrain/footprint.h"
#include "terrain/ground.h"

namespace ridgeline {

// What the terrain's heights are measured from.
enum class VerticalDatum : uint8_t { kGeoid, kEllipsoid };

// Ties the working frame to the earth. A CRS is WKT or a PROJ string; both are empty for a terrain
// in local metres.
struct Georeference {
  std::string source_crs;  // of the first terrain file: the default for positions
  std::string working_crs;
  VerticalDatum datum = VerticalDatum::kGeoid;
};

// Everything that queries read. It never changes, so any number of threads may share it.
class World {
 public:
  explicit World(Ground ground, std::vector<Outline> outlines = {}, Georeference georeference = {});

  const Ground& ground() const { return ground_; }
  const Footprint& footprint() const { return footprint_; }
  const BoundMaps& bounds() const { return bounds_; }
  const Georeference& georeference() const { return georeference_; }

  bool Covers(double u, double v) const { return ground_.Spans(u, v) && footprint_.Contains(u, v); }

  // Posts inside the footprint, and those of them that have no height.
  int64_t covered_posts() const { return covered_posts_; }
  int64_t void_posts() const { return void_posts_; }
  // 32 hexadecimal digits that differ whenever an answer could.
  const std::string& content_hash() const { return content_hash_; }
  size_t bytes() const { return ground_.posts().bytes() + footprint_.bytes() + bounds_.bytes(); }

 private:
  Ground ground_;
  Footprint footprint_;
  BoundMaps bounds_;
  Georeference georeference_;
  int64_t covered_posts_ = 0;
  int64_t void_posts_ = 0;
  std::string content_hash_;
};

}  // namespace ridgeline
