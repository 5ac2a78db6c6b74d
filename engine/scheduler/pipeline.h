// Pipeline: the life cycle of a batch, for every kind of query:
//
//   queue ──▶ prepare (pool) ──▶ cull (GPU thread, or the same worker) ──▶ complete (pool)
//
// A worker never waits for the GPU. It hands its batch over and takes up whatever is next, which
// is how the GPU comes to cull one batch while the pool tests the one before.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "base/mutex.h"
#include "cull/culler.h"
#include "engine/gpu/gpu_thread.h"
#include "engine/limits.h"
#include "engine/options.h"
#include "engine/scheduler/inline_allowance.h"
#include "engine/scheduler/job.h"
#include "engine/scheduler/job_queue.h"
#include "engine/scheduler/machine.h"

namespace ridgeline {

// When to cull on the GPU.
struct GpuRouting {
  static GpuRouting Always() {
    return {.min_queries = {{0, 0, 0, 0, SIZE_MAX}}, .exclusive = true};
  }
  static GpuRouting Never() { return {}; }

  // That must be waiting.
  PerKernel<size_t> min_queries{{SIZE_MAX, SIZE_MAX, SIZE_MAX, SIZE_MAX, SIZE_MAX}};
  bool exclusive = false;  // if not, the CPU culls too whenever the GPU has its fill
};

struct GpuLease;

class Pipeline {
 public:
  // `world` is the one that the cullers have. `cpu` may be null, and must be safe to share between
  // threads.
  Pipeline(const World& world, PipelineOptions options, std::shared_ptr<Culler> cpu);
  // Finishes every admitted job first.
  ~Pipeline();

  // Never blocks. A job that is refused, or small, is finished before this returns.
  void Submit(std::unique_ptr<Job> job, const CallControl& control);
  // As Submit, but never on the caller's thread.
  void Enqueue(std::unique_ptr<Job> job, const CallControl& control);
  // As Submit, for a thread that will only wait for the answer.
  void SubmitForPlanner(std::unique_ptr<Job> job, const CallControl& control);

  // Runs `task` on the pool, for callers that must not block; or tells it why it was refused.
  void Defer(size_t bytes_held, const CallControl& control, std::function<void(absl::Status)> task);
  // For a new call, before any work is spent on it.
  absl::Status CheckWait(const CallControl& control) const;

  // Until no job is admitted or being finished.
  void AwaitIdle();

  // At any time when it has none.
  void AdoptGpu(std::unique_ptr<GpuThread> gpu, GpuRouting routing);
  void Route(GpuRouting routing);
  // Waits for the batches that it has been given.
  std::unique_ptr<GpuThread> ReleaseGpu();
  void SwitchOff(SwitchedOff cullers);
  // Whether a job of this size would go to the GPU: it is there, is routed to, and has not failed.
  bool GpuTakes(Kernel kernel, size_t queries) const;
  // Whether it takes every job, and the CPU culls no batch beside it.
  bool gpu_culls_all() const;
  // Whether jobs may cull for themselves: there is a CPU culler, and it has not been switched off.
  bool cpu_culls() const { return cpu_ != nullptr && !cpu_is_off_; }
  double spot_check_share() const { return options_.spot_check_share; }
  SwitchedOff switched_off() const { return {cpu_is_off_, gpu_is_off_}; }
  size_t waiting_queries() const;
  QueueLoad load() const;
  const Limits& limits() const { return options_.limits; }
  const std::shared_ptr<MemoryBudget>& memory() const { return memory_; }

 private:
  struct Batch {
    std::vector<Part> parts;
    Workspace workspace;
    BatchReport report;
    GpuThread* gpu = nullptr;  // if it holds one of the GPU's places, which keeps it attached
    std::shared_ptr<GpuLease> lease;
    // Of the time that it was being culled, what the GPU spent on others, which no client is
    // charged.
    BatchReport::Duration waited{};
  };
  enum class Next : uint8_t { kWait, kCpuBatch, kGpuBatch };

  void Work();
  Next WhatIsNext() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool HasWork() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  size_t GpuBatchWork() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::unique_ptr<Batch> TakeBatch(Next next) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void SendToGpu(std::unique_ptr<Batch> batch);
  void CullOnCpu(Workspace& workspace, BatchReport& report);
  void TakeBackFromGpu(Batch& batch);
  void VerifyCulling(Workspace& workspace, BatchReport& report);
  void ReleaseAndReport(Workspace& workspace, BatchReport& report) const;
  void Complete(std::unique_ptr<Batch> batch);
  // Returns the time that the work took.
  BatchReport::Duration RunInline(Job& job, WorkMeter* meter);

  const World& world_;
  const PipelineOptions options_;
  const std::shared_ptr<MemoryBudget> memory_;
  const std::shared_ptr<Culler> cpu_;
  std::atomic<bool> cpu_is_off_;
  std::atomic<bool> gpu_is_off_;
  InlineAllowance allowance_;

  mutable Mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable gpu_is_idle_;
  std::condition_variable is_idle_;
  JobQueue queue_ ABSL_GUARDED_BY(mutex_);
  std::deque<std::unique_ptr<Batch>> culled_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::unique_ptr<Batch>> spare_ ABSL_GUARDED_BY(mutex_);
  GpuRouting routing_ ABSL_GUARDED_BY(mutex_);
  int busy_workers_ ABSL_GUARDED_BY(mutex_) = 0;
  int gpu_batches_ ABSL_GUARDED_BY(mutex_) = 0;
  bool gpu_failed_ ABSL_GUARDED_BY(mutex_) = false;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;

  std::unique_ptr<GpuThread> gpu_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::jthread> workers_;
};

}  // namespace ridgeline
