// Traffic: a scene's journeys. It plans and times their routes, finds those that an edit has
// broken, and tells of all that in RouteEvents.
#pragma once

#include <map>
#include <vector>

#include "engine/scene/entity.h"
#include "engine/scene/trip.h"

namespace ridgeline::scene {

class Traffic {
 public:
  using Entities = std::map<uint64_t, Entity>;

  Traffic(const Frame& frame, Entities& entities, Reservation memory)
      : frame_(frame), entities_(entities), memory_(std::move(memory)) {}

  // Checks them and finds room for them, and changes nothing else.
  absl::StatusOr<std::vector<Trip>> Prepare(const QueryContext& context, double now_s,
                                            std::span<const Journey> journeys);
  void Begin(Trip trip, const World& world, double now_s);
  // It may have none.
  void End(uint64_t entity);

  // Before the entities move. It blocks. What an error leaves undone, the next tick tries again.
  absl::Status Dispatch(const QueryContext& context, const TimeSpan& tick,
                        const ChangeIndex& changes);
  // After that: all that has happened by the tick's end.
  std::vector<RouteEvent> TakeEvents(const TimeSpan& tick);
  // The latest event of each journey, as of the last tick.
  std::vector<RouteEvent> Snapshot(size_t most = SIZE_MAX) const;

 private:
  using Trips = std::vector<Trip*>;

  // Calls `serve(trips)` for those with that need, in groups that one query can ask about.
  template <typename Serve>
  absl::Status InGroups(Trip::Need need, Serve serve);
  absl::Status Time(const QueryContext& context, const Trips& trips, double now_s);
  absl::Status Check(const QueryContext& context, const Trips& trips, double now_s);
  absl::Status Plan(const QueryContext& context, const Trips& trips, double now_s);
  absl::Status Start(Trip& trip, Track track, double start_s);
  void Tell(Trip& trip, RouteEvent::Kind kind, double time_s, const RouteEvent& stop = {});
  // Its mover, with room for the entity's own size.
  Mover MoverFor(const Trip& trip) const;

  const Frame& frame_;
  Entities& entities_;
  Reservation memory_;
  size_t bytes_ = 0;
  std::map<uint64_t, Trip> trips_;  // by entity
  std::map<uint64_t, RouteEvent> told_;
  std::vector<RouteEvent> events_;
};

}  // namespace ridgeline::scene
