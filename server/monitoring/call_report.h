// What the server tells its metrics of each call, and of each tick of a scene.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "engine/work_meter.h"
#include "server/monitoring/caller.h"

namespace ridgeline {

// One unary call, or one request of a stream.
struct CallReport {
  const Caller& caller;
  absl::Status status;
  size_t queries = 0;  // that were answered
  std::chrono::duration<double> elapsed{};
  // Null for one that may rightly wait long for a scene's clock, and so is never slow.
  const WorkMeter* work = nullptr;
  size_t request_bytes = 0;
  size_t reply_bytes = 0;
};

struct TickReport {
  // At this pace the scene cannot keep up with a real clock.
  bool is_late() const { return covered_s > 0 && elapsed.count() > covered_s; }

  const std::string& scene;
  const WorkMeter& work;  // since the last tick
  std::chrono::duration<double> elapsed;
  double covered_s;  // of the scene's time; 0 for its first
  size_t entities;
  // Pairs of an observer and a target.
  uint64_t kept;
  uint64_t proved;
  uint64_t tested;
};

}  // namespace ridgeline
