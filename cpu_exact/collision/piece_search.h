// A search of the terrain for the convex pieces that one body may meet. Positions count from the
// body's own origin.
#pragma once

#include "absl/functional/function_ref.h"
#include "cpu_exact/collision/moving_hull.h"
#include "cpu_exact/collision/patience.h"

namespace ridgeline {

// Its first corner is on its top, and its centre is any place that it lies towards.
struct Piece {
  MovingHull still;
  Vector3 up{0, 0, 1};  // the normal of its top
  double lowered_m = 0;
};
using TakePiece = absl::FunctionRef<void(const Piece&)>;

// Whoever takes the pieces may lessen `until` and `within_m` as the search goes.
class PieceSearch {
 public:
  PieceSearch(const MovingHull& searcher, const Vector3& searcher_origin, Patience& patience);

  bool GoesOn(size_t work) const { return until >= 0 && patience_.Lasts(work); }

  // Round all that the body comes within `within_m` of.
  Box Bounds() const;
  // When the box round the body first comes within `within_m` of this one; +∞ if not by `until`.
  double EntryInto(const Box& box) const;
  // Whether the body always stays more than `within_m` in front of a plane.
  bool StaysBefore(const Vector3& normal, const Vector3& on_plane) const {
    const double least_m = std::min(body.start.LeastAlong(normal), end_->LeastAlong(normal));
    return least_m - Dot(normal, on_plane) > body.start.rounding_m + StrayM(normal) + MarginM();
  }
  // No way out of a solid that reaches down from this height is longer than the way up.
  double RiseOverM(double top_m) const { return std::max(top_m - Bounds().low.z, 0.0); }
  // Stands in for −∞ as that solid's bottom.
  double BottomUnder(double top_m) const {
    return std::min(top_m, Bounds().low.z) - RiseOverM(top_m) - 1;
  }
  // How far to lower a top so that the body may sink `sink_m` into it, and no further.
  double DropOf(const Vector3& up) const { return sink_m / up.z; }

  const MovingHull& body;
  const Vector3 origin;
  double until = 1;
  double within_m = 0;
  double sink_m = 0;

 private:
  double MarginM() const { return within_m + 2 * kContactGapM; }
  // How far a corner strays along a direction from moving steadily between its two ends.
  double StrayM(const Vector3& direction) const { return body.MostPullM(direction) / 8; }

  Patience& patience_;
  Hull end_room_;
  const Hull* end_;
  Vector3 half_;
};

}  // namespace ridgeline
