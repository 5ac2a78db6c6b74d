// WorldChange: where and how one of a scene's edits has changed its world.
#pragma once

#include <vector>

#include "geometry/aabb.h"

namespace ridgeline {

// A sight line that does not meet the box is as it was.
struct WorldChange {
  Aabb box;
  bool may_block = false;  // a line that was clear
  bool may_clear = false;  // a line that was not
};

struct WorldChanges {
  bool empty() const { return features.empty() && ground.empty(); }

  std::vector<WorldChange> features;
  std::vector<WorldChange> ground;
};

}  // namespace ridgeline
