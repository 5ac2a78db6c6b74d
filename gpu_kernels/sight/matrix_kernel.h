// A MatrixKernel runs matrix_cull.comp, in a Culler's steps.
#pragma once

#include "absl/status/status.h"
#include "cull/sight/matrix_batch.h"
#include "gpu_kernels/gl/gl_objects.h"
#include "gpu_kernels/sight/sight_maps.h"

namespace ridgeline {

class MatrixKernel {
 public:
  // Of one batch in flight.
  struct Buffers {
    MappedBuffer ends{GL_MAP_WRITE_BIT};
    DeviceBuffer ends_on_device;  // Each is read many times, so it should cross the bus once.
    MappedBuffer verdicts{GL_MAP_READ_BIT | GL_MAP_WRITE_BIT};
    bool is_packed = false;
  };

  // `maps` must outlive it.
  absl::Status Load(SightMaps& maps);
  // Does nothing if the buffers must first grow.
  static void Pack(const MatrixBatch& batch, Buffers& buffers);
  absl::Status Dispatch(const MatrixBatch& batch, Buffers& buffers);
  static void Unpack(Buffers& buffers, MatrixBatch& batch);

 private:
  SightMaps* maps_ = nullptr;
  GlProgram program_;
};

}  // namespace ridgeline
