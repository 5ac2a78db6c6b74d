// A TurnWatch follows a route leg by leg, and tells when it breaks a turn restriction. It is a
// small value, so a search can keep one with each label.
#pragma once

#include <cstdint>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "cpu_exact/route/leg.h"

namespace ridgeline {

class TurnWatch {
 public:
  // Manoeuvres under way: the number of each one's restriction, and of its next step.
  using Progress = absl::InlinedVector<std::pair<uint32_t, uint32_t>, 1>;

  TurnWatch(const FeatureSet& set, Access mode) : set_(&set), binding_flag_(ClosedTo(mode)) {}

  // False if the turn onto this leg is banned.
  bool Take(const Leg& leg);
  // For one who knows where a route changes its way or turns back, in place of its legs.
  bool Turn(uint32_t from, uint32_t onto, const Vector3& place);
  // Whether the leg goes straight back along the way of the last one.
  bool IsUTurn(const Leg& leg) const;

  uint32_t way() const { return last_.way; }
  const Progress& progress() const { return progress_; }

 private:
  const FeatureSet* set_;
  uint32_t binding_flag_;
  Leg last_;
  Progress progress_;
};

}  // namespace ridgeline
