#include "gpu_kernels/broad_phase/broad_phase_kernel.h"

#include <algorithm>
#include <cstring>

#include "base/status_macros.h"
#include "gpu_kernels/broad_phase/broad_phase_cull.comp.h"

namespace ridgeline {
namespace {

// These mirror broad_phase_cull.comp.
constexpr size_t kThreadsPerGroup = 64;
static_assert(sizeof(BroadPhaseBox) == 32 && sizeof(HashGridLevel) == 48 &&
              HashGridLayout::kLevels == 17);

// Only what is written crosses the bus, so room is cheap.
constexpr size_t kRoomPerBox = 64;

// A part's share of the batch's room.
size_t RoomFor(const BroadPhaseBatch::Part& part, const BroadPhaseBatch& batch, size_t boxes) {
  return std::min(part.count * kRoomPerBox, batch.max_pairs * part.count / boxes);
}

}  // namespace

absl::Status BroadPhaseKernel::Load() {
  ASSIGN_OR_RETURN(program_, BuildComputeProgram("broad_phase_cull.comp", kBroadPhaseCullSource));
  glProgramUniform1i(program_.get(), Uniform(program_, "two"), 2);
  return prefix_sum_.Load();
}

absl::Status BroadPhaseKernel::Dispatch(const BroadPhaseBatch& batch, Buffers& buffers) {
  auto& [ranges, rows] = buffers;
  const size_t boxes = batch.size();
  RETURN_IF_ERROR(ranges.Reserve(boxes * sizeof(PairBatch::Range)));
  RETURN_IF_ERROR(rows.Reserve(std::min(boxes * kRoomPerBox, batch.max_pairs) * sizeof(uint32_t)));
  RETURN_IF_ERROR(ends_.Reserve(boxes * sizeof(uint32_t)));
  std::memset(ranges.bytes().data(), 0, boxes * sizeof(PairBatch::Range));
  ends_.BindStorage(4);
  ranges.BindStorage(5);
  rows.BindStorage(6);

  size_t first_range = 0;
  size_t first_pair = 0;
  for (const BroadPhaseBatch::Part& part : batch.parts) {
    ASSIGN_OR_RETURN(DeviceGrid* const grid, UseGrid(*part.broad_phase));
    grid->boxes_left -= std::min(grid->boxes_left, part.count);
    SetUniform("first_range", first_range);
    SetUniform("first_pair", first_pair);
    SetUniform("pair_room", RoomFor(part, batch, boxes));
    RunStep(3, *grid, part.first, part.count);
    prefix_sum_.Dispatch(ends_, part.count);
    RunStep(4, *grid, part.first, part.count);
    first_range += part.count;
    first_pair += RoomFor(part, batch, boxes);
  }
  return absl::OkStatus();
}

absl::StatusOr<BroadPhaseKernel::DeviceGrid*> BroadPhaseKernel::UseGrid(
    const BroadPhase& broad_phase) {
  const HashGridLayout& layout = broad_phase.layout();
  glProgramUniform4uiv(program_.get(), Uniform(program_, "levels"), 3 * HashGridLayout::kLevels,
                       reinterpret_cast<const GLuint*>(layout.levels.data()));
  SetUniform("used_levels", layout.used_levels);
  DeviceGrid* grid = std::ranges::find(grids_, broad_phase.serial(), &DeviceGrid::serial);
  if (grid != grids_.end()) return grid;
  // Steps that come one at a time then share one grid's memory.
  grid = std::ranges::find(grids_, 0, &DeviceGrid::boxes_left);
  if (grid == grids_.end()) grid = &grids_[evictions_++ % grids_.size()];
  RETURN_IF_ERROR(Build(broad_phase, *grid));
  return grid;
}

absl::Status BroadPhaseKernel::Build(const BroadPhase& broad_phase, DeviceGrid& grid) {
  const std::span<const BroadPhaseBox> boxes = broad_phase.boxes();
  grid.serial = 0;
  RETURN_IF_ERROR(grid.boxes.Upload(std::as_bytes(boxes)));
  RETURN_IF_ERROR(grid.sorted.Reserve(boxes.size_bytes()));
  // One more, which stays empty, gives the last bucket its end.
  const size_t buckets = broad_phase.layout().buckets + 1;
  RETURN_IF_ERROR(grid.buckets.Reserve(buckets * sizeof(uint32_t)));
  grid.buckets.Clear(buckets * sizeof(uint32_t));
  RunStep(1, grid, 0, boxes.size());
  prefix_sum_.Dispatch(grid.buckets, buckets);
  RunStep(2, grid, 0, boxes.size());
  grid.serial = broad_phase.serial();
  grid.boxes_left = boxes.size();
  return absl::OkStatus();
}

void BroadPhaseKernel::RunStep(int number, const DeviceGrid& grid, size_t first_box,
                               size_t boxes) const {
  // Other kernels use these bindings too.
  grid.boxes.BindStorage(1);
  grid.sorted.BindStorage(2);
  grid.buckets.BindStorage(3);
  glUseProgram(program_.get());
  glUniform1i(Uniform(program_, "step_number"), number);
  SetUniform("first_box", first_box);
  SetUniform("box_count", boxes);
  glDispatchCompute((boxes + kThreadsPerGroup - 1) / kThreadsPerGroup, 1, 1);
  // For the next step, and for the upload and clearing that begin the next broad phase.
  glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT);
}

void BroadPhaseKernel::SetUniform(const char* name, size_t value) const {
  glProgramUniform1ui(program_.get(), Uniform(program_, name), value);
}

// Closes up the gaps between the parts' shares.
void BroadPhaseKernel::Unpack(const Buffers& done, BroadPhaseBatch& batch) {
  const auto* ranges = reinterpret_cast<const PairBatch::Range*>(done.ranges.bytes().data());
  const auto* rows = reinterpret_cast<const uint32_t*>(done.rows.bytes().data());
  const size_t room = done.rows.bytes().size() / sizeof(uint32_t);
  batch.ranges.assign(ranges, ranges + batch.size());
  batch.rows.clear();
  for (PairBatch::Range& range : batch.ranges) {
    if (size_t{range.first} + range.count_plus_one > room + 1) range = {};
    if (!range.is_paired()) continue;
    const uint32_t* first = rows + std::exchange(range.first, batch.rows.size());
    batch.rows.insert(batch.rows.end(), first, first + range.count_plus_one - 1);
  }
}

}  // namespace ridgeline
