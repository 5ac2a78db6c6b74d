#include "cpu_exact/collision/piece_search.h"

#include <algorithm>
#include <cmath>

#include "terrain/ground/ground.h"

namespace ridgeline {

PieceSearch::PieceSearch(const MovingHull& searcher, const Vector3& searcher_origin,
                         WorkBudget& budget)
    : body(searcher), origin(searcher_origin), budget_(budget), end_(&body.At(1, end_room_)) {
  // Every body is symmetrical about its centre.
  Aabb arms;
  for (const Vector3& corner : body.start.corners) arms.Extend(corner - body.centre);
  if (body.turns()) {
    for (const Vector3& corner : end_->corners) arms.Extend(corner - body.centre - body.step);
  }
  const double round_m = body.start.rounding_m;
  const double wide_m = round_m + body.start.disc_m;
  half_ = arms.high + Vector3{wide_m + StrayM({1, 0, 0}), wide_m + StrayM({0, 1, 0}),
                              round_m + StrayM({0, 0, 1})};
}

Aabb PieceSearch::Bounds() const {
  const Vector3 reach = half_ + MarginM() * Vector3{1, 1, 1};
  const Aabb path = AabbOf({{body.centre, body.centre + body.step}});
  return {path.low - reach, path.high + reach};
}

double PieceSearch::EntryInto(const Aabb& box) const {
  if (!GoesOn(8)) return HUGE_VAL;
  const Vector3 low = box.low - half_ - body.centre;
  const Vector3 high = box.high + half_ - body.centre;
  const double margin_m = MarginM();
  Interval during{0, until};
  double squared_m = 0;
  for (const auto axis : {&Vector3::x, &Vector3::y, &Vector3::z}) {
    const double step_m = body.step.*axis;
    during = during.Within(WhereBetween(0, step_m, low.*axis - margin_m, high.*axis + margin_m));
    const double apart_m =
        std::max({low.*axis - std::max(step_m, 0.0), std::min(step_m, 0.0) - high.*axis, 0.0});
    squared_m += apart_m * apart_m;
  }
  return during.empty() || squared_m > margin_m * margin_m ? HUGE_VAL : during.begin;
}

}  // namespace ridgeline
