// FeatureIndex: what the exact testers search to find features.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "geometry/bvh.h"
#include "terrain/features/features.h"
#include "terrain/ground/ground.h"

namespace ridgeline {

// One tree for each kind of search, so that a forest's great box does not slow the search for
// walls.
struct FeatureIndex {
  static constexpr uint32_t kVersion = 1;
  // A ring can have thousands of edges, so each run of this many has a box.
  static constexpr uint32_t kRunEdges = FeatureSet::kRunEdges;
  // And so does each group of eight runs, in what was imported.
  static constexpr uint32_t kGroupEdges = 8 * kRunEdges;

  static FeatureIndex Of(const Ground& ground, const FeatureSet& set);
  // For one that has been loaded.
  FeatureIndex WithGroups() &&;
  // How a scene's edit differs from the set that this indexes. The lists are in order.
  struct Edit {
    std::vector<uint32_t> withdrawn;
    std::vector<uint32_t> restored;
    uint32_t first_new = 0;
    // All that scenes had added is gone, and the new features follow the imported ones.
    bool replaces_added = false;
    std::vector<Aabb> patched;  // where the ground has moved
  };
  FeatureIndex With(const Ground& ground, const FeatureSet& set, const Edit& edit) const;

  // Calls `visit(a, b)` for each edge of the feature's paths, but for runs of a long path whose box
  // fails `may_matter`.
  template <typename MayMatter, typename Visit>
  void ForEachEdge(const FeatureSet& set, const Feature& feature, MayMatter may_matter,
                   Visit visit) const {
    for (const PathRange& path : set.PathsOf(feature)) {
      const uint32_t last = path.first_vertex + path.vertices - 1;
      const Vector3* vertex = set.VerticesOf(path).data();
      const bool has_groups = path.vertices > kGroupEdges && last < groups.size() * kGroupEdges;
      for (uint32_t i = path.first_vertex, end = 0; i < last; vertex += end - i, i = end) {
        end = std::min(i + kGroupEdges, last);
        if (has_groups && i % kGroupEdges == 0 && !may_matter(groups[i / kGroupEdges])) continue;
        const uint32_t run = i / kRunEdges;
        end = std::min((run + 1) * kRunEdges, last);
        if (path.vertices > kRunEdges && !may_matter(runs[run])) continue;
        for (uint32_t edge = 0; edge < end - i; ++edge) visit(vertex[edge], vertex[edge + 1]);
      }
    }
  }

  template <typename Self, typename Visit>
  static void ForEachMember(Self& self, Visit&& visit) {
    visit("solids", self.solids);
    visit("foliage", self.foliage);
    visit("opaque", self.opaque);
    visit("glass", self.glass);
    visit("plans", self.plans);
    visit("runs", self.runs.imported);
  }

  Bvh solids;          // volumes
  Bvh foliage;         // volumes
  Bvh opaque;          // triangles
  Bvh glass;           // triangles
  Bvh plans;           // the items of every feature, without heights
  Records<Aabb> runs;  // run r is round vertices r · kRunEdges to (r + 1) · kRunEdges
  Array<Aabb> groups;  // which are not stored
  // In plan, the imported solids that a scene has removed, or moved the ground under.
  Bvh voided;
};

// Whether a polygon, or a mesh's outline, holds the point.
bool Encloses(const FeatureSet& set, const FeatureIndex& index, const Feature& feature,
              const Vector3& point);
// The triangle of a building's roof that is more than `depth_m` above the point, if there is one.
std::optional<std::array<Vector3, 3>> RoofOver(const FeatureSet& set, const FeatureIndex& index,
                                               uint32_t building, const Vector3& point,
                                               double depth_m);

}  // namespace ridgeline
