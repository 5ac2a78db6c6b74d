// A Culler is a cheap, conservative filter in front of the exact testers, on the CPU or on a GPU.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "cull/broad_phase/broad_phase_batch.h"
#include "cull/pairs/pair_batch.h"
#include "cull/sight/matrix_batch.h"
#include "cull/sight/sight_batch.h"

namespace ridgeline {

struct CullBatch {
  size_t size() const {
    return lines.size() + matrices.size() * SightMatrix::kWordBits + pairs.size() +
           broad_phases.size();
  }
  bool empty() const { return size() == 0; }

  SightBatch lines;
  MatrixBatch matrices;
  PairBatch pairs;
  BroadPhaseBatch broad_phases;
  // Set by a culler that holds only a part of the ground.
  bool is_partly_culled = false;
  // Which of a device's buffers it holds, until it is unpacked.
  int slot = -1;
};

// Settles the lines that it can prove clear or blocked, pairs each swept footprint with the
// features that it may touch, and pairs the boxes of a broad phase. It changes speed and never
// answers: a verdict is always the one that the exact tester would give, and what is paired misses
// nothing.
//
// Culling has steps, so that a device can work on some batches while others are handed over:
//
//   Pack ──▶ Submit ──▶ Collect ──▶ Unpack
//
// The outer two copy to and from memory that the device can reach. Any threads may do that at
// once, as one could not keep a card busy.
class Culler {
 public:
  // Batches that may be between the first step and the last.
  static constexpr int kMaxInFlight = 32;

  virtual ~Culler() = default;

  // What does the work: an instruction set or a GL renderer.
  virtual std::string hardware() const = 0;

  // Submit does whatever this has not.
  virtual void Pack(CullBatch& /*batch*/) {}
  virtual absl::Status Submit(CullBatch& batch) = 0;
  // Waits for the oldest batch in flight, which must be `batch`.
  virtual absl::Status Collect(CullBatch& batch) = 0;
  // Gives a batch that has been collected its verdicts and pairs.
  virtual void Unpack(CullBatch& /*batch*/) {}

  // Takes up the lines that another culler has left for want of room. It need not.
  virtual void CullUndecided(CullBatch& /*batch*/) {}

  absl::Status Cull(CullBatch& batch) {
    absl::Status status = Submit(batch);
    if (status.ok()) status = Collect(batch);
    if (status.ok()) Unpack(batch);
    return status;
  }
};

// A GPU culler belongs to the thread that made it, so that thread is handed the means to make one.
using CullerFactory = std::function<absl::StatusOr<std::unique_ptr<Culler>>()>;

}  // namespace ridgeline
