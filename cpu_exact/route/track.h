// A Track is a route with its times, and says how a body that follows it stands at any of them.
#pragma once

#include <string>
#include <vector>

#include "cpu_exact/stance.h"

namespace ridgeline {

// In the working frame. It has two points or more, and only a flyer's heights count.
class Track {
 public:
  // There is an id for each leg, and a time for each point. Between points the speed is steady.
  Track(std::vector<Vector3> points, std::vector<std::string> way_ids, std::vector<double> times_s,
        bool flies);

  const std::vector<Vector3>& points() const { return points_; }
  const std::vector<std::string>& way_ids() const { return way_ids_; }
  const std::vector<double>& times_s() const { return times_s_; }
  bool flies() const { return flies_; }
  const Aabb& box() const { return box_; }

  // In plan. Before its start and after its end, it is there.
  double DistanceAt(double time_s) const;
  double TimeAt(double distance_m) const;
  size_t LegAt(double time_s) const;
  Vector3 PlaceAt(double time_s) const;
  Vector3 VelocityAt(double time_s) const;

  // A flyer's `underside` is its centre. A body whose way has gone has no height.
  Stance StanceAt(const World& world, double time_s, const Chassis& chassis) const;

 private:
  struct Spot {
    size_t leg;
    double fraction;
  };

  static Spot Find(const std::vector<double>& marks, double mark);
  Vector3 PlaceOf(Spot spot) const;
  double HeadingOver(double from_m, double to_m) const;  // in radians
  double HeightOf(const World& world, Spot spot) const;

  std::vector<Vector3> points_;
  std::vector<std::string> way_ids_;
  std::vector<double> times_s_;
  std::vector<double> distances_m_;
  bool flies_;
  Aabb box_;
};

}  // namespace ridgeline
