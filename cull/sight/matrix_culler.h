// The CPU culls a matrix by making a line of each pair.
#pragma once

#include "absl/functional/function_ref.h"
#include "cull/sight/matrix_batch.h"
#include "cull/sight/sight_batch.h"

namespace ridgeline {

// Takes up the pairs that are undecided.
void CullMatrices(const World& world, MatrixBatch& batch,
                  absl::FunctionRef<void(SightBatch&)> cull_lines);

}  // namespace ridgeline
