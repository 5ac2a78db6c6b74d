#include "gpu_kernels/gpu_culler.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "gpu_kernels/broad_phase/broad_phase_kernel.h"
#include "gpu_kernels/gl/egl_context.h"
#include "gpu_kernels/pairs/pair_kernel.h"
#include "gpu_kernels/sight/sight_kernel.h"

namespace ridgeline {
namespace {

// Fills a little over half of the 128 MiB that OpenGL 4.5 promises for a storage block.
constexpr size_t kMaxBatchLines = size_t{1} << 20;
// A software renderer's textures are the process's own memory.
constexpr size_t kMaxSoftwareGroundBytes = size_t{32} << 20;
constexpr std::chrono::seconds kLongestBatch{10};

class GpuCuller final : public Culler {
 public:
  explicit GpuCuller(std::unique_ptr<EglContext> context) : context_(std::move(context)) {}

  absl::Status Load(const World& world, const CullMargin& margin, const GpuOptions& options) {
    const size_t ground_bytes = std::min(
        options.ground_bytes, context_->device().software ? kMaxSoftwareGroundBytes : SIZE_MAX);
    RETURN_IF_ERROR(sight_.Load(world, margin, ground_bytes, options.max_texture_side));
    RETURN_IF_ERROR(pairs_.Load(world.coverage()));
    RETURN_IF_ERROR(broad_phases_.Load());
    RETURN_IF_ERROR(context_->Check("loading the terrain"));
    return WarmUp();
  }

  std::string hardware() const override { return Describe(context_->device()); }

  absl::Status Submit(CullBatch& batch) override {
    if (std::max({batch.lines.size(), batch.pairs.size(), batch.broad_phases.size()}) >
        kMaxBatchLines) {
      return absl::InvalidArgumentError(absl::StrCat("a GPU batch holds at most ", kMaxBatchLines,
                                                     " lines, footprints or boxes"));
    }
    if (submitted_ - collected_ == kMaxInFlight) {
      return absl::FailedPreconditionError("collect a batch before submitting another");
    }
    const size_t slot = submitted_ % kMaxInFlight;
    if (batch.lines.size() > 0) RETURN_IF_ERROR(sight_.Dispatch(slot, batch.lines));
    if (batch.pairs.size() > 0) RETURN_IF_ERROR(pairs_.Dispatch(slot, batch.pairs));
    if (batch.broad_phases.size() > 0)
      RETURN_IF_ERROR(broad_phases_.Dispatch(slot, batch.broad_phases));
    glMemoryBarrier(GL_CLIENT_MAPPED_BUFFER_BARRIER_BIT);
    fences_[slot].Place();
    RETURN_IF_ERROR(context_->Check("starting a batch"));
    ++submitted_;
    return absl::OkStatus();
  }

  absl::Status Collect(CullBatch& batch) override {
    if (submitted_ == collected_) return absl::FailedPreconditionError("no batch is in flight");
    const size_t slot = collected_++ % kMaxInFlight;
    RETURN_IF_ERROR(fences_[slot].Wait(kLongestBatch));
    RETURN_IF_ERROR(context_->Check("finishing a batch"));
    sight_.Read(slot, batch.lines);
    pairs_.Read(slot, batch.pairs);
    broad_phases_.Read(slot, batch.broad_phases);
    return absl::OkStatus();
  }

 private:
  // A driver may put off compiling a kernel until it is first run, and no query should wait for
  // that.
  absl::Status WarmUp() {
    const BroadPhase lone(Array<BroadPhaseBox>(1, BroadPhaseBox::Round({{0, 0, 0}, {1, 1, 1}}, 0)),
                          1,
                          /*sort_at_once=*/false);
    CullBatch batch{.pairs = {.footprints = {{}}}, .broad_phases = {{{&lone, 0, 1}}}};
    batch.lines.Resize(1);
    batch.lines.Withdraw(0);
    return Cull(batch);
  }

  std::unique_ptr<EglContext> context_;  // First, so that it outlives the GL objects.
  SightKernel sight_;
  PairKernel pairs_;
  BroadPhaseKernel broad_phases_;
  std::array<Fence, kMaxInFlight> fences_;
  size_t submitted_ = 0;
  size_t collected_ = 0;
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
