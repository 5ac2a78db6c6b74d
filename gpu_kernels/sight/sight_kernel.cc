#include "gpu_kernels/sight/sight_kernel.h"

#include <algorithm>
#include <cstring>

#include "base/status_macros.h"
#include "gpu_kernels/sight/sight_cull.comp.h"

namespace ridgeline {
namespace {

// This mirrors sight_cull.comp.
constexpr size_t kLinesPerGroup = 64;

size_t GroupsOf(const SightBatch& batch) {
  return (batch.size() + kLinesPerGroup - 1) / kLinesPerGroup;
}
size_t BytesOfColumn(const SightBatch& batch) {
  return GroupsOf(batch) * kLinesPerGroup * sizeof(int32_t);
}

}  // namespace

absl::Status SightKernel::Load(SightMaps& maps) {
  maps_ = &maps;
  const Ground& ground = maps.world().ground();
  has_sheets_ = ground.is_composite();
  has_bends_ = std::ranges::any_of(ground.sheets(),
                                   [](const Sheet& sheet) { return !sheet.map().is_aligned(); });
  has_edges_ = !maps.world().edges().empty();
  ASSIGN_OR_RETURN(program_, maps.BuildProgram("sight_cull.comp", kSightCullSource));
  glUniform1i(Uniform(program_, "sheet"), -1);
  return absl::OkStatus();
}

// As far as the last column that is read.
size_t SightKernel::BytesOfLines(const SightBatch& batch) const {
  return BytesOfColumn(batch) * (has_edges_ ? 17 : has_bends_ ? 13 : 10);
}

void SightKernel::Pack(const SightBatch& batch, Buffers& buffers) const {
  if (batch.size() == 0 || buffers.lines.bytes().size() < BytesOfLines(batch) ||
      buffers.verdicts.bytes().size() < BytesOfColumn(batch))
    return;
  size_t column = 0;
  const auto send = [&](bool is_read, const auto&... values) {
    for (const void* first : {static_cast<const void*>(values.data())...}) {
      const size_t offset = column++ * BytesOfColumn(batch);
      if (is_read)
        std::memcpy(&buffers.lines.bytes()[offset], first, batch.size() * sizeof(int32_t));
    }
  };
  send(true, batch.from_u, batch.from_v, batch.to_u, batch.to_v, batch.from_z, batch.to_z,
       batch.lift, batch.sag, batch.options);
  send(has_sheets_, batch.sheet);
  send(has_bends_, batch.skew, batch.curl, batch.stray);
  send(has_edges_, batch.from_x, batch.from_y, batch.to_x, batch.to_y);
  // If the kernel fails to run and GL does not say so, no earlier verdict may be left here.
  std::memset(buffers.verdicts.bytes().data(), 0, batch.size() * sizeof(uint32_t));
  buffers.has_lines.assign(maps_->world().ground().sheets().size(), !has_sheets_);
  for (size_t i = 0; has_sheets_ && i < batch.size(); ++i) buffers.has_lines[batch.sheet[i]] = true;
  buffers.is_packed = true;
}

absl::Status SightKernel::Dispatch(const SightBatch& batch, Buffers& buffers) {
  if (!buffers.is_packed) {
    RETURN_IF_ERROR(buffers.lines.Reserve(BytesOfLines(batch)));
    RETURN_IF_ERROR(buffers.verdicts.Reserve(BytesOfColumn(batch)));
    Pack(batch, buffers);
  }
  maps_->tiles().UploadUnder(batch);
  buffers.lines.BindStorage(0);
  buffers.verdicts.BindStorage(1);
  glUseProgram(program_.get());
  glUniform1ui(Uniform(program_, "line_count"), batch.size());
  glUniform1ui(Uniform(program_, "column_length"), GroupsOf(batch) * kLinesPerGroup);
  for (int sheet = 0; sheet < std::ssize(buffers.has_lines); ++sheet) {
    if (!buffers.has_lines[sheet]) continue;
    if (has_sheets_) {
      glUniform1i(Uniform(program_, "sheet"), sheet);
      maps_->SetSheet(program_, sheet);
    }
    glDispatchCompute(GroupsOf(batch), 1, 1);
  }
  return absl::OkStatus();
}

void SightKernel::Unpack(Buffers& buffers, SightBatch& batch) {
  buffers.is_packed = false;
  const auto* words = reinterpret_cast<const uint32_t*>(buffers.verdicts.bytes().data());
  std::transform(words, words + batch.size(), batch.verdicts.begin(),
                 [](uint32_t word) { return static_cast<Verdict>(word & 3); });
  std::transform(words, words + batch.size(), batch.head_starts.begin(), [](uint32_t word) {
    return static_cast<float>(static_cast<int32_t>(word >> 2)) * 0x1p-24F;
  });
}

}  // namespace ridgeline
