// The exact sight test, in double precision. It is the authority that cullers must agree with.
#pragma once

#include "cpu_exact/sight/sight_result.h"
#include "cull/sight/solid_panorama.h"
#include "terrain/world.h"

namespace ridgeline {

struct SightTest {
  ClassMask classes = kAllClasses;
  int sample_steps = 0;  // from SampleSteps
  // Without it the test stops at any blocker, and only the status means anything.
  bool find_hit = true;
  HeadStart head_start;
  bool finds_ground_normal = true;
  // If the line is from a panorama's eye.
  const SolidPanorama* solids = nullptr;
};

// Swapping the line's ends never changes the status.
SightResult TestSight(const World& world, const SightLine& line, const SightTest& test = {});

}  // namespace ridgeline
