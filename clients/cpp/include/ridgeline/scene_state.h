// SceneState: what a scene's reports add up to. Each map is by question, and has none with an empty
// answer.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "ridgeline/v1/scenes.pb.h"

namespace ridgeline {

struct SceneState {
  using Pairs = std::set<std::pair<uint64_t, uint64_t>>;      // observer and target
  using Collisions = std::map<uint64_t, v1::CollisionEvent>;  // by id
  using Entities = std::set<uint64_t>;

  bool Sees(const std::string& question, uint64_t observer, uint64_t target) const;

  // Takes a tick's report, or a snapshot if this is empty.
  void Apply(const v1::SceneReport& report);
  // The report that would turn this into `later`. Collisions that have ended get its time.
  v1::SceneReport ChangesTo(const SceneState& later) const;

  uint64_t tick = 0;
  double time_s = 0;
  std::map<std::string, Pairs> sight;
  std::map<std::string, Collisions> collisions;
  std::map<std::string, Entities> areas;
  std::map<uint64_t, v1::PointStatus> misplaced;  // entities whose positions are not OK
  std::map<uint64_t, v1::RouteEvent> routes;      // the latest of each entity that has a journey
};

}  // namespace ridgeline
