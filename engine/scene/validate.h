// Checks what is asked of a scene, and puts it in the working frame.
#pragma once

#include "absl/status/status.h"
#include "engine/query.h"
#include "engine/scene/scene.h"

namespace ridgeline::scene {

// Under what dead reckoning could overflow with.
absl::Status CheckNumbers(const char* field, const Vector3& numbers);
absl::Status CheckTime(const char* field, double seconds);
absl::Status CheckChangeCounts(size_t entities, size_t motions, size_t questions,
                               const Limits& limits);
absl::Status CheckSensorCount(size_t sensors);
absl::Status CheckEditCounts(size_t puts, size_t moves, const Limits& limits);

// These take the scene's frame, bound to the context's world.

// `now_s` is for motions that have no time.
absl::Status Validate(const QueryContext& context, const Frame& frame, double now_s,
                      Change& change);
absl::Status Validate(const QueryContext& context, const Frame& frame, WorldEdit& edit);

}  // namespace ridgeline::scene
