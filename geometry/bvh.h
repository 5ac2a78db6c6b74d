// A Bvh is a bounding-volume hierarchy of AABBs, in two flat arrays.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "base/array.h"
#include "geometry/plan.h"
#include "geometry/wide_boxes.h"

namespace ridgeline {

// A whole feature or one triangle, or else the segment of a feature that begins at `vertex`.
struct BvhItem {
  uint32_t index = 0;
  uint32_t vertex = 0;

  auto operator<=>(const BvhItem&) const = default;
};

class Bvh {
 public:
  struct Entry {
    PackedAabb box;
    BvhItem item;

    // Most visitors want nothing else.
    operator BvhItem() const { return item; }  // NOLINT(google-explicit-constructor)
  };

  class Builder {
   public:
    explicit Builder(const Vector3& origin) : origin_(origin) {}
    void Add(const Aabb& box, BvhItem item);
    Bvh Finish() &&;

   private:
    friend Bvh;

    Vector3 origin_;
    std::vector<Entry> entries_;
  };

  // Items whose `index` is from the first of these up to the second.
  struct IndexRange {
    uint32_t first;
    uint32_t end;
  };

  // What a search looks at.
  enum class Scope : uint8_t { kAll, kBuilt, kAdded };

  // An edit, which shares all that it can with this one, and on average costs log n. `hidden` are
  // in order, and hide nothing that is added with them or later. Items of the tree as it was built
  // have indexes under `built_end`.
  Bvh With(Builder added, std::span<const IndexRange> hidden, uint32_t built_end = 0) const;

  bool empty() const { return first_.nodes.empty() && added_.empty(); }
  bool has_added() const { return !added_.empty(); }
  const Vector3& origin() const { return origin_; }
  double HighestM() const;

  // Calls `visit(entry)` for each item whose box the search may meet, nearer ones mostly first.
  // `distance(box)` is +∞ for a box that it misses. `visit` returns the distance beyond which the
  // search may now stop: +∞ to go on, −∞ to end it.
  template <typename Distance, typename Visit>
  void Search(Distance distance, Visit visit, Scope scope = Scope::kAll) const {
    std::array<std::pair<uint32_t, double>, kMaxDepth + 1> pending;
    double limit = HUGE_VAL;
    const size_t last = scope == Scope::kBuilt ? 0 : added_.size();
    for (size_t i = scope != Scope::kAdded && !first_.nodes.empty() ? 0 : 1; i <= last; ++i) {
      const Layer& layer = i == 0 ? first_ : added_[i - 1];
      const Entry* nodes = &layer.nodes[0];
      const bool may_hide = !layer.hidden.empty();
      size_t count = 0;
      pending[count++] = {0, distance(nodes[0].box)};
      while (count > 0) {
        const auto [index, away] = pending[--count];
        if (!(away < limit)) continue;
        const Entry& node = nodes[index];
        if (node.item.vertex != kBranch) {
          if (!may_hide || !layer.Hides(node.item.index)) limit = std::min(limit, visit(node));
          continue;
        }
        const uint32_t child = node.item.index;
        std::pair<uint32_t, double> near{child, distance(nodes[child].box)};
        std::pair<uint32_t, double> far{child + 1, distance(nodes[child + 1].box)};
        if (far.second < near.second) std::swap(near, far);
        if (far.second < limit) pending[count++] = far;
        if (near.second < limit) pending[count++] = near;
      }
    }
  }

  // Calls `visit(item)` for each item whose box may meet `area` in plan.
  template <typename Visit>
  void SearchInPlan(const Aabb& area, Visit visit, Scope scope = Scope::kAll) const {
    const Vector3 low = area.low - origin_;
    const Vector3 high = area.high - origin_;
    Search(
        [&](const PackedAabb& box) {
          const bool meets = box.low[0] <= high.x && low.x <= box.high[0] && box.low[1] <= high.y &&
                             low.y <= box.high[1];
          return meets ? 0 : HUGE_VAL;
        },
        [&](BvhItem item) {
          visit(item);
          return HUGE_VAL;
        },
        scope);
  }

  // Whether any box may come within `reach` of a segment, along each axis.
  bool MayMeet(const Vector3& from, const Vector3& to, const Vector3& reach,
               Scope scope = Scope::kAll) const;

  template <typename Self, typename Visit>
  static void ForEachMember(Self& self, Visit&& visit) {
    visit("origin", self.origin_);
    visit("nodes", self.first_.nodes);
  }

 private:
  // Marks an entry whose `index` is that of its two children, which share a cache line.
  static constexpr uint32_t kBranch = 0xFFFFFFFF;
  // No split is more uneven than one to three.
  static constexpr size_t kMaxDepth = 80;

  struct Layer {
    Layer Share() const { return {nodes.Share(), hidden.Share(), indexes, hidden_count, wide}; }
    size_t leaves() const { return nodes.size() / 2; }
    void Build(std::span<Entry> entries);
    void Fill(uint32_t node, std::span<Entry> entries, uint32_t& used);
    void Hide(std::span<const IndexRange> ranges);
    bool Hides(uint32_t index) const;

    Array<Entry> nodes;
    Array<IndexRange> hidden;  // in order, and apart
    IndexRange indexes{0, 0};
    size_t hidden_count = 0;
    std::shared_ptr<const WideBoxes> wide;  // of an added tree
  };

  Vector3 origin_;
  Layer first_;
  // A scene's edits, each tree at most a quarter as large as the one before.
  std::vector<Layer> added_;
};

}  // namespace ridgeline
