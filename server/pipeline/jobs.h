// Starts each kind of query on a pipeline. `world` must outlive the query.
#pragma once

#include "server/pipeline/job.h"
#include "server/pipeline/pipeline.h"
#include "server/pipeline/queries.h"
#include "terrain/world.h"

namespace ridgeline {

void Start(Pipeline& pipeline, const World& world, const ElevationQuery& query,
           const CallControl& control, Done<ElevationAnswer> done);
void Start(Pipeline& pipeline, const World& world, const SightQuery& query,
           const CallControl& control, Done<SightAnswer> done);
void Start(Pipeline& pipeline, const World& world, const MatrixQuery& query,
           const CallControl& control, Done<MatrixAnswer> done);

}  // namespace ridgeline
