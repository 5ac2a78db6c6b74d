#include "geometry/bvh.h"

#include <cmath>
#include <limits>
#include <span>
#include <tuple>

namespace ridgeline {
namespace {

constexpr double kSpareM = 0.01;
// Stands for a bottom of −∞, and keeps sums of bounds finite.
constexpr double kFarM = 1e9;

std::array<float, 3> RoundToward(float direction, const Vector3& corner) {
  const auto round = [direction](double value) {
    return std::nextafter(
        static_cast<float>(std::clamp(value, -kFarM, kFarM) + direction * kSpareM),
        direction * std::numeric_limits<float>::infinity());
  };
  return {round(corner.x), round(corner.y), round(corner.z)};
}

// Heights count by their tops, since most things stand on the ground.
float Middle(const PackedAabb& box, int axis) {
  return axis == 2 ? box.high[2] : (box.low[axis] + box.high[axis]) / 2;
}

// Cuts the longest side in the middle, or at the median if that would be too uneven.
size_t Split(std::span<Bvh::Entry> entries) {
  Aabb middles;
  for (const auto& [box, item] : entries) {
    middles.Extend({Middle(box, 0), Middle(box, 1), Middle(box, 2)});
  }
  const Vector3 size = middles.high - middles.low;
  const int axis = size.z > std::max(size.x, size.y) ? 2 : static_cast<int>(size.y > size.x);
  const Vector3 centre = Between(middles.low, middles.high, 0.5);
  const double cut = std::array{centre.x, centre.y, centre.z}[axis];
  const size_t before =
      std::partition(entries.begin(), entries.end(),
                     [&](const Bvh::Entry& entry) { return Middle(entry.box, axis) < cut; }) -
      entries.begin();
  if (4 * std::min(before, entries.size() - before) >= entries.size()) return before;
  const size_t half = entries.size() / 2;
  std::ranges::nth_element(entries, entries.begin() + half, {}, [axis](const auto& entry) {
    return std::tuple(Middle(entry.box, axis), entry.item.index, entry.item.vertex);
  });
  return half;
}

}  // namespace

void Bvh::Builder::Add(const Aabb& box, BvhItem item) {
  entries_.push_back(
      {{RoundToward(-1, box.low - origin_), RoundToward(1, box.high - origin_)}, item});
}

Bvh Bvh::Builder::Finish() && {
  Bvh tree;
  tree.origin_ = origin_;
  if (!entries_.empty()) tree.first_.Build(entries_);
  entries_ = {};
  return tree;
}

Bvh Bvh::With(Builder added, std::span<const IndexRange> hidden, uint32_t built_end) const {
  // Searching another tree would cost more than rebuilding one this small.
  constexpr size_t kFewLeaves = 64;
  Bvh tree;
  tree.origin_ = added.origin_;
  tree.first_ = first_.Share();
  tree.first_.indexes = {0, built_end};
  tree.first_.Hide(hidden);
  for (const Layer& layer : added_) tree.added_.emplace_back(layer.Share()).Hide(hidden);

  std::vector<Entry>& entries = added.entries_;
  const auto is_wasteful = [](const Layer& layer) {
    return 2 * layer.hidden_count > layer.leaves();
  };
  while (!tree.added_.empty() &&
         ((!entries.empty() &&
           tree.added_.back().leaves() < std::max(4 * entries.size(), kFewLeaves)) ||
          std::ranges::any_of(tree.added_, is_wasteful))) {
    const Layer& last = tree.added_.back();
    for (size_t i = 0; i < last.nodes.size(); i += i == 0 ? 2 : 1) {
      const Entry& node = last.nodes[i];
      if (node.item.vertex != kBranch && !last.Hides(node.item.index)) entries.push_back(node);
    }
    tree.added_.pop_back();
  }
  if (entries.empty()) return tree;
  const auto [least, most] =
      std::ranges::minmax(entries, {}, [](const Entry& entry) { return entry.item.index; });
  tree.added_.push_back({.indexes = {least.item.index, most.item.index + 1}});
  Layer& layer = tree.added_.back();
  layer.Build(entries);
  std::vector<PackedAabb> boxes(entries.size());
  std::ranges::transform(entries, boxes.begin(), &Entry::box);
  layer.wide = std::make_shared<const WideBoxes>(std::move(boxes));
  return tree;
}

double Bvh::HighestM() const {
  float highest = first_.nodes.empty() ? -HUGE_VALF : first_.nodes[0].box.high[2];
  for (const Layer& layer : added_) highest = std::max(highest, layer.nodes[0].box.high[2]);
  return origin_.z + highest;
}

bool Bvh::MayMeet(const Vector3& from, const Vector3& to, const Vector3& reach, Scope scope) const {
  const Vector3 start = from - origin_;
  bool meets = false;
  for (const Layer& layer : added_) {
    if (!layer.wide->MayMeet(start, to - origin_, reach)) continue;
    // What it met may be hidden.
    if (layer.hidden.empty()) return true;
    meets = true;
  }
  if (!meets && (scope == Scope::kAdded || first_.nodes.empty())) return false;
  if (!std::exchange(meets, false)) scope = Scope::kBuilt;
  const auto invert = [](double step) { return std::abs(step) < 1e-30 ? 1e30 : 1 / step; };
  const std::array per_step{invert(to.x - from.x), invert(to.y - from.y), invert(to.z - from.z)};
  const std::array before{start.x + reach.x, start.y + reach.y, start.z + reach.z};
  const std::array after{start.x - reach.x, start.y - reach.y, start.z - reach.z};
  Search(
      [&](const PackedAabb& box) {
        double begin = 0;
        double end = 1;
        for (size_t axis = 0; axis < 3; ++axis) {
          const double low = (box.low[axis] - before[axis]) * per_step[axis];
          const double high = (box.high[axis] - after[axis]) * per_step[axis];
          begin = std::max(begin, std::min(low, high));
          end = std::min(end, std::max(low, high));
        }
        return begin <= end ? 0 : HUGE_VAL;
      },
      [&](BvhItem /*item*/) {
        meets = true;
        return -HUGE_VAL;
      },
      scope);
  return meets;
}

void Bvh::Layer::Hide(std::span<const IndexRange> ranges) {
  std::vector<IndexRange> all;
  for (const auto [first, end] : ranges) {
    const IndexRange own{std::max(first, indexes.first), std::min(end, indexes.end)};
    if (own.first < own.end) all.push_back(own);
  }
  if (all.empty()) return;
  std::vector<IndexRange> merged(all.size() + hidden.size());
  std::ranges::merge(all, hidden.span(), merged.begin(), {}, &IndexRange::first,
                     &IndexRange::first);
  all.clear();
  for (const IndexRange range : merged) {
    if (all.empty() || range.first > all.back().end) all.push_back(range);
    all.back().end = std::max(all.back().end, range.end);
  }
  hidden_count = 0;
  for (const auto [first, end] : all) hidden_count += end - first;
  hidden = ToArray(all);
}

bool Bvh::Layer::Hides(uint32_t index) const {
  const auto range = std::ranges::upper_bound(hidden.span(), index, {}, &IndexRange::end);
  return range != hidden.span().end() && range->first <= index;
}

void Bvh::Layer::Build(std::span<Entry> entries) {
  // Entry 1 is unused, so that each pair of children starts a cache line.
  nodes = Array<Entry>(2 * entries.size(), {});
  uint32_t used = 2;
  Fill(0, entries, used);
}

void Bvh::Layer::Fill(uint32_t node, std::span<Entry> entries, uint32_t& used) {
  if (entries.size() == 1) {
    nodes[node] = entries.front();
    return;
  }
  const uint32_t child = std::exchange(used, used + 2);
  const size_t before = Split(entries);
  Fill(child, entries.first(before), used);
  Fill(child + 1, entries.subspan(before), used);
  nodes[node].item = {child, kBranch};
  for (int axis = 0; axis < 3; ++axis) {
    const PackedAabb& first = nodes[child].box;
    const PackedAabb& second = nodes[child + 1].box;
    nodes[node].box.low[axis] = std::min(first.low[axis], second.low[axis]);
    nodes[node].box.high[axis] = std::max(first.high[axis], second.high[axis]);
  }
}

}  // namespace ridgeline
