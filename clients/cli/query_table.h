// What the commands that read a table of positions have in common.
#pragma once

#include <chrono>
#include <exception>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "clients/cli/commands.h"
#include "clients/cli/csv_writer.h"
#include "clients/cli/table_reader.h"
#include "clients/cli/words.h"

namespace ridgeline::cli {

inline constexpr int kMetreDecimals = 4;
inline constexpr int kShareDecimals = 6;
inline constexpr uint32_t kEarthCentredEpsg = 4978;
inline constexpr uint32_t kLongitudeLatitudeEpsg = 4326;

// As the flags say; or EPSG:4326 if they name no CRS and the columns are longitude and latitude.
v1::Frame FrameOf(const TableReader& table, const Arguments& arguments);

// Enough for a tenth of a millimetre, in case they are degrees.
int DecimalsFor(double x, double y);
void WritePosition(const v1::Points& points, int i, CsvWriter& output);
void WriteDirection(const v1::Points& vectors, int i, CsvWriter& output);

class QueryTable {
 public:
  // Each point of a row has as many of `columns`, in the order x, y and perhaps z.
  QueryTable(const std::string& path, std::vector<std::string> columns, const Arguments& arguments);

  const std::string& name() const { return table_.name(); }
  bool has_ids() const { return table_.has_ids(); }
  bool IsWaiting() const { return table_.IsWaiting(); }
  const v1::Frame& frame() const { return frame_; }
  const PointSample& sample() const { return table_.sample(); }

  // Replaces `points` and `ids` (as CSV) with those of the next rows, and returns false if there
  // are none. It stops short rather than wait for a pipe, unless `most` is SIZE_MAX. A bad row ends
  // the table early, so that the rows before it are still answered.
  bool ReadRows(size_t most, std::initializer_list<v1::Points*> points,
                std::vector<std::string>& ids);
  void ThrowIfCutShort() const;

 private:
  TableReader table_;
  v1::Frame frame_;
  std::exception_ptr failure_;
};

// Counts outcomes, for --stats and to notice a table that misses the terrain.
class Outcomes {
 public:
  void Add(std::string_view word, size_t count = 1) {
    counts_[word] += count;
    total_ += count;
  }
  void WarnOfMisses(const Client& client, const std::string& source, const PointSample& sample,
                    const v1::Frame& frame, const char* item = "row") const;
  void WarnOfMisses(const Client& client, const auto& table) const {
    WarnOfMisses(client, table.name(), table.sample(), table.frame());
  }
  void PrintRate(const char* noun) const;

 private:
  std::map<std::string_view, size_t> counts_;
  size_t total_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace ridgeline::cli
