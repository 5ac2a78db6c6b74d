// A Journey sends an entity along a route, and RouteEvents tell how it goes. scenes.proto gives
// their meanings.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/planning/plans.h"

namespace ridgeline::scene {

// In the scene's frame, with absolute heights, as a plan gives it.
struct TimedRoute {
  Points points;
  std::vector<std::string> way_ids;  // of each leg, or none
  std::vector<double> times_s;       // of each point, from the start
};

// The latest one is all that there is to know of a journey.
struct RouteEvent {
  // The numbers are one less than the API's.
  enum class Kind : uint8_t { kStarted, kArrived, kBroken, kNoRoute, kEnded };

  uint64_t entity = 0;
  uint64_t journey = 0;
  Kind kind = Kind::kEnded;
  double time_s = 0;
  std::shared_ptr<const TimedRoute> route;  // unless it has ended
  double start_s = 0;
  double halt_s = HUGE_VAL;  // when it stops short of the route's end
  // What is in the way.
  Cause cause = Cause::kNone;
  std::string feature_id;
  FeatureClass feature_class = FeatureClass::kNone;
  Vector3 point;
};

// It needs a route or a goal.
struct Journey {
  uint64_t entity = 0;
  uint64_t id = 0;
  std::optional<double> time_s;  // by default, the scene's when it is given
  TimedRoute route;              // whose times are found if it has none
  std::optional<Vector3> goal;
  std::string goal_way_id;
  TravelOptions options;  // Its columns need last only until it has been applied.
  SearchOptions search;
  bool replans = false;
  // For a scene that is being made again: its latest event.
  std::optional<RouteEvent> resumed;
};

}  // namespace ridgeline::scene
