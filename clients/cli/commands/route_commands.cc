// `cost` and `route`, which read the same tables and write the same figures and files.
#include <algorithm>
#include <chrono>

#include "clients/cli/commands.h"
#include "clients/cli/failure.h"
#include "clients/cli/input/route_table.h"
#include "clients/cli/input/travel_input.h"
#include "clients/cli/outcomes.h"
#include "clients/cli/points.h"
#include "clients/cli/render/output_file.h"
#include "clients/cli/render/pose_file.h"
#include "clients/cli/render/route_atlas.h"
#include "clients/cli/tables/csv_writer.h"
#include "clients/cli/tables/wkt.h"
#include "clients/cli/words.h"

namespace ridgeline::cli {
namespace {

// A route's points are printed to a micrometre, so that costing them again gives its own figure.
constexpr int kFinerDecimals = 2;
constexpr size_t kMaxRoutesInACall = 1'024;

void CheckOutputs(const Arguments& arguments) {
  std::vector<std::string> inputs = arguments.route_files.areas;
  inputs.push_back(arguments.file);
  CheckOutput(arguments.route_files.geojson, {".geojson", ".json"}, inputs);
  CheckOutput(arguments.route_files.picture, {".png"});
  CheckOutput(arguments.route_files.poses, {".csv"});
  std::error_code unknown;
  if (std::filesystem::equivalent(arguments.route_files.poses, arguments.file, unknown))
    throw Failure("--poses would overwrite ", arguments.file);
}

// It continues "its goal".
const char* Explain(v1::Cause cause, v1::PlanMode mode) {
  if (cause == v1::CAUSE_OBSTACLE && mode == v1::PLAN_MODE_NETWORK)
    return "is beyond a gate, a ford or another obstacle that stops the mover";
  switch (cause) {
    case v1::CAUSE_OBSTACLE:
      return "is in, or shut in by, an obstacle";
    case v1::CAUSE_TOO_STEEP:
      return "is shut in by slopes that are too steep";
    case v1::CAUSE_SURFACE:
      return "is on, or shut in by, a surface that the mover cannot cross";
    case v1::CAUSE_AVOIDED_AREA:
      return "is in, or shut in by, an area to avoid";
    case v1::CAUSE_CLOSED_WAY:
      return "is beyond a way that is closed to the mover or too small";
    case v1::CAUSE_ONE_WAY:
      return "is beyond a one-way street that runs the other way";
    case v1::CAUSE_BANNED_TURN:
      return "is beyond a banned turn";
    case v1::CAUSE_CEILING:
      return "is above, or shut in under, the ceiling";
    case v1::CAUSE_VOID:
      return "is shut in by unknown ground";
    case v1::CAUSE_NO_WAY_NEAR:
      return "is further than --max-snap from any way that it can use";
    case v1::CAUSE_UPPER_FLOOR:
      return "is on a roof or an upper floor, with no way down that the mover can take; a mesh's "
             "doors stay shut unless the server skips them";
    case v1::CAUSE_OFF_WAY:
      return "is not on the way that it names";
    case v1::CAUSE_DISCONNECTED:
      return "is on ways that join no others";
    default:
      return "cannot be reached";
  }
}

class RouteCommand {
 public:
  RouteCommand(const Arguments& arguments, bool plans)
      : arguments_(arguments), table_(arguments, plans), client_(Connect(arguments)) {
    atlas_.frame = table_.frame();
    atlas_.options = ReadTravelOptions(client_, arguments, table_.frame());
    if (arguments.route_files.poses.empty()) return;
    v1::CostRoutesRequest request;
    Prepare(request);
    request.set_pose_step_s(arguments.route_files.pose_step_s);
    // A plan's heights are never above the ground.
    if (plans) *request.mutable_frame() = ReplyFrame(atlas_.frame);
    poses_.emplace(arguments.route_files.poses, client_, std::move(request));
  }

  void Cost() {
    auto request = arguments_.costs;
    Prepare(request);
    if (request.want_crossings()) {
      output_.Field(table_.has_ids() ? "id" : "row")
          .Field("status,feature_id,feature_class,entry_m,exit_m");
    } else {
      WriteCostHeader();
    }
    output_.EndRow();
    while (table_.ReadRows(arguments_.client.max_items_per_message / 2, *request.mutable_routes(),
                           ids_)) {
      const v1::CostRoutesResponse reply = Require(client_.CostRoutes(request));
      WritePoses(request.routes());
      for (int row = 0, first = 0; row < reply.costs().statuses_size(); ++row, ++rows_) {
        outcomes_.Add(Word(reply.costs().statuses(row)));
        request.want_crossings() ? WriteCrossings(reply, row, first)
                                 : WriteCost(reply.costs(), row).EndRow();
      }
      output_.Flush();
      if (has_files()) Keep(request.routes(), AsReplied(request.routes()), reply.costs());
    }
    Finish();
  }

  // Calls grow while they are quick, since routes that are planned together share their work.
  void Route() {
    auto request = arguments_.plans;
    Prepare(request);
    const bool has_penalties =
        has_threats() ||
        std::ranges::any_of(atlas_.options.avoid(), &v1::AvoidedArea::has_penalty_s_per_m);
    if (has_penalties && request.mode() == v1::PLAN_MODE_MIN_LINK) {
      Warn(
          "min-link puts few legs first, so threats and penalties only choose among routes with as "
          "few");
    }
    WriteCostHeader();
    output_.Field("legs,cell_size_m,snap_m,nodes,crs,heights,ways,wkt,end,times_s").EndRow();
    for (size_t most = 2; table_.ReadRows(most, *request.mutable_waypoints(), ids_);) {
      request.mutable_waypoints()->clear_way_ids();
      const auto start = std::chrono::steady_clock::now();
      PlanRows(request);
      const bool was_quick =
          std::chrono::steady_clock::now() - start < arguments_.client.timeout / 30;
      most = std::clamp<size_t>(was_quick ? 2 * most : most / 2, 2, kMaxRoutesInACall);
    }
    Finish();
  }

 private:
  bool has_files() const {
    return !(arguments_.route_files.geojson + arguments_.route_files.picture).empty();
  }
  bool has_threats() const { return atlas_.options.threats().observers().x_size() > 0; }

  template <typename Request>
  void Prepare(Request& request) const {
    *request.mutable_frame() = atlas_.frame;
    *request.mutable_options() = atlas_.options;
  }

  // The time allowed is for each route, so routes that run out of it together are tried apart.
  void PlanRows(const v1::PlanRoutesRequest& request) {
    absl::StatusOr<v1::PlanRoutesResponse> reply = client_.PlanRoutes(request);
    if (absl::IsDeadlineExceeded(reply.status()) && ids_.size() > 1) return PlanApart(request);
    if (absl::IsDeadlineExceeded(reply.status())) {
      // With no nodes to spend, the server answers at once with a budget_exhausted row to print.
      // If even that fails, the fault is with the server and not the route.
      v1::PlanRoutesRequest starved = request;
      starved.set_max_nodes(0);
      const std::string request_id = RequestIdOf(reply.status());
      reply = client_.PlanRoutes(starved);
      if (reply.ok())
        Warn("route ", table_.has_ids() ? ids_[0] : absl::StrCat(rows_),
             " ran out of time; try a longer --timeout or a larger --cell-size (request ",
             request_id, ")");
    }
    Require(reply.status());
    WritePlans(request.waypoints(), *reply);
    WritePoses(reply->routes());
    rows_ += ids_.size();
    if (has_files()) Keep(request.waypoints(), reply->routes(), reply->costs());
  }

  void PlanApart(const v1::PlanRoutesRequest& request) {
    const std::vector<std::string> ids = ids_;
    v1::PlanRoutesRequest one = request;
    size_t row = 0;
    for (const RouteRange& range : RangesOf(request.waypoints())) {
      *one.mutable_waypoints() = RouteAt(request.waypoints(), range);
      ids_ = {ids[row++]};
      PlanRows(one);
    }
  }

  void WritePoses(const v1::Routes& routes) {
    if (!poses_.has_value()) return;
    std::vector<std::string> ids = ids_;
    for (size_t i = 0; i < ids.size() && !table_.has_ids(); ++i) ids[i] = absl::StrCat(rows_ + i);
    poses_->Add(routes, ids);
  }

  void WriteCostHeader() {
    if (table_.has_ids()) output_.Field("id");
    output_.Field("status,length_m,ascent_m,descent_m,time_s,max_grade,penalty_s");
    if (has_threats()) output_.Field("exposed_m,exposed_s");
    output_.Field("cause,stop_distance_m,stop_x,stop_y,stop_z,feature_id,feature_class");
  }

  CsvWriter& WriteCost(const v1::RouteCosts& costs, int row) {
    if (table_.has_ids()) output_.Text(ids_.at(row));
    output_.Field(Word(costs.statuses(row)));
    for (const auto* column : {&costs.lengths_m(), &costs.ascents_m(), &costs.descents_m(),
                               &costs.times_s(), &costs.max_grades(), &costs.penalties_s()}) {
      output_.Number(column->at(row), kMetreDecimals);
    }
    if (has_threats())
      output_.Number(costs.exposed_m(row), kMetreDecimals)
          .Number(costs.exposed_s(row), kMetreDecimals);
    const v1::Obstructions& stops = costs.obstructions();
    output_.Field(Word(stops.causes(row))).Number(stops.distances_m(row), kMetreDecimals);
    WritePosition(stops.points(), row, output_);
    return output_.Text(stops.feature_ids(row)).Field(Word(stops.classes(row)));
  }

  // A route that crosses nothing still gets a row, for its status.
  void WriteCrossings(const v1::CostRoutesResponse& reply, int row, int& next) {
    const v1::Crossings& crossings = reply.crossings();
    const auto begin_row = [&]() -> CsvWriter& {
      return output_.Text(table_.has_ids() ? ids_.at(row) : absl::StrCat(rows_))
          .Field(Word(reply.costs().statuses(row)));
    };
    if (crossings.counts(row) == 0) begin_row().Field(",,,").EndRow();
    for (const int end = next + static_cast<int>(crossings.counts(row)); next < end; ++next) {
      begin_row().Text(crossings.feature_ids(next)).Field(Word(crossings.classes(next)));
      output_.Number(crossings.entries_m(next), kMetreDecimals)
          .Number(crossings.exits_m(next), kMetreDecimals)
          .EndRow();
    }
  }

  std::string Wkt(const v1::Points& points, const RouteRange& range) const {
    if (range.points == 0) return "";
    const bool with_z = NeedsHeights(arguments_, atlas_.frame);
    std::string text = with_z ? "LINESTRING Z (" : "LINESTRING (";
    for (int i = range.first_point; i < range.first_point + range.points; ++i) {
      absl::StrAppend(&text, i > range.first_point ? "," : "",
                      WktCoordinates(points, i, with_z, kFinerDecimals));
    }
    return text + ")";
  }

  // Which waypoint a route fails at, if any. The first few are also explained.
  std::string NoteFailedEnd(const v1::RouteCosts& costs, int row, uint32_t waypoints) {
    constexpr int kMaxExplained = 3;
    const v1::Obstructions& stops = costs.obstructions();
    if (costs.statuses(row) != v1::ROUTE_STATUS_NO_ROUTE ||
        stops.causes(row) == v1::CAUSE_UNSPECIFIED) {
      return "";
    }
    const uint32_t waypoint = stops.legs(row);
    std::string end = waypoint == 0 ? "start" : absl::StrCat("via ", waypoint);
    if (waypoint + 1 == waypoints) end = "goal";
    if (++explained_ > kMaxExplained) return end;
    const std::string& id = stops.feature_ids(row);
    Warn("route ", table_.has_ids() ? ids_[row] : absl::StrCat(rows_ + row), ": its ", end, " ",
         Explain(stops.causes(row), arguments_.plans.mode()),
         id.empty() ? "" : absl::StrCat(" (", std::string(Word(stops.classes(row))), " ", id, ")"));
    return end;
  }

  void WritePlans(const v1::Routes& asked, const v1::PlanRoutesResponse& reply) {
    const v1::Routes& routes = reply.routes();
    const v1::Frame& frame = atlas_.frame;
    // With heights as they were given, so that `cost` can read them with the same flags.
    const v1::Points points = Flies(arguments_)
                                  ? Convert(client_, routes.points(), ReplyFrame(frame), frame)
                                  : routes.points();
    int row = 0;
    for (const RouteRange& range : RangesOf(routes)) {
      const int legs = std::max(range.points - 1, 0);
      const auto ways = routes.way_ids().begin() + range.first_leg;
      outcomes_.Add(Word(reply.costs().statuses(row)));
      WriteCost(reply.costs(), row)
          .Number(legs > 0 ? legs : NAN, 0)
          .Number(reply.cell_sizes_m(row), kMetreDecimals);
      output_.Number(reply.snap_distances_m(row), kMetreDecimals)
          .Field(absl::StrCat(reply.nodes(row)));
      output_.Field(frame.has_epsg()  ? absl::StrCat("EPSG:", frame.epsg())
                    : frame.working() ? "working"
                                      : "");
      output_.Field(Word(frame.heights()));
      output_.Text(JoinWays({ways, ways + legs})).Text(Wkt(points, range));
      output_.Field(NoteFailedEnd(reply.costs(), row, asked.point_counts(row)));
      std::string times;
      for (int i = range.first_point;
           i < range.first_point + range.points && !std::isnan(routes.times_s(i)); ++i)
        absl::StrAppend(&times, times.empty() ? "" : " ",
                        AsDecimal(routes.times_s(i), kMetreDecimals));
      output_.Field(times).EndRow();
      ++row;
    }
    output_.Flush();
  }

  v1::Routes AsReplied(v1::Routes routes) const {
    v1::Frame frame = atlas_.frame;
    if (!Flies(arguments_)) frame.set_heights(v1::HEIGHT_REFERENCE_AGL);
    *routes.mutable_points() = Convert(client_, routes.points(), frame, ReplyFrame(atlas_.frame));
    return routes;
  }

  void Keep(const v1::Routes& asked, const v1::Routes& routes, const v1::RouteCosts& costs) {
    atlas_.asked.MergeFrom(asked);
    atlas_.routes.MergeFrom(routes);
    atlas_.costs.MergeFrom(costs);
    if (table_.has_ids()) atlas_.ids.insert(atlas_.ids.end(), ids_.begin(), ids_.end());
  }

  void Finish() {
    FinishTable(arguments_, client_, table_, output_, outcomes_, "routes");
    const RouteFiles& files = arguments_.route_files;
    if (!files.geojson.empty()) WriteGeoJson(client_, atlas_, files.geojson);
    if (!files.picture.empty()) WritePicture(client_, atlas_, files.picture);
  }

  const Arguments& arguments_;
  RouteTable table_;
  const Client client_;
  RouteAtlas atlas_;
  std::vector<std::string> ids_;  // of the rows in hand
  size_t rows_ = 0;
  int64_t explained_ = 0;
  CsvWriter output_;
  std::optional<PoseFile> poses_;
  Outcomes outcomes_;
};

}  // namespace

void RunCost(const Arguments& arguments) {
  CheckOutputs(arguments);
  RouteCommand(arguments, /*plans=*/false).Cost();
}

void RunRoute(const Arguments& arguments) {
  CheckOutputs(arguments);
  RouteCommand(arguments, /*plans=*/true).Route();
}

}  // namespace ridgeline::cli
