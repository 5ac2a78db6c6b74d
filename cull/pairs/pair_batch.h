// A PairBatch is what a culler is given to pair with features. A swept footprint is all that lies
// within some reach of a segment, in plan: a mover's leg is one, and so is a body's step.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "geometry/coverage_mask.h"
#include "geometry/vector3.h"
#include "terrain/features/feature_class.h"

namespace ridgeline {

struct PairBatch {
  // In pixels of the coverage map's finest level. The reach allows for all rounding.
  struct SweptFootprint {
    Capsule<float> shape;
    uint32_t classes = 0;  // of the features that count; with none, it is left unpaired
  };
  // A swept footprint's candidates. All zeros is unpaired, so that whatever a culler fails to
  // write, or has no room for, is looked up in the exact index instead.
  struct Range {
    bool is_paired() const { return count_plus_one != 0; }

    uint32_t first = 0;
    uint32_t count_plus_one = 0;
  };

  size_t size() const { return footprints.size(); }
  void ForgetPairs() {
    ranges.assign(size(), {});
    items.clear();
  }

  std::vector<SweptFootprint> footprints;
  size_t max_pairs = size_t{1} << 22;

  std::vector<Range> ranges;
  // Numbers of the coverage map's items, in no order. A swept footprint's may repeat.
  std::vector<uint32_t> items;
};

class World;

// One that is not finite, leaves the map's scope or may touch a feature that a scene has added will
// be left unpaired.
PairBatch::SweptFootprint FootprintFor(const World& world, const Vector3& from, const Vector3& to,
                                       double reach_m, ClassMask classes);

}  // namespace ridgeline
