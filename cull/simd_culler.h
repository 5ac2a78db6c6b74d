// A SimdCuller culls on the calling thread, with the widest vectors that the CPU has. Any number of
// threads may share one. `world` must outlive it.
#pragma once

#include <string>
#include <utility>

#include "cull/culler.h"
#include "cull/margin.h"
#include "terrain/world.h"

namespace ridgeline {

class SimdCuller final : public Culler {
 public:
  SimdCuller(const World& world, CullMargin margin) : world_(world), margin_(std::move(margin)) {}

  std::string hardware() const override;
  absl::Status Submit(CullBatch& batch) override;
  absl::Status Collect(CullBatch& /*batch*/) override { return absl::OkStatus(); }
  void CullUndecided(CullBatch& batch) override;

 private:
  void CullUndecided(SightBatch& lines) const;
  void CullUndecided(MatrixBatch& matrices) const;
  static void CullUndecidedIn(const World& world, const CullMargin& margin, size_t begin,
                              size_t end, SightBatch& lines);

  const World& world_;
  CullMargin margin_;
};

}  // namespace ridgeline
