// Sensors: those of one observer that a question asks about, as they are aimed at the end of a
// tick.
#pragma once

#include "absl/container/inlined_vector.h"
#include "engine/scene/sight/endpoint_set.h"

namespace ridgeline::scene {

class Sensors {
 public:
  Sensors(const Tick& tick, const SightQuestion& question, const Endpoint& observer);

  // Whether any has the target in its view.
  bool Cover(const Endpoint& target) const;

 private:
  const Vector3 eye_;
  const Curvature curvature_;
  const bool sees_all_round_;
  absl::InlinedVector<Lookout, 2> lookouts_;
};

}  // namespace ridgeline::scene
