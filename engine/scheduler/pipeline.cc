#include "engine/scheduler/pipeline.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "cull/sight/edited_lines.h"
#include "engine/gpu/gpu_lease.h"
#include "engine/scheduler/range_job.h"
#include "engine/scheduler/spot_check.h"

namespace ridgeline {
namespace {

using Clock = std::chrono::steady_clock;

// Batches that may be between the queue and completion by way of the GPU: for each worker, one on
// the device and one to prepare or test.
int MaxGpuBatches(int threads) { return std::min(2 * threads + 1, Culler::kMaxInFlight); }

template <typename Stage>
void Time(BatchReport::Duration& total, Stage stage) {
  const Clock::time_point start = Clock::now();
  stage();
  total += Clock::now() - start;
}

void Charge(WorkMeter* meter, const BatchReport& batch, double share) {
  if (meter == nullptr) return;
  meter->Add(WorkStage::kPrepare, share * batch.prepare);
  meter->Add(WorkStage::kCull, share * batch.cull);
  meter->Add(WorkStage::kExact, share * batch.exact);
}

void Reset(Workspace& workspace, size_t max_pairs) {
  workspace.lines.Resize(0);
  workspace.matrices.parts.clear();
  workspace.pairs.footprints.clear();
  workspace.broad_phases.parts.clear();
  workspace.pairs.max_pairs = max_pairs;
  workspace.broad_phases.max_pairs = max_pairs;
  workspace.own_check = {};
  workspace.tally = {};
  workspace.footprint_tally = {};
  workspace.box_tally = {};
}

void ForgetAnswers(CullBatch& batch) {
  batch.lines.ForgetVerdicts();
  batch.matrices.ForgetVerdicts();
  batch.pairs.ForgetPairs();
  batch.broad_phases.ForgetPairs();
}

void PrepareSlice(Job& job, Slice& slice, Workspace& workspace) {
  slice.first_line = workspace.lines.size();
  slice.first_word = workspace.matrices.size();
  slice.first_footprint = workspace.pairs.size();
  slice.first_box = workspace.broad_phases.size();
  if (slice.size() > 0) job.Prepare(slice, workspace);
  slice.end_line = workspace.lines.size();
}

}  // namespace

const char* Name(CullerKind kind) {
  switch (kind) {
    case CullerKind::kCpu:
      return "cpu";
    case CullerKind::kGpu:
      return "gpu";
    case CullerKind::kNone:
      break;
  }
  return "none";
}

Pipeline::Pipeline(const World& world, PipelineOptions options, std::shared_ptr<Culler> cpu)
    : world_(world),
      options_(std::move(options)),
      memory_(options_.memory != nullptr ? options_.memory : std::make_shared<MemoryBudget>()),
      cpu_(std::move(cpu)),
      cpu_is_off_(options_.switched_off.cpu),
      gpu_is_off_(options_.switched_off.gpu),
      queue_(options_.limits, options_.threads, memory_) {
  for (int i = 0; i < options_.threads; ++i) workers_.emplace_back([this] { Work(); });
}

Pipeline::~Pipeline() {
  AwaitIdle();
  {
    const MutexLock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  workers_.clear();
}

void Pipeline::Submit(std::unique_ptr<Job> job, const CallControl& control) {
  if (job->queries() * job->weight() <= options_.inline_queries &&
      allowance_.Allows(control.client)) {
    const ClientId client = control.client;  // Finishing the job may end the call that has it.
    allowance_.Charge(client, RunInline(*job, control.meter.get()));
  } else {
    Enqueue(std::move(job), control);
  }
}

void Pipeline::SubmitForPlanner(std::unique_ptr<Job> job, const CallControl& control) {
  if (job->queries() * job->weight() <= options_.planner_inline_queries) {
    RunInline(*job, control.meter.get());
  } else {
    Enqueue(std::move(job), control);
  }
}

void Pipeline::Enqueue(std::unique_ptr<Job> job, const CallControl& control) {
  absl::Status admitted;
  {
    const MutexLock lock(mutex_);
    admitted = queue_.Admit(job, control);
  }
  if (admitted.ok()) {
    changed_.notify_one();
  } else {
    job->Finish(admitted);
  }
}

void Pipeline::Defer(size_t bytes_held, const CallControl& control,
                     std::function<void(absl::Status)> task) {
  Enqueue(
      std::make_unique<RangeJob>(1, bytes_held, [](size_t, size_t) {}, std::move(task)), control);
}

absl::Status Pipeline::CheckWait(const CallControl& control) const {
  const MutexLock lock(mutex_);
  return queue_.CheckWait(control);
}

void Pipeline::AwaitIdle() {
  MutexLock lock(mutex_);
  while (busy_workers_ > 0 || queue_.load().jobs > 0) is_idle_.wait(lock);
}

void Pipeline::Route(GpuRouting routing) {
  const MutexLock lock(mutex_);
  routing_ = routing;
}

void Pipeline::AdoptGpu(std::unique_ptr<GpuThread> gpu, GpuRouting routing) {
  const MutexLock lock(mutex_);
  gpu_ = std::move(gpu);
  gpu_failed_ = gpu_is_off_;
  routing_ = routing;
}

std::unique_ptr<GpuThread> Pipeline::ReleaseGpu() {
  MutexLock lock(mutex_);
  routing_ = GpuRouting::Never();
  gpu_is_idle_.wait(lock,
                    [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return gpu_batches_ == 0; });
  return std::move(gpu_);
}

void Pipeline::SwitchOff(SwitchedOff cullers) {
  const MutexLock lock(mutex_);
  if (cullers.cpu) cpu_is_off_ = true;
  if (cullers.gpu) gpu_is_off_ = gpu_failed_ = true;
}

bool Pipeline::GpuTakes(Kernel kernel, size_t queries) const {
  const MutexLock lock(mutex_);
  return gpu_ != nullptr && !gpu_failed_ && queries >= routing_.min_queries[kernel];
}

bool Pipeline::gpu_culls_all() const {
  const MutexLock lock(mutex_);
  return gpu_ != nullptr && !gpu_failed_ && routing_.exclusive;
}

size_t Pipeline::waiting_queries() const {
  const MutexLock lock(mutex_);
  const auto& waiting = queue_.waiting_queries().values;
  return std::reduce(waiting.begin(), waiting.end());
}

QueueLoad Pipeline::load() const {
  const MutexLock lock(mutex_);
  return queue_.load();
}

BatchReport::Duration Pipeline::RunInline(Job& job, WorkMeter* meter) {
  thread_local Workspace workspace;
  Reset(workspace, options_.batch_pairs);
  BatchReport report;
  report.jobs = 1;
  report.queries = job.queries();
  Slice slice{.end = job.queries()};
  Time(report.prepare, [&] { PrepareSlice(job, slice, workspace); });
  CullOnCpu(workspace, report);
  Time(report.exact, [&] {
    VerifyCulling(workspace, report);
    if (slice.size() > 0) job.Complete(slice, workspace);
  });
  ReleaseAndReport(workspace, report);
  if (!SearchTimer::IsRunning()) Charge(meter, report, 1);
  job.Finish(absl::OkStatus());
  return report.prepare + report.cull + report.exact;
}

Pipeline::Next Pipeline::WhatIsNext() const {
  if (queue_.empty()) return Next::kWait;
  if (gpu_ == nullptr || gpu_failed_) return Next::kCpuBatch;
  // A large job has been made for the GPU, which therefore takes the end of it too.
  const Job& job = queue_.NextJob();
  if (std::max(job.queries(), queue_.waiting_queries()[job.kernel()]) <
      routing_.min_queries[job.kernel()])
    return Next::kCpuBatch;
  if (gpu_batches_ < MaxGpuBatches(options_.threads)) return Next::kGpuBatch;
  return routing_.exclusive ? Next::kWait : Next::kCpuBatch;
}

bool Pipeline::HasWork() const { return !culled_.empty() || WhatIsNext() != Next::kWait; }

void Pipeline::Work() {
  for (bool was_busy = false;; was_busy = true) {
    MutexLock lock(mutex_);
    if (was_busy && --busy_workers_ == 0) is_idle_.notify_all();
    while (!HasWork() && !stopping_) changed_.wait(lock);
    if (!HasWork()) return;
    ++busy_workers_;
    // Batches that are nearly done go first, which bounds both latency and memory.
    const bool is_new = culled_.empty();
    std::unique_ptr<Batch> batch = is_new ? TakeBatch(WhatIsNext()) : std::move(culled_.front());
    if (!is_new) culled_.pop_front();
    const bool more = HasWork();
    lock.unlock();
    if (more) changed_.notify_one();

    if (is_new) {
      Time(batch->report.prepare, [&] {
        for (Part& part : batch->parts)
          PrepareSlice(*part.ticket->job, part.slice, batch->workspace);
      });
      // The GPU holds only the imported ground.
      if (batch->gpu != nullptr && !batch->workspace.empty() &&
          !batch->workspace.lines.has_patched_ground() &&
          batch->workspace.own_check.mismatch.empty()) {
        SendToGpu(std::move(batch));
        continue;
      }
    } else {
      TakeBackFromGpu(*batch);
    }
    if (batch->report.culler != CullerKind::kGpu) {
      CullOnCpu(batch->workspace, batch->report);
    } else if (batch->workspace.is_partly_culled && cpu_culls()) {
      Time(batch->report.cull, [&] { cpu_->CullUndecided(batch->workspace); });
    }
    Complete(std::move(batch));
  }
}

// A lone request must still occupy every worker, with one batch on the device meanwhile.
size_t Pipeline::GpuBatchWork() const {
  const size_t share = queue_.load().queries * queue_.NextJob().weight() / options_.threads / 2;
  return std::min(std::max(share, options_.cpu_batch_queries), options_.gpu_batch_queries);
}

std::unique_ptr<Pipeline::Batch> Pipeline::TakeBatch(Next next) {
  if (spare_.empty()) spare_.push_back(std::make_unique<Batch>());
  std::unique_ptr<Batch> batch = std::move(spare_.back());
  spare_.pop_back();
  batch->gpu = next == Next::kGpuBatch ? gpu_.get() : nullptr;
  if (batch->gpu != nullptr) ++gpu_batches_;
  // Only the GPU gains by merging, so only there does one client's part wait for another's.
  queue_.Take(batch->gpu != nullptr
                  ? BatchShape{GpuBatchWork(), options_.gpu_batch_s, true}
                  : BatchShape{options_.cpu_batch_queries, options_.cpu_batch_s, false},
              batch->parts);

  Reset(batch->workspace, options_.batch_pairs);
  BatchReport& report = batch->report;
  report = {};
  batch->waited = {};
  report.jobs = batch->parts.size();
  const Clock::time_point now = Clock::now();
  for (const Part& part : batch->parts) {
    report.queries += part.slice.size();
    if (part.slice.begin > 0) continue;
    report.queue = std::max(report.queue, now - part.ticket->admitted);
    if (const auto& meter = part.ticket->control.meter)
      meter->NoteWait(now - part.ticket->admitted);
  }
  return batch;
}

void Pipeline::SendToGpu(std::unique_ptr<Batch> batch) {
  Batch* sent = batch.release();  // std::function cannot hold a unique_ptr.
  sent->lease = std::make_shared<GpuLease>(sent->workspace);
  sent->gpu->Cull(sent->lease, [this, sent, start = Clock::now()](absl::Status status, auto taken) {
    sent->report.cull = Clock::now() - start;
    if (status.ok()) {
      sent->report.culler = CullerKind::kGpu;
      sent->waited = sent->report.cull - std::chrono::duration_cast<Clock::duration>(taken);
    }
    const MutexLock lock(mutex_);
    gpu_failed_ = gpu_failed_ || !status.ok();
    sent->report.gpu_status = std::move(status);
    culled_.emplace_back(sent);
    changed_.notify_one();
  });
}

void Pipeline::TakeBackFromGpu(Batch& batch) {
  const std::shared_ptr<GpuLease> lease = std::move(batch.lease);
  if (!batch.report.gpu_status.ok()) return lease->CopyQuestionsTo(batch.workspace);
  lease->GiveBack(batch.workspace);
  Time(batch.report.cull, [&] { batch.gpu->Unpack(batch.workspace); });
}

void Pipeline::CullOnCpu(Workspace& workspace, BatchReport& report) {
  if (workspace.empty()) return;
  report.cull = {};  // The wait for a GPU that failed is not this batch's cost.
  Time(report.cull, [&] {
    if (cpu_culls() && cpu_->Cull(workspace).ok()) {
      report.culler = CullerKind::kCpu;
    } else {
      ForgetAnswers(workspace);
    }
  });
}

// Leaves in the workspace only those of the culler's answers that jobs may rely on.
void Pipeline::VerifyCulling(Workspace& workspace, BatchReport& report) {
  SpotCheck& own = workspace.own_check;
  if (!own.mismatch.empty() || (own.checked > 0 && workspace.empty()))
    report.culler = CullerKind::kCpu;
  if (report.culler == CullerKind::kNone) return;
  const bool on_gpu = report.culler == CullerKind::kGpu;
  ReopenEditedLines(workspace.lines);
  SpotCheck check = CheckSpots(world_, workspace, options_.spot_check_share);
  report.spot_checks = check.checked + (on_gpu ? 0 : own.checked);
  report.mismatch = std::move(own.mismatch.empty() ? check.mismatch : own.mismatch);
  if (!report.mismatch.empty()) SwitchOff({.cpu = !on_gpu, .gpu = on_gpu});
  if (on_gpu ? gpu_is_off_ : cpu_is_off_) ForgetAnswers(workspace);
}

void Pipeline::ReleaseAndReport(Workspace& workspace, BatchReport& report) const {
  workspace.owners.clear();
  report.sight = workspace.tally;
  report.footprints = workspace.footprint_tally;
  report.boxes = workspace.box_tally;
  if (options_.on_batch) options_.on_batch(report);
}

void Pipeline::Complete(std::unique_ptr<Batch> batch) {
  Workspace& workspace = batch->workspace;
  BatchReport& report = batch->report;
  size_t work = 0;
  Time(report.exact, [&] {
    VerifyCulling(workspace, report);
    for (const Part& part : batch->parts) {
      if (part.slice.size() > 0) part.ticket->job->Complete(part.slice, workspace);
      work += part.work();
    }
  });
  ReleaseAndReport(workspace, report);

  report.cull -= batch->waited;
  const std::chrono::duration<double> taken = report.prepare + report.cull + report.exact;
  const auto share_of = [whole = static_cast<double>(std::max<size_t>(work, 1))](const Part& part) {
    return static_cast<double>(part.work()) / whole;
  };
  for (const Part& part : batch->parts)
    Charge(part.ticket->control.meter.get(), report, share_of(part));
  std::vector<std::shared_ptr<Ticket>> ended;
  {
    const MutexLock lock(mutex_);
    for (const Part& part : batch->parts) {
      if (queue_.Retire(part, taken.count() * share_of(part))) ended.push_back(part.ticket);
    }
    if (batch->gpu != nullptr && --gpu_batches_ == 0) gpu_is_idle_.notify_all();
    batch->parts.clear();
    spare_.push_back(std::move(batch));
  }
  for (const std::shared_ptr<Ticket>& ticket : ended) {
    const SearchTimer timer(ticket->control.meter.get());
    ticket->job->Finish(ticket->status);
  }
}

}  // namespace ridgeline
