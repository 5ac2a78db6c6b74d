// A RayQuery asks what each of some rays hits first.
#pragma once

#include <span>
#include <vector>

#include "engine/query.h"
#include "terrain/sight_options.h"

namespace ridgeline {

struct RayAnswer;

struct RayQuery {
  using Answer = RayAnswer;

  PointColumns origins;
  std::span<const double> azimuths_deg;
  std::span<const double> elevations_deg;
  std::span<const double> ranges_m;
  Frame frame;
  Curvature curvature;
  SightOptions options;
};

enum class RayStatus : uint8_t {
  kInvalid,
  kOutside,
  kBelowGround,
  kNoData,
  kLeftTerrain,
  kMiss,
  kObscured,
  kHit,
  kOffWay
};

// Values are NaN where there is no hit.
struct RayAnswer {
  std::vector<RayStatus> statuses;
  AnswerPoints hits;
  Column<double> hit_distances_m;
  AnswerPoints normals;
  Column<uint32_t> hit_features;
  std::vector<double> transmittances;  // empty unless asked for
};

absl::Status Validate(const QueryContext& context, RayQuery& query);
void Run(const QueryContext& context, const RayQuery& query, Done<RayAnswer> done);

}  // namespace ridgeline
