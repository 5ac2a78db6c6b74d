#include "gpu_kernels/sight/sight_maps.h"

#include "base/status_macros.h"

namespace ridgeline {
namespace {

// This mirrors edge_cull.glsl.
constexpr GLuint kFirstEdgeUnit = 3;

}  // namespace

absl::Status SightMaps::Load(const World& world, const CullMargin& margin, size_t ground_bytes,
                             int max_texture_side) {
  world_ = &world;
  margin_ = margin;
  tiles_.Load(world, ground_bytes, max_texture_side);
  const EdgeMap& map = world.edges();
  ASSIGN_OR_RETURN(edges_[0], BufferTexture::Upload(std::as_bytes(map.tiles.values()), GL_RG32UI));
  ASSIGN_OR_RETURN(edges_[1], BufferTexture::Upload(std::as_bytes(map.cells.span()), GL_RGBA32UI));
  ASSIGN_OR_RETURN(edges_[2], BufferTexture::Upload(std::as_bytes(map.blocks.span()), GL_RGBA32I));
  for (GLuint i = 0; i < edges_.size(); ++i) edges_[i].Bind(kFirstEdgeUnit + i);
  return absl::OkStatus();
}

absl::StatusOr<GlProgram> SightMaps::BuildProgram(const char* name, const char* source) const {
  ASSIGN_OR_RETURN(GlProgram program, BuildComputeProgram(name, source));
  glUseProgram(program.get());
  glUniform1i(Uniform(program, "tile_bits"), tiles_.tile_bits());
  glUniform1i(Uniform(program, "has_every_tile"), static_cast<GLint>(tiles_.is_whole()));
  glUniform2i(Uniform(program, "fine_shape"), BoundMaps::kFineSpanCells,
              BoundMaps::kFineStrideBits);
  glUniform2i(Uniform(program, "coarse_shape"), BoundMaps::kCoarseSpanCells,
              BoundMaps::kCoarseStrideBits);
  const EdgeMap& map = world_->edges();
  glUniform2i(Uniform(program, "edge_tile_count"), map.tiles.columns(), map.tiles.rows());
  glUniform1i(Uniform(program, "edge_cell_bits"), map.layout.cell_bits);
  glUniform2iv(Uniform(program, "edge_first_cell"), 1, map.layout.first_cell.data());
  glUniform1f(Uniform(program, "edge_widest_cells"), map.layout.widest_cells);
  glUniform2f(Uniform(program, "edge_margin_terms"), margin_.edge_fixed, margin_.edge_per_cell);
  SetSheet(program, 0);
  return program;
}

void SightMaps::SetSheet(const GlProgram& program, int number) const {
  const Sheet& sheet = world_->ground().sheets()[number];
  const BoundMaps& bounds = sheet.bounds();
  const auto [fixed, per_cell, per_level, per_sag] = margin_.sheets[number];
  glUniform1i(Uniform(program, "is_bent"), static_cast<GLint>(!sheet.map().is_aligned()));
  glUniform2i(Uniform(program, "tile_numbering"), tiles_.NumberingOf(number).first,
              tiles_.NumberingOf(number).across);
  glUniform1i(Uniform(program, "fraction_bits"), FractionBits(bounds));
  glUniform1f(Uniform(program, "least_doubtful"), bounds.doubt_bits());
  glUniform4f(Uniform(program, "margin_terms"), fixed, per_cell, per_level, per_sag);
  glUniform1f(Uniform(program, "metres_per_level"), static_cast<float>(1 / bounds.levels_per_m()));
  glUniform1f(Uniform(program, "level_zero_m"),
              static_cast<float>(bounds.base_m() - world_->edges().layout.base_m));
}

}  // namespace ridgeline
