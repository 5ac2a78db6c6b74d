// The life cycle of a batch, for every kind of query:
//
//   queue ──▶ prepare (pool) ──▶ cull (GPU thread, or the same worker) ──▶ complete (pool)
//
// A worker never waits for the GPU. It hands its batch over and takes up whatever is next, which
// is how the GPU comes to cull one batch while the pool tests the one before.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "server/pipeline/gpu_thread.h"
#include "server/pipeline/job.h"
#include "server/pipeline/job_queue.h"
#include "terrain/culler.h"

namespace ridgeline {

enum class CullerKind : uint8_t { kNone, kCpu, kGpu };

const char* Name(CullerKind kind);

// What happened to one batch.
struct BatchReport {
  using Duration = std::chrono::steady_clock::duration;

  CullerKind culler = CullerKind::kNone;
  size_t jobs = 0;
  size_t queries = 0;
  Duration queue{};  // the longest that a job waited for its first query to be taken up
  Duration prepare{};
  Duration cull{};  // on the GPU, including the wait for it
  Duration exact{};
  SightTally sight;
  ProbeTally probes;
  ProbeTally boxes;
  absl::Status gpu_status;  // not OK if the GPU failed and the CPU took over
};

// The cores that this process may run on.
int AvailableCores();

struct PipelineOptions {
  int threads = AvailableCores();
  // A request this small runs on the caller's thread: handing it over would cost more than it does.
  size_t inline_queries = 16;
  // The same for a planner, whose thread has nothing else to do meanwhile.
  size_t planner_inline_queries = 16'384;
  // Small enough for a batch's columns to stay in the L2 cache.
  size_t cpu_batch_queries = 2'048;
  // Large enough to fill a GPU and to hide the cost of a dispatch.
  size_t gpu_batch_queries = 65'536;
  // Probes and boxes that find no more room for their pairs are looked up as they are tested.
  size_t batch_pairs = PairBatch().most_pairs;
  QueueLimits limits;
  // Called from many threads, before the batch's jobs finish.
  std::function<void(const BatchReport&)> on_batch;
};

// When to cull on the GPU.
struct GpuRouting {
  static GpuRouting Always() { return {.least_queries = 0, .exclusive = true}; }
  static GpuRouting Never() { return {}; }

  size_t least_queries = SIZE_MAX;  // that must be waiting
  bool exclusive = false;           // if not, the CPU culls too whenever the GPU has its fill
};

class Pipeline {
 public:
  // `cpu` may be null, and must be safe to share between threads.
  Pipeline(PipelineOptions options, std::shared_ptr<Culler> cpu);
  // Finishes every admitted job first.
  ~Pipeline();

  // Never blocks. A job that is refused, or small, is finished before this returns.
  void Submit(std::unique_ptr<Job> job, const CallControl& control);
  // As Submit, but never on the caller's thread.
  void Enqueue(std::unique_ptr<Job> job, const CallControl& control);
  // As Submit, for a thread that will only wait for the answer.
  void SubmitForPlanner(std::unique_ptr<Job> job, const CallControl& control);

  // At any time, but only once.
  void AdoptGpu(std::unique_ptr<GpuThread> gpu, GpuRouting routing);
  void Route(GpuRouting routing);
  // No job may be unfinished.
  std::unique_ptr<GpuThread> ReleaseGpu();
  // Whether batches go to the GPU: it is there, is routed to, and has not failed.
  bool gpu_in_use() const;
  // Whether it is in use, and the CPU culls no batch beside it.
  bool gpu_culls_all() const;
  size_t waiting_queries() const;

 private:
  struct Batch {
    std::vector<Part> parts;
    Workspace workspace;
    BatchReport report;
    bool holds_gpu_place = false;
  };
  enum class Next : uint8_t { kWait, kCpuBatch, kGpuBatch };

  void Work();
  Next WhatIsNext() const;
  std::unique_ptr<Batch> TakeBatch(Next next);
  void SendToGpu(std::unique_ptr<Batch> batch);
  void CullOnCpu(Workspace& workspace, BatchReport& report);
  void Complete(std::unique_ptr<Batch> batch);
  void RunInline(Job& job);

  const PipelineOptions options_;
  const std::shared_ptr<Culler> cpu_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  JobQueue queue_;
  std::deque<std::unique_ptr<Batch>> culled_;
  std::vector<std::unique_ptr<Batch>> spare_;
  GpuRouting routing_;
  int gpu_batches_ = 0;
  bool gpu_failed_ = false;
  bool stopping_ = false;

  std::unique_ptr<GpuThread> gpu_;
  std::vector<std::jthread> workers_;
};

}  // namespace ridgeline
