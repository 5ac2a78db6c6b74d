// An Exercise is what goes on round a scene's ticks in a long one: edits that come and go, and
// other simulators that join and leave.
#pragma once

#include <cstdint>
#include <string>
#include <thread>
#include <vector>

#include "base/mutex.h"
#include "ridgeline/client.h"
#include "ridgeline/scene.h"

namespace ridgeline::load {

class Exercise {
 public:
  // Its edits and visitors are among the entities of `opening`.
  Exercise(Client client, std::string scene, const v1::SceneRequest& opening);

  // Adds the next tick's edits.
  void AddEdits(v1::SceneRequest& request);
  // The first failure of a visitor since the last call.
  absl::Status TakeFailure();

 private:
  void Visit(const std::stop_token& stop);
  absl::StatusOr<std::unique_ptr<LiveScene>> Arrive(uint64_t number) const;
  void Note(const absl::Status& status);

  const Client client_;
  const std::string scene_;
  std::vector<v1::Vector3> spots_;  // on known ground
  double crater_radius_m_ = 0;
  uint64_t edits_ = 0;

  Mutex mutex_;
  absl::Status failure_ ABSL_GUARDED_BY(mutex_);
  std::jthread visitors_;
};

}  // namespace ridgeline::load
