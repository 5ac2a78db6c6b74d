// SceneMemory: all that a member must remember in order to resume. Not for users of the library.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "proto/scene_rules.h"
#include "ridgeline/scene_state.h"

namespace ridgeline {

struct SceneMemory {
  // Takes one that the server has accepted.
  void Remember(const v1::SceneRequest& request, const SceneState& state);
  v1::SceneRequest Resumption(const v1::SceneJoin& join, const SceneState& state) const;

  struct Entity {
    v1::SceneEntity spec;
    std::optional<v1::EntityMotion> motion;
    // Since that. One with only a goal starts from where those before it have led.
    std::vector<v1::Journey> journeys;
  };

  // The member's own.
  std::map<uint64_t, Entity> entities;
  std::map<std::string, v1::SceneQuestion> questions;
  // The whole scene's.
  std::string terrain_hash;
  uint64_t run_id = 0;
  EditSummary edits;
  v1::SceneRoster roster;
};

}  // namespace ridgeline
