// The real GPU culler, with a hook before each step. A hook's error is the step's.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>

#include "tests/support/worlds.h"

namespace ridgeline {

class WatchedGpu final : public Culler {
 public:
  using Hook = std::function<absl::Status(int batch)>;
  struct Hooks {
    Hook before_submit = [](int) { return absl::OkStatus(); };
    Hook before_collect = [](int) { return absl::OkStatus(); };
    std::function<void(int)> after_collect = [](int) {};
  };

  static CullerFactory Factory(const std::shared_ptr<const World>& world, const Hooks& hooks) {
    return [world, hooks] { return std::make_unique<WatchedGpu>(Must(RealGpu(world)()), hooks); };
  }

  WatchedGpu(std::unique_ptr<Culler> gpu, Hooks hooks)
      : gpu_(std::move(gpu)), hooks_(std::move(hooks)) {}

  std::string hardware() const override { return gpu_->hardware(); }
  void Pack(CullBatch& batch) override { gpu_->Pack(batch); }
  void Unpack(CullBatch& batch) override { gpu_->Unpack(batch); }
  absl::Status Submit(CullBatch& batch) override {
    const absl::Status status = hooks_.before_submit(submitted_++);
    return status.ok() ? gpu_->Submit(batch) : status;
  }
  absl::Status Collect(CullBatch& batch) override {
    absl::Status status = hooks_.before_collect(collected_);
    if (status.ok()) status = gpu_->Collect(batch);
    // A failing device may leave anything behind.
    if (!status.ok()) std::ranges::fill(batch.lines.verdicts, Verdict::kClear);
    hooks_.after_collect(collected_++);
    return status;
  }

 private:
  std::unique_ptr<Culler> gpu_;
  Hooks hooks_;
  int submitted_ = 0;
  int collected_ = 0;
};

}  // namespace ridgeline
