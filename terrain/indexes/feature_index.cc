#include "terrain/indexes/feature_index.h"

#include <ranges>
#include <set>
#include <vector>

#include "terrain/features/volume.h"
#include "terrain/ground/ground.h"
#include "terrain/ground/ground_range.h"

namespace ridgeline {
namespace {

// A scene's edit must not cost a reading of all the ground under a forest.
Aabb QuickBoxOf(const Ground& ground, const FeatureSet& set, BvhItem item, const Volume& volume) {
  constexpr int64_t kMaxPostsToRead = 1'024;
  Aabb box = PlanAabbOf(set, item);
  const GroundRange under = PostsRound(ground, box, kMaxPostsToRead);
  box.low.z = -HUGE_VAL;
  box.high.z = (under.empty() ? ground.highest_m() : under.highest_m) + volume.top_m;
  return box;
}

template <typename Indexes>
Bvh::Builder Volumes(const Ground& ground, const FeatureSet& set, const Indexes& indexes,
                     Substance substance, bool drapes_quickly = false) {
  Bvh::Builder builder(ground.origin());
  for (const uint32_t i : indexes) {
    // Wires and rotors stop flyers, and hide nothing.
    const bool is_clear = substance == Substance::kFoliage && set[i].extinction_per_m == 0;
    if (!HasVolumes(set[i], substance) || is_clear) continue;
    ForEachItem(set, i, [&](BvhItem item) {
      const Volume volume = VolumeOf(set, item, substance);
      const Aabb box = drapes_quickly && volume.is_draped() ? QuickBoxOf(ground, set, item, volume)
                                                            : AabbOf(ground, set, volume);
      if (box.low.z <= box.high.z) builder.Add(box, item);
    });
  }
  return builder;
}

template <typename Indexes>
Bvh::Builder Triangles(const Ground& ground, const FeatureSet& set, const Indexes& indexes,
                       bool opaque) {
  Bvh::Builder builder(ground.origin());
  for (const uint32_t index : indexes) {
    const Feature& feature = set[index];
    for (uint32_t i = feature.first_triangle; i < feature.first_triangle + feature.triangles; ++i) {
      const Triangle& triangle = set.triangles[i];
      if ((triangle.pane == Triangle::kOpaque) == opaque)
        builder.Add(AabbOf(set.CornersOf(triangle)), {i, 0});
    }
  }
  return builder;
}

void AddPlan(const FeatureSet& set, BvhItem item, Bvh::Builder& builder) {
  Aabb box = PlanAabbOf(set, item);
  box.low.z = box.high.z = 0;
  builder.Add(box, item);
}

template <typename Indexes>
Bvh::Builder Plans(const Ground& ground, const FeatureSet& set, const Indexes& indexes) {
  Bvh::Builder builder(ground.origin());
  for (const uint32_t i : indexes)
    ForEachItem(set, i, [&](BvhItem item) { AddPlan(set, item, builder); });
  return builder;
}

template <typename Indexes>
std::vector<Bvh::IndexRange> HiddenBy(const FeatureIndex::Edit& edit, const Indexes& indexes) {
  std::vector<Bvh::IndexRange> ranges;
  ranges.reserve(indexes.size() + 1);
  for (const uint32_t index : indexes) ranges.push_back({index, index + 1});
  if (edit.replaces_added) ranges.push_back({edit.first_new, UINT32_MAX});
  return ranges;
}

// The items of features that stay, and that follow the ground where it has moved.
std::set<BvhItem> Redraped(const Bvh& tree, const FeatureSet& set, const FeatureIndex::Edit& edit) {
  std::set<BvhItem> items;
  for (const Aabb& box : edit.patched) {
    tree.SearchInPlan(box, [&](BvhItem item) {
      if (set[item.index].footing == Footing::kDraped && !set.IsRemoved(item.index))
        items.insert(item);
    });
  }
  return items;
}

Bvh EditVolumes(const Bvh& tree, const Ground& ground, const FeatureSet& set,
                const FeatureIndex::Edit& edit, std::vector<uint32_t> shown,
                const std::set<BvhItem>& redraped, Substance substance) {
  std::set<uint32_t> hidden(edit.withdrawn.begin(), edit.withdrawn.end());
  for (const BvhItem item : redraped) {
    if (hidden.insert(item.index).second) shown.push_back(item.index);
  }
  return tree.With(Volumes(ground, set, shown, substance, /*drapes_quickly=*/true),
                   HiddenBy(edit, hidden), set.features.imported.size());
}

// A feature that is restored stays here, which costs only speed.
Bvh Voided(const Bvh& before, const Ground& ground, const FeatureSet& set,
           const FeatureIndex::Edit& edit, std::set<BvhItem> items) {
  for (const uint32_t index : edit.withdrawn) {
    if (set[index].shape == Shape::kMesh || HasVolumes(set[index], Substance::kSolid))
      ForEachItem(set, index, [&](BvhItem item) { items.insert(item); });
  }
  Bvh::Builder builder(ground.origin());
  for (const BvhItem item : items) {
    if (!set.IsImported(item.index)) break;
    bool is_new = true;
    before.SearchInPlan(PlanAabbOf(set, item),
                        [&](BvhItem old) { is_new = is_new && old != item; });
    if (is_new) AddPlan(set, item, builder);
  }
  return before.With(std::move(builder), {});
}

Array<Aabb> Runs(Path vertices) {
  constexpr size_t kEdges = FeatureIndex::kRunEdges;
  Array<Aabb> runs((vertices.size() + kEdges - 1) / kEdges, {});
  for (size_t run = 0; run < runs.size(); ++run) {
    const Path rest = vertices.subspan(run * kEdges);
    runs[run] = AabbOf(rest.first(std::min(kEdges + 1, rest.size())));
  }
  return runs;
}

}  // namespace

FeatureIndex FeatureIndex::Of(const Ground& ground, const FeatureSet& set) {
  const auto all = std::views::iota(uint32_t{0}, static_cast<uint32_t>(set.size()));
  return FeatureIndex{.solids = Volumes(ground, set, all, Substance::kSolid).Finish(),
                      .foliage = Volumes(ground, set, all, Substance::kFoliage).Finish(),
                      .opaque = Triangles(ground, set, all, /*opaque=*/true).Finish(),
                      .glass = Triangles(ground, set, all, /*opaque=*/false).Finish(),
                      .plans = Plans(ground, set, all).Finish(),
                      .runs = {Runs(set.vertices.imported.span())}}
      .WithGroups();
}

FeatureIndex FeatureIndex::WithGroups() && {
  constexpr size_t kRuns = kGroupEdges / kRunEdges;
  // Only whole ones, so that none has a vertex that a scene adds.
  groups = Array<Aabb>((std::max<size_t>(runs.imported.size(), 1) - 1) / kRuns, {});
  for (size_t run = 0; run < groups.size() * kRuns; ++run) {
    groups[run / kRuns].Extend(runs.imported[run].low);
    groups[run / kRuns].Extend(runs.imported[run].high);
  }
  return std::move(*this);
}

FeatureIndex FeatureIndex::With(const Ground& ground, const FeatureSet& set,
                                const Edit& edit) const {
  std::vector<uint32_t> shown = edit.restored;
  for (uint32_t i = edit.first_new; i < set.size(); ++i) shown.push_back(i);
  std::vector<Bvh::IndexRange> triangles;
  for (const uint32_t index : edit.withdrawn) {
    const Feature& feature = set[index];
    if (feature.triangles > 0)
      triangles.push_back({feature.first_triangle, feature.first_triangle + feature.triangles});
  }
  if (edit.replaces_added)
    triangles.push_back({static_cast<uint32_t>(set.triangles.imported.size()), UINT32_MAX});
  const Records<Aabb> old_runs =
      edit.replaces_added ? Records<Aabb>{runs.imported.Share()} : runs.With({});
  const size_t first_vertex = std::min(old_runs.size() * kRunEdges, set.vertices.size());
  const std::set<BvhItem> redraped = Redraped(solids, set, edit);
  return {.solids = EditVolumes(solids, ground, set, edit, shown, redraped, Substance::kSolid),
          .foliage = EditVolumes(foliage, ground, set, edit, shown, Redraped(foliage, set, edit),
                                 Substance::kFoliage),
          .opaque = opaque.With(Triangles(ground, set, shown, true), triangles,
                                set.triangles.imported.size()),
          .glass = glass.With(Triangles(ground, set, shown, false), triangles,
                              set.triangles.imported.size()),
          .plans = plans.With(Plans(ground, set, shown), HiddenBy(edit, edit.withdrawn),
                              set.features.imported.size()),
          .runs = old_runs.With(
              Runs(set.vertices.Slice(first_vertex, set.vertices.size() - first_vertex)).span()),
          .groups = groups.Share(),
          .voided = Voided(voided, ground, set, edit, redraped)};
}

std::optional<std::array<Vector3, 3>> RoofOver(const FeatureSet& set, const FeatureIndex& index,
                                               uint32_t building, const Vector3& point,
                                               double depth_m) {
  std::optional<std::array<Vector3, 3>> roof;
  index.opaque.SearchInPlan({point, point}, [&](BvhItem item) {
    const Triangle& triangle = set.triangles[item.index];
    if (triangle.feature != building) return;
    const auto [a, b, c] = set.CornersOf(triangle);
    const Vector3 normal = Cross(b - a, c - a);
    if (normal.z != 0 && Encloses({{a, b, c, a}}, point) &&
        Dot(a - point, normal) / normal.z > depth_m) {
      roof = {a, b, c};
    }
  });
  return roof;
}

bool Encloses(const FeatureSet& set, const FeatureIndex& index, const Feature& feature,
              const Vector3& point) {
  bool inside = false;
  index.ForEachEdge(
      set, feature,
      [&](const Aabb& run) {
        return run.low.y <= point.y && point.y <= run.high.y && point.x <= run.high.x;
      },
      [&](const Vector3& a, const Vector3& b) { inside ^= CrossesEastOf(point, a, b); });
  return inside;
}

}  // namespace ridgeline
