// PairForecast: how long the verdict on a pair of ends lasts, by their range and by the line
// between them.
#pragma once

#include <optional>

#include "cull/temporal/sight_forecast.h"
#include "engine/scene/sight/endpoint_set.h"

namespace ridgeline::scene {

// The least time in which two ends can come within a range. It is negative if they are within it,
// and then its size is the least in which they can leave.
double TimeToClose(const Endpoint& a, const Endpoint& b, double range_m);

class PairForecast {
 public:
  PairForecast(const World& world, const SightQuestion& question)
      : world_(world), question_(question), lines_(world, question.curvature, question.options) {}

  const SightForecast& lines() const { return lines_; }

  // Empty if they are in range.
  std::optional<double> OutOfRangeFor(const Endpoint& observer, const Endpoint& target) const {
    if (observer.range_m == HUGE_VAL || IsInRange(observer, target)) {
      return std::nullopt;
    }
    return TimeToClose(observer, target, observer.range_m);
  }

  // How long a pair stays clear, whichever way its ends move within their speed bounds.
  double ClearFor(const Endpoint& observer, const Endpoint& target) const;

  // Whether they stay clear while one goes straight to `to` in `seconds`, provided that a culler
  // proves their first and last lines clear.
  bool IsClearOnTheWay(const Endpoint& still, const Endpoint& mover, const Vector3& to,
                       double seconds) const;

 private:
  const World& world_;
  const SightQuestion& question_;
  const SightForecast lines_;
};

}  // namespace ridgeline::scene
