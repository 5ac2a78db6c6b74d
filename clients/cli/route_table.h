// The tables that `cost` and `route` read: of routes, of areas to avoid and of threats.
#pragma once

#include <exception>
#include <string>
#include <vector>

#include "clients/cli/commands.h"
#include "clients/cli/table_reader.h"

namespace ridgeline::cli {

bool Flies(const Arguments& arguments);
// Whether the positions of routes have three coordinates that matter.
bool NeedsHeights(const Arguments& arguments);

// One of a request's routes, with its share of the columns.
struct RouteRange {
  int first_point;
  int points;
  int first_leg;
};
std::vector<RouteRange> RangesOf(const v1::Routes& routes);

class RouteTable {
 public:
  explicit RouteTable(const Arguments& arguments);

  const std::string& name() const { return table_.name(); }
  bool has_ids() const { return table_.has_ids(); }
  const v1::Frame& frame() const { return frame_; }

  // As QueryTable's. Every point gets a z, and `ids` are plain text.
  bool ReadRows(size_t most, v1::Routes& routes, std::vector<std::string>& ids);
  void ThrowIfCutShort() const;

 private:
  void AddRow(v1::Routes& routes) const;

  const bool needs_heights_;
  TableReader table_;
  v1::Frame frame_;
  std::optional<std::string> crs_;  // of every row, if the frame comes from that column
  bool has_row_in_hand_ = false;
  std::exception_ptr failure_;
};

// Those of the flags, with what their files hold, in `frame`.
v1::TravelOptions ReadTravelOptions(const Client& client, const Arguments& arguments,
                                    const v1::Frame& frame);

v1::Points Convert(const Client& client, const v1::Points& points, const v1::Frame& frame,
                   const v1::Frame& target);

}  // namespace ridgeline::cli
