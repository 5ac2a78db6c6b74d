// ServerFlags are ridgeline-server's command line.
#pragma once

#include <string>

#include "engine/engine.h"
#include "engine/limits.h"
#include "server/access/access.h"
#include "server/app/program.h"
#include "server/transport/rpc_server.h"

namespace ridgeline {

struct ServerFlags {
  WorldSource world;
  std::string listen = "127.0.0.1:50051";
  std::string metrics = "127.0.0.1:9464";
  std::string health;
  bool omits_console = false;
  AccessFiles access;
  bool allows_plaintext = false;
  bool allows_plaintext_monitoring = false;
  EngineOptions engine{.culler = CullerMode::kAuto, .gpu_timeout_s = 2};
  double slow_call_ms = Metrics::kUsualSlowCallMs;
  std::string record;
  size_t max_record_bytes = size_t{1} << 30;
  double drain_delay_s = 0;
  double drain_s = RpcOptions().drain_s;
};

// All but those of the world and the log.
void AddServerFlags(CLI::App& app, ServerFlags& flags);

}  // namespace ridgeline
