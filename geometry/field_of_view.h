// A FieldOfView is the part of space that a sensor covers, and a Lookout is one that has been
// aimed.
#pragma once

#include <cmath>

#include "geometry/body.h"

namespace ridgeline {

// Angles count from its aim. Azimuths run clockwise from the least to the greatest, so 350 to 10 is
// the same as −10 to 10.
struct FieldOfView {
  bool operator==(const FieldOfView&) const = default;

  double min_azimuth_deg = -180;
  double max_azimuth_deg = 180;
  double min_elevation_deg = -90;
  double max_elevation_deg = 90;
  double min_range_m = 0;
  double max_range_m = HUGE_VAL;
  Attitude aim;
};

class Lookout {
 public:
  // `mount` is what the view's aim counts from.
  Lookout(const FieldOfView& view, const Attitude& mount);

  // Takes a line's chord. One that sags leaves below it.
  bool Covers(const Vector3& step, double sag_m) const;

 private:
  FieldOfView view_;
  double width_deg_;
  Axes axes_;
};

}  // namespace ridgeline
