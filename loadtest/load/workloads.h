// The requests that a load test sends. They are made and serialised beforehand, so that the tester
// takes little from a server on the same machine.
#pragma once

#include <grpcpp/support/byte_buffer.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "loadtest/load/places.h"

namespace ridgeline::load {

enum class Transport : uint8_t { kUnary, kReplyStream, kStream, kScene };

struct Workload {
  std::string name;
  double weight = 1;  // in a mix, by calls
  std::string method;
  Transport transport = Transport::kUnary;
  uint64_t queries = 0;  // in a call
  std::vector<grpc::ByteBuffer> requests;
  v1::SceneRequest opening;  // of a scene, whose calls are ticks
  bool is_exercise = false;  // one scene for all connections, with edits and visitors
};

// `mixed` beside `exercise`, which at this rate ticks at 15 Hz.
inline constexpr const char* kSoak = "soak";
inline constexpr double kSoakCallsPerS = 150;
inline constexpr double kSoakDurationS = 1'200;

struct WorkloadOptions {
  std::optional<int> batch;
  bool streams = false;
};

// Takes "NAME", or "NAME:WEIGHT,..." for a mix. Throws for one that it does not know.
std::vector<Workload> ParseMix(const std::string& mix, const WorkloadOptions& options);
// Gives one from ParseMix its requests.
void Prepare(Workload& workload, Places& places);

// A line for each, for --help.
std::string ListWorkloads();

}  // namespace ridgeline::load
