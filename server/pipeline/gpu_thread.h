#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "terrain/culler.h"

namespace ridgeline {

// The one thread that owns the GPU culler and its context. It keeps the device fed: a batch is
// submitted while the one before it is still being culled.
class GpuThread {
 public:
  // Runs on the GPU thread, once for each batch and in their order.
  using Done = std::function<void(absl::Status)>;

  static absl::StatusOr<std::unique_ptr<GpuThread>> Start(const CullerFactory& make_culler);

  const std::string& hardware() const { return hardware_; }

  // After one failure, every later batch fails too, without touching the device.
  void Cull(CullBatch& batch, Done done);

 private:
  struct Work {
    CullBatch* batch;
    Done done;
  };

  GpuThread() = default;
  void Serve(const std::stop_token& stop, Culler& culler);

  std::string hardware_;
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<Work> waiting_;
  std::jthread thread_;  // Last, so that it finishes what is waiting while the rest still stands.
};

}  // namespace ridgeline
