// A BroadPhaseKernel runs broad_phase_cull.comp, in a Culler's steps.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "absl/status/statusor.h"
#include "cull/broad_phase/broad_phase_batch.h"
#include "gpu_kernels/broad_phase/prefix_sum.h"
#include "gpu_kernels/gl/gl_objects.h"

namespace ridgeline {

class BroadPhaseKernel {
 public:
  // Of one batch in flight.
  struct Buffers {
    MappedBuffer ranges{GL_MAP_READ_BIT | GL_MAP_WRITE_BIT};
    MappedBuffer rows{GL_MAP_READ_BIT};
  };

  absl::Status Load();
  absl::Status Dispatch(const BroadPhaseBatch& batch, Buffers& buffers);
  static void Unpack(const Buffers& done, BroadPhaseBatch& batch);

 private:
  // A broad phase stays on the device for the rest of its batches.
  struct DeviceGrid {
    uint64_t serial = 0;
    size_t boxes_left = 0;  // to be paired
    DeviceBuffer boxes;
    DeviceBuffer sorted;
    DeviceBuffer buckets;
  };

  // Builds it if need be, and sets its uniforms.
  absl::StatusOr<DeviceGrid*> UseGrid(const BroadPhase& broad_phase);
  absl::Status Build(const BroadPhase& broad_phase, DeviceGrid& grid);
  void RunStep(int number, const DeviceGrid& grid, size_t first_box, size_t boxes) const;
  void SetUniform(const char* name, size_t value) const;

  GlProgram program_;
  PrefixSum prefix_sum_;
  std::array<DeviceGrid, 4> grids_;  // as clients' steps take turns
  size_t evictions_ = 0;
  DeviceBuffer ends_;
};

}  // namespace ridgeline
