#include "engine/query.h"

#include "engine/scheduler/pipeline.h"

namespace ridgeline {

const Limits& QueryContext::limits() const { return pipeline.limits(); }

Reservation QueryContext::Reserve(MemoryUse use) const {
  return {pipeline.memory(), control.client, use};
}

}  // namespace ridgeline
