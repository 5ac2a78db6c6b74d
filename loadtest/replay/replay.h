// Plays a recording to a server, and compares the answers with those that were recorded.
#pragma once

#include <atomic>
#include <string>
#include <utility>

#include "loadtest/replay/script.h"
#include "loadtest/replay/stage.h"

namespace ridgeline::load {

struct Replay {
  const Script& script;
  ReplayOptions options;
  const v1::GetInfoResponse& server;
};

// When `interrupted` is set, it stops sending.
std::pair<Step, ReplayCheck> Play(const Replay& replay, std::vector<Connection> connections,
                                  const Watcher& watcher, const std::atomic<bool>& interrupted);

}  // namespace ridgeline::load
