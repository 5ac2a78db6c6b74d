// The exact sight test, in double precision. It is the authority that cullers must agree with.
#pragma once

#include "cpu_exact/sight/sight_result.h"
#include "terrain/world.h"

namespace ridgeline {

struct SightTest {
  ClassMask classes = kAllClasses;
  int sample_steps = 0;  // from SampleSteps
  // Without it the test stops at any blocker, and only the status means anything.
  bool find_hit = true;
  // The fraction of the line that a culler has proved to be over known ground.
  double head_start = 0;
  bool finds_ground_normal = true;
};

// Swapping the line's ends never changes the status.
SightResult TestSight(const World& world, const SightLine& line, const SightTest& test = {});

}  // namespace ridgeline
