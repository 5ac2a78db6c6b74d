#include "clients/cli/query_table.h"

#include <cmath>
#include <iostream>
#include <utility>

#include "absl/strings/str_format.h"
#include "clients/cli/csv_writer.h"
#include "clients/cli/failure.h"
#include "clients/cli/misplacement.h"

namespace ridgeline::cli {

v1::Frame FrameOf(const TableReader& table, const Arguments& arguments) {
  v1::Frame frame = arguments.frame;
  if (table.names_longitude() && frame.crs_case() == v1::Frame::CRS_NOT_SET)
    frame.set_epsg(kLongitudeLatitudeEpsg);
  return frame;
}

int DecimalsFor(double x, double y) {
  constexpr int kDegreeDecimals = 9;
  return std::abs(x) <= 400 && std::abs(y) <= 100 ? kDegreeDecimals : kMetreDecimals;
}

void WritePosition(const v1::Points& points, int i, CsvWriter& output) {
  const int decimals = DecimalsFor(points.x(i), points.y(i));
  output.Number(points.x(i), decimals)
      .Number(points.y(i), decimals)
      .Number(points.z(i), kMetreDecimals);
}

void WriteDirection(const v1::Points& vectors, int i, CsvWriter& output) {
  for (const double part : {vectors.x(i), vectors.y(i), vectors.z(i)})
    output.Number(part, kShareDecimals);
}

QueryTable::QueryTable(const std::string& path, std::vector<std::string> columns,
                       const Arguments& arguments)
    : table_(path, std::move(columns), arguments.decimal_mark),
      frame_(FrameOf(table_, arguments)) {}

bool QueryTable::ReadRows(size_t most, std::initializer_list<v1::Points*> points,
                          std::vector<std::string>& ids) {
  for (v1::Points* column : points) column->Clear();
  ids.clear();
  size_t rows = 0;
  try {
    const auto has_enough = [&] {
      return rows == most || (rows > 0 && most != SIZE_MAX && IsWaiting());
    };
    for (; failure_ == nullptr && !has_enough() && table_.Next(); ++rows) {
      std::span<const double> values = table_.values();
      const size_t per_point = values.size() / points.size();
      for (v1::Points* column : points) {
        column->add_x(values[0]);
        column->add_y(values[1]);
        if (per_point == 3) column->add_z(values[2]);
        values = values.subspan(per_point);
      }
      if (has_ids()) ids.push_back(AsCsvText(table_.id()));
    }
  } catch (const Failure&) {
    failure_ = std::current_exception();
  }
  return rows > 0;
}

void QueryTable::ThrowIfCutShort() const {
  if (failure_ != nullptr) std::rethrow_exception(failure_);
}

void Outcomes::WarnOfMisses(const Client& client, const std::string& source,
                            const PointSample& sample, const v1::Frame& frame,
                            const char* item) const {
  // A longitude that is taken for a latitude may be no place at all.
  if (!counts_.contains("outside") && !counts_.contains("invalid") &&
      !counts_.contains("unknown_ground"))
    return;
  if (const std::string hint = HintAtMisplacement(client, source, sample, frame); !hint.empty())
    return Warn(hint);
  if (counts_.size() != 1 || !counts_.contains("outside")) return;
  const absl::StatusOr<v1::GetInfoResponse> info = client.GetInfo();
  if (!info.ok()) return;
  const v1::Extent& extent = info->terrain().source_extent();
  Warn(source,
       absl::StrFormat(": every %s is off the terrain, which spans x %.9g to %.9g and y %.9g "
                       "to %.9g in %s; check --crs, and that x is the easting or longitude",
                       item, extent.min_x(), extent.max_x(), extent.min_y(), extent.max_y(),
                       extent.crs_name()));
}

void Outcomes::PrintRate(const char* noun) const {
  const double seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  const auto total = static_cast<double>(total_);
  const bool is_slow = total < 1e4 * seconds;
  std::string line = absl::StrFormat("%d %s in %.2f s (%.2f%s/s)", total_, noun, seconds,
                                     total / seconds / (is_slow ? 1 : 1e6), is_slow ? "" : " M");
  const char* separator = ": ";
  for (const auto& [word, count] : counts_) {
    if (count == 0) continue;
    absl::StrAppendFormat(&line, "%s%.1f%% %s", std::exchange(separator, ", "),
                          100 * static_cast<double>(count) / total, std::string(word));
  }
  std::cerr << line << '\n';
}

}  // namespace ridgeline::cli
