#include "server/pipeline/gpu_thread.h"

#include <future>
#include <optional>
#include <utility>

#include "terrain/status_macros.h"

namespace ridgeline {

absl::StatusOr<std::unique_ptr<GpuThread>> GpuThread::Start(const CullerFactory& make_culler) {
  std::unique_ptr<GpuThread> gpu(new GpuThread);
  std::promise<absl::Status> promise;
  std::future<absl::Status> started = promise.get_future();
  gpu->thread_ = std::jthread([&make_culler, self = gpu.get(),
                               promise = std::move(promise)](const std::stop_token& stop) mutable {
    const absl::StatusOr<std::unique_ptr<Culler>> culler = make_culler();
    if (culler.ok()) self->hardware_ = (*culler)->hardware();
    promise.set_value(culler.status());
    if (culler.ok()) self->Serve(stop, **culler);
  });
  RETURN_IF_ERROR(started.get());
  return gpu;
}

void GpuThread::Cull(CullBatch& batch, Done done) {
  const std::lock_guard lock(mutex_);
  waiting_.push_back({&batch, std::move(done)});
  arrived_.notify_one();
}

void GpuThread::Serve(const std::stop_token& stop, Culler& culler) {
  std::deque<Work> in_flight;
  absl::Status health;
  while (true) {
    std::optional<Work> next;
    {
      std::unique_lock lock(mutex_);
      if (in_flight.empty() && !arrived_.wait(lock, stop, [&] { return !waiting_.empty(); }))
        return;
      if (!waiting_.empty() && in_flight.size() < Culler::kMaxInFlight) {
        next = std::move(waiting_.front());
        waiting_.pop_front();
      }
    }
    if (next.has_value()) {
      if (health.ok()) health = culler.Submit(*next->batch);
      in_flight.push_back(*std::move(next));
    } else {
      if (health.ok()) health = culler.Collect(*in_flight.front().batch);
      in_flight.front().done(health);
      in_flight.pop_front();
    }
  }
}

}  // namespace ridgeline
