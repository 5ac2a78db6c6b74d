#include "clients/cli/route_table.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "clients/cli/failure.h"
#include "clients/cli/points.h"
#include "clients/cli/query_table.h"
#include "clients/cli/wkt.h"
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

}  // namespace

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

RouteTable::RouteTable(const Arguments& arguments)
    : needs_heights_(NeedsHeights(arguments, arguments.frame)),
      table_(arguments.file,
             needs_heights_ ? std::vector<std::string>{"x1", "y1", "z1", "x2", "y2", "z2"}
                            : std::vector<std::string>{"x1", "y1", "x2", "y2"},
             arguments.decimal_mark, /*takes_wkt=*/true),
      frame_(FrameOf(table_, arguments)) {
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
    v1::HeightReference heights{};
    if (column != "heights") continue;
    if (!v1::HeightReference_Parse("HEIGHT_REFERENCE_" + absl::AsciiStrToUpper(text), &heights))
      table_.Refuse(column, "is not agl, absolute or ellipsoid");
    frame_.set_heights(heights);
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
    for (size_t i = 0; i < values.size(); i += values.size() / 2) {
      AddPoint(*routes.mutable_points(), values[i], values[i + 1],
               needs_heights_ ? values[i + 2] : 0);
    }
    if (table_.Has("ways")) routes.add_way_ids(way);
    return routes.add_point_counts(2);
  }
  const WktShape shape = ShapeOf(table_);
  if (shape.type != WktShape::Type::kLine || shape.parts.size() > 1)
    table_.Refuse("wkt", "is not one LINESTRING");
  if (shape.parts.empty()) return routes.add_point_counts(0);
  const size_t legs = shape.parts[0].size() - 1;
  const std::vector<std::string> ways = WaysOf(table_, legs);
  AddPoints(table_, shape.parts[0], needs_heights_, *routes.mutable_points());
  routes.add_point_counts(legs + 1);
  for (const WktPoint& point : shape.parts[0]) table_.NotePoint(point.x, point.y);

  for (size_t i = 0; i < legs && table_.Has("ways"); ++i) routes.add_way_ids(ways[i]);
}

void RouteTable::ThrowIfCutShort() const {
  if (failure_ != nullptr) std::rethrow_exception(failure_);
}

}  // namespace ridgeline::cli
