#include "gpu_kernels/gpu_culler.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/mutex.h"
#include "base/status_macros.h"
#include "gpu_kernels/broad_phase/broad_phase_kernel.h"
#include "gpu_kernels/gl/egl_context.h"
#include "gpu_kernels/pairs/pair_kernel.h"
#include "gpu_kernels/sight/matrix_kernel.h"
#include "gpu_kernels/sight/sight_kernel.h"

namespace ridgeline {
namespace {

// Fills a little over half of the 128 MiB that OpenGL 4.5 promises for a storage block.
constexpr size_t kMaxBatchLines = size_t{1} << 20;
// What one dispatch is sure to take.
constexpr size_t kMaxBatchWords = size_t{1} << 16;
// A software renderer's textures are the process's own memory.
constexpr size_t kMaxSoftwareGroundBytes = size_t{32} << 20;
constexpr std::chrono::seconds kLongestBatch{10};

class GpuCuller final : public Culler {
 public:
  explicit GpuCuller(std::unique_ptr<EglContext> context) : context_(std::move(context)) {}

  absl::Status Load(const World& world, const CullMargin& margin, const GpuOptions& options) {
    const size_t ground_bytes = std::min(
        options.ground_bytes, context_->device().software ? kMaxSoftwareGroundBytes : SIZE_MAX);
    RETURN_IF_ERROR(maps_.Load(world, margin, ground_bytes, options.max_texture_side));
    RETURN_IF_ERROR(sight_.Load(maps_));
    RETURN_IF_ERROR(matrices_.Load(maps_));
    RETURN_IF_ERROR(pairs_.Load(world.coverage()));
    RETURN_IF_ERROR(broad_phases_.Load());
    RETURN_IF_ERROR(context_->Check("loading the terrain"));
    return WarmUp();
  }

  std::string hardware() const override { return Describe(context_->device()); }

  void Pack(CullBatch& batch) override {
    if (!TakeSlot(batch)) return;
    sight_.Pack(batch.lines, slots_[batch.slot].lines);
    MatrixKernel::Pack(batch.matrices, slots_[batch.slot].matrices);
  }

  absl::Status Submit(CullBatch& batch) override {
    if (std::max({batch.lines.size(), batch.pairs.size(), batch.broad_phases.size()}) >
        kMaxBatchLines) {
      return absl::InvalidArgumentError(absl::StrCat("a GPU batch holds at most ", kMaxBatchLines,
                                                     " lines, footprints or boxes"));
    }
    if (batch.matrices.size() > kMaxBatchWords) {
      return absl::InvalidArgumentError(absl::StrCat(
          "a GPU batch holds at most ", kMaxBatchWords * SightMatrix::kWordBits, " pairs"));
    }
    if (!TakeSlot(batch))
      return absl::FailedPreconditionError("collect and unpack a batch before submitting another");
    Slot& slot = slots_[batch.slot];
    maps_.tiles().BeginBatch();
    if (batch.lines.size() > 0) RETURN_IF_ERROR(sight_.Dispatch(batch.lines, slot.lines));
    if (batch.matrices.size() > 0)
      RETURN_IF_ERROR(matrices_.Dispatch(batch.matrices, slot.matrices));
    if (batch.pairs.size() > 0) RETURN_IF_ERROR(pairs_.Dispatch(batch.pairs, slot.pairs));
    if (batch.broad_phases.size() > 0)
      RETURN_IF_ERROR(broad_phases_.Dispatch(batch.broad_phases, slot.broad_phases));
    ++submitted_;
    return absl::OkStatus();
  }

  // A fence drains the device, so one serves all the batches that have been submitted. Until then
  // they run side by side.
  absl::Status Collect(CullBatch& /*batch*/) override {
    if (submitted_ == collected_) return absl::FailedPreconditionError("no batch is in flight");
    if (collected_ == finished_) {
      glMemoryBarrier(GL_CLIENT_MAPPED_BUFFER_BARRIER_BIT);
      fence_.Place();
      const absl::Status waited = fence_.Wait(kLongestBatch);
      RETURN_IF_ERROR(context_->Check("culling a batch"));
      RETURN_IF_ERROR(waited);
      finished_ = submitted_;
    }
    ++collected_;
    return absl::OkStatus();
  }

  void Unpack(CullBatch& batch) override {
    Slot& slot = slots_[batch.slot];
    SightKernel::Unpack(slot.lines, batch.lines);
    MatrixKernel::Unpack(slot.matrices, batch.matrices);
    pairs_.Unpack(slot.pairs, batch.pairs);
    BroadPhaseKernel::Unpack(slot.broad_phases, batch.broad_phases);
    batch.is_partly_culled = !maps_.tiles().is_whole();
    const MutexLock lock(mutex_);
    is_taken_[std::exchange(batch.slot, -1)] = false;
  }

 private:
  struct Slot {
    SightKernel::Buffers lines;
    MatrixKernel::Buffers matrices;
    PairKernel::Buffers pairs;
    BroadPhaseKernel::Buffers broad_phases;
  };

  // The first that is free, so that no more get buffers than are ever used at once.
  bool TakeSlot(CullBatch& batch) {
    if (batch.slot >= 0) return true;
    const MutexLock lock(mutex_);
    auto* const free = std::ranges::find(is_taken_, false);
    if (free == is_taken_.end()) return false;
    *free = true;
    batch.slot = static_cast<int>(free - is_taken_.begin());
    return true;
  }

  // A driver may put off compiling a kernel until it is first run, and no query should wait for
  // that.
  absl::Status WarmUp() {
    const BroadPhase lone(Array<BroadPhaseBox>(1, BroadPhaseBox::Round({{0, 0, 0}, {1, 1, 1}}, 0)),
                          1,
                          /*sort_at_once=*/false);
    const SightMatrix matrix(1, 1);
    CullBatch batch{.matrices = {{{&matrix, 0, 1}}},
                    .pairs = {.footprints = {{}}},
                    .broad_phases = {{{&lone, 0, 1}}}};
    batch.lines.Resize(1);
    batch.lines.Withdraw(0);
    return Cull(batch);
  }

  std::unique_ptr<EglContext> context_;  // First, so that it outlives the GL objects.
  SightMaps maps_;
  SightKernel sight_;
  MatrixKernel matrices_;
  PairKernel pairs_;
  BroadPhaseKernel broad_phases_;
  std::array<Slot, kMaxInFlight> slots_;
  Fence fence_;
  size_t submitted_ = 0;
  size_t finished_ = 0;
  size_t collected_ = 0;

  Mutex mutex_;
  std::array<bool, kMaxInFlight> is_taken_ ABSL_GUARDED_BY(mutex_) = {};
};

}  // namespace

absl::StatusOr<std::unique_ptr<Culler>> MakeGpuCuller(const World& world, const CullMargin& margin,
                                                      const GpuOptions& options) {
  ASSIGN_OR_RETURN(std::unique_ptr<EglContext> context,
                   EglContext::Open(options.device, options.debug));
  auto culler = std::make_unique<GpuCuller>(std::move(context));
  RETURN_IF_ERROR(culler->Load(world, margin, options));
  return culler;
}

}  // namespace ridgeline
