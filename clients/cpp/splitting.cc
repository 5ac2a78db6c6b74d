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

}  // namespace ridgeline
