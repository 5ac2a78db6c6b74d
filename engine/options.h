// EngineOptions choose an engine's culler, threads and limits. None changes an answer.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "engine/limits.h"
#include "engine/memory_budget.h"
#include "engine/reports.h"
#include "engine/scheduler/machine.h"

namespace ridgeline {

class Culler;

enum class CullerMode : uint8_t { kAuto, kGpu, kCpu, kNone };

// By their names on a command line.
std::map<std::string, CullerMode> CullerModes();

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
  // Swept footprints and boxes that find no more room for their pairs are looked up as they are
  // tested.
  size_t batch_pairs = size_t{1} << 22;
  // Dear queries go in smaller batches, since every other client waits for the batch to end.
  double cpu_batch_s = 0.002;
  double gpu_batch_s = 0.016;
  // Of the culled queries, the share that is tested exactly as well.
  double spot_check_share = 0.001;
  SwitchedOff switched_off;
  Limits limits;
  // For engines that share a process. Each sets its limit as it is made.
  std::shared_ptr<MemoryBudget> memory;
  // Called from many threads, before the batch's jobs finish.
  std::function<void(const BatchReport&)> on_batch;
};

struct EngineOptions {
  CullerMode culler = CullerMode::kCpu;
  // In place of the OpenGL culler. It is called on the thread that will use the result.
  std::function<absl::StatusOr<std::unique_ptr<Culler>>()> make_gpu_culler;
  PipelineOptions pipeline;
  // Opening and measuring the GPU can take kAuto seconds. With this the CPU serves meanwhile.
  bool choose_while_serving = false;
  // Told when the culler has been chosen, and after each try of a GPU that had failed.
  std::function<void(const CullerInfo&)> on_choice = [](const CullerInfo& /*chosen*/) {};
  // A GPU that takes longer over one batch has hung.
  double gpu_timeout_s = 10;
  // One that fails is tried again after this, and then after twice as long, up to 32 times.
  double gpu_retry_s = 10;
  // It has been used before, so one that will not open has failed, and is not merely absent.
  bool expects_gpu = false;
  std::optional<int> gpu_device;  // as ridgeline-gpu-check numbers them; by default the best
  size_t gpu_ground_mb = 1024;    // Lines over ground that does not fit are left to the CPU.
};

}  // namespace ridgeline
