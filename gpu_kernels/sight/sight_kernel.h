// A SightKernel runs sight_cull.comp, in a Culler's steps.
#pragma once

#include <vector>

#include "absl/status/status.h"
#include "cull/sight/sight_batch.h"
#include "gpu_kernels/gl/gl_objects.h"
#include "gpu_kernels/sight/sight_maps.h"

namespace ridgeline {

class SightKernel {
 public:
  // Of one batch in flight.
  struct Buffers {
    MappedBuffer lines{GL_MAP_WRITE_BIT};
    MappedBuffer verdicts{GL_MAP_READ_BIT | GL_MAP_WRITE_BIT};
    std::vector<bool> has_lines;  // for each sheet
    bool is_packed = false;
  };

  // `maps` must outlive it.
  absl::Status Load(SightMaps& maps);
  // Does nothing if the buffers must first grow.
  void Pack(const SightBatch& batch, Buffers& buffers) const;
  absl::Status Dispatch(const SightBatch& batch, Buffers& buffers);
  static void Unpack(Buffers& buffers, SightBatch& batch);

 private:
  size_t BytesOfLines(const SightBatch& batch) const;

  SightMaps* maps_ = nullptr;
  GlProgram program_;
  // The columns that the kernel will not read are not sent.
  bool has_sheets_ = false;
  bool has_bends_ = false;
  bool has_edges_ = false;
};

}  // namespace ridgeline
