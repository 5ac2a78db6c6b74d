#include "gpu_kernels/pairs/pair_kernel.h"

#include <algorithm>
#include <cstring>

#include "base/status_macros.h"
#include "gpu_kernels/pairs/pair_cull.comp.h"

namespace ridgeline {
namespace {

// These mirror pair_cull.comp.
constexpr size_t kFootprintsPerGroup = 64;
constexpr GLuint kFirstBinding = 2;
constexpr GLuint kFirstUnit = 6;
constexpr size_t kCounterBytes = 8;
constexpr size_t kBytesPerTouchedCell = 12;
static_assert(sizeof(PairBatch::SweptFootprint) == 24 && sizeof(PairBatch::Range) == 8);

constexpr size_t kMaxGroupsAcross = 32'768;
constexpr size_t kMinPairRoom = 65'536;
// A small batch uses little of its room, and must not pay for a thread to each place.
constexpr size_t kMostPairsSentByAThread = 1'024;

}  // namespace

absl::Status PairKernel::Load(const CoverageMap& map) {
  ASSIGN_OR_RETURN(program_, BuildComputeProgram("pair_cull.comp", kPairCullSource));
  ASSIGN_OR_RETURN(map_[0], BufferTexture::Upload(std::as_bytes(map.tiles.span()), GL_R32UI));
  ASSIGN_OR_RETURN(map_[1], BufferTexture::Upload(std::as_bytes(map.cells.span()), GL_RGBA32UI));
  ASSIGN_OR_RETURN(map_[2], BufferTexture::Upload(std::as_bytes(map.entries.span()), GL_RGBA32UI));
  for (GLuint i = 0; i < map_.size(); ++i) map_[i].Bind(kFirstUnit + i);
  cells_ = map.cells.size() - 1;
  entries_ = map.entries.size();
  glUseProgram(program_.get());
  glUniform3iv(Uniform(program_, "levels"), CoverageMap::kLevels, &map.layout.levels[0].first_tile);
  glUniform1ui(Uniform(program_, "cell_count"), cells_);
  glUniform1ui(Uniform(program_, "entry_count"), entries_);
  glUniform1i(Uniform(program_, "two"), 2);
  return touched_.Reserve(kCounterBytes + cells_ * kBytesPerTouchedCell);
}

absl::Status PairKernel::Dispatch(const PairBatch& batch, Buffers& buffers) {
  auto& [footprints, ranges, pairs, pair_room] = buffers;
  pair_room =
      std::min(batch.max_pairs, std::max(kMinPairRoom, batch.size() * pairs_per_footprint_));
  const std::span<const std::byte> input = std::as_bytes(std::span(batch.footprints));
  RETURN_IF_ERROR(footprints.Reserve(input.size()));
  RETURN_IF_ERROR(ranges.Reserve(batch.size() * sizeof(PairBatch::Range)));
  RETURN_IF_ERROR(pairs.Reserve(pair_room * sizeof(uint32_t)));
  RETURN_IF_ERROR(lists_.Reserve((entries_ + batch.size()) * sizeof(uint32_t)));
  const size_t range_bytes = batch.size() * sizeof(PairBatch::Range);
  RETURN_IF_ERROR(answers_.Reserve(range_bytes + pair_room * sizeof(uint32_t)));
  std::ranges::copy(input, footprints.bytes().begin());
  std::memset(ranges.bytes().data(), 0, range_bytes);
  answers_.Clear(range_bytes);
  touched_.Clear(kCounterBytes + cells_ * kBytesPerTouchedCell);

  footprints.BindStorage(kFirstBinding);
  ranges.BindStorage(kFirstBinding + 1);
  pairs.BindStorage(kFirstBinding + 2);
  touched_.BindStorage(kFirstBinding + 3);
  lists_.BindStorage(kFirstBinding + 4);
  answers_.BindStorage(kFirstBinding + 5);
  glUseProgram(program_.get());
  glUniform1ui(Uniform(program_, "footprint_count"), batch.size());
  glUniform1ui(Uniform(program_, "pair_room"), pair_room);
  RunStep(1, batch.size());
  RunStep(2, cells_);
  RunStep(3, batch.size());
  RunStep(4, std::max(batch.size(), pair_room / kMostPairsSentByAThread));
  return absl::OkStatus();
}

void PairKernel::RunStep(int number, size_t threads) const {
  const size_t groups = (threads + kFootprintsPerGroup - 1) / kFootprintsPerGroup;
  glUniform1i(Uniform(program_, "step_number"), number);
  glDispatchCompute(std::min(groups, kMaxGroupsAcross), (groups - 1) / kMaxGroupsAcross + 1, 1);
  // For the next step, and for the clearing that begins the next batch.
  glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT);
}

void PairKernel::Unpack(const Buffers& done, PairBatch& batch) {
  const auto* ranges = reinterpret_cast<const PairBatch::Range*>(done.ranges.bytes().data());
  batch.ranges.assign(ranges, ranges + batch.size());
  size_t used = 0;
  bool left_some = false;
  for (size_t i = 0; i < batch.size(); ++i) {
    PairBatch::Range& range = batch.ranges[i];
    const size_t end = size_t{range.first} + range.count_plus_one - 1;
    if (end > done.pair_room) range = {};
    if (range.is_paired()) used = std::max(used, end);
    left_some = left_some || (!range.is_paired() && batch.footprints[i].classes != 0);
  }
  const auto* items = reinterpret_cast<const uint32_t*>(done.pairs.bytes().data());
  batch.items.assign(items, items + used);
  if (left_some && used > done.pair_room / 2 && done.pair_room < batch.max_pairs) {
    pairs_per_footprint_ = 2 * (done.pair_room / batch.size());
  }
}

}  // namespace ridgeline
