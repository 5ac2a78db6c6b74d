// CostModel: a request's mover, areas and threats, brought into the working frame, with all that
// has been learnt of what the threats see.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "absl/status/statusor.h"
#include "cpu_exact/route/travel.h"
#include "engine/route/costs.h"
#include "engine/route/threat_sight.h"
#include "terrain/world.h"

namespace ridgeline {

class CostModel {
 public:
  static constexpr size_t kMaxExposureBytes = size_t{256} << 20;

  // Fails if a corner or a threat has no place.
  static absl::StatusOr<std::unique_ptr<CostModel>> Create(const World& world,
                                                           const TravelOptions& options,
                                                           const Frame& frame);

  const World& world() const { return world_; }
  const Travel& travel() const { return travel_; }
  void set_spare_m(double spare_m) { travel_.mover.spare_m = spare_m; }
  size_t bytes() const { return exposure_.has_value() ? exposure_->bytes() : 0; }

  // Null if there are none.
  ThreatSight* threats() { return threats_.has_value() ? &*threats_ : nullptr; }

  // Finds, through the sight pipeline, whatever is not yet known of the legs' exposure.
  void Expose(const QueryContext& context, std::span<const Leg> legs,
              const std::function<void(absl::Status)>& done);

 private:
  explicit CostModel(const World& world) : world_(world) {}
  absl::Status AddArea(const AreaOptions& options, const Frame& frame);
  absl::Status AddThreats(const ThreatOptions& options, const Frame& frame);

  const World& world_;
  Travel travel_;
  std::optional<ThreatSight> threats_;
  std::optional<ExposureMap> exposure_;
  std::optional<Reservation> memory_;         // for that
  std::vector<ExposureMap::Corner> corners_;  // that are being looked at
};

}  // namespace ridgeline
