#pragma once

#include <string>

#include "terrain/bound_maps.h"
#include "terrain/cull_margin.h"
#include "terrain/culler.h"

namespace ridgeline {

// Culls on the calling thread, with the widest vectors that the CPU has. Any number of threads may
// share one. `bounds` must outlive it.
class SimdCuller final : public Culler {
 public:
  SimdCuller(const BoundMaps& bounds, const CullMargin& margin)
      : bounds_(bounds), margin_(margin) {}

  std::string hardware() const override;
  absl::Status Submit(CullBatch& batch) override;
  absl::Status Collect(CullBatch& /*batch*/) override { return absl::OkStatus(); }

 private:
  const BoundMaps& bounds_;
  CullMargin margin_;
};

}  // namespace ridgeline
