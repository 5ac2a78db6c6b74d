// Plays one recorded scene under a name of its own, a step at a time, so that the server takes its
// members' requests in the order in which it took them then.
#pragma once

#include <string>

#include "loadtest/replay/script.h"
#include "loadtest/replay/stage.h"

namespace ridgeline::load {

// `terrain_hash` is the server's. It returns when the scene has ended.
void PlayScene(const Script& script, const SceneScript& cues, int copy,
               const std::string& terrain_hash, Stage& stage);

}  // namespace ridgeline::load
