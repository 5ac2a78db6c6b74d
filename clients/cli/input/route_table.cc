#include "clients/cli/input/route_table.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "clients/cli/failure.h"
#include "clients/cli/input/query_table.h"
#include "clients/cli/points.h"
#include "clients/cli/tables/csv_writer.h"
#include "clients/cli/tables/wkt.h"
#include "clients/cli/words.h"

namespace ridgeline::cli {
namespace {

constexpr int kPointsInABatch = 65'536;

std::vector<std::string> WaysOf(const TableReader& table, size_t legs) {
  std::vector<std::string> ways = SplitWays(table.Text("ways"));
  if (ways.size() > 1 && ways.size() != legs)
    table.Refuse("ways", absl::StrCat("names ", ways.size(), " ways for ", legs, " legs"));
  ways.resize(legs, ways.empty() ? "" : ways.front());
  return ways;
}

v1::HeightReference HeightsOf(const TableReader& table) {
  v1::HeightReference heights{};
  const std::string word = absl::AsciiStrToUpper(table.Text("heights"));
  if (!v1::HeightReference_Parse("HEIGHT_REFERENCE_" + word, &heights))
    table.Refuse("heights", "is not agl, absolute or ellipsoid");
  return heights;
}

bool CanBeDegrees(const GisFeature& feature) {
  const auto fits = [](const WktPoint& at) {
    return std::abs(at.x) <= 360 && std::abs(at.y) <= 90;
  };
  return feature.shape.parts.empty() || std::ranges::all_of(feature.shape.parts[0], fits);
}

}  // namespace

v1::Frame GisFrameOf(const Client& client, const GisFile& file, const v1::Frame& given) {
  v1::Frame frame = given;
  if (file.epsg.has_value()) {
    frame.set_epsg(*file.epsg);
  } else if (std::ranges::all_of(file.features, CanBeDegrees) &&
             Require(client.GetInfo()).terrain().has_lon_lat_extent()) {
    frame.set_epsg(kLongitudeLatitudeEpsg);
  }
  return frame;
}

WktShape ShapeOf(const TableReader& table) {
  if (table.gis_file().has_value()) return table.gis_shape();
  const std::string& text = table.Text("wkt");
  if (text.empty()) return {};
  absl::StatusOr<WktShape> shape = ReadWkt(text);
  if (!shape.ok()) table.Refuse("wkt", shape.status().message());
  return *std::move(shape);
}

void AddPoints(const TableReader& table, const std::vector<WktPoint>& part, bool needs_heights,
               v1::Points& points) {
  if (needs_heights &&
      std::ranges::any_of(part, [](const WktPoint& at) { return std::isnan(at.z); }))
    table.Refuse("wkt", "needs a z for each point");
  for (const auto [x, y, z] : part) AddPoint(points, x, y, needs_heights ? z : 0);
}

bool Flies(const Arguments& arguments) {
  return arguments.travel.mover().profile() == v1::MOVER_PROFILE_FLYING;
}

bool NeedsHeights(const Arguments& arguments, const v1::Frame& frame) {
  return Flies(arguments) || frame.epsg() == kEarthCentredEpsg;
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

v1::Routes RouteAt(const v1::Routes& routes, const RouteRange& range) {
  v1::Routes one;
  one.add_point_counts(range.points);
  const v1::Points& points = routes.points();
  for (int i = range.first_point; i < range.first_point + range.points; ++i) {
    AddPoint(*one.mutable_points(), points.x(i), points.y(i), points.z(i));
    if (!points.way_ids().empty()) one.mutable_points()->add_way_ids(points.way_ids(i));
  }
  for (int leg = 0; leg + 1 < range.points && !routes.way_ids().empty(); ++leg)
    one.add_way_ids(routes.way_ids(range.first_leg + leg));
  return one;
}

RouteTable::RouteTable(const Arguments& arguments, bool are_waypoints)
    : are_waypoints_(are_waypoints),
      needs_heights_(NeedsHeights(arguments, arguments.frame)),
      table_(arguments.file,
             needs_heights_ ? std::vector<std::string>{"x1", "y1", "z1", "x2", "y2", "z2"}
                            : std::vector<std::string>{"x1", "y1", "x2", "y2"},
             arguments.decimal_mark, /*takes_wkt=*/true),
      frame_(FrameOf(table_, arguments)) {
  if (table_.gis_file().has_value()) {
    gis_frame_ = GisFrameOf(client_.emplace(Connect(arguments)), *table_.gis_file(), frame_);
    if (frame_.crs_case() == v1::Frame::CRS_NOT_SET) frame_ = gis_frame_;
    if (gis_frame_.heights() == v1::HEIGHT_REFERENCE_UNSPECIFIED)
      gis_frame_.set_heights(v1::HEIGHT_REFERENCE_ABSOLUTE);
    needs_heights_ = NeedsHeights(arguments, gis_frame_);
    return;
  }
  // What `route` printed says how to read it, unless the flags do.
  if (table_.Has("crs") && frame_.crs_case() == v1::Frame::CRS_NOT_SET) stated_["crs"];
  if (table_.Has("heights") && frame_.heights() == v1::HEIGHT_REFERENCE_UNSPECIFIED)
    stated_["heights"];
  has_row_in_hand_ = !stated_.empty() && table_.Next();
  if (!has_row_in_hand_) return;
  for (auto& [column, text] : stated_) {
    text = table_.Text(column);
    if (text.empty()) continue;
    if (column == "crs" && !ReadCrs(text, frame_))
      table_.Refuse(column, "is neither EPSG:N nor working");
    if (column == "heights") frame_.set_heights(HeightsOf(table_));
  }
  if (NeedsHeights(arguments, frame_) && !needs_heights_ && !table_.has_wkt())
    table_.Refuse("crs", "needs z1 and z2, and --crs");
  needs_heights_ = NeedsHeights(arguments, frame_);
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
      for (const auto& [column, text] : stated_) {
        if (table_.Text(column) != text) table_.Refuse(column, "differs from the first row's");
      }
      AddRow(routes);
      ids.push_back(has_ids() ? table_.id() : "");
    }
  } catch (const Failure&) {
    failure_ = std::current_exception();
  }
  return !ids.empty();
}

// Adds nothing if it throws.
void RouteTable::AddRow(v1::Routes& routes) {
  if (!table_.has_wkt()) {
    const std::string way = WaysOf(table_, 1)[0];
    const std::span<const double> values = table_.values();
    std::array<double, 2> floors_m{};
    if (are_waypoints_ && !needs_heights_)
      floors_m = {table_.Number("z1").value_or(0), table_.Number("z2").value_or(0)};
    for (size_t i = 0; i < values.size(); i += values.size() / 2) {
      AddPoint(*routes.mutable_points(), values[i], values[i + 1],
               needs_heights_ ? values[i + 2] : floors_m[i == 0 ? 0 : 1]);
    }
    if (table_.Has("ways")) routes.add_way_ids(way);
    NameEnds(2, routes);
    return routes.add_point_counts(2);
  }
  const WktShape shape = ShapeOf(table_);
  if (shape.type != WktShape::Type::kLine || shape.parts.size() > 1)
    table_.Refuse("wkt", "is not one LINESTRING");
  if (shape.parts.empty()) return routes.add_point_counts(0);
  const size_t legs = shape.parts[0].size() - 1;
  const std::vector<std::string> ways = WaysOf(table_, legs);
  v1::Points points;
  const bool has_floors =
      are_waypoints_ && !client_.has_value() && !std::isnan(shape.parts[0][0].z);
  AddPoints(table_, shape.parts[0], needs_heights_ || has_floors, points);
  if (client_.has_value()) points = Reframe(points);
  routes.mutable_points()->MergeFrom(points);
  routes.add_point_counts(legs + 1);
  NameEnds(legs + 1, routes);
  for (int i = 0; i < points.x_size(); ++i) table_.NotePoint(points.x(i), points.y(i));

  // Each feature of a GIS file has its own properties.
  if (!table_.Has("ways") && !client_.has_value()) return;
  for (const std::string& way : ways) routes.add_way_ids(way);
}

void RouteTable::NameEnds(size_t points, v1::Routes& routes) const {
  if (!are_waypoints_ || !(table_.Has("way1") || table_.Has("way2") || client_.has_value())) return;
  for (size_t i = 0; i < points; ++i)
    routes.mutable_points()->add_way_ids(FromCsvText(i == 0            ? table_.Text("way1")
                                                     : i + 1 == points ? table_.Text("way2")
                                                                       : ""));
}

v1::Points RouteTable::Reframe(const v1::Points& points) const {
  v1::Frame from = gis_frame_;
  if (!needs_heights_) {
    if (from.epsg() == frame_.epsg()) return points;
    from.set_heights(v1::HEIGHT_REFERENCE_AGL);
  } else if (!table_.Text("heights").empty()) {
    from.set_heights(HeightsOf(table_));
  }
  return Convert(*client_, points, from, frame_);
}

void RouteTable::ThrowIfCutShort() const {
  if (failure_ != nullptr) std::rethrow_exception(failure_);
}

}  // namespace ridgeline::cli
