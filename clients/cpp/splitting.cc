#include "clients/cpp/splitting.h"

namespace ridgeline {
namespace {

template <typename Request>
absl::Status SplitRoutes(const Request& request, const v1::Routes& whole,
                         v1::Routes* (Request::*routes_of)(), int most,
                         const TakePart<Request>& take) {
  const int points = whole.points().x_size();
  if (points <= most && whole.point_counts_size() <= most) return take(request);
  if (absl::Status fit = CheckColumns(whole.points(), points, /*needs_z=*/false); !fit.ok())
    return fit;
  const bool are_segments = whole.point_counts().empty();
  const int routes = are_segments ? points / 2 : whole.point_counts_size();
  const auto count_of = [&](int route) -> int64_t {
    return are_segments ? 2 : whole.point_counts(route);
  };
  int64_t all_points = 0;
  int64_t all_legs = 0;
  for (int route = 0; route < routes; ++route) {
    all_points += count_of(route);
    all_legs += std::max<int64_t>(count_of(route) - 1, 0);
  }
  if (all_points != points || (!whole.way_ids().empty() && all_legs != whole.way_ids_size())) {
    return absl::InvalidArgumentError(absl::StrCat("the routes need ", all_points, " points and ",
                                                   all_legs, " way_ids or none, and have ", points,
                                                   " and ", whole.way_ids_size()));
  }

  Request part = request;
  v1::Routes& own = *(part.*routes_of)();
  for (int route = 0, point = 0, leg = 0; route < routes;) {
    own.Clear();
    int count = 0;
    do {
      const auto size = static_cast<int>(count_of(route++));
      own.add_point_counts(size);
      count += size;
      for (int i = 1; i < size && !whole.way_ids().empty(); ++i)
        own.add_way_ids(whole.way_ids(leg++));
    } while (route < routes && count + count_of(route) <= most && own.point_counts_size() < most);
    CopySlice(whole.points(), point, count, *own.mutable_points());
    point += count;
    if (absl::Status taken = take(part); !taken.ok()) return taken;
  }
  return absl::OkStatus();
}

// Calls `visit(column, slice)` for each column of the one, with the same column of the other.
template <typename Visit>
void ForEachColumn(const v1::Entities& whole, v1::Entities& part, Visit visit) {
  visit(whole.ids(), *part.mutable_ids());
  visit(whole.shapes(), *part.mutable_shapes());
  visit(whole.radii_m(), *part.mutable_radii_m());
  visit(whole.lengths_m(), *part.mutable_lengths_m());
  visit(whole.widths_m(), *part.mutable_widths_m());
  visit(whole.heights_m(), *part.mutable_heights_m());
  visit(whole.layers(), *part.mutable_layers());
  visit(whole.masks(), *part.mutable_masks());
  for (const auto& [poses, own] :
       {std::pair(&whole.start(), part.mutable_start()), {&whole.end(), part.mutable_end()}}) {
    visit(poses->positions().x(), *own->mutable_positions()->mutable_x());
    visit(poses->positions().y(), *own->mutable_positions()->mutable_y());
    visit(poses->positions().z(), *own->mutable_positions()->mutable_z());
    visit(poses->positions().way_ids(), *own->mutable_positions()->mutable_way_ids());
    visit(poses->headings_deg(), *own->mutable_headings_deg());
    visit(poses->pitches_deg(), *own->mutable_pitches_deg());
    visit(poses->rolls_deg(), *own->mutable_rolls_deg());
  }
}

}  // namespace

absl::Status Split(const v1::CheckSightRequest& request, int most,
                   const TakePart<v1::CheckSightRequest>& take) {
  const int lines = request.observers().x_size();
  if (lines <= most) return take(request);
  for (const v1::Points* ends : {&request.observers(), &request.targets()}) {
    if (absl::Status whole = CheckColumns(*ends, lines); !whole.ok()) return whole;
  }
  v1::CheckSightRequest part;
  *part.mutable_frame() = request.frame();
  *part.mutable_options() = request.options();
  part.set_want_hits(request.want_hits());
  for (int first = 0; first < lines; first += most) {
    CopySlice(request.observers(), first, most, *part.mutable_observers());
    CopySlice(request.targets(), first, most, *part.mutable_targets());
    if (absl::Status taken = take(part); !taken.ok()) return taken;
  }
  return absl::OkStatus();
}

absl::Status Split(const v1::CostRoutesRequest& request, int most,
                   const TakePart<v1::CostRoutesRequest>& take) {
  return SplitRoutes(request, request.routes(), &v1::CostRoutesRequest::mutable_routes, most, take);
}

absl::Status Split(const v1::PlanRoutesRequest& request, int most,
                   const TakePart<v1::PlanRoutesRequest>& take) {
  return SplitRoutes(request, request.waypoints(), &v1::PlanRoutesRequest::mutable_waypoints, most,
                     take);
}

absl::Status Split(const v1::DetectCollisionsRequest& request, int most,
                   const TakePart<v1::DetectCollisionsRequest>& take) {
  const int entities = request.entities().start().positions().x_size();
  if (entities <= most) return take(request);
  v1::DetectCollisionsRequest part;
  *part.mutable_frame() = request.frame();
  *part.mutable_options() = request.options();
  absl::Status status;
  ForEachColumn(request.entities(), *part.mutable_entities(), [&](const auto& column, auto&) {
    if (column.empty() || column.size() == entities) return;
    status = absl::InvalidArgumentError(absl::StrCat(
        "a column has ", column.size(), " values, and must have none or one for each of the ",
        entities, " start.positions"));
  });
  for (int first = 0; first < entities && status.ok(); first += most) {
    ForEachColumn(request.entities(), *part.mutable_entities(),
                  [&](const auto& column, auto& slice) { CopySlice(column, first, most, slice); });
    part.set_more(request.more() || first + most < entities);
    status = take(part);
  }
  return status;
}

}  // namespace ridgeline
