// The two sets of points of a matrix, placed once for all their pairs.
#pragma once

#include <optional>
#include <vector>

#include "cpu_exact/placement.h"
#include "cull/sight/horizons.h"
#include "cull/sight/matrix_batch.h"
#include "engine/sight/matrix.h"

namespace ridgeline {

// Such a matrix is culled with absolute heights.
inline bool NamesWays(const MatrixQuery& query) {
  return !query.observers.way_ids.empty() || !query.targets.way_ids.empty();
}

struct MatrixPoints {
  // The observers or the targets.
  struct Set {
    explicit Set(const PointColumns& columns) : given(columns), placed(columns.size()) {
      working.Assign(columns.size(), 0);
    }
    std::vector<PointStatus> Statuses() const;

    PointColumns given;
    Points working;
    std::vector<PlacedPoint> placed;
    std::optional<Horizons> horizons;  // on both sets, or neither
  };

  explicit MatrixPoints(const MatrixQuery& query);

  // Points [begin, end) of the observers followed by the targets.
  void Place(const World& world, const MatrixQuery& query, size_t begin, size_t end);

  Set observers;
  Set targets;
  std::vector<Lookout> lookouts;     // if the query has views
  std::optional<SightMatrix> whole;  // if a culler is to be given the points, and not lines
};

}  // namespace ridgeline
