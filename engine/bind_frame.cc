// The parts of a QueryContext that need PROJ.
#include "engine/query.h"
#include "engine/scheduler/pipeline.h"
#include "terrain/frames/coordinate_systems.h"

namespace ridgeline {

bool QueryContext::TryToBind(Frame& frame) const { return frames->TryToBind(frame); }

void QueryContext::BindOnPool(const Frame& frame, Done<Frame> done) const {
  pipeline.Defer(
      0, control,
      [frames = frames, bound = frame, done = std::move(done)](absl::Status status) mutable {
        if (status.ok()) status = frames->Bind(bound);
        Deliver(done, status, bound);
      });
}

}  // namespace ridgeline
