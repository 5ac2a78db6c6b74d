// An Entity is one thing in a scene: its description, its motion and where the last tick left it.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>

#include "cpu_exact/placement.h"
#include "engine/scene/change_index.h"
#include "engine/scene/footing.h"
#include "engine/scene/motion.h"
#include "engine/scene/scene.h"
#include "engine/scene/temporal_bound.h"

namespace ridgeline::scene {

// The part of the scene's time that one tick covers.
struct TimeSpan {
  double length_s() const { return to_s - from_s; }

  double from_s = 0;
  double to_s = 0;
};

class Entity {
 public:
  Entity(EntitySpec spec, std::string owner) : spec_(std::move(spec)), owner_(std::move(owner)) {}

  // These take effect at the next tick.
  void Describe(const EntitySpec& spec);
  void Steer(const Motion& motion);

  // It jumps to the course if it `begins` it. Otherwise that is the last one, changed.
  void Follow(Course course, bool begins);
  void Advance(const TimeSpan& tick, const World& world, const ChangeIndex& changes);

  // By its latest motion or course.
  Pose PoseAt(double time_s, const World& world) const;
  bool has_had_tick() const { return !is_new_; }

  const EntitySpec& spec() const { return spec_; }
  uint64_t id() const { return spec_.id; }
  const std::string& owner() const { return owner_; }

  // The rest is as of the last tick.
  const Pose& start() const { return start_; }
  const Pose& end() const { return end_; }
  const Vector3& centre() const { return centre_; }
  PointStatus status() const { return status_; }
  const Motion& motion() const { return motion_; }
  const SpeedBound& speed_bound() const { return bound_.speed_bound(); }
  // Whether nothing that was proved of it before still holds.
  bool is_renewed() const { return is_renewed_; }
  // Whether it is not exactly as it was at the tick before.
  bool is_stirred() const { return quiet_ticks_ == 0; }
  // Whether its sweep, too, is the same as it was then.
  bool is_settled() const { return quiet_ticks_ >= 2; }

  PlacedPoint PointAbove(double height_m, const World& world) const {
    return Place(world, end_.position + Vector3{0, 0, height_m}, end_.above_ground, end_.way_id);
  }

 private:
  void Foresee(double now_s);

  EntitySpec spec_;
  std::string owner_;
  Motion motion_;  // On a course, it is only a guess for bounds and proofs.
  Course course_;
  bool is_new_ = true;
  bool is_described_anew_ = false;
  bool is_steered_ = false;

  Pose start_;
  Pose end_;
  Vector3 centre_;
  PointStatus status_ = PointStatus::kOk;
  TemporalBound bound_;
  bool is_renewed_ = true;
  int quiet_ticks_ = 0;
};

}  // namespace ridgeline::scene
