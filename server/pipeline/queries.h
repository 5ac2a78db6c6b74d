// The questions that the engine answers. A query only views its columns, which must stay valid
// until it is done.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "terrain/positions.h"
#include "terrain/sight.h"

namespace ridgeline {

// Called exactly once, on any thread, perhaps before the call that takes it returns.
template <typename Answer>
using Done = std::function<void(absl::StatusOr<Answer>)>;

template <typename Answer>
void Deliver(const Done<Answer>& done, const absl::Status& status, Answer& answer) {
  done(status.ok() ? absl::StatusOr<Answer>(std::move(answer)) : status);
}

// Blocks until `start` has called the Done that it is given. Not for the pipeline's own threads.
template <typename Answer, typename Start>
absl::StatusOr<Answer> Await(Start start) {
  const auto promise = std::make_shared<std::promise<absl::StatusOr<Answer>>>();
  auto future = promise->get_future();
  start([promise](absl::StatusOr<Answer> answer) { promise->set_value(std::move(answer)); });
  return future.get();
}

struct ElevationAnswer;
struct SightAnswer;
struct MatrixAnswer;

struct ElevationQuery {
  using Answer = ElevationAnswer;

  PointColumns points;
  Frame frame;
  bool want_normals = false;
};

// Values are NaN where the status is not kOk.
struct ElevationAnswer {
  std::vector<PointStatus> statuses;
  std::vector<double> elevations_m;
  Points normals;  // empty unless asked for
};

struct SightQuery {
  using Answer = SightAnswer;

  PointColumns from;
  PointColumns to;
  Frame frame;
  Curvature curvature;
  bool want_hits = false;
};

struct SightAnswer {
  std::vector<SightStatus> statuses;
  // Empty unless asked for, and NaN where the line is not blocked.
  Points hits;
  std::vector<double> hit_distances_m;
};

struct MatrixQuery {
  using Answer = MatrixAnswer;

  PointColumns observers;
  PointColumns targets;
  Frame frame;
  Curvature curvature;
  double max_range_m = HUGE_VAL;
  bool want_no_data = false;
};

// A row of bits for each observer, padded to whole bytes; a byte's first target is its lowest bit.
struct MatrixAnswer {
  std::vector<PointStatus> observer_statuses;
  std::vector<PointStatus> target_statuses;
  size_t row_bytes = 0;
  std::vector<uint8_t> visible;
  std::vector<uint8_t> no_data;  // empty unless asked for

  bool Has(const std::vector<uint8_t>& bits, size_t observer, size_t target) const {
    return (bits[observer * row_bytes + target / 8] >> (target % 8) & 1) != 0;
  }
};

}  // namespace ridgeline
