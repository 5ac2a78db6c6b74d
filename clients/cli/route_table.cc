#include "clients/cli/route_table.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "clients/cli/failure.h"
#include "clients/cli/query_table.h"
#include "clients/cli/wkt.h"

namespace ridgeline::cli {
namespace {

constexpr int kPointsInABatch = 65'536;

WktShape ShapeOf(const TableReader& table) {
  const std::string& text = table.Text("wkt");
  if (text.empty()) return {};
  absl::StatusOr<WktShape> shape = ReadWkt(text);
  if (!shape.ok()) table.Refuse("wkt", shape.status().message());
  return *std::move(shape);
}

void AddPoints(const TableReader& table, const std::vector<WktPoint>& part, bool needs_heights,
               v1::Points& points) {
  if (needs_heights && std::isnan(part.front().z)) table.Refuse("wkt", "needs a z for each point");
  for (const auto [x, y, z] : part) AddPoint(points, x, y, needs_heights ? z : 0);
}

void ReadAreas(const std::string& path, const Arguments& arguments, v1::TravelOptions& options) {
  TableReader table(path, {"wkt"}, arguments.decimal_mark, /*takes_wkt=*/true);
  while (table.Next()) {
    const WktShape shape = ShapeOf(table);
    if (shape.parts.empty()) table.Refuse("wkt", "has no shape");
    if (shape.has_holes) table.Refuse("wkt", "has a hole, and an area to avoid cannot");
    v1::AvoidedArea like;
    like.set_within_m(table.Number("within_m").value_or(0));
    if (const std::optional<double> penalty = table.Number("penalty_s_per_m"))
      like.set_penalty_s_per_m(*penalty);
    for (std::vector<WktPoint> part : shape.parts) {
      // There and back, a line is a polygon with no inside.
      if (shape.type == WktShape::Type::kLine && part.size() > 2) {
        const std::vector<WktPoint> back(part.rbegin() + 1, part.rend() - 1);
        part.insert(part.end(), back.begin(), back.end());
      }
      v1::AvoidedArea& area = *options.add_avoid() = like;
      AddPoints(table, part, arguments.frame.epsg() == kEarthCentredEpsg, *area.mutable_corners());
    }
  }
}

}  // namespace

bool Flies(const Arguments& arguments) {
  return arguments.travel.mover().profile() == v1::MOVER_PROFILE_FLYING;
}

bool NeedsHeights(const Arguments& arguments) {
  return Flies(arguments) || arguments.frame.epsg() == kEarthCentredEpsg;
}

std::vector<RouteRange> RangesOf(const v1::Routes& routes) {
  std::vector<RouteRange> ranges;
  RouteRange next{};
  for (const uint32_t count : routes.point_counts()) {
    next.points = static_cast<int>(count);
    ranges.push_back(next);
    next.first_point += next.points;
    next.first_leg += std::max(next.points - 1, 0);
  }
  return ranges;
}

RouteTable::RouteTable(const Arguments& arguments)
    : needs_heights_(NeedsHeights(arguments)),
      table_(arguments.file,
             needs_heights_ ? std::vector<std::string>{"x1", "y1", "z1", "x2", "y2", "z2"}
                            : std::vector<std::string>{"x1", "y1", "x2", "y2"},
             arguments.decimal_mark, /*takes_wkt=*/true),
      frame_(FrameOf(table_, arguments)) {
  // What `route` printed for a table of longitudes and latitudes has only this to say so.
  if (!table_.Has("crs") || frame_.crs_case() != v1::Frame::CRS_NOT_SET) return;
  has_row_in_hand_ = table_.Next();
  if (!has_row_in_hand_) return;
  crs_ = table_.Text("crs");
  if (!crs_->empty() && !ReadCrs(*crs_, frame_))
    table_.Refuse("crs", "is neither EPSG:N nor working");
}

bool RouteTable::ReadRows(size_t most, v1::Routes& routes, std::vector<std::string>& ids) {
  routes.Clear();
  ids.clear();
  try {
    const auto has_enough = [&] {
      return ids.size() == most || routes.points().x_size() >= kPointsInABatch ||
             (!ids.empty() && table_.IsWaiting());
    };
    while (failure_ == nullptr && !has_enough() &&
           (std::exchange(has_row_in_hand_, false) || table_.Next())) {
      if (crs_.has_value() && table_.Text("crs") != *crs_)
        table_.Refuse("crs", "differs from the first row's");
      AddRow(routes);
      ids.push_back(has_ids() ? table_.id() : "");
    }
  } catch (const Failure&) {
    failure_ = std::current_exception();
  }
  return !ids.empty();
}

// Adds nothing if it throws.
void RouteTable::AddRow(v1::Routes& routes) const {
  if (!table_.has_wkt()) {
    const std::span<const double> values = table_.values();
    for (size_t i = 0; i < values.size(); i += values.size() / 2) {
      AddPoint(*routes.mutable_points(), values[i], values[i + 1],
               needs_heights_ ? values[i + 2] : 0);
    }
    return routes.add_point_counts(2);
  }
  const WktShape shape = ShapeOf(table_);
  if (shape.type != WktShape::Type::kLine || shape.parts.size() > 1)
    table_.Refuse("wkt", "is not one LINESTRING");
  if (shape.parts.empty()) return routes.add_point_counts(0);
  const size_t legs = shape.parts[0].size() - 1;
  std::vector<std::string> ways = SplitWays(table_.Text("ways"));
  if (ways.size() > 1 && ways.size() != legs) {
    table_.Refuse("ways", absl::StrCat("names ", ways.size(), " ways for ", legs, " legs"));
  }
  AddPoints(table_, shape.parts[0], needs_heights_, *routes.mutable_points());
  routes.add_point_counts(legs + 1);
  ways.resize(legs, ways.empty() ? "" : ways.front());
  for (size_t i = 0; i < legs && table_.Has("ways"); ++i) routes.add_way_ids(ways[i]);
}

void RouteTable::ThrowIfCutShort() const {
  if (failure_ != nullptr) std::rethrow_exception(failure_);
}

v1::TravelOptions ReadTravelOptions(const Client& client, const Arguments& arguments,
                                    const v1::Frame& frame) {
  v1::TravelOptions options = arguments.travel;
  for (const std::string& path : arguments.route_files.areas) ReadAreas(path, arguments, options);
  v1::Threats& threats = *options.mutable_threats();
  *threats.mutable_options() = arguments.sight;
  if (arguments.route_files.threats.empty()) return options;

  QueryTable table(arguments.route_files.threats, {"x", "y", "z"}, arguments);
  v1::Points observers;
  std::vector<std::string> ids;
  table.ReadRows(SIZE_MAX, {&observers}, ids);
  table.ThrowIfCutShort();
  if (observers.x().empty()) Warn(table.name(), ": has no threats");
  if (table.frame().epsg() != frame.epsg())
    observers = Convert(client, observers, table.frame(), frame);
  threats.mutable_observers()->MergeFrom(observers);
  return options;
}

v1::Points Convert(const Client& client, const v1::Points& points, const v1::Frame& frame,
                   const v1::Frame& target) {
  v1::ConvertPointsRequest request;
  *request.mutable_frame() = frame;
  *request.mutable_target_frame() = target;
  *request.mutable_points() = points;
  return Require(client.ConvertPoints(request)).points();
}

}  // namespace ridgeline::cli
