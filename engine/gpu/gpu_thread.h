// GpuThread: the one thread that owns the GPU culler and its context. It submits every batch that
// is waiting before it waits for one.
//
// A call into a driver cannot be interrupted. If one hangs, a watchdog fails the batches and the
// thread is left behind, holding all that it could still touch.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "cull/culler.h"

namespace ridgeline {

class GpuThread {
 public:
  // Runs once for each batch, on any thread. After an error, the batch's answers may still be
  // written at any time, so only its questions may be read. It is told the batch's own share of the
  // device's time.
  using Done = std::function<void(absl::Status, std::chrono::duration<double>)>;

  // `timeout` is for each step of a batch. Opening the device gets a minute more.
  static absl::StatusOr<std::unique_ptr<GpuThread>> Start(
      CullerFactory make_culler, std::chrono::duration<double> timeout = std::chrono::minutes(1));
  // Finishes the batches that are waiting first.
  ~GpuThread();

  // That are still hung, in the whole process.
  static int threads_left_behind();

  const std::string& hardware() const { return hardware_; }

  // Packs the batch on the caller's thread. After one failure, every later batch fails too.
  void Cull(std::shared_ptr<CullBatch> batch, Done done);
  // On any thread, for each batch that was done without an error. No more than Culler::kMaxInFlight
  // may be between these two calls.
  void Unpack(CullBatch& batch);

 private:
  class SharedState;

  GpuThread();

  std::shared_ptr<SharedState> state_;
  std::string hardware_;
  std::thread thread_;
  std::jthread hang_timer_;
};

}  // namespace ridgeline
