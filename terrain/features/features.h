// What stands on the ground, in flat arrays. These records are the permanent part of a database
// file (docs/database.md), so their layout and their enums' numbers cannot change.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

#include "geometry/plan.h"
#include "terrain/features/feature_class.h"
#include "terrain/features/land_cover.h"
#include "terrain/features/records.h"
#include "terrain/features/way_rules.h"

namespace ridgeline {

inline constexpr uint32_t kNoFeature = std::numeric_limits<uint32_t>::max();

enum class Shape : uint8_t {
  kPolygon = 1,  // rings: outlines run anticlockwise, and each is followed by its holes, clockwise
  kLine = 2,     // whatever is within half the width of its paths
  kCircle = 3,   // one path, of its centre twice
  kMesh = 4,     // triangles, and one ring round them
};

// What the space from a feature's bottom to its top does to sight.
enum class Substance : uint8_t { kNone = 0, kSolid = 1, kFoliage = 2 };

// What its bottom and top count from.
enum class Footing : uint8_t {
  kLevel = 1,   // the terrain's datum
  kDraped = 2,  // the ground under each point
  kDeck = 3,    // its vertices' heights, which are those of a bridge's or tunnel's roadway
};

struct Feature {
  // Bits of `flags`.
  static constexpr uint32_t kHeightGuessed = 1;
  static constexpr uint32_t kWidthGuessed = 2;
  static constexpr uint32_t kInTerrain = 4;    // the ground's heights include it already
  static constexpr uint32_t kUnderground = 8;  // a tunnel, or water in a culvert
  static constexpr uint32_t kHighway = 16;     // a road, or a bridge or tunnel that carries one
  static constexpr uint32_t kOneWay = 32;      // in the direction of its paths
  // The next six are ClosedTo and LocalTo each mode.
  static constexpr uint32_t kDrivable = 1 << 12;  // a path that is expressly open to vehicles
  static constexpr uint32_t kGate = 1 << 13;      // it stops only those whom it does not admit
  static constexpr uint32_t kFord = 1 << 14;
  static constexpr uint32_t kIntermittent = 1 << 15;  // water that is often dry
  static constexpr uint32_t kSea = 1 << 16;           // its top is its level

  static constexpr int kCoverShift = 17;  // Three bits from here hold a Cover.

  static constexpr uint32_t FlagsOf(Cover kind) {
    return static_cast<uint32_t>(kind) << kCoverShift;
  }
  // Unless this is kNone, its plan is the land cover's pixels of that kind, and not its polygon.
  Cover cover() const { return static_cast<Cover>(flags >> kCoverShift & 7); }
  bool is_land_cover() const { return cover() != Cover::kNone; }
  bool has(uint32_t flag) const { return (flags & flag) != 0; }
  // Whether it is a polygon that is solid from its top on up to a roof of triangles.
  bool has_roof() const { return triangles > 0 && shape == Shape::kPolygon; }

  FeatureClass feature_class = FeatureClass::kNone;
  Shape shape = Shape::kPolygon;
  Substance substance = Substance::kNone;
  Footing footing = Footing::kDraped;
  uint32_t flags = 0;
  uint32_t first_path = 0;
  uint32_t paths = 0;
  uint32_t first_triangle = 0;
  uint32_t triangles = 0;
  // Its id, kind and name, each ended by a zero byte.
  uint64_t text = 0;
  // −∞ for one that stands on the ground, so that no line can slip between the two.
  double bottom_m = -HUGE_VAL;
  double top_m = 0;
  double width_m = 0;
  // Of a tree, whose trunk is solid up to `bottom_m`.
  double trunk_width_m = 0;
  // Of foliage or glass: over a length s, exp(−s · extinction) of the light passes.
  double extinction_per_m = 0;
};
static_assert(sizeof(Feature) == 72);

struct PathRange {
  uint32_t first_vertex = 0;
  uint32_t vertices = 0;
};

struct Triangle {
  static constexpr uint32_t kOpaque = std::numeric_limits<uint32_t>::max();

  std::array<uint32_t, 3> vertices{};
  uint32_t feature = 0;
  uint32_t pane = kOpaque;
};

// One piece of glass.
struct Pane {
  // Of a single sheet. 0 for a closed body, whose triangles face outward and give its thickness.
  double sheet_thickness_m = 0;
};

struct FeatureText {
  std::string_view id;    // unique in its world, and the same at every import
  std::string_view kind;  // the value of the tag that gave it its class, such as "residential"
  std::string_view name;
};

// Positions are in the working frame.
struct FeatureSet {
  // Added vertices begin at a multiple of this, so that no run of the index holds both kinds.
  static constexpr uint32_t kRunEdges = 16;

  // It shares these features, as Records::With says. `taken_away` replaces `removed`.
  FeatureSet With(FeatureSet added, std::vector<uint32_t> taken_away) const;

  bool IsImported(uint32_t index) const { return index < features.imported.size(); }
  bool IsRemoved(uint32_t index) const { return std::ranges::binary_search(removed, index); }
  size_t size() const { return features.size(); }
  const Feature& operator[](size_t i) const { return features[i]; }

  FeatureText TextOf(const Feature& feature) const;
  std::span<const PathRange> PathsOf(const Feature& feature) const {
    return paths.Slice(feature.first_path, feature.paths);
  }
  Path VerticesOf(const PathRange& path) const {
    return vertices.Slice(path.first_vertex, path.vertices);
  }
  std::span<const Triangle> TrianglesOf(const Feature& feature) const {
    return triangles.Slice(feature.first_triangle, feature.triangles);
  }
  std::array<Vector3, 3> CornersOf(const Triangle& triangle) const {
    const auto [a, b, c] = triangle.vertices;
    return {vertices[a], vertices[b], vertices[c]};
  }
  // Those of its triangles, which follow its paths'.
  PathRange MeshVerticesOf(const Feature& feature) const;
  // Its top, or the ridge of its roof.
  double HighestOf(const Feature& feature) const;
  // kNoFeature is the ground.
  FeatureClass ClassOf(uint32_t index) const {
    return index == kNoFeature ? FeatureClass::kGround : features[index].feature_class;
  }
  // Round its paths and its width. The heights are those of its vertices.
  Aabb PlanAabbOf(const Feature& feature) const;

  // Whether every index is in range and every number usable, for arrays that come from a file.
  absl::Status Check() const;

  template <typename Self, typename Visit>
  static void ForEachMember(Self& self, Visit&& visit) {
    visit("records", self.features.imported);
    visit("paths", self.paths.imported);
    visit("vertices", self.vertices.imported);
    visit("triangles", self.triangles.imported);
    visit("panes", self.panes.imported);
    visit("text", self.text.imported);
  }

  Records<Feature> features;
  Records<PathRange> paths;
  Records<Vector3> vertices;
  Records<Triangle> triangles;
  Records<Pane> panes;
  Records<char> text;
  // Features that a scene has taken away or replaced, in order. No index finds them.
  std::vector<uint32_t> removed;
  WayRules rules;
  LandCover land_cover;
};

}  // namespace ridgeline
