// One request's work, as the pipeline sees it: a number of queries, any range of which can be
// prepared for the culler and later completed. Each kind of query is a Job; the life cycle of a
// batch is written once, in pipeline.cc.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stop_token>
#include <vector>

#include "absl/status/status.h"
#include "cull/culler.h"
#include "engine/query.h"
#include "engine/reports.h"
#include "engine/scheduler/spot_check.h"
#include "terrain/frames/frame.h"

namespace ridgeline {

// What a feature's class and id take in a reply, with an id of a usual length.
inline constexpr size_t kBytesPerId = 96;

// What the jobs in one batch share. It is reused, so that a batch allocates nothing.
struct Workspace : CullBatch {
  // Parallel to `lines`, for jobs that must remember something until they complete.
  std::vector<uint32_t> query_of_line;
  Points from;
  Points to;
  std::vector<int32_t> scratch;
  // Of what jobs have culled for themselves, on the CPU, while preparing.
  SpotCheck own_check;
  // What the matrices and broad phases point into. A GPU that has hung may wake and read it after
  // the job has ended.
  std::vector<std::shared_ptr<const void>> owners;
  SightTally tally;
  PairingTally footprint_tally;
  PairingTally box_tally;
};

// Queries [begin, end) of a job, whose lines in the batch are [first_line, end_line).
struct Slice {
  size_t begin = 0;
  size_t end = 0;
  size_t first_line = 0;
  size_t end_line = 0;
  size_t first_word = 0;
  size_t first_footprint = 0;
  size_t first_box = 0;

  size_t size() const { return end - begin; }
};

// What a culler mostly does for a job. A GPU may be the quicker at one and not at another.
enum class Kernel : uint8_t { kSight, kMatrix, kPairs, kBroadPhase, kNone };

template <typename T>
struct PerKernel {
  T& operator[](Kernel kernel) { return values[static_cast<size_t>(kernel)]; }
  const T& operator[](Kernel kernel) const { return values[static_cast<size_t>(kernel)]; }

  std::array<T, 5> values{};
};

// Prepare and Complete run on any worker, at once for different slices.
class Job {
 public:
  virtual ~Job() = default;

  virtual size_t queries() const = 0;
  // As how many queries each counts in a batch, which must stay short enough to cancel.
  virtual size_t weight() const { return 1; }
  virtual Kernel kernel() const { return Kernel::kSight; }
  // Memory that the request and its answer hold until the job ends.
  virtual size_t bytes() const = 0;

  // Appends the slice's lines, words of a matrix, swept footprints or boxes, if it has any, to the
  // workspace.
  virtual void Prepare(const Slice& slice, Workspace& workspace) = 0;
  // Reads their verdicts or pairs, and tests exactly what is left undecided.
  virtual void Complete(const Slice& slice, Workspace& workspace) = 0;
  // Runs exactly once, after every slice has completed or the job has been dropped.
  virtual void Finish(absl::Status status) = 0;
};

}  // namespace ridgeline
