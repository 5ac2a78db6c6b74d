// The entities that block one question's sight, as they stand at the end of a tick.
#pragma once

#include <cstdint>
#include <vector>

#include "cpu_exact/course.h"
#include "server/scene/watch.h"

namespace ridgeline::scene {

class Screen {
 public:
  void Update(const Tick& tick, const Groups& groups);

  // Whether any has come, gone or moved since the last update.
  bool has_changed() const { return !changed_.empty(); }
  // Whether one of those is, or was, near the line.
  bool MayHaveChanged(const Course& course) const;
  // By any but the line's own two.
  bool Blocks(const Course& course, uint64_t observer, uint64_t target) const;

 private:
  struct Blocker {
    Box box() const;

    uint64_t id;
    Vector3 centre;
    Core core;
  };

  std::vector<Blocker> blockers_;  // in the order of their ids
  BoxTree all_;
  BoxTree changed_;
};

}  // namespace ridgeline::scene
