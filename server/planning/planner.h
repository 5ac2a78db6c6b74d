// Plans routes on threads of its own, which give way to the pool's. Requests take turns, a route at
// a time, so that a large one cannot hold up the rest.
//
//   Planner planner(*engine, {});
//   absl::StatusOr<PlanAnswer> answer = planner.Ask({.waypoints = {ends.view()}});
#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "server/pipeline/engine.h"
#include "server/planning/plan_query.h"

namespace ridgeline {

struct PlannerLimits {
  size_t search_bytes = size_t{512} << 20;  // for each thread
  size_t requests = 1'024;                  // that are unfinished
  size_t reply_points = size_t{1} << 22;    // of all of a request's routes
};

class Planner {
 public:
  // It has as many threads as the engine's pool. The engine must outlive it.
  Planner(Engine& engine, const PlannerLimits& limits);
  // Finishes every admitted request first.
  ~Planner();

  const PlannerLimits& limits() const { return limits_; }

  // Never blocks. `world` is the engine's own or an edit of it, and must last until `done`.
  void Start(const World& world, const PlanQuery& query, const CallControl& control,
             Done<PlanAnswer> done);
  void Start(const PlanQuery& query, const CallControl& control, Done<PlanAnswer> done) {
    Start(engine_.world(), query, control, std::move(done));
  }
  absl::StatusOr<PlanAnswer> Ask(const PlanQuery& query, const CallControl& control = {}) {
    return Await<PlanAnswer>([&](auto done) { Start(query, control, std::move(done)); });
  }

 private:
  struct Call;

  void Work();
  // Returns true if that was the last of the call's work.
  bool Record(Call& call, size_t route, absl::StatusOr<PlannedRoute> planned);

  Engine& engine_;
  const PlannerLimits limits_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::shared_ptr<Call>> waiting_;
  size_t unfinished_ = 0;
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace ridgeline
