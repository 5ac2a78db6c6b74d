// A StraightRun is the segment that a point will follow if its entity keeps to its model, as far as
// the edge of the ground's triangle. Like a temporal bound, it is checked against where the point
// really goes.
#pragma once

#include <cmath>

#include "engine/scene/entity.h"

namespace ridgeline::scene {

class StraightRun {
 public:
  // Takes the point's place, with an absolute height, at the end of each tick.
  void Follow(const Vector3& place, const Motion& motion, const TimeSpan& tick,
              const Ground& ground);
  // The next tick begins a new one. Nothing may rest on this one.
  void Forget() {
    end_s_ = -HUGE_VAL;
    is_long_ = false;
  }

  const Vector3& end() const { return end_; }
  double end_s() const { return end_s_; }
  bool is_new() const { return is_new_; }
  // Whether enough of it is left to repay a proof.
  bool is_long() const { return is_long_; }
  // If the point left a straight run in this tick, when that was to end; otherwise, long ago.
  double broken_end_s() const { return broken_end_s_; }

 private:
  void Begin(const Vector3& place, const Motion& motion, const TimeSpan& tick,
             const Ground& ground);

  Vector3 begin_;
  Vector3 end_;
  Vector3 velocity_;
  double astray_m_ = 0;
  // A tick's own time. On a clock that reads billions, `end_s_` is too coarse to measure from.
  double begin_s_ = 0;
  double end_s_ = -HUGE_VAL;
  double broken_end_s_ = -HUGE_VAL;
  double last_break_s_ = -HUGE_VAL;
  bool is_new_ = false;
  bool is_long_ = false;
};

}  // namespace ridgeline::scene
