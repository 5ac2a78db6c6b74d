// CostRoutes, and each request of StreamRouteCosts.
#include "server/rpc/answer.h"
#include "server/rpc/reply_fields.h"
#include "server/rpc/request_fields.h"
#include "server/rpc/route_fields.h"

namespace ridgeline {
namespace {

absl::StatusOr<CostQuery> ToQuery(const v1::CostRoutesRequest& request) {
  CostQuery query{.routes = View(request.routes()),
                  .want_times = request.want_times(),
                  .pose_step_s = IfGiven(request.has_pose_step_s(), request.pose_step_s())};
  ASSIGN_OR_RETURN(query.frame, ToFrame(request.frame()));
  ASSIGN_OR_RETURN(query.options, ToOptions(request.options()));
  ASSIGN_OR_RETURN(const ClassMask chosen, ToMask(request.crossing_classes(), "crossing_classes"));
  if (request.want_crossings()) query.crossed = chosen == 0 ? kAllClasses : chosen;
  return query;
}

size_t Write(const World& world, const CostAnswer& answer, v1::CostRoutesResponse& response) {
  for (const RouteCost& route : answer.routes) AddCost(world, route, *response.mutable_costs());
  WriteColumn(answer.times_s, response.mutable_times_s());
  if (const RoutePoses& poses = answer.poses; !poses.counts.empty()) {
    WriteColumn(poses.counts, response.mutable_poses()->mutable_counts());
    WriteColumn(poses.times_s, response.mutable_poses()->mutable_times_s());
    WritePoses(poses.positions.view(), poses.attitudes, poses.way_ids,
               response.mutable_poses()->mutable_poses());
  }
  if (answer.crossing_counts.empty()) return answer.routes.size();
  v1::Crossings& crossings = *response.mutable_crossings();
  WriteColumn(answer.crossing_counts, crossings.mutable_counts());
  for (const Crossing& crossing : answer.crossings) {
    AddId(world, crossing.feature, crossings.mutable_classes(), crossings.mutable_feature_ids());
    crossings.add_entries_m(crossing.entry_m);
    crossings.add_exits_m(crossing.exit_m);
  }
  return answer.routes.size();
}

}  // namespace

void Handle(const v1::CostRoutesRequest& request, v1::CostRoutesResponse& response,
            const Call& call, const Respond& respond) {
  Answer(ToQuery(request), Write, response, call, respond);
}

}  // namespace ridgeline
