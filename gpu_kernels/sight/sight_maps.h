// SightMaps: the ground and the solids on the device, for the kernels that include line_cull.glsl.
#pragma once

#include <array>
#include <cstddef>

#include "absl/status/statusor.h"
#include "cull/margin.h"
#include "gpu_kernels/gl/gl_objects.h"
#include "gpu_kernels/sight/ground_tiles.h"
#include "terrain/world.h"

namespace ridgeline {

class SightMaps {
 public:
  // `world` must outlive it.
  absl::Status Load(const World& world, const CullMargin& margin, size_t ground_bytes,
                    int max_texture_side);
  // Leaves it in use, and set to the first sheet.
  absl::StatusOr<GlProgram> BuildProgram(const char* name, const char* source) const;
  // For the program that is in use.
  void SetSheet(const GlProgram& program, int number) const;

  const World& world() const { return *world_; }
  GroundTiles& tiles() { return tiles_; }

 private:
  const World* world_ = nullptr;
  CullMargin margin_;
  GroundTiles tiles_;
  std::array<BufferTexture, 3> edges_;
};

}  // namespace ridgeline
