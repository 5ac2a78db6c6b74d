// A SightQuery asks whether each of some observers sees its own target.
#pragma once

#include <vector>

#include "engine/query.h"
#include "terrain/sight_options.h"

namespace ridgeline {

struct SightAnswer;

struct SightQuery {
  using Answer = SightAnswer;

  PointColumns from;
  PointColumns to;
  Frame frame;
  Curvature curvature;
  bool want_hits = false;
  SightOptions options;
};

struct SightAnswer {
  std::vector<SightStatus> statuses;
  // Empty unless asked for, and NaN where the line is not blocked.
  AnswerPoints hits;
  Column<double> hit_distances_m;
  Column<uint32_t> hit_features;
  std::vector<double> transmittances;  // empty unless asked for
};

// For any query of lines, each from one point to another.
absl::Status CheckLines(const PointColumns& from, const PointColumns& to, const Limits& limits);

absl::Status Validate(const QueryContext& context, SightQuery& query);
void Run(const QueryContext& context, const SightQuery& query, Done<SightAnswer> done);

}  // namespace ridgeline
