// A Trip is a journey that has been checked and put in the working frame, and how far it has got.
#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "engine/scene/footing.h"
#include "engine/scene/journey.h"

namespace ridgeline::scene {

struct Trip {
  // What it needs before the next tick.
  enum class Need : uint8_t { kNothing, kTimes, kCheck, kPlan };

  // `now_s` is for one that has no time.
  static absl::StatusOr<Trip> Of(const QueryContext& context, const Frame& frame, double now_s,
                                 const Journey& journey);

  // With the copies that its events take.
  size_t bytes() const;

  uint64_t entity = 0;
  uint64_t id = 0;
  TravelOptions options;
  std::shared_ptr<std::deque<Points>> columns;  // of those
  SearchOptions search;
  Vector3 goal;  // with an absolute height
  std::string goal_way_id;
  bool replans = false;
  bool has_goal = false;  // and was given no route

  // It has no track until its entity's place is known, if it has only a goal.
  Course course;
  Need need = Need::kNothing;
  std::optional<RouteEvent> latest;
};

}  // namespace ridgeline::scene
