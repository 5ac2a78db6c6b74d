#include "gpu_kernels/sight/sight_kernel.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "base/status_macros.h"
#include "gpu_kernels/sight/sight_cull.comp.h"

namespace ridgeline {
namespace {

// These mirror sight_cull.comp.
constexpr size_t kLinesPerGroup = 64;
constexpr size_t kColumns = 17;
constexpr GLuint kLinesBinding = 0;
constexpr GLuint kVerdictsBinding = 1;
constexpr GLuint kFirstEdgeUnit = 3;

}  // namespace

absl::Status SightKernel::Load(const World& world, const CullMargin& margin, size_t ground_bytes,
                               int max_texture_side) {
  world_ = &world;
  margin_ = margin;
  ASSIGN_OR_RETURN(program_, BuildComputeProgram("sight_cull.comp", kSightCullSource));
  glUseProgram(program_.get());
  tiles_.Load(world, ground_bytes, max_texture_side);
  glUniform1i(Uniform(program_, "tile_bits"), tiles_.tile_bits());
  glUniform1i(Uniform(program_, "has_every_tile"), static_cast<GLint>(tiles_.is_whole()));
  glUniform2i(Uniform(program_, "fine_shape"), BoundMaps::kFineSpanCells,
              BoundMaps::kFineStrideBits);
  glUniform2i(Uniform(program_, "coarse_shape"), BoundMaps::kCoarseSpanCells,
              BoundMaps::kCoarseStrideBits);
  return LoadEdges(world.edges(), margin);
}

void SightKernel::SetSheet(int number) const {
  const Sheet& sheet = world_->ground().sheets()[number];
  const BoundMaps& bounds = sheet.bounds();
  const auto [fixed, per_cell, per_level, per_sag] = margin_.sheets[number];
  glUniform1i(Uniform(program_, "sheet"), world_->ground().is_composite() ? number : -1);
  glUniform1i(Uniform(program_, "is_bent"), static_cast<GLint>(!sheet.map().is_aligned()));
  glUniform2i(Uniform(program_, "tile_numbering"), tiles_.NumberingOf(number).first,
              tiles_.NumberingOf(number).across);
  glUniform1i(Uniform(program_, "fraction_bits"), FractionBits(bounds));
  glUniform1f(Uniform(program_, "least_doubtful"), bounds.doubt_bits());
  glUniform4f(Uniform(program_, "margin_terms"), fixed, per_cell, per_level, per_sag);
  glUniform1f(Uniform(program_, "metres_per_level"), static_cast<float>(1 / bounds.levels_per_m()));
  glUniform1f(Uniform(program_, "level_zero_m"),
              static_cast<float>(bounds.base_m() - world_->edges().layout.base_m));
}

absl::Status SightKernel::LoadEdges(const EdgeMap& map, const CullMargin& margin) {
  ASSIGN_OR_RETURN(edges_[0], BufferTexture::Upload(std::as_bytes(map.tiles.values()), GL_RG32UI));
  ASSIGN_OR_RETURN(edges_[1], BufferTexture::Upload(std::as_bytes(map.cells.span()), GL_RGBA32UI));
  ASSIGN_OR_RETURN(edges_[2], BufferTexture::Upload(std::as_bytes(map.blocks.span()), GL_RGBA32I));
  for (GLuint i = 0; i < edges_.size(); ++i) edges_[i].Bind(kFirstEdgeUnit + i);
  glUniform2i(Uniform(program_, "edge_tile_count"), map.tiles.columns(), map.tiles.rows());
  glUniform1i(Uniform(program_, "edge_cell_bits"), map.layout.cell_bits);
  glUniform2iv(Uniform(program_, "edge_first_cell"), 1, map.layout.first_cell.data());
  glUniform1f(Uniform(program_, "edge_widest_cells"), map.layout.widest_cells);
  glUniform2f(Uniform(program_, "edge_margin_terms"), margin.edge_fixed, margin.edge_per_cell);
  return absl::OkStatus();
}

absl::Status SightKernel::Dispatch(size_t slot, const SightBatch& batch) {
  auto& [lines, verdicts] = slots_[slot];
  const size_t column_length = std::bit_ceil(std::max(batch.size(), kLinesPerGroup));
  RETURN_IF_ERROR(lines.Reserve(column_length * kColumns * sizeof(int32_t)));
  RETURN_IF_ERROR(verdicts.Reserve(column_length * sizeof(uint32_t)));
  // Those that the kernel will not read are not sent.
  const Ground& ground = world_->ground();
  const bool is_bent = std::ranges::any_of(
      ground.sheets(), [](const Sheet& sheet) { return !sheet.map().is_aligned(); });
  size_t column = 0;
  const auto send = [&](bool is_read, const auto&... values) {
    for (const void* first : {static_cast<const void*>(values.data())...}) {
      std::byte* into = &lines.bytes()[column++ * column_length * sizeof(int32_t)];
      if (is_read) std::memcpy(into, first, batch.size() * sizeof(int32_t));
    }
  };
  send(true, batch.from_u, batch.from_v, batch.to_u, batch.to_v, batch.from_z, batch.to_z,
       batch.lift, batch.sag, batch.options);
  send(ground.is_composite(), batch.sheet);
  send(is_bent, batch.skew, batch.curl, batch.stray);
  send(!world_->edges().empty(), batch.from_x, batch.from_y, batch.to_x, batch.to_y);
  if (!tiles_.is_whole()) tiles_.UploadUnder(batch);
  // If the kernel fails to run and GL does not say so, no earlier verdict may be left here.
  std::memset(verdicts.bytes().data(), 0, batch.size() * sizeof(uint32_t));

  lines.BindStorage(kLinesBinding);
  verdicts.BindStorage(kVerdictsBinding);
  glUseProgram(program_.get());
  glUniform1ui(Uniform(program_, "line_count"), batch.size());
  glUniform1ui(Uniform(program_, "column_length"), column_length);
  std::vector<bool> has_lines(ground.sheets().size(), !ground.is_composite());
  for (size_t i = 0; ground.is_composite() && i < batch.size(); ++i)
    has_lines[batch.sheet[i]] = true;
  for (int sheet = 0; sheet < std::ssize(has_lines); ++sheet) {
    if (!has_lines[sheet]) continue;
    SetSheet(sheet);
    glDispatchCompute((batch.size() + kLinesPerGroup - 1) / kLinesPerGroup, 1, 1);
  }
  return absl::OkStatus();
}

void SightKernel::Read(size_t slot, SightBatch& batch) const {
  batch.is_partly_culled = batch.size() > 0 && !tiles_.is_whole();
  const auto* words = reinterpret_cast<const uint32_t*>(slots_[slot].verdicts.bytes().data());
  std::transform(words, words + batch.size(), batch.verdicts.begin(),
                 [](uint32_t word) { return static_cast<Verdict>(word & 3); });
  std::transform(words, words + batch.size(), batch.head_starts.begin(), [](uint32_t word) {
    return static_cast<float>(static_cast<int32_t>(word >> 2)) * 0x1p-24F;
  });
}

}  // namespace ridgeline
