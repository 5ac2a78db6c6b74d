// An ElevationQuery asks for the height of the ground under each of some points.
#pragma once

#include <string_view>
#include <vector>

#include "engine/query.h"
#include "terrain/sight_options.h"

namespace ridgeline {

struct ElevationAnswer;

struct ElevationQuery {
  using Answer = ElevationAnswer;

  PointColumns points;
  Frame frame;
  bool want_normals = false;
  bool want_surfaces = false;
  bool want_files = false;
};

// Values are NaN where the status is not kOk.
struct ElevationAnswer {
  std::vector<PointStatus> statuses;
  std::vector<double> elevations_m;
  // Empty unless asked for.
  Points normals;
  std::vector<uint32_t> surfaces;
  // The names of the terrain files that gave the heights, which last as long as the world.
  std::vector<std::string_view> files;
};

absl::Status Validate(const QueryContext& context, ElevationQuery& query);
void Run(const QueryContext& context, const ElevationQuery& query, Done<ElevationAnswer> done);

}  // namespace ridgeline
