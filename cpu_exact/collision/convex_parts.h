// Cuts a polygon, holes and all, into convex parts as a body needs them.
#pragma once

#include "absl/functional/function_ref.h"
#include "cpu_exact/collision/piece_search.h"
#include "geometry/convex_plan.h"
#include "terrain/world.h"

namespace ridgeline {

// Gives the parts that the body may meet. The cuts run along the polygon's own edges, nearest to
// the body first, so a convex polygon stays whole, and the part behind the nearest wall is large.
// Parts end `beyond_m` from the body, if the polygon has not by then.
void ForEachConvexPart(const World& world, const Feature& polygon, const PieceSearch& search,
                       double beyond_m, absl::FunctionRef<void(Path)> take);

}  // namespace ridgeline
