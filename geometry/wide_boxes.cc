#include "geometry/wide_boxes.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

namespace ridgeline {

// So that each run of `group` boxes, and of half as many and so on, is compact in plan.
void WideBoxes::Arrange(std::span<PackedAabb> boxes, size_t group) {
  if (boxes.size() <= kWidth) return;
  if (boxes.size() <= group) return Arrange(boxes, group / 2);
  const auto extent = [&](size_t axis) {
    const auto [least, most] =
        std::ranges::minmax(boxes, {}, [axis](const PackedAabb& box) { return box.low[axis]; });
    return most.low[axis] - least.low[axis];
  };
  const size_t axis = extent(1) > extent(0) ? 1 : 0;
  std::ranges::nth_element(
      boxes, boxes.begin() + static_cast<ptrdiff_t>(group), {},
      [axis](const PackedAabb& box) { return box.low[axis] + box.high[axis]; });
  Arrange(boxes.first(group), group / 2);
  Arrange(boxes.subspan(group), group / 2);
}

WideBoxes::WideBoxes(std::vector<PackedAabb> boxes) {
  Arrange(boxes, std::bit_floor(boxes.size()));
  constexpr float kNowhere = 1e30F;
  for (bool has_root = boxes.empty(); !has_root; has_root = boxes.size() == 1) {
    std::vector<Node>& nodes = levels_.emplace_back((boxes.size() + kWidth - 1) / kWidth);
    std::vector<PackedAabb> parents(
        nodes.size(), {{kNowhere, kNowhere, kNowhere}, {-kNowhere, -kNowhere, -kNowhere}});
    for (size_t i = 0; i < nodes.size() * kWidth; ++i) {
      PackedAabb& parent = parents[i / kWidth];
      for (size_t axis = 0; axis < 3; ++axis) {
        // Inside out, so that nothing meets it.
        const float low = i < boxes.size() ? boxes[i].low[axis] : kNowhere;
        const float high = i < boxes.size() ? boxes[i].high[axis] : -kNowhere;
        nodes[i / kWidth].low[axis][i % kWidth] = low;
        nodes[i / kWidth].high[axis][i % kWidth] = high;
        parent.low[axis] = std::min(parent.low[axis], low);
        parent.high[axis] = std::max(parent.high[axis], high);
      }
    }
    boxes = std::move(parents);
  }
}

// A level at a time, so that no branch depends on a box.
bool WideBoxes::MayMeet(const Vector3& from, const Vector3& to, const Vector3& reach) const {
  using Quad [[gnu::vector_size(16)]] = float;
  struct Slab {
    std::array<Lanes, 3> Node::* near;
    std::array<Lanes, 3> Node::* far;
    float before_near, before_far, per_step;
  };
  const auto slab = [](double start, double end, double reach_m) {
    const double wide_m =
        reach_m + 0x1p-20 * (std::abs(start) + std::abs(end) + reach_m);  // for the floats
    const double step = std::abs(end - start) < 1e-6 ? 1e-6 : end - start;
    const double toward_m = std::copysign(wide_m + 2e-6, step);
    constexpr std::array kSides{&Node::low, &Node::high};
    return Slab{kSides[step < 0], kSides[step > 0], static_cast<float>(start + toward_m),
                static_cast<float>(start - toward_m), static_cast<float>(1 / step)};
  };
  const std::array slabs{slab(from.x, to.x, reach.x), slab(from.y, to.y, reach.y),
                         slab(from.z, to.z, reach.z)};

  constexpr size_t kMostOpen = 1'024;
  std::array<std::array<uint32_t, kMostOpen + kWidth>, 2> open;
  open[0][0] = 0;
  size_t count = std::min<size_t>(levels_.size(), 1);
  for (size_t depth = 0; depth < levels_.size() && count > 0; ++depth) {
    const Node* nodes = levels_[levels_.size() - 1 - depth].data();
    uint32_t* next = open[1 - depth % 2].data();
    size_t met = 0;
    for (const uint32_t index : std::span(open[depth % 2]).first(count)) {
#pragma GCC unroll 4
      for (uint32_t first = 0; first < kWidth; first += 4) {
        Quad begin{};
        Quad end = begin + 1;
#pragma GCC unroll 4
        for (size_t axis = 0; axis < 3; ++axis) {
          const Slab& own = slabs[axis];
          Quad near;
          Quad far;
          std::memcpy(&near, &(nodes[index].*own.near)[axis][first], sizeof(near));
          std::memcpy(&far, &(nodes[index].*own.far)[axis][first], sizeof(far));
          near = (near - own.before_near) * own.per_step;
          far = (far - own.before_far) * own.per_step;
          begin = near > begin ? near : begin;
          end = far < end ? far : end;
        }
        const auto meets = begin <= end;
#pragma GCC unroll 4
        for (uint32_t lane = 0; lane < 4; ++lane) {
          next[met] = kWidth * index + first + lane;
          met += meets[lane] & 1;
        }
      }
      if (met > kMostOpen) return true;
    }
    count = met;
  }
  return count > 0;
}

}  // namespace ridgeline
