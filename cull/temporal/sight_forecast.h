// A SightForecast proves how long a sight line stays as it is while its ends move. Like a culler it
// says only what the exact tester would, so 0 s means no more than that it found no proof.
#pragma once

#include <span>

#include "cull/allowed_proofs.h"
#include "terrain/sight_line.h"
#include "terrain/world.h"

namespace ridgeline {

// Limits on a point's speed, in plan and in absolute height.
struct SpeedBound {
  bool is_still() const { return plan_m_per_s == 0 && climb_m_per_s == 0; }

  double plan_m_per_s = 0;
  double climb_m_per_s = 0;
};

// It is on the terrain, and the forecasts hold for as long as it stays there.
struct MovingPoint {
  Vector3 at;
  SpeedBound speed_bound;
  GroundPoint under;
};

class SightForecast {
 public:
  // No proof rests on ground that is further than this from the line as it was.
  static constexpr double kMaxDriftM = 128;
  static constexpr double kLongestS = 60;

  SightForecast(const World& world, Curvature curvature, const SightOptions& options);

  const AllowedProofs& proofs() const { return proofs_; }

  // Guesses the fraction of each line at which the ground will block it longest, or gives −1.
  void Aim(const MovingPoint& from, std::span<const MovingPoint> to,
           std::span<float> fractions) const;
  // Seconds for which the line's point near that fraction stays under the ground.
  double BlockedFor(const MovingPoint& from, const MovingPoint& to, double fraction) const;
  // Seconds for which the line stays over the ground and every feature, and so is visible.
  double ClearFor(const MovingPoint& from, const MovingPoint& to) const;

 private:
  struct BuriedPoint;

  double UnderWindowFor(const BuriedPoint& buried, const WindowMap& windows) const;
  double UnderPostsFor(const BuriedPoint& buried) const;
  double AmongFeatures(const SightLine& line, double clearance_m) const;
  double SagRate(const MovingPoint& from, const MovingPoint& to, double length_m) const;

  const World& world_;
  const Curvature curvature_;
  const AllowedProofs proofs_;
  const double features_top_m_;
};

}  // namespace ridgeline
