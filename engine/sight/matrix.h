// A MatrixQuery asks which of some observers see which of some targets.
#pragma once

#include <bit>
#include <vector>

#include "engine/query.h"
#include "geometry/field_of_view.h"
#include "terrain/sight_options.h"

namespace ridgeline {

struct MatrixAnswer;

struct MatrixQuery {
  using Answer = MatrixAnswer;

  PointColumns observers;
  PointColumns targets;
  Frame frame;
  Curvature curvature;
  double max_range_m = HUGE_VAL;
  bool want_no_data = false;
  bool want_details = false;
  SightOptions options;
  // None, one for all observers or one for each, aimed from the frame's north and the horizon.
  std::vector<FieldOfView> views;
};

// A row of bits for each observer, padded to whole bytes; a byte's first target is its lowest bit.
struct MatrixAnswer {
  // Calls `visit(observer, target)`, row by row.
  template <typename Visit>
  void ForEachVisible(Visit visit) const {
    for (size_t row = 0; row < observer_statuses.size(); ++row) {
      for (size_t byte = 0; byte < row_bytes; ++byte) {
        for (unsigned bits = visible[row * row_bytes + byte]; bits != 0; bits &= bits - 1)
          visit(row, 8 * byte + std::countr_zero(bits));
      }
    }
  }
  std::vector<PointStatus> observer_statuses;
  std::vector<PointStatus> target_statuses;
  size_t row_bytes = 0;
  std::vector<uint8_t> visible;
  std::vector<uint8_t> no_data;  // empty unless asked for
  // With details, for every pair in turn.
  std::vector<SightStatus> statuses;
  std::vector<uint32_t> hit_features;
  std::vector<double> transmittances;

  bool Has(const std::vector<uint8_t>& bits, size_t observer, size_t target) const {
    return (bits[observer * row_bytes + target / 8] >> (target % 8) & 1) != 0;
  }
};

absl::Status Validate(const QueryContext& context, MatrixQuery& query);
void Run(const QueryContext& context, const MatrixQuery& query, Done<MatrixAnswer> done);

}  // namespace ridgeline
