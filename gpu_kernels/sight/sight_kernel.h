// A SightKernel runs sight_cull.comp. A slot holds the buffers of one batch in flight.
#pragma once

#include <array>
#include <cstddef>

#include "absl/status/status.h"
#include "cull/culler.h"
#include "cull/margin.h"
#include "gpu_kernels/gl/gl_objects.h"
#include "gpu_kernels/sight/ground_tiles.h"
#include "terrain/world.h"

namespace ridgeline {

class SightKernel {
 public:
  absl::Status Load(const World& world, const CullMargin& margin, size_t ground_bytes,
                    int max_texture_side);
  absl::Status Dispatch(size_t slot, const SightBatch& batch);
  // Once the device has finished.
  void Read(size_t slot, SightBatch& batch) const;

 private:
  struct Slot {
    MappedBuffer lines{GL_MAP_WRITE_BIT};
    MappedBuffer verdicts{GL_MAP_READ_BIT | GL_MAP_WRITE_BIT};
  };

  absl::Status LoadEdges(const EdgeMap& map, const CullMargin& margin);

  void SetSheet(int number) const;

  const World* world_ = nullptr;
  CullMargin margin_;
  GlProgram program_;
  GroundTiles tiles_;
  std::array<BufferTexture, 3> edges_;
  std::array<Slot, Culler::kMaxInFlight> slots_;
};

}  // namespace ridgeline
