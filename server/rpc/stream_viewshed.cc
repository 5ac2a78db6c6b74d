#include "server/rpc/answer.h"
#include "server/rpc/reply_fields.h"
#include "server/rpc/request_fields.h"

namespace ridgeline {
namespace {

absl::StatusOr<ViewshedQuery> ToQuery(const v1::StreamViewshedRequest& request) {
  const PointColumns observer = View(request.observer());
  RETURN_IF_ERROR(CheckColumns(observer, "observer"));
  RETURN_IF_ERROR(Check(observer.size() == 1, "the number of observers", observer.size(), "1"));
  return WithFrameAndOptions(
      ViewshedQuery{.observer = observer[0],
                    .target_height_m = request.target_height_m(),
                    .radius_m = IfGiven(request.has_radius_m(), request.radius_m()),
                    .cell_size_m = IfGiven(request.has_cell_size_m(), request.cell_size_m()),
                    .want_relief = request.want_relief(),
                    .way_id = std::string(observer.WayOf(0))},
      request);
}

template <typename Enum>
void WriteBytes(const std::vector<Enum>& values, std::string* bytes) {
  bytes->resize(values.size());
  std::ranges::transform(values, bytes->begin(),
                         [](Enum value) { return static_cast<char>(ToWire(value)); });
}

size_t Write(const World& /*world*/, const ViewshedTile& tile,
             v1::StreamViewshedResponse& response) {
  response.set_first_column(tile.cells.first_column);
  response.set_first_row(tile.cells.first_row);
  response.set_columns(tile.cells.columns);
  response.set_rows(tile.cells.rows);
  WriteBytes(tile.statuses, response.mutable_statuses());
  WriteColumn(tile.transmittances, response.mutable_transmittances());
  WriteColumn(tile.elevations_m, response.mutable_elevations_m());
  WriteBytes(tile.surfaces, response.mutable_surface_classes());
  return tile.statuses.size();
}

v1::ViewshedGrid DescribeGrid(const ViewshedPlan& plan, const v1::Extent& working) {
  v1::ViewshedGrid grid;
  grid.set_columns(plan.columns);
  grid.set_rows(plan.rows);
  grid.set_cell_x_m(plan.cells.spacing_x_m);
  grid.set_cell_y_m(plan.cells.spacing_y_m);
  grid.set_first_x_m(plan.cells.west_m);
  grid.set_first_y_m(plan.cells.north_m);
  grid.set_observer_x_m(plan.query.observer.x);
  grid.set_observer_y_m(plan.query.observer.y);
  grid.set_crs_wkt(working.crs_wkt());
  grid.set_epsg(working.epsg());
  return grid;
}

}  // namespace

void Plan(const v1::StreamViewshedRequest& request, const Call& call,
          const Done<ViewshedPlan>& done) {
  const absl::StatusOr<ViewshedQuery> query = ToQuery(request);
  if (!query.ok()) return done(query.status());
  call.engine().Start(call.world, *query, call, done);
}

void Handle(const ViewshedTileQuery& query, v1::StreamViewshedResponse& response, const Call& call,
            const Respond& respond) {
  if (query.tile == 0)
    *response.mutable_grid() = DescribeGrid(query.plan, call.terrain->info.working_extent());
  Answer<ViewshedTileQuery>(query, Write, response, call, respond);
}

}  // namespace ridgeline
