// A PairKernel runs pair_cull.comp, in a Culler's steps.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>

#include "absl/status/status.h"
#include "cull/pairs/pair_batch.h"
#include "gpu_kernels/gl/gl_objects.h"
#include "terrain/indexes/coverage_map.h"

namespace ridgeline {

class PairKernel {
 public:
  // Of one batch in flight.
  struct Buffers {
    MappedBuffer footprints{GL_MAP_WRITE_BIT};
    MappedBuffer ranges{GL_MAP_READ_BIT | GL_MAP_WRITE_BIT};
    MappedBuffer pairs{GL_MAP_READ_BIT};
    size_t pair_room = 0;
  };

  absl::Status Load(const CoverageMap& map);
  absl::Status Dispatch(const PairBatch& batch, Buffers& buffers);
  void Unpack(const Buffers& done, PairBatch& batch);

 private:
  void RunStep(int number, size_t threads) const;

  GlProgram program_;
  std::array<BufferTexture, 3> map_;
  size_t cells_ = 0;
  size_t entries_ = 0;
  // Batches run one after another, so they share these.
  DeviceBuffer touched_;
  DeviceBuffer lists_;
  DeviceBuffer answers_;
  std::atomic<size_t> pairs_per_footprint_ = 16;  // It grows when a batch overflows.
};

}  // namespace ridgeline
