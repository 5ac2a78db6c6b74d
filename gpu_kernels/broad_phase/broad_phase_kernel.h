// A BroadPhaseKernel runs broad_phase_cull.comp. A slot holds the buffers of one batch in flight.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "absl/status/statusor.h"
#include "cull/culler.h"
#include "gpu_kernels/broad_phase/prefix_sum.h"
#include "gpu_kernels/gl/gl_objects.h"

namespace ridgeline {

class BroadPhaseKernel {
 public:
  absl::Status Load();
  absl::Status Dispatch(size_t slot, const BroadPhaseBatch& batch);
  // Once the device has finished.
  void Read(size_t slot, BroadPhaseBatch& batch) const;

 private:
  struct Slot {
    MappedBuffer ranges{GL_MAP_READ_BIT | GL_MAP_WRITE_BIT};
    MappedBuffer rows{GL_MAP_READ_BIT};
  };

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
  std::array<Slot, Culler::kMaxInFlight> slots_;
};

}  // namespace ridgeline
