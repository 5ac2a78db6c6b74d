// ThreatSight: whether any of a request's threats sees each of some places.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "engine/route/costs.h"
#include "engine/sight/matrix.h"

namespace ridgeline {

class ThreatSight {
 public:
  // `observers` are in the working frame, with absolute heights.
  ThreatSight(const ThreatOptions& options, Points observers)
      : options_(options), observers_(std::move(observers)) {}

  // So are `places`. One call must be done before the next begins.
  void Look(const QueryContext& context, Points places, const Done<std::vector<bool>>& done);

 private:
  // At the places that are still unseen, from these threats.
  void LookFrom(const QueryContext& context, std::vector<uint32_t> threats,
                const std::function<void(absl::Status)>& done);
  void Credit(const MatrixAnswer& matrix);
  std::vector<uint32_t> Favourites() const;

  const ThreatOptions options_;
  const Points observers_;
  std::vector<size_t> credits_;  // for what each was the first to see, in the last look

  Points places_;
  std::vector<bool> seen_;
  std::vector<uint32_t> threats_;
  std::vector<uint32_t> unseen_;
  Points from_;
  std::vector<const std::string*> from_ways_;
  Points to_;
};

}  // namespace ridgeline
