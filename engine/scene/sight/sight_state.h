// SightState: what a sight question keeps from tick to tick.
#pragma once

#include "engine/scene/sight/endpoint_set.h"
#include "engine/scene/sight/pair_set.h"

namespace ridgeline::scene {

struct SightState {
  explicit SightState(PairSet::Form own_form = PairSet::Form::kDense)
      : form(own_form), clear(form) {}

  PairSet::Form form;
  EndpointSet observers{EndpointSet::Role::kObservers};
  EndpointSet targets{EndpointSet::Role::kTargets};
  PairSet clear;       // in range, and visible but for other entities
  double epoch_s = 0;  // from which expiries count, since they are floats
};

}  // namespace ridgeline::scene
