// A Culler is a cheap, conservative filter in front of the exact testers, on the CPU or on a GPU.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "cull/broad_phase/broad_phase_batch.h"
#include "cull/pairs/pair_batch.h"
#include "cull/sight/sight_batch.h"

namespace ridgeline {

struct CullBatch {
  bool empty() const {
    return lines.size() == 0 && pairs.size() == 0 && broad_phases.parts.empty();
  }

  SightBatch lines;
  PairBatch pairs;
  BroadPhaseBatch broad_phases;
};

// Settles the lines that it can prove clear or blocked, pairs each swept footprint with the
// features that it may touch, and pairs the boxes of a broad phase. It changes speed and never
// answers: a verdict is always the one that the exact tester would give, and what is paired misses
// nothing.
//
// Culling has two steps so that a device can work on one batch while the next is handed over:
//
//   culler.Submit(first);
//   culler.Submit(second);
//   culler.Collect(first);   // first now has its verdicts and pairs
//   culler.Collect(second);
class Culler {
 public:
  // Batches that may be submitted and not yet collected.
  static constexpr int kMaxInFlight = 2;

  virtual ~Culler() = default;

  // What does the work: an instruction set or a GL renderer.
  virtual std::string hardware() const = 0;

  virtual absl::Status Submit(CullBatch& batch) = 0;
  // Waits for the oldest batch in flight, which must be `batch`.
  virtual absl::Status Collect(CullBatch& batch) = 0;

  // Takes up the lines that another culler has left for want of room. It need not.
  virtual void CullUndecided(SightBatch& /*lines*/) {}

  absl::Status Cull(CullBatch& batch) {
    const absl::Status submitted = Submit(batch);
    return submitted.ok() ? Collect(batch) : submitted;
  }
};

// A GPU culler belongs to the thread that made it, so that thread is handed the means to make one.
using CullerFactory = std::function<absl::StatusOr<std::unique_ptr<Culler>>()>;

}  // namespace ridgeline
