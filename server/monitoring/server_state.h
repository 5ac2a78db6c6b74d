// ServerState: what a scrape reads afresh.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "engine/limits.h"
#include "engine/memory_budget.h"
#include "engine/reports.h"

namespace ridgeline {

struct RecordingState {
  bool is_on = false;
  uint64_t bytes = 0;
  uint64_t missed_calls = 0;
};

struct ServerState {
  Limits limits;
  size_t held_bytes = 0;
  MemoryUsage memory;
  bool is_ready = false;
  bool is_full = false;  // of connections
  std::optional<int64_t> certificate_expiry_s;
  std::optional<RecordingState> recording;  // if one was asked for

  // Over all the terrains that are loaded.
  size_t terrains = 0;
  size_t terrain_bytes = 0;
  size_t queued_requests = 0;
  size_t queued_bytes = 0;
  size_t waiting_queries = 0;
  size_t route_requests = 0;

  // Of the current one.
  std::string terrain_hash;
  CullerInfo culler;
  int threads = 0;
};

// In Prometheus's text format, with the process's own figures.
std::string RenderState(const ServerState& state);

}  // namespace ridgeline
