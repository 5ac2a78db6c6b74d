// RouteTable: the table of routes that `cost` and `route` read.
#pragma once

#include <exception>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "clients/cli/commands.h"
#include "clients/cli/tables/table_reader.h"
#include "clients/cli/tables/wkt.h"

namespace ridgeline::cli {

bool Flies(const Arguments& arguments);
// Whether the positions of routes have three coordinates that matter.
bool NeedsHeights(const Arguments& arguments, const v1::Frame& frame);

// One of a request's routes, with its share of the columns.
struct RouteRange {
  int first_point;
  int points;
  int first_leg;
};
std::vector<RouteRange> RangesOf(const v1::Routes& routes);
v1::Routes RouteAt(const v1::Routes& routes, const RouteRange& range);

class RouteTable {
 public:
  // Those of a CSV file's heights that nothing needs are kept only if they `are_waypoints`.
  RouteTable(const Arguments& arguments, bool are_waypoints);

  const std::string& name() const { return table_.name(); }
  bool has_ids() const { return table_.has_ids(); }
  const v1::Frame& frame() const { return frame_; }
  const PointSample& sample() const { return table_.sample(); }

  // As QueryTable's. Every point gets a z.
  bool ReadRows(size_t most, v1::Routes& routes, std::vector<std::string>& ids);
  void ThrowIfCutShort() const;

 private:
  void AddRow(v1::Routes& routes);
  // Gives the row's first and last waypoints their ways.
  void NameEnds(size_t points, v1::Routes& routes) const;
  // From a GIS file's frame to the table's.
  v1::Points Reframe(const v1::Points& points) const;

  bool are_waypoints_;
  bool needs_heights_;
  TableReader table_;
  v1::Frame frame_;
  // For a GIS file.
  std::optional<Client> client_;
  v1::Frame gis_frame_;
  // The columns that set the frame, with their one value.
  std::map<std::string, std::string> stated_;
  bool has_row_in_hand_ = false;
  std::exception_ptr failure_;
};

// The CRS that a GIS file states; or degrees, for GeoJSON that can be so; or else that of `given`.
v1::Frame GisFrameOf(const Client& client, const GisFile& file, const v1::Frame& given);

// These read the row's wkt, and throw Failure if it will not do.
WktShape ShapeOf(const TableReader& table);
void AddPoints(const TableReader& table, const std::vector<WktPoint>& part, bool needs_heights,
               v1::Points& points);

}  // namespace ridgeline::cli
