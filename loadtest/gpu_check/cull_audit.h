// A CullAudit checks a culler's verdicts against the exact tester.
#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/status/statusor.h"
#include "cull/culler.h"
#include "cull/sight/cull_input.h"
#include "terrain/demo/sample_lines.h"
#include "terrain/world.h"

namespace ridgeline {

struct CullAudit {
  size_t lines = 0;
  size_t settled = 0;
  size_t head_starts = 0;  // that were given
  size_t wrong = 0;        // lines whose verdict or head start the exact tester contradicts
};

// Culls the lines as one batch, and tests every verdict exactly.
absl::StatusOr<CullAudit> AuditCuller(Culler& culler, const World& world, const LineColumns& lines);

// Culls every pair of the lines' starts and ends, which have absolute heights, in parts that begin
// and end within rows.
absl::StatusOr<CullAudit> AuditMatrix(Culler& culler, const World& world, const LineColumns& lines);

// The lines, each raised until it is within a few millimetres to a metre of turning from
// blocked to visible. These are the lines on which a margin that is too thin shows.
LineSample GrazingLines(const World& world, LineSample sample, Curvature curvature, uint64_t seed);

}  // namespace ridgeline
