#include "engine/sight/matrix_points.h"

#include <algorithm>

namespace ridgeline {
namespace {

void PlaceSome(const World& world, const MatrixQuery& query, size_t begin, size_t end,
               MatrixPoints::Set& set, MatrixEnd* ends) {
  set.working.Write(begin, query.frame.ToWorking(set.given.Slice(begin, end)));
  for (size_t i = begin; i < end; ++i) {
    const PlacedPoint& placed = set.placed[i] =
        Place(world, set.working.view()[i], query.frame.above_ground(), set.given.WayOf(i));
    if (NamesWays(query)) set.working.Set(i, placed.ForCulling());
    if (ends != nullptr) ends[i] = MatrixEnd::For(world, placed.ForCulling());
    if (set.horizons.has_value() && placed.status == PointStatus::kOk && !placed.is_covered())
      set.horizons->Set(i, placed.point);
  }
}

void AimLookouts(const MatrixQuery& query, size_t begin, size_t end, MatrixPoints& sets) {
  if (query.views.empty() || begin == end) return;
  const std::vector<double> norths = query.frame.NorthBearings(Points(
      PointColumns{sets.observers.working.x, sets.observers.working.y, {}}.Slice(begin, end)));
  for (size_t i = begin; i < end; ++i)
    sets.lookouts[i] = {query.views[query.views.size() == 1 ? 0 : i],
                        {std::isfinite(norths[i - begin]) ? norths[i - begin] : 0}};
}

}  // namespace

std::vector<PointStatus> MatrixPoints::Set::Statuses() const {
  std::vector<PointStatus> statuses(placed.size());
  std::ranges::transform(placed, statuses.begin(), &PlacedPoint::status);
  return statuses;
}

MatrixPoints::MatrixPoints(const MatrixQuery& query)
    : observers(query.observers), targets(query.targets) {
  if (!query.views.empty()) lookouts.assign(query.observers.size(), {{}, {}});
}

void MatrixPoints::Place(const World& world, const MatrixQuery& query, size_t begin, size_t end) {
  const size_t split = query.observers.size();
  PlaceSome(world, query, std::min(begin, split), std::min(end, split), observers,
            whole.has_value() ? whole->observers.data() : nullptr);
  PlaceSome(world, query, std::max(begin, split) - split, std::max(end, split) - split, targets,
            whole.has_value() ? whole->targets.data() : nullptr);
  AimLookouts(query, std::min(begin, split), std::min(end, split), *this);
}

}  // namespace ridgeline
