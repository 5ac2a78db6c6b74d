// Sends one workload's calls on one connection, without waiting for them.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "clients/cpp/connection.h"
#include "loadtest/load/workloads.h"

namespace ridgeline::load {

using Clock = std::chrono::steady_clock;

struct Order {
  size_t workload = 0;
  size_t request = 0;
  Clock::time_point due;
  int attempts = 0;
};

struct Outcome {
  grpc::Status status;
  bool grpc_has_retried = true;
  std::string terrain_hash;
  uint64_t digest = 0;  // of the reply's bytes; 0 if they need not be the same each time
  std::string request_id;
};

class Caller {
 public:
  // Runs once for each order, on any thread but that which is sending it.
  using Done = std::function<void(const Order&, const Outcome&)>;

  // No order may be unanswered.
  virtual ~Caller() = default;

  virtual void Send(const Order& order) = 0;
  // Gives up on those that have taken too long, where gRPC's deadline cannot.
  virtual void CheckTimeouts() {}
};

std::unique_ptr<Caller> MakeCaller(const Connection& connection, const Workload& workload,
                                   Caller::Done done);
std::unique_ptr<Caller> MakeSceneCaller(const ClientOptions& options, const Workload& workload,
                                        Caller::Done done);

}  // namespace ridgeline::load
