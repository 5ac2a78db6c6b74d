// What every kind of query has in common. A kind is a struct that names its Answer, and two
// functions:
//
//   absl::Status Validate(const QueryContext&, Query&);  // checks it, and fills in its defaults
//   void Run(const QueryContext&, const Query&, Done<Answer>);  // once its frame is bound
//
// A query only views its columns, which must stay valid until it is done.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <stop_token>

#include "absl/status/statusor.h"
#include "engine/limits.h"
#include "engine/memory_budget.h"
#include "engine/work_meter.h"
#include "terrain/features/features.h"
#include "terrain/frames/frame.h"

namespace ridgeline {

class CoordinateSystems;
class Pipeline;
class Planner;
class World;

// In an answer's column of features, where kNoFeature is bare ground.
inline constexpr uint32_t kNothing = kNoFeature - 1;

// Who wants an answer, and until when.
struct CallControl {
  std::chrono::system_clock::time_point deadline = std::chrono::system_clock::time_point::max();
  std::stop_token cancelled;
  ClientId client = 0;
  std::shared_ptr<WorkMeter> meter;  // may be null
};

// Called exactly once, on any thread, perhaps before the call that takes it returns.
template <typename Answer>
using Done = std::function<void(absl::StatusOr<Answer>)>;

// Told what share of some long work is done, on any thread that does it. It may be empty.
using OnProgress = std::function<void(double share)>;

template <typename Answer>
void Deliver(const Done<Answer>& done, const absl::Status& status, Answer& answer) {
  done(status.ok() ? absl::StatusOr<Answer>(std::move(answer)) : status);
}

// Blocks until `start` has called the Done that it is given. Not for the pipeline's own threads.
template <typename Answer, typename Start>
absl::StatusOr<Answer> Await(Start start) {
  const auto promise = std::make_shared<std::promise<absl::StatusOr<Answer>>>();
  auto future = promise->get_future();
  start([promise](absl::StatusOr<Answer> answer) { promise->set_value(std::move(answer)); });
  return future.get();
}

// The parts of an engine that one query runs on, and who wants its answer.
struct QueryContext {
  const Limits& limits() const;
  // It starts empty.
  Reservation Reserve(MemoryUse use) const;

  // Calls `then` with the frame bound to the world, or with why it cannot be.
  template <typename Then>
  void Bind(Frame frame, Then then) const {
    if (TryToBind(frame)) return then(absl::StatusOr<Frame>(std::move(frame)));
    BindOnPool(frame, std::move(then));
  }

  // For the engine's own queries, which are valid and in the working frame.
  template <typename Query>
  absl::StatusOr<typename Query::Answer> RunAndWait(const Query& query) const {
    return Await<typename Query::Answer>([&](auto done) { Run(*this, query, std::move(done)); });
  }

  bool TryToBind(Frame& frame) const;
  // The first use of a CRS searches PROJ's database, which is too slow for the caller's thread.
  void BindOnPool(const Frame& frame, Done<Frame> done) const;

  Pipeline& pipeline;
  const World& world;  // the pipeline's own, or an edit of it
  CallControl control;
  Planner* planner = nullptr;
  CoordinateSystems* frames = nullptr;
};

}  // namespace ridgeline
