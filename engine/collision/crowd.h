// Crowd: what is known of a step's pairs before any is looked for, in time that is linear in its
// bodies. Bodies that start in one cell, smaller than they are, all touch each other.
#pragma once

#include <cstddef>

#include "engine/collision/bodies.h"

namespace ridgeline {

struct Crowd {
  // The counts are made only if a sample says that they may pass `max_pairs`.
  static Crowd Of(const Bodies& bodies, size_t max_pairs);

  size_t least_contacts = 0;
  size_t least_neighbours = 0;  // pairs whose boxes meet
  double usual_neighbours = 0;  // of one body, by the sample
};

}  // namespace ridgeline
