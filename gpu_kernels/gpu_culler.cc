#include "gpu_kernels/gpu_culler.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gpu_kernels/egl_context.h"
#include "gpu_kernels/gl_objects.h"
#include "gpu_kernels/sight_cull.comp.h"
#include "gpu_kernels/tiled_map.h"
#include "terrain/status_macros.h"

namespace ridgeline {
namespace {

// These mirror sight_cull.comp.
constexpr size_t kLinesPerGroup = 64;
constexpr size_t kColumns = 9;
constexpr GLuint kLinesBinding = 0;
constexpr GLuint kVerdictsBinding = 1;
constexpr GLuint kFirstEdgeUnit = 3;

// Fills a little over half of the 128 MiB that OpenGL 4.5 promises for a storage block.
constexpr size_t kMaxBatchLines = size_t{1} << 21;
constexpr std::chrono::seconds kLongestBatch{10};

// The buffers of one batch in flight.
struct Slot {
  size_t capacity = 0;
  MappedBuffer lines;
  MappedBuffer verdicts;
  Fence fence;
};

class GpuCuller final : public Culler {
 public:
  explicit GpuCuller(std::unique_ptr<EglContext> context) : context_(std::move(context)) {}

  absl::Status Load(const World& world, const CullMargin& margin, int max_texture_side) {
    const BoundMaps& bounds = world.bounds();
    ASSIGN_OR_RETURN(program_, BuildComputeProgram("sight_cull.comp", kSightCullSource));
    glUseProgram(program_.get());

    TextureLimits limits;
    glGetIntegerv(GL_MAX_TEXTURE_SIZE, &limits.side);
    glGetIntegerv(GL_MAX_ARRAY_TEXTURE_LAYERS, &limits.layers);
    limits.side = std::min(limits.side, max_texture_side);
    ASSIGN_OR_RETURN(maps_[0], TiledMap::Upload(bounds.posts(), limits));
    ASSIGN_OR_RETURN(maps_[1], TiledMap::Upload(bounds.fine().ranges, limits));
    ASSIGN_OR_RETURN(maps_[2], TiledMap::Upload(bounds.coarse().ranges, limits));
    const std::array tilings{"posts_tiling", "fine_tiling", "coarse_tiling"};
    for (GLuint unit = 0; unit < maps_.size(); ++unit) {
      glBindTextureUnit(unit, maps_[unit].texture.get());
      glUniform2i(Uniform(tilings[unit]), maps_[unit].tile_bits, maps_[unit].tiles_across);
    }
    glUniform2i(Uniform("fine_shape"), bounds.fine().span_cells, bounds.fine().stride_bits);
    glUniform2i(Uniform("coarse_shape"), bounds.coarse().span_cells, bounds.coarse().stride_bits);
    glUniform1i(Uniform("fraction_bits"), FractionBits(bounds));
    glUniform4f(Uniform("margin_terms"), margin.fixed, margin.per_cell, margin.per_level,
                margin.per_sag);
    glUniform1f(Uniform("metres_per_level"), static_cast<float>(1 / bounds.levels_per_m()));
    RETURN_IF_ERROR(LoadEdges(world.edges(), margin));
    line_count_uniform_ = Uniform("line_count");
    column_length_uniform_ = Uniform("column_length");
    return context_->Check("loading the terrain");
  }

  std::string hardware() const override { return Describe(context_->device()); }

  absl::Status Submit(CullBatch& batch) override {
    if (batch.size() > kMaxBatchLines) {
      return absl::InvalidArgumentError(
          absl::StrCat("a GPU batch holds at most ", kMaxBatchLines, " lines"));
    }
    if (submitted_ - collected_ == kMaxInFlight) {
      return absl::FailedPreconditionError("collect a batch before submitting another");
    }
    Slot& slot = slots_[submitted_ % kMaxInFlight];
    RETURN_IF_ERROR(MakeRoom(slot, batch.size()));

    const std::array<const void*, kColumns> columns{
        batch.from_u.data(), batch.from_v.data(), batch.to_u.data(),
        batch.to_v.data(),   batch.from_z.data(), batch.to_z.data(),
        batch.lift.data(),   batch.sag.data(),    batch.options.data()};
    for (size_t column = 0; column < kColumns; ++column) {
      std::copy_n(static_cast<const std::byte*>(columns[column]), batch.size() * sizeof(int32_t),
                  &slot.lines.bytes()[column * slot.capacity * sizeof(int32_t)]);
    }
    // If the kernel fails to run and GL does not say so, no earlier verdict may be left here.
    std::memset(slot.verdicts.bytes().data(), 0, batch.size() * sizeof(uint32_t));

    slot.lines.BindStorage(kLinesBinding);
    slot.verdicts.BindStorage(kVerdictsBinding);
    glUniform1ui(line_count_uniform_, batch.size());
    glUniform1ui(column_length_uniform_, slot.capacity);
    glDispatchCompute((batch.size() + kLinesPerGroup - 1) / kLinesPerGroup, 1, 1);
    glMemoryBarrier(GL_CLIENT_MAPPED_BUFFER_BARRIER_BIT);
    slot.fence.Place();
    RETURN_IF_ERROR(context_->Check("starting a batch"));
    ++submitted_;
    return absl::OkStatus();
  }

  absl::Status Collect(CullBatch& batch) override {
    if (submitted_ == collected_) return absl::FailedPreconditionError("no batch is in flight");
    Slot& slot = slots_[collected_++ % kMaxInFlight];
    RETURN_IF_ERROR(slot.fence.Wait(kLongestBatch));
    RETURN_IF_ERROR(context_->Check("finishing a batch"));
    const auto* words = reinterpret_cast<const uint32_t*>(slot.verdicts.bytes().data());
    std::transform(words, words + batch.size(), batch.verdicts.begin(),
                   [](uint32_t word) { return static_cast<Verdict>(word); });
    return absl::OkStatus();
  }

 private:
  GLint Uniform(const char* name) const { return glGetUniformLocation(program_.get(), name); }

  absl::Status LoadEdges(const EdgeMap& map, const CullMargin& margin) {
    ASSIGN_OR_RETURN(edges_[0],
                     BufferTexture::Upload(std::as_bytes(map.tiles.values()), GL_RG32UI));
    ASSIGN_OR_RETURN(edges_[1],
                     BufferTexture::Upload(std::as_bytes(map.cells.span()), GL_RGBA32UI));
    ASSIGN_OR_RETURN(edges_[2],
                     BufferTexture::Upload(std::as_bytes(map.blocks.span()), GL_RGBA32I));
    for (GLuint i = 0; i < edges_.size(); ++i) edges_[i].Bind(kFirstEdgeUnit + i);
    glUniform2i(Uniform("edge_tile_count"), map.tiles.columns(), map.tiles.rows());
    glUniform2iv(Uniform("edge_cell_bits"), 1, map.layout.cell_bits.data());
    glUniform2iv(Uniform("edge_first_cell"), 1, map.layout.first_cell.data());
    glUniform1f(Uniform("edge_widest_cells"), map.layout.widest_cells);
    glUniform2f(Uniform("edge_margin_terms"), margin.edge_fixed, margin.edge_per_cell);
    return absl::OkStatus();
  }

  absl::Status MakeRoom(Slot& slot, size_t lines) {
    const size_t capacity = std::bit_ceil(std::max(lines, kLinesPerGroup));
    if (capacity <= slot.capacity) return absl::OkStatus();
    slot.capacity = 0;
    slot.lines = MappedBuffer(capacity * kColumns * sizeof(int32_t), GL_MAP_WRITE_BIT);
    slot.verdicts = MappedBuffer(capacity * sizeof(uint32_t), GL_MAP_READ_BIT | GL_MAP_WRITE_BIT);
    RETURN_IF_ERROR(context_->Check("allocating a batch"));
    if (slot.lines.bytes().empty() || slot.verdicts.bytes().empty()) {
      return absl::ResourceExhaustedError("a batch's GPU buffers cannot be mapped");
    }
    slot.capacity = capacity;
    return absl::OkStatus();
  }

  std::unique_ptr<EglContext> context_;  // First, so that it outlives the GL objects.
  GlProgram program_;
  std::array<TiledMap, 3> maps_;  // by texture unit
  std::array<BufferTexture, 3> edges_;
  GLint line_count_uniform_ = -1;
  GLint column_length_uniform_ = -1;
  std::array<Slot, kMaxInFlight> slots_;
  size_t submitted_ = 0;
  size_t collected_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Culler>> MakeGpuCuller(const World& world, const CullMargin& margin,
                                                      const GpuOptions& options) {
  ASSIGN_OR_RETURN(std::unique_ptr<EglContext> context,
                   EglContext::Open(options.device, options.debug));
  auto culler = std::make_unique<GpuCuller>(std::move(context));
  RETURN_IF_ERROR(culler->Load(world, margin, options.max_texture_side));
  return culler;
}

}  // namespace ridgeline
